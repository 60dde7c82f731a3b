// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Seeded property tests. Sporos picks its kernels by size, type and alignment, and they take short
// cuts on some patterns of indices, so these sweep all four. The values are small integers: every
// sum is exact, and one lost or doubled update shows.
#include "support/calls.hpp"

#include <cmath>
#include <cstdint>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

using namespace support;
using Kokkos::ALL;
using reference::Bounds;
using reference::steps;
namespace op = sporos::op;

namespace {

constexpr Size two_to(int power) {
  return Size{1} << power;
}

/// More than Sporos takes in one batch, which is smaller on a host.
constexpr Size many = two_to(std::is_same_v<Device, Host> ? 21 : 24);

struct Trial {
  Pattern pattern;
  Size count;
  Size targets;
  Layout layout = Layout::right;

  [[nodiscard]] std::string name() const {
    return describe(pattern) + ", " + std::to_string(count) + " updates of " +
           std::to_string(targets) + " targets, " + describe(layout);
  }
};

Size any_of(Random& random, Shape const& choices) {
  return choices[random.between(0, std::ssize(choices) - 1)];
}

/// What has the most paths: sums, a maximum, gathers and plans.
template <class Exec, class T, int TargetRank, int ValueRank, class Where, class Option>
void check_main_calls(Calls<Exec, T, TargetRank, ValueRank> const& calls, Problem const& p,
                      Where const& where, Option bounds) {
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds));
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds, sporos::reproducible));
  BOOST_CHECK(calls.scatter_is_right(p, where, op::max, bounds));
  BOOST_CHECK(calls.gather_is_right(p, where, bounds));
  auto const plan =
      sporos::make_plan(Exec{}, Array<Exec, T, TargetRank>(p.target).view(), where, bounds);
  BOOST_CHECK(calls.scatter_add_is_right(p, plan));
  BOOST_CHECK(calls.scatter_is_right(p, plan, op::last));
}

/// `last` and `mean` need every update of a target, however the work was divided.
template <class Calls, class Where, class Option>
void check_other_calls(Calls const& calls, Problem const& p, Where const& where, Option bounds) {
  BOOST_CHECK(calls.scatter_is_right(p, where, op::last, bounds));
  BOOST_CHECK(calls.scatter_is_right(p, where, op::mean, sporos::exclude_old, bounds));
}

template <class Calls, class Where, class Option>
void check_strategies(Calls const& calls, Problem const& p, Where const& where, Option bounds) {
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds, sporos::strategy::atomic));
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds, sporos::strategy::cached));
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds, sporos::strategy::duplicated));
  BOOST_CHECK(calls.scatter_add_is_right(p, where, bounds, sporos::strategy::sorted));
}

/// Under any option but `check`, some indices lie outside.
template <class Exec, class T, class Index, class Option = decltype(sporos::bounds::check)>
void check_scalars(Random& random, Trial const& trial, Option bounds = {},
                   Bounds rule = Bounds::skip) {
  BOOST_TEST_INFO_SCOPE(trial.name());
  Table indices = random.indices(trial.pattern, trial.count, trial.targets);
  if (!given<sporos::bounds::check, std::remove_const_t<Option>>)
    indices = random.with_strays(std::move(indices), trial.targets);
  Array<Exec, Index> const i(indices, trial.layout);
  Problem const p = make_forward_problem(random, reference::index({trial.targets}, indices, rule));
  Calls<Exec, T> const calls{trial.layout, trial.layout};
  check_main_calls(calls, p, i.view(), bounds);
  if (trial.count + trial.targets > two_to(19)) return;
  check_other_calls(calls, p, i.view(), bounds);
  check_strategies(calls, p, i.view(), bounds);
}

/// The indexed axis has whole axes of `before` and `after` entries around it.
template <class Exec, class T, class Index>
void check_rows(Random& random, Trial const& trial, Size before, Size after) {
  BOOST_TEST_INFO_SCOPE(trial.name() << ", " << before << " before and " << after << " after");
  Table indices = random.indices(trial.pattern, trial.count, trial.targets);
  if (random.between(0, 1) == 1) indices = random.with_strays(std::move(indices), trial.targets);
  Array<Exec, Index> const i(indices);
  Problem const p = make_forward_problem(
      random, reference::at({before, trial.targets, after}, {{steps(0, before)}, {indices}}));
  Calls<Exec, T, 3> const calls{trial.layout, trial.layout};
  auto const where = sporos::at(ALL, i.view());
  check_main_calls(calls, p, where, sporos::bounds::skip);
  if (size_of(p.places.shape) > two_to(19)) return;
  check_other_calls(calls, p, where, sporos::bounds::skip);
  check_strategies(calls, p, where, sporos::bounds::skip);
}

