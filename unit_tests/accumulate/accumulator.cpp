// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/events.hpp"
#include "support/failing_allocations.hpp"

#include <cmath>
#include <cstddef>
#include <vector>

using namespace support;
using sporos::reproducible;
namespace strategy = sporos::strategy;

namespace {
namespace kernels {

template <class Exec, class Accumulator, class Indices, class Values>
void add(Exec const& exec, Accumulator const& accumulator, Indices const& i, Values const& v) {
  Kokkos::parallel_for(
      "add", Kokkos::RangePolicy<Exec>(exec, 0, i.extent(0)), KOKKOS_LAMBDA(int k) {
        auto a = accumulator.access();
        a(i(k)) += v(k);
      });
}

/// Adds each row, by adding it twice and subtracting it once.
template <class Exec, class Accumulator, class Indices, class Values>
void add_rows(Exec const& exec, Accumulator const& accumulator, Indices const& i, Values const& v) {
  Kokkos::parallel_for(
      "add_rows", Kokkos::RangePolicy<Exec>(exec, 0, i.extent(0)), KOKKOS_LAMBDA(int k) {
        auto a = accumulator.access();
        for (std::size_t j = 0; j < v.extent(1); ++j) {
          a(i(k), j) += v(k, j);
          a(i(k), j) -= v(k, j);
          a(i(k), j) += v(k, j);
        }
      });
}

} // namespace kernels

/// Calls `f(options...)` for each way to accumulate updates no larger than 256.
template <class F>
void for_each_way(F const& f) {
  BOOST_TEST_CONTEXT("atomic") {
    f(strategy::atomic);
  }
  BOOST_TEST_CONTEXT("duplicated") {
    f(strategy::duplicated);
  }
  BOOST_TEST_CONTEXT("reproducible") {
    f(reproducible, sporos::bound(256));
  }
}

/// One round on a fresh target.
template <class Exec, class T, class... Options>
Table accumulated(Table const& old, Table const& indices, Table const& values,
                  Options const&... options) {
  Exec const exec;
  Array<Exec, T> const a(old, Layout::strided);
  Array<Exec, int> const i(indices);
  Array<Exec, T> const v(values);
  sporos::Accumulator accumulator(exec, a.view(), options...);
  kernels::add(exec, accumulator, i.view(), v.view());
  accumulator.contribute(exec);
  return a.table();
}

template <class Exec, class T, class... Options>
void check_type(Options const&... options) {
  Random random(1);
  Shape shape{40};
  if (format_of<T>().parts > 1) shape.push_back(format_of<T>().parts);
  Table const indices = random.indices(Pattern::zipf, 5000, 40);
  Problem const p = make_problem(random, reference::index(shape, indices), 0, 3);
  BOOST_CHECK(matches(accumulated<Exec, T>(p.target, indices, p.values, options...),
                      stored_as<T>(reference::scatter(p.target, p.places, p.values))));
}

/// Two rounds into `target`, which is the part of `whole` that `part` selects.
template <class Exec, class View>
void check_rows(Array<Exec, double, 2> const& whole, reference::Places const& part,
                View const& target) {
  Exec const exec;
  Random random(2);
  for_each_way([&](auto... options) {
    Table expected = whole.table();
    sporos::Accumulator accumulator(exec, target, options...);
    for (Size const count : {3000, 0, 7}) {
      Table const indices = random.indices(Pattern::zipf, count, part.shape[0]);
      Table const values = random.integers({count, part.shape[1]}, -9, 9);
      Array<Exec, int> const i(indices);
      Array<Exec, double, 2> const v(values);
      kernels::add_rows(exec, accumulator, i.view(), v.view());
      accumulator.contribute(exec);
      Table const sums =
          reference::scatter(filled(part.shape, 0), reference::index(part.shape, indices), values);
      expected = reference::scatter(expected, part, sums);
      BOOST_CHECK(matches(whole.table(), expected));
    }
  });
}

template <class Exec, class T>
void check_bounded_sums(int digits, double resolution) {
  Random random(3);
  Table const indices = random.indices(Pattern::zipf, 4000, 60);
  Table const values = random.rough({4000}, digits, -40, 0);
  Table const order = random.permutation(4000);
  Table const zeros = filled({60}, 0);
  double const bound = 3;
  Table const sums =
      accumulated<Exec, T>(zeros, indices, values, reproducible, sporos::bound(bound));
  BOOST_CHECK(identical(accumulated<Exec, T>(zeros, rows(indices, order), rows(values, order),
                                             reproducible, sporos::bound(bound)),
                        sums));

  // Each update is rounded to the resolution, and the sum once more to its type.
  auto const places = reference::index({60}, indices);
  Table const counts = reference::scatter(zeros, places, filled({4000}, 1));
  std::vector<long double> exact(60);
  for (std::size_t k = 0; k < values.data.size(); ++k) exact[places.offsets[k]] += values.data[k];
  for (std::size_t t = 0; t < exact.size(); ++t)
    BOOST_CHECK_LE(std::abs(sums.data[t] - exact[t]),
                   counts.data[t] * bound * resolution +
                       std::ldexp(std::abs(exact[t]), 1 - digits));
}

} // namespace

