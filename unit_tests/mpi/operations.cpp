// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"

#include <cstdint>

using namespace mpi_test;
namespace op = sporos::op;

namespace {

/// Runs `check(across, problem)` on drawn cuts, patterns and layouts. `columns` has the target's
/// other axes and then the parts of an element.
template <class Kind, class Check>
void for_drawn_problems(int count, Shape const& columns, Check const& check) {
  for (int seed = 0; seed < count; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      Random random(seed);
      Size const rows = seed % 5 == 4 ? 900 : random.between(1, 30);
      Size const updates = seed == 7 ? 0 : random.between(1, 40);
      Table const indices = random.indices(patterns[seed % std::size(patterns)], updates, rows);
      Kind const across{any_cut(random, rows, updates).with_plan(indices, any_layout(random)),
                        {any_layout(random), any_layout(random)}};
      check(across, make_problem(random, reference::index(joined({rows}, columns), indices)));
    }
  }
}

/// A local call on the whole problem is the reference for bits.
template <class T, class... Options>
void check_bits(int digits, Shape const& columns, Options const&... options) {
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Table const indices = random.indices(patterns[seed], 3000, 50);
    Table const target = random.rough(joined({50, 2}, columns), digits, -8, 8);
    Table values = random.rough(joined({3000, 2}, columns), digits, -8, 8);
    for (double const special : {infinity, -infinity, not_a_number, -0.0, 1e-40, 1e30})
      values.data[random.between(0, std::ssize(values.data) - 1)] = special;
    Across<T, 2> const across{any_cut(random, 50, 3000).with_plan(indices),
                              {any_layout(random), any_layout(random)}};
    Array<Device, int> const all(indices);
    BOOST_TEST(identical(
        across.scatter(target, values, sporos::reproducible, options...),
        across.calls.scatter(target, all.view(), values, sporos::reproducible, options...)));
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(mpi_operations)

BOOST_AUTO_TEST_CASE(every_operation_and_adjoint_matches_the_reference) {
  for_drawn_problems<Across<double, 2>>(20, {3}, [](auto const& across, Problem const& p) {
    for_each_rule([&](auto operation, auto old) {
      BOOST_TEST(across.scatter_is_right(p, operation, old));
      BOOST_TEST(across.scatter_adjoint_is_right(p, operation, old));
    });
    BOOST_TEST(across.scatter_adjoint_is_right(p, op::last, sporos::overwrite));
    BOOST_TEST(across.scatter_adjoint_is_right(p, op::max, sporos::overwrite));
    BOOST_TEST(across.gather_is_right(p));
    BOOST_TEST(across.gather_adjoint_is_right(p));
    BOOST_TEST(across.gather_adjoint_is_right(p, sporos::overwrite));
  });
}

BOOST_AUTO_TEST_CASE(every_kind_of_element_travels) {
  auto const check = [](auto const& across, Problem const& p) {
    BOOST_TEST(across.scatter_is_right(p, op::sum));
    BOOST_TEST(across.scatter_is_right(p, op::mean, sporos::exclude_old));
    BOOST_TEST(across.scatter_is_right(p, op::last));
    BOOST_TEST(across.gather_is_right(p));
  };
  for_drawn_problems<Across<Half>>(4, {}, check);
  for_drawn_problems<Across<std::int16_t, 1, 1, double>>(4, {}, check);
  for_drawn_problems<Across<sporos::Vector<Kokkos::complex<float>, 3>>>(4, {6}, check);
  for_drawn_problems<Across<double, 2>>(2, {0}, check);
}

BOOST_AUTO_TEST_CASE(small_floats_are_rounded_once) {
  // In 8 bits, 256 + 1 is 256. Each rank brings 257.
  Cut cut{Blocks(1), Blocks(Size{2} * rank_count())};
  Table values = filled({Size{2} * rank_count()}, 1);
  for (std::size_t k = 0; k < values.data.size(); k += 2) values.data[k] = 256;
  Across<BHalf> const across{cut.with_plan(filled(values.shape, 0))};
  BOOST_TEST(matches(across.scatter(list({-256.0 * rank_count()}), values, op::sum),
                     list({1.0 * rank_count()})));
}

BOOST_AUTO_TEST_CASE(complex_products_have_their_gradients) {
  using Complex = Kokkos::complex<double>;
  Random random(1);
  Table const indices = random.indices(Pattern::uniform, 20, 6);
  Problem const p = make_problem(random, reference::index({6, 2}, indices));
  Across<Complex> const across{Cut{Blocks(6), Blocks(20)}.with_plan(indices)};
  Array<Device, int> const all(indices);
  auto const& [rows, updates, plan] = across.cut;
  BOOST_TEST(matches(across.scatter(p.target, p.values, op::prod),
                     across.calls.scatter(p.target, all.view(), p.values, op::prod)));
  auto const expected =
      across.calls.scatter_adjoint(0, p.target, all.view(), p.values, p.incoming, op::prod);
  auto const got = across.calls.scatter_adjoint(0, rows.of(p.target), plan, updates.of(p.values),
                                                rows.of(p.incoming), op::prod);
  BOOST_TEST(matches(whole(got.target), expected.target, 1e-13));
  BOOST_TEST(matches(whole(got.values), expected.values, 1e-13));
}

BOOST_AUTO_TEST_CASE(nan_infinities_and_signed_zeros_follow_the_local_rules) {
  double const specials[] = {0.0, -0.0, 0.0, -0.0, infinity, -infinity, not_a_number, 2};
  for_drawn_problems<Across<double, 2>>(6, {3}, [&](auto const& across, Problem p) {
    Random random(p.values.data.size());
    for (Table* table : {&p.target, &p.values}) {
      for (double& x : table->data) x = specials[random.between(0, 7)];
    }
    for_each_rule([&](auto operation, auto old) {
      BOOST_TEST(identical(across.scatter(p.target, p.values, operation, old),
                           reference::scatter(p.target, p.places, p.values,
                                              rule_of<decltype(operation), decltype(old)>())));
    });
    BOOST_TEST(identical(across.gather(p), reference::gather(p.target, p.places)));
    BOOST_TEST(across.scatter_adjoint_is_right(p, op::min, sporos::include_old));
  });
}

BOOST_AUTO_TEST_CASE(indices_have_any_shape_layout_and_bounds) {
  Random random(2);
  for (Layout const layout : layouts) {
    Table indices = random.with_strays(random.indices(Pattern::uniform, 60, 17), 17);
    indices.shape = {15, 4};
    for_each_lenient_bounds([&](auto bounds, reference::Bounds rule) {
      Problem const p = make_problem(random, reference::index({17}, indices, rule));
      Across<float, 1, 2> const across{
          any_cut(random, 17, 15).with_plan<2>(indices, layout, bounds),
          {any_layout(random), any_layout(random)}};
      BOOST_TEST(across.scatter_is_right(p, op::last));
      BOOST_TEST(across.scatter_is_right(p, op::mean, sporos::include_old));
      BOOST_TEST(across.scatter_adjoint_is_right(p, op::last));
      BOOST_TEST(across.scatter_adjoint_is_right(p, op::prod));
      BOOST_TEST(across.gather_is_right(p));
    });
  }
}

BOOST_AUTO_TEST_CASE(host_and_one_based_indices_take_one_value_or_a_lazy_one) {
  // Every rank hits the first entry twice, and the last once.
  std::uint64_t const last = Size{2} * rank_count();
  auto const indices = make_view<Host, std::uint64_t>("I", {1, last, 1});
  auto const A = make_view<Device, double>("A", {0, 0});
  auto const v = make_view<Device, double>("v", {1, 10, 100});
  Plan const plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, A, sporos::one_based(indices));
  BOOST_TEST(plan.first_owned() == 2 * own_rank());
  BOOST_TEST(plan.global_extent() == 2 * rank_count());
  sporos::scatter_add(Device{}, A, plan, 0.5);
  sporos::scatter_add(Device{}, A, plan, 0.25, sporos::reproducible);
  sporos::scatter_add(Device{}, A, plan, sporos::lazy(v) * 2);
  Table expected = filled({Size{2} * rank_count()}, 0);
  expected.data.front() = 203.5 * rank_count();
  expected.data.back() = 20.75 * rank_count();
  BOOST_TEST(matches(whole(list(contents(A))), expected));
}

