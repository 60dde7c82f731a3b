// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Expressions inside a map, a team and a thread.

#include "expr/views.hpp"
#include "support/events.hpp"

#include <boost/test/unit_test.hpp>

#include <cstddef>

namespace expr_tests {

using sporos::axis;
using sporos::lazy;
using support::matches;

namespace {

void map_of_the_design(Grid const& tmp, Grid const& A, Grid const& B) {
  auto const a = lazy(A);
  auto const b = lazy(B);
  sporos::map(
      Device(), {10, std::size_t{20}}, KOKKOS_LAMBDA(int i, int j) {
        auto x = (a + a)(i, j);
        tmp(i, j) = x * x + sporos::matmul(a, b)(i, j);
      });
}

void mark_ranges(Grid const& marks) {
  sporos::map(
      Device(), {sporos::range(2, -1, -2), sporos::range(1, 3)},
      KOKKOS_LAMBDA(int i, int j) { marks(i, j) += (10 * i) + j; }, Kokkos::LayoutLeft());
}

} // namespace

/// Each team, or each thread, takes one matrix through every form.
struct InKernel {
  Cube a, d;
  Grid maxima, marks;
  Line totals;
  Whole order;

  template <class... Who>
  KOKKOS_FUNCTION double run(int k, Who const&... who) const {
    auto const a_k = lazy(Kokkos::subview(a, k, Kokkos::ALL, Kokkos::ALL));
    auto const shuffled = sporos::take(a_k, sporos::at(Kokkos::ALL, order), sporos::bounds::skip);
    sporos::assign(who..., Kokkos::subview(d, k, Kokkos::ALL, Kokkos::ALL),
                   sporos::matmul(shuffled, sporos::transpose(a_k)) + 1);
    sporos::reduce(who..., Kokkos::subview(maxima, k, Kokkos::ALL), -a_k, sporos::op::max, axis(1));
    sporos::map(who..., {a_k.extent(0)}, [&](int i) { marks(k, i) = sum(a_k, axis(1))(i); });
    return sporos::sum(who..., a_k * a_k);
  }

  KOKKOS_FUNCTION void operator()(int k) const { totals(k) = run(k); }

  KOKKOS_FUNCTION void operator()(Kokkos::TeamPolicy<Device>::member_type const& team) const {
    double const total = run(team.league_rank(), team);
    if (team.team_rank() == team.team_size() - 1) totals(team.league_rank()) = total;
  }
};

BOOST_AUTO_TEST_SUITE(expr_kernels)

BOOST_AUTO_TEST_CASE(a_map_indexes_a_sum_and_a_product) {
  Grid const a = counting("A", 10, 20);
  Grid const b = counting("B", 20, 20);
  Grid const tmp("tmp", 10, 20);
  BOOST_TEST(support::events_of([&] { map_of_the_design(tmp, a, b); }).costs() == "");
  BOOST_TEST(matches(dense(tmp), (4 * dense(a) * dense(a)) + matmul(dense(a), dense(b))));
  Grid const marks("marks", 3, 3);
  mark_ranges(marks);
  BOOST_TEST(contents(marks) == (Values{0, 1, 2, 0, 0, 0, 0, 21, 22}));
}

BOOST_AUTO_TEST_CASE(teams_and_threads_have_every_form) {
  for (bool const by_teams : {true, false}) {
    InKernel const kernel{with_values<Cube>("a", {1, 2, 3, 4, 5, 6, 0, 1, 0, 2, 0, -1}, 2, 2, 3),
                          Cube("d", 2, 2, 2),
                          Grid("maxima", 2, 2),
                          Grid("marks", 2, 2),
                          Line("totals", 2),
                          whole("order", {2, 0, 7})};
    if (by_teams) {
      Kokkos::parallel_for(Kokkos::TeamPolicy<Device>(2, Kokkos::AUTO, 2), kernel);
    } else {
      Kokkos::parallel_for(Kokkos::RangePolicy<Device>(0, 2), kernel);
    }
    BOOST_TEST(contents(kernel.d) == (Values{6, 18, 15, 45, 1, 1, 3, -1}));
    BOOST_TEST(contents(kernel.maxima) == (Values{-1, -4, 0, 1}));
    BOOST_TEST(contents(kernel.marks) == (Values{6, 15, 1, 1}));
    BOOST_TEST(contents(kernel.totals) == (Values{91, 6}));
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