/// Target t gets `terms[t]` terms.
template <class Exec>
void check_plan(Random& random, Shape const& terms, bool shuffled, Size width) {
  BOOST_TEST_INFO_SCOPE(describe(terms) << (shuffled ? " shuffled" : " sorted") << " by " << width);
  std::vector<double> sorted;
  for (Size t = 0; t < std::ssize(terms); ++t)
    sorted.insert(sorted.end(), terms[t], static_cast<double>(t));
  Table indices = list(std::move(sorted));
  if (shuffled) indices = rows(indices, random.permutation(indices.shape[0]));
  Problem const p =
      make_forward_problem(random, reference::index({std::ssize(terms), width}, indices));
  auto const plan = sporos::make_plan(Exec{}, Array<Exec, float, 2>(p.target).view(),
                                      Array<Exec, int>(indices).view());
  Calls<Exec, float, 2> const calls;
  BOOST_CHECK(calls.scatter_add_is_right(p, plan));
  BOOST_CHECK(calls.scatter_is_right(p, plan, op::max, sporos::exclude_old));
}

template <class Calls, class Where>
void check_adjoints(Calls const& calls, Problem const& p, Where const& where) {
  BOOST_CHECK(calls.scatter_adjoint_is_right(p, where, op::max));
  BOOST_CHECK(calls.scatter_adjoint_is_right(p, where, op::last, sporos::overwrite));
}

} // namespace

BOOST_AUTO_TEST_SUITE(sizes, *boost::unit_test::label("long"))