BOOST_AUTO_TEST_CASE(a_lone_index_drops_the_axis) {
  Array<Device, double, 2> const A(filled({1, 2}, own_rank()));
  Array<Device, int, 0> const next(number((own_rank() + 1) % rank_count()));
  auto const row = make_view<Device, double>("row", {10, 20});
  Plan const plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, A.view(),
                                           next.view_as<Kokkos::LayoutRight>());
  sporos::scatter_add(Device{}, A.view(), plan, row);
  sporos::gather(Device{}, row, A.view(), plan);
  BOOST_TEST(matches(list(contents(row)), plus(list({10, 20}), next.table().data[0])));
}

BOOST_AUTO_TEST_CASE(either_gradient_may_be_left_out) {
  for_drawn_problems<Across<double, 2>>(4, {2}, [](auto const& across, Problem const& p) {
    auto const check = [&](auto operation) {
      Cut const& cut = across.cut;
      using Rows = Array<Device, double, 2>;
      Rows const in_place(cut.rows.of(p.incoming));
      Rows const before(cut.rows.of(p.target));
      Rows const values(cut.updates.of(p.values));
      Rows const d_values(cut.updates.of(p.values));
      sporos::scatter_adjoint(Device{}, sporos::none, d_values.view(), before.view(), cut.plan,
                              values.view(), in_place.view(), operation, sporos::overwrite);
      sporos::scatter_adjoint(Device{}, in_place.view(), sporos::none, before.view(), cut.plan,
                              values.view(), in_place.view(), operation, sporos::overwrite);
      BOOST_TEST(
          across.calls.judge().scatter_adjoint(p, rule_of<decltype(operation)>(), 0,
                                               {whole(in_place.table()), whole(d_values.table())}));
    };
    check(op::last);
    check(op::max);
  });
}