BOOST_AUTO_TEST_SUITE(accumulator)

BOOST_AUTO_TEST_CASE_TEMPLATE(each_round_adds_to_the_old_values, Exec, Devices) {
  Exec const exec;
  Array<Exec, int> const i(list({0, 0, 1}));
  Array<Exec, double> const v(list({1, 2, 3}));
  auto const check = [&](auto... options) {
    auto const a = make_view<Exec, double>("A", {10, 20});
    sporos::Accumulator accumulator(exec, a, options...);
    kernels::add(exec, accumulator, i.view(), v.view());
    accumulator.contribute(exec);
    BOOST_CHECK(matches(list(contents(a)), list({13, 23})));
    kernels::add(exec, accumulator, i.view(), v.view());
    accumulator.contribute(exec);
    BOOST_CHECK(matches(list(contents(a)), list({16, 26})));
  };
  check();
  for_each_way(check);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_target_may_have_any_layout, Exec, Devices) {
  using Grid = Array<Exec, double, 2>;
  using reference::steps;
  Table const old = Random(4).integers({12, 5}, -9, 9);
  auto const all = reference::at(old.shape, {});
  for (Layout const layout : layouts) {
    BOOST_TEST_INFO_SCOPE(describe(layout));
    Grid const a(old, layout);
    check_rows(a, all, a.view());
  }

  // A subview keeps its parent's layout type, and is not contiguous.
  Grid const left(old, Layout::left);
  Grid const right(old, Layout::right);
  auto const columns = left.template view_as<Kokkos::LayoutLeft>();
  auto const lines = right.template view_as<Kokkos::LayoutRight>();
  check_rows(left, all, columns);
  check_rows(right, all, lines);
  check_rows(left, reference::at(old.shape, {{steps(2, 9)}}),
             decltype(columns)(Kokkos::subview(columns, Kokkos::pair(2, 9), Kokkos::ALL)));
  check_rows(right, reference::at(old.shape, {{steps(0, 12)}, {steps(1, 4)}}),
             decltype(lines)(Kokkos::subview(lines, Kokkos::ALL, Kokkos::pair(1, 4))));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_target_may_have_any_value_type, Exec, Devices) {
  for_each_way([&](auto... options) {
    check_type<Exec, float>(options...);
    check_type<Exec, Half>(options...);
    check_type<Exec, Kokkos::complex<double>>(options...);
    check_type<Exec, sporos::Vector<float, 3>>(options...);
  });
  check_type<Exec, BHalf>();
  check_type<Exec, long long>(strategy::atomic);
  check_type<Exec, unsigned>(strategy::duplicated);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(three_thousand_half_precision_ones_give_3000, Exec, Devices) {
  for_each_way([&](auto... options) {
    BOOST_CHECK(matches(
        accumulated<Exec, Half>(list({0}), filled({3000}, 0), filled({3000}, 1), options...),
        list({3000})));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_bound_gives_the_same_bits_at_the_documented_resolution, Exec,
                              Devices) {
  check_bounded_sums<Exec, float>(24, 0x1p-30);
  check_bounded_sums<Exec, double>(53, 0x1p-61);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_update_over_the_bound_makes_its_own_target_nan, Exec, Devices) {
  Exec const exec;
  double const nan = not_a_number;
  Array<Exec, float> const a(filled({6}, 1));
  Array<Exec, float> const b(filled({6}, 1));
  Array<Exec, int> const i(list({0, 0, 1, 1, 2, 3, 4, 4, 4, 5}));
  Array<Exec, float> const wild(list({3, 3, 3.5, -3.5, nan, -infinity, 1, 1e30, 1, -3}));
  Array<Exec, float> const tame(filled({10}, 1));
  sporos::Accumulator accumulator(exec, a.view(), reproducible, sporos::bound(3));
  kernels::add(exec, accumulator, i.view(), wild.view());
  accumulator.contribute(exec);
  BOOST_CHECK(matches(a.table(), list({7, nan, nan, nan, nan, -2})));

  accumulator.rebind(exec, b.view());
  kernels::add(exec, accumulator, i.view(), tame.view());
  accumulator.contribute(exec);
  BOOST_CHECK(matches(b.table(), list({3, 3, 2, 2, 4, 2})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_bound_must_be_positive_and_finite, Exec, Devices) {
  for (double const bound : {0.0, -1.0, infinity, not_a_number})
    BOOST_CHECK_THROW((accumulated<Exec, float>(list({1}), list({}), list({}), reproducible,
                                                sporos::bound(bound))),
                      sporos::Error);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(rebind_moves_to_a_target_of_any_extent, Exec, Devices) {
  Exec const exec;
  Random random(5);
  for_each_way([&](auto... options) {
    auto const first = make_view<Exec, double>("A", {10, 20, 30});
    sporos::Accumulator accumulator(exec, first, options...);
    for (Size const targets : {3, 500, 0, 2, 500}) {
      Table const indices = random.integers({4 * targets}, 0, targets - 1);
      Problem const p = make_problem(random, reference::index({targets}, indices));
      auto const a = make_view<Exec, double>("B", p.target.data);
      Array<Exec, int> const i(indices);
      Array<Exec, double> const v(p.values);
      accumulator.rebind(exec, a);
      kernels::add(exec, accumulator, i.view(), v.view());
      accumulator.contribute(exec);
      BOOST_CHECK(matches(list(contents(a)), reference::scatter(p.target, p.places, p.values)));
    }
    BOOST_CHECK(matches(list(contents(first)), list({10, 20, 30})));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(rebind_keeps_the_updates_for_the_old_target, Exec, Devices) {
  Exec const exec;
  Array<Exec, int> const i(list({0, 0, 1}));
  Array<Exec, double> const v(list({1, 2, 3}));
  for_each_way([&](auto... options) {
    for (Layout const layout : {Layout::right, Layout::strided}) {
      Array<Exec, double> const a(list({10, 20}), layout);
      Array<Exec, double> const b(filled({3000}, 1), layout);
      sporos::Accumulator accumulator(exec, a.view(), options...);
      kernels::add(exec, accumulator, i.view(), v.view());
      // A rebind that finds no memory changes nothing.
      survived_failures([&] { accumulator.rebind(exec, b.view()); },
                        [&] { return a.table().data; });
      accumulator.contribute(exec);
      BOOST_CHECK(matches(a.table(), list({13, 23})));
      BOOST_CHECK(matches(b.table(), filled({3000}, 1)));
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_entry_without_updates_keeps_its_bits, Exec, Devices) {
  for_each_way([&](auto... options) {
    Table const old = list({-0.0, 1, 0.0});
    BOOST_CHECK(identical(accumulated<Exec, float>(old, list({1}), list({2}), options...),
                          list({-0.0, 3, 0.0})));
    Exec const exec;
    auto const a = make_view<Exec>("A", old.data);
    sporos::Accumulator const accumulator(exec, a, options...);
    kernels::add(exec, accumulator, make_view<Exec, int>("I", {1}),
                 make_view<Exec, double>("v", {2}));
    accumulator.contribute(exec);
    BOOST_CHECK(identical(list(contents(a)), list({-0.0, 3, 0.0})));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_copy_that_is_rebound_goes_its_own_way, Exec, Devices) {
  Exec const exec;
  auto const ten = make_view<Exec, double>("v", {10});
  for_each_way([&](auto... options) {
    auto const a = make_view<Exec, double>("A", {0, 0});
    auto const b = make_view<Exec, double>("B", {0, 0});
    sporos::Accumulator const first(exec, a, options...);
    auto second = first;
    second.rebind(exec, b);
    kernels::add(exec, first, make_view<Exec, int>("I", {0}), ten);
    kernels::add(exec, second, make_view<Exec, int>("I", {1}), ten);
    first.contribute(exec);
    second.contribute(exec);
    BOOST_CHECK(matches(list(contents(a)), list({10, 0})));
    BOOST_CHECK(matches(list(contents(b)), list({0, 10})));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(later_rounds_and_rebind_neither_allocate_nor_fence, Exec, Devices) {
  Exec const exec;
  Array<Exec, int> const i(list({0, 0, 1}));
  Array<Exec, double> const v(list({1, 2, 3}));
  for_each_way([&](auto... options) {
    auto const a = make_view<Exec, double>("A", {0, 0});
    auto const b = make_view<Exec, double>("B", {0, 0});
    sporos::Accumulator accumulator(exec, a, options...);
    BOOST_CHECK_EQUAL(warm_costs([&] {
                        for (auto const& target : {b, a}) {
                          accumulator.rebind(exec, target);
                          kernels::add(exec, accumulator, i.view(), v.view());
                          accumulator.contribute(exec);
                        }
                      }),
                      "");
    BOOST_CHECK(matches(list(contents(a)), list({6, 6})));
    BOOST_CHECK(matches(list(contents(b)), list({6, 6})));
  });
}

BOOST_AUTO_TEST_SUITE_END()