BOOST_AUTO_TEST_CASE_TEMPLATE(scalars_are_right_at_counts_near_every_boundary, Exec, Devices) {
  Shape const counts{0,   1,   2,   3,   4,    5,    31,   32,   33,    127,  128,
                     129, 255, 256, 257, 1023, 1025, 4095, 4097, 65535, 65537};
  Shape const targets{1, 2, 7, 31, 256, 257, 1000, 5003, 20011};
  Random random(1);
  for (Size const count : counts)
    for (Pattern const pattern : patterns) {
      check_scalars<Exec, float, int>(random, {pattern, count, any_of(random, targets)});
      Trial const trial{pattern, count, any_of(random, targets),
                        random.between(0, 1) == 0 ? Layout::unaligned : any_layout(random)};
      switch (random.between(0, 3)) {
      case 0: check_scalars<Exec, float, int>(random, trial, sporos::bounds::skip); break;
      case 1: check_scalars<Exec, double, std::int64_t>(random, trial); break;
      case 2:
        check_scalars<Exec, double, int>(random, trial, sporos::bounds::clamp, Bounds::clamp);
        break;
      default:
        check_scalars<Exec, float, std::int64_t>(random, trial, sporos::bounds::wrap, Bounds::wrap);
      }
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(scalars_are_right_for_any_number_of_targets, Exec, Devices) {
  Random random(2);
  for (int power = 0; power <= 18; power += 2) {
    Pattern const pattern = patterns[power / 2 % 6];
    check_scalars<Exec, float, int>(random, {Pattern::zipf, two_to(17) + 3, two_to(power) + 1},
                                    sporos::bounds::skip);
    check_scalars<Exec, double, std::int64_t>(random, {pattern, two_to(17), two_to(power)});
  }
  check_scalars<Exec, int, int>(random, {Pattern::runs, two_to(18) + 1, 300});
  check_scalars<Exec, Half, int>(random, {Pattern::zipf, two_to(17) + 1, 40000});
  check_scalars<Exec, float, int>(random, {Pattern::uniform, 1001, two_to(21)});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(rows_are_right_at_every_width, Exec, Devices) {
  Random random(3);
  for (Size const width : {1, 2, 3, 5, 8, 16, 33, 127, 128, 1000})
    for (Layout const layout : {Layout::right, Layout::left, any_layout(random)}) {
      auto const draw = [&] {
        Pattern const pattern = patterns[random.between(0, 5)];
        Size const count = any_of(random, {300, 9000, 70000}) / width + random.between(1, 4);
        return Trial{pattern, count, any_of(random, {1, 900, 40000}) / width + 1, layout};
      };
      check_rows<Exec, float, int>(random, draw(), 1, width);
      check_rows<Exec, float, int>(random, draw(), width, 1);
      check_rows<Exec, double, std::int64_t>(random, draw(), random.between(1, 3), width);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(plans_are_right_for_any_number_of_terms_a_target, Exec, Devices) {
  Random random(4);
  for (bool const shuffled : {false, true})
    for (Size const width : {1, 3, 16}) {
      check_plan<Exec>(random, {0, 1, 31, 32, 33, 0, 255, 256, 257, 1023, 1024, 1025, 0}, shuffled,
                       width);
      check_plan<Exec>(random, {2, 65536 + width - 3, 0, width < 16 ? 70001 : 5}, shuffled, width);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(adjoints_are_right_for_every_pattern, Exec, Devices) {
  Random random(5);
  for (Pattern const pattern : patterns)
    for (Size const width : {1, 4}) {
      Trial const trial{pattern, 70001 / width, any_of(random, {3, 300, 30000})};
      BOOST_TEST_INFO_SCOPE(trial.name());
      Table const indices = random.indices(pattern, trial.count, trial.targets);
      Array<Exec, int> const i(indices);
      Problem const p = make_problem(random, reference::index({trial.targets, width}, indices));
      Calls<Exec, float, 2> const calls;
      check_adjoints(calls, p, i.view());
      check_adjoints(calls, p,
                     sporos::make_plan(Exec{}, Array<Exec, float, 2>(p.target).view(), i.view()));
    }
}

BOOST_AUTO_TEST_CASE(millions_of_updates_are_right) {
  Random random(6);
  check_scalars<Device, float, int>(random, {Pattern::sorted, two_to(20) + 1, two_to(15)});
  check_scalars<Device, float, int>(random, {Pattern::zipf, two_to(21) - 1, two_to(20)},
                                    sporos::bounds::skip);
  check_scalars<Device, double, std::int64_t>(
      random, {Pattern::mesh, two_to(21), two_to(18), Layout::unaligned});
  check_rows<Device, float, int>(random, {Pattern::uniform, two_to(14), two_to(13)}, 1, 128);
}

// Needs 8.6 GB of address space, of which a host touches a few pages.
BOOST_AUTO_TEST_CASE(a_table_of_more_than_2_to_the_31_entries_is_reached_to_its_end) {
  using Space = Device::memory_space;
  Size const lines = two_to(21) + 3;
  Size const width = 1024;
  Kokkos::View<float*, Space> const flat(Kokkos::view_alloc(Kokkos::WithoutInitializing, "table"),
                                         lines * width);
  ViewOf<Device, float, 2, Kokkos::LayoutRight> const table(flat.data(), lines, width);
  Kokkos::View<float*, Space> const end(flat.data() + (lines - 1) * width, width);
  Table const row = Random(7).integers({1, width}, -100, 100);
  copy_bytes<Space, Space>(end.data(), Array<Device, float, 2>(row).data(), width * sizeof(float));

  Array<Device, int> const last(list({static_cast<double>(lines - 1)}));
  Array<Device, float, 2> const y(filled({1, width}, 0));
  sporos::gather(Device{}, y.view(), table, last.view());
  BOOST_CHECK(matches(y.table(), row));

  Table const position = list({static_cast<double>(lines * width - 1)});
  Array<Device, int> const column(list({width - 1}));
  Array<Device, float> const x(list({0, 0, 0}));
  auto const entry = [&](int k) { return Kokkos::View<float*, Space>(x.data() + k, 1); };
  sporos::gather(Device{}, entry(0), flat, Array<Device, std::int64_t>(position).view());
  sporos::gather(Device{}, entry(1), flat, Array<Device, std::uint32_t>(position).view());
  sporos::gather(Device{}, entry(2), table, sporos::points(last.view(), column.view()));
  BOOST_CHECK(matches(x.table(), filled({3}, row.data.back())));

  sporos::scatter_add(Device{}, table, last.view(), y.view());
  sporos::scatter_add(Device{}, flat, Array<Device, std::int64_t>(position).view(), 1000);
  Table expected = plus(row, row);
  expected.data.back() += 1000;
  auto const got = contents(end);
  BOOST_CHECK(matches({row.shape, {got.begin(), got.end()}}, expected));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(largest, *boost::unit_test::label("long"))

BOOST_AUTO_TEST_CASE(targets_beyond_every_cache_are_right) {
  Random random(1);
  check_scalars<Device, float, int>(random, {Pattern::uniform, many / 2, many});
  check_scalars<Device, float, int>(random, {Pattern::uniform, many / 2 + 5, many / 16},
                                    sporos::bounds::skip);
  check_scalars<Device, double, std::int64_t>(random, {Pattern::runs, many / 4 + 1, many / 2});
}

// A GPU decides from a sample, which shows none of these.
BOOST_AUTO_TEST_CASE(random_targets_may_hide_hot_rows_and_a_sorted_stretch) {
  Random random(6);
  Size const count = (many / 2) + 12345;
  Size const targets = (many / 128) + 7;
  Table indices = random.with_strays(random.indices(Pattern::uniform, count, targets), targets);
  for (Size k = 0; k < count; k += 211) indices.data[k] = static_cast<double>(70 + (k % 3));
  for (Size k = 0; k < 40000; ++k) indices.data[(count / 2) + k] = std::floor(k / 9.0);
  Problem const p = make_forward_problem(random, reference::index({targets}, indices));
  Array<Device, std::int64_t> const wide(indices, Layout::unaligned);
  Calls<Device, double> const doubles{Layout::unaligned, Layout::unaligned};
  BOOST_CHECK(doubles.scatter_add_is_right(p, wide.view(), sporos::bounds::skip));
  BOOST_CHECK(doubles.scatter_is_right(p, wide.view(), op::min, sporos::bounds::skip));
  Array<Device, int> const narrow(indices);
  Calls<Device, int> const integers;
  BOOST_CHECK(integers.scatter_is_right(p, narrow.view(), op::mean, sporos::exclude_old,
                                        sporos::bounds::skip));
}

BOOST_AUTO_TEST_CASE(one_target_takes_millions_of_terms) {
  Random random(2);
  check_plan<Device>(random, {1, many + 77, 300}, false, 1);
}

BOOST_AUTO_TEST_CASE(points_are_right_across_batches) {
  Random random(3);
  Size const count = many + 1001;
  Table const x = random.indices(Pattern::runs, count, 300);
  Table const y = random.indices(Pattern::uniform, count, 200);
  Array<Device, int> const i(x);
  Array<Device, std::uint8_t> const j(y);
  Problem p = make_forward_problem(random, reference::at({300, 200}, {{x, y}}));
  p.incoming = random.integers(p.target.shape, 1, 4);
  Calls<Device, float, 2, 1> const calls;
  auto const where = sporos::points(i.view(), j.view());
  check_main_calls(calls, p, where, sporos::bounds::check);
  check_other_calls(calls, p, where, sporos::bounds::check);
  check_adjoints(calls, p, where);
}

BOOST_AUTO_TEST_CASE(an_outer_product_is_right_across_batches) {
  Random random(4);
  Table const x = random.with_strays(random.indices(Pattern::zipf, 4099, 500), 500);
  Table const y = random.indices(Pattern::uniform, many / 4096 + 15, 70);
  Array<Device, int> const i(x);
  Array<Device, int> const j(y);
  Problem const p = make_forward_problem(random, reference::at({500, 70}, {{x}, {y}}));
  check_main_calls(Calls<Device, float, 2>{Layout::left, Layout::right}, p,
                   sporos::at(i.view(), j.view()), sporos::bounds::skip);
}

BOOST_AUTO_TEST_CASE(converted_values_are_right_across_batches) {
  Random random(5);
  Table const indices = random.indices(Pattern::uniform, many / 4 + 3, 3001);
  Array<Device, int> const i(indices);
  Problem const p = make_forward_problem(random, reference::index({3001, 5}, indices));
  check_main_calls(Calls<Device, Half, 2>{}, p, i.view(), sporos::bounds::check);
  Calls<Device, double, 2, 2, float> const mixed;
  BOOST_CHECK(mixed.scatter_add_is_right(p, i.view()));
  BOOST_CHECK(mixed.scatter_is_right(p, i.view(), op::mean, sporos::exclude_old));
}

BOOST_AUTO_TEST_SUITE_END()