BOOST_AUTO_TEST_CASE(reproducible_sums_have_the_bits_of_one_rank) {
  check_bits<double>(53, {}, op::sum);
  check_bits<double>(53, {}, op::mean, sporos::exclude_old, sporos::strategy::sorted);
  check_bits<Half>(8, {}, op::sum);
  check_bits<Kokkos::complex<float>>(24, {2}, op::sum);
}

BOOST_AUTO_TEST_CASE(plans_live_side_by_side_and_are_rebuilt_apart_from_their_copies) {
  Random random(3);
  Table const first = random.indices(Pattern::uniform, 40, 9);
  Table const second = random.indices(Pattern::zipf, 40, 9);
  Across<double, 2> const kept{any_cut(random, 9, 40).with_plan(first)};
  Across<double, 2> rebuilt = kept;
  rebuilt.cut.rows = Blocks(9);
  rebuilt.cut.plan.rebuild(Device{}, Array<Device, double>(filled({Blocks(9).count()}, 0)).view(),
                           Array<Device, int>(kept.cut.updates.of(second)).view());
  for (int round = 0; round < 3; ++round) {
    BOOST_TEST(kept.scatter_is_right(make_problem(random, reference::index({9, 2}, first)), op::sum,
                                     sporos::bounds::skip));
    BOOST_TEST(rebuilt.gather_is_right(make_problem(random, reference::index({9, 5}, second))));
  }
}

BOOST_AUTO_TEST_CASE(ranks_are_those_of_the_communicator) {
  // Even and odd ranks apart, each in reverse. All send to the first, and the last one's value
  // stays.
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, -own_rank(), &half);
  auto const A = make_view<Device, double>("A", {-1});
  Plan const plan = sporos::mpi::make_plan(half, Device{}, A, make_view<Device, int>("I", {0}));
  MPI_Comm_free(&half);
  sporos::scatter(Device{}, A, plan, 1.0 * own_rank(), op::last);
  BOOST_TEST(contents(A)[0] == (own_rank() + 2 >= rank_count() ? own_rank() % 2 : -1));
}

BOOST_AUTO_TEST_SUITE_END()
