// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What C++ shares with the other languages: an axis and a rank that are known only at run time.
#include <sporos/expr.hpp>
#include <sporos/indexing.hpp>
#include <sporos/softmax.hpp>
#include <sporos/stack.hpp>

#include <Kokkos_DynRankView.hpp>
#include <boost/test/unit_test.hpp>

#include <vector>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using List = std::vector<double>;
using Grid = Kokkos::View<double**, Kokkos::LayoutRight>;

template <class T>
using Dynamic = Kokkos::DynRankView<T, Kokkos::LayoutRight>;

template <class View>
auto entries_of(View const& view) {
  return Kokkos::View<typename View::value_type*>(view.data(), view.size());
}

template <class View, class... Extents>
View holding(std::vector<typename View::value_type> from, Extents... extents) {
  View view("array", extents...);
  using Host = Kokkos::View<typename View::value_type*, Kokkos::HostSpace>;
  Kokkos::deep_copy(entries_of(view), Host(from.data(), from.size()));
  return view;
}

template <class View>
List read(View const& view) {
  auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), entries_of(view));
  return {host.data(), host.data() + host.size()};
}

} // namespace

BOOST_AUTO_TEST_SUITE(run_time_axes)

BOOST_AUTO_TEST_CASE(axis_moves_the_selection) {
  Exec const exec;
  auto const I = holding<Kokkos::View<int*>>({2, 2}, 2);
  auto const A = holding<Grid>({1, 2, 3, 4, 5, 6}, 2, 3);
  auto const v = holding<Grid>({10, 20, 30, 40}, 2, 2);
  Grid const y("y", 2, 2);
  sporos::gather(exec, y, A, I, sporos::axis(1));
  BOOST_CHECK(read(y) == (List{3, 3, 6, 6}));
  sporos::gather(exec, y, sporos::lazy(A) * 2, sporos::lazy(I) - 1, sporos::axis(-1));
  BOOST_CHECK(read(y) == (List{4, 4, 10, 10}));
  sporos::scatter_add(exec, A, sporos::one_based(I), sporos::lazy(v) + 1, sporos::axis(-1));
  BOOST_CHECK(read(A) == (List{1, 34, 3, 4, 77, 6}));
  sporos::scatter(exec, A, sporos::make_plan(exec, A, I, sporos::axis(1)), v, sporos::op::max);
  BOOST_CHECK(read(A) == (List{1, 34, 20, 4, 77, 40}));
  sporos::scatter_adjoint(exec, sporos::none, y, sporos::none, I, sporos::none, A, sporos::op::last,
                          sporos::axis(1), sporos::overwrite);
  BOOST_CHECK(read(y) == (List{0, 20, 0, 40}));
  sporos::gather_adjoint(exec, A, I, v, sporos::axis(1), sporos::overwrite);
  BOOST_CHECK(read(A) == (List{0, 0, 30, 0, 0, 70}));

  for (int const axis : {2, -3})
    BOOST_CHECK_THROW(sporos::scatter_add(exec, A, I, v, sporos::axis(axis)), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, A, sporos::points(I, I), 1, sporos::axis(1)),
                    sporos::ShapeError);
  BOOST_CHECK(read(A) == (List{0, 0, 30, 0, 0, 70}));
}

BOOST_AUTO_TEST_CASE(a_dyn_rank_view_is_an_array_of_its_rank) {
  Exec const exec;
  auto const I = holding<Dynamic<int>>({2, 0}, 2);
  auto const A = holding<Dynamic<double>>({1, 2, 3, 4, 5, 6}, 2, 3);
  Dynamic<double> const y("y", 2, 2), sums("sums", 2);
  sporos::gather(exec, y, A, I, sporos::axis(-1));
  BOOST_CHECK(read(y) == (List{3, 1, 6, 4}));
  sporos::scatter_add(exec, A, sporos::at(Kokkos::ALL, I), holding<Grid>({1, 2, 3, 4}, 2, 2));
  BOOST_CHECK(read(A) == (List{3, 2, 4, 8, 5, 9}));
  sporos::gather(exec, y, A, sporos::along(1, holding<Dynamic<int>>({-1, 0, 1, 1}, 2, 2)),
                 sporos::bounds::wrap);
  BOOST_CHECK(read(y) == (List{4, 3, 5, 5}));
  sporos::sample(exec, sums, A, holding<Dynamic<double>>({0, 0.5, 0.5, 0}, 2, 2), {});
  BOOST_CHECK(read(sums) == (List{2.5, 5.5}));
  sporos::softmax(exec, y, holding<Dynamic<double>>({1, 7, 1, 7}, 2, 2), sporos::axis(0));
  BOOST_CHECK(read(y) == (List{0.5, 0.5, 0.5, 0.5}));
  sporos::logsumexp(exec, sums, holding<Dynamic<double>>({3, 4}, 2, 1));
  BOOST_CHECK(read(sums) == (List{3, 4}));

  BOOST_CHECK_THROW(sporos::gather(exec, sums, A, I, sporos::axis(1)), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::softmax(exec, sums, y), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, A, I, Dynamic<double>()), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, Dynamic<double>("A", 3, 1, 1, 1, 1, 1, 1), I, 1),
                    sporos::LimitError);
}

BOOST_AUTO_TEST_SUITE_END()
