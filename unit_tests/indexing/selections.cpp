// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"

#include <cstdint>
#include <limits>
#include <vector>

using namespace support;
using Kokkos::ALL;
using reference::Selector;
using reference::steps;
using sporos::range;

namespace {

template <class Calls, class Where, class... Options>
void check_each_op(Calls const& calls, Problem const& p, Where const& where,
                   Options const&... options) {
  for_each_op([&](auto op) {
    BOOST_CHECK(calls.scatter_is_right(p, where, op, sporos::exclude_old, options...));
    BOOST_CHECK(calls.scatter_adjoint_is_right(p, where, op, sporos::include_old, options...));
  });
}

template <class Calls, class Where, class... Options>
void check_sum_and_gather(Calls const& calls, Problem const& p, Where const& where,
                          Options const&... options) {
  BOOST_CHECK(calls.scatter_add_is_right(p, where, options...));
  BOOST_CHECK(calls.gather_is_right(p, where, options...));
}

/// How many kinds of call to make on the selection itself; each costs compile time. Its plan gets
/// them all, since plans share one type.
enum class Depth : std::uint8_t { brief, full };

/// The selection `where`, and a plan of it, must pick `places` in every layout.
template <class Exec, int TargetRank, int ValueRank, Depth depth = Depth::brief, class Where,
          class... Bounds>
void check(Where const& where, reference::Places const& places, Bounds const&... bounds) {
  BOOST_TEST_INFO_SCOPE(describe(places.shape) << " of " << describe(places.target));
  Random random(1);
  Problem const p = make_problem(random, places);
  Array<Exec, double, TargetRank> const a(p.target);
  auto const plan = sporos::make_plan(Exec{}, a.view(), where, bounds...);
  for (Layout const layout : layouts) {
    Calls<Exec, double, TargetRank, ValueRank> const calls{layout, any_layout(random)};
    check_sum_and_gather(calls, p, where, bounds...);
    check_sum_and_gather(calls, p, plan);
    if (layout != Layout::right && layout != Layout::strided) continue;
    BOOST_CHECK(calls.scatter_is_right(p, where, sporos::op::last, bounds...));
    BOOST_CHECK(calls.gather_adjoint_is_right(p, plan, sporos::overwrite));
    BOOST_CHECK(calls.scatter_add_is_right(p, plan, sporos::reproducible));
    check_each_op(calls, p, plan);
    if constexpr (depth == Depth::full) {
      check_each_op(calls, p, where, bounds...);
      BOOST_CHECK(calls.gather_adjoint_is_right(p, where, sporos::overwrite, sporos::reproducible,
                                                bounds...));
      for_each_strategy([&](auto strategy) {
        BOOST_CHECK(calls.scatter_add_is_right(p, where, strategy, bounds...));
      });
    }
  }
}

template <class Exec, class Index>
void check_index_type(Size targets) {
  Table indices = Random(2).indices(Pattern::uniform, 70, targets);
  indices.data[0] = static_cast<double>(targets - 1);
  check<Exec, 1, 1>(Array<Exec, Index>(indices).view(), reference::index({targets}, indices));
}

/// Which of seven entries each index picks, counting from 1; 0 stands for none.
template <class Exec, class Where, class Bounds>
Table picked(Where const& where, Size count, Bounds bounds) {
  Calls<Exec, double> const calls;
  Table entries = calls.gather(filled({count}, -1), steps(1, 8), where, bounds);
  Table const ones = filled({count}, 1);
  BOOST_CHECK(
      matches(calls.scatter_add(filled({7}, 0), where, ones, bounds),
              reference::scatter(filled({7}, 0), reference::index({7}, plus(entries, -1)), ones)));
  return entries;
}

} // namespace

BOOST_AUTO_TEST_SUITE(selections)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_axes_of_an_index_array_replace_axis_0, Exec, Devices) {
  Random random(1);
  for (Layout const layout : {Layout::right, Layout::left, Layout::strided}) {
    Table const line = random.integers({11}, 0, 4);
    Table const grid = random.integers({4, 3}, 0, 4);
    Table const cube = random.integers({2, 3, 2}, 0, 4);
    check<Exec, 2, 1>(Array<Exec, int, 0>(number(3), layout).view(),
                      reference::index({6, 3}, number(3)));
    check<Exec, 2, 2>(Array<Exec, int>(line, layout).view(), reference::index({6, 3}, line));
    check<Exec, 2, 3, Depth::full>(Array<Exec, int, 2>(grid, layout).view(),
                                   reference::index({6, 3}, grid));
    check<Exec, 1, 3>(Array<Exec, int, 3>(cube, layout).view(), reference::index({6}, cube));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(indices_may_be_of_any_integer_type, Exec, Devices) {
  check_index_type<Exec, std::int8_t>(128);
  check_index_type<Exec, std::uint8_t>(256);
  check_index_type<Exec, std::int16_t>(1000);
  check_index_type<Exec, std::uint16_t>(1000);
  check_index_type<Exec, std::uint32_t>(20);
  check_index_type<Exec, std::int64_t>(20);
  check_index_type<Exec, std::uint64_t>(20);
  check_index_type<Exec, long long>(20);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(narrow_unsigned_indices_are_never_negative, Exec, Devices) {
  Calls<Exec, double> const calls;
  Array<Exec, std::uint8_t> const byte(list({200}));
  Array<Exec, std::uint16_t> const word(list({60000}));
  BOOST_CHECK(matches(calls.gather(list({0}), steps(0, 300), byte.view()), list({200})));
  BOOST_CHECK(matches(calls.gather(list({0}), steps(0, 70000), word.view()), list({60000})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(whole_axes_and_ranges_stand_in_any_position, Exec, Devices) {
  Table const line = list({3, 0, 3, 1, 3, 0});
  Array<Exec, int> const i(line);
  Shape const shape{4, 5, 6};
  check<Exec, 3, 3, Depth::full>(sporos::at(ALL, i.view()),
                                 reference::at(shape, {{steps(0, 4)}, {line}}));
  check<Exec, 3, 3>(sporos::at(ALL, ALL, i.view()),
                    reference::at(shape, {{steps(0, 4)}, {steps(0, 5)}, {line}}));
  check<Exec, 3, 3>(sporos::at(i.view(), range(1, 4), ALL),
                    reference::at(shape, {{line}, {steps(1, 4)}}));
  check<Exec, 3, 3, Depth::full>(
      sporos::at(range(3, -1, -2), i.view(), range(1, 6, 3)),
      reference::at(shape, {{steps(3, -1, -2)}, {line}, {steps(1, 6, 3)}}));
  check<Exec, 3, 3>(sporos::at(Kokkos::pair(1, 3), range(4, -1, -1), i.view()),
                    reference::at(shape, {{steps(1, 3)}, {steps(4, -1, -1)}, {line}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_selector_alone_is_a_selection, Exec, Devices) {
  Shape const shape{7, 3};
  check<Exec, 2, 2>(ALL, reference::at(shape, {}));
  check<Exec, 2, 2>(Kokkos::pair(2, 7), reference::index(shape, steps(2, 7)));
  for (Shape const& r : {Shape{0, 7, 1}, Shape{6, -1, -1}, Shape{1, 7, 2}, Shape{0, 8, 3},
                         Shape{5, 0, -4}, Shape{3, 3, 1}, Shape{5, 2, 1}, Shape{9, 9, 1}})
    check<Exec, 2, 2>(range(r[0], r[1], r[2]), reference::index(shape, steps(r[0], r[1], r[2])));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_integer_drops_its_axis, Exec, Devices) {
  Table const line = list({3, 0, 3, 1});
  Array<Exec, int> const i(line);
  check<Exec, 2, 1>(sporos::at(2, i.view()), reference::at({4, 5}, {{number(2)}, {line}}));
  check<Exec, 2, 1>(sporos::at(i.view(), std::uint64_t{4}),
                    reference::at({4, 5}, {{line}, {number(4)}}));
  check<Exec, 2, 1>(sporos::at(3), reference::index({4, 5}, number(3)));
  check<Exec, 2, 0>(sporos::at(3, 1), reference::at({4, 5}, {{number(3)}, {number(1)}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(several_index_arrays_form_an_outer_product, Exec, Devices) {
  Table const line = list({3, 0, 3});
  Table const grid{{2, 2}, {1, 2, 1, 0}};
  Array<Exec, int> const i(line, Layout::strided);
  Array<Exec, std::int64_t, 2> const j(grid, Layout::left);
  check<Exec, 2, 3, Depth::full>(sporos::at(i.view(), j.view()),
                                 reference::at({4, 3}, {{line}, {grid}}));
  check<Exec, 3, 3>(sporos::at(i.view(), ALL, i.view()),
                    reference::at({4, 2, 5}, {{line}, {steps(0, 2)}, {line}}));
  check<Exec, 6, 6>(
      sporos::at(j.view(), ALL, 1, range(2, -1, -2), i.view()),
      reference::at({3, 2, 2, 3, 4, 2},
                    {{grid}, {steps(0, 2)}, {number(1)}, {steps(2, -1, -2)}, {line}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(points_zip_their_indices_over_consecutive_axes, Exec, Devices) {
  Random random(3);
  Table const x = random.integers({9}, 0, 2);
  Table const y = random.integers({9}, 0, 1);
  Table const p = random.integers({3, 4}, 0, 2);
  Table const q = random.integers({3, 4}, 0, 1);
  Array<Exec, int> const i(x);
  Array<Exec, std::uint8_t> const j(y, Layout::strided);
  Array<Exec, int, 2> const k(p, Layout::left);
  Array<Exec, int, 2> const l(q, Layout::padded);
  check<Exec, 2, 1, Depth::full>(sporos::points(i.view(), j.view()),
                                 reference::at({3, 4}, {{x, y}}));
  check<Exec, 3, 3>(sporos::points(k.view(), l.view()), reference::at({3, 4, 5}, {{p, q}}));
  check<Exec, 3, 3>(sporos::at(range(1, 3), sporos::points(k.view(), l.view())),
                    reference::at({4, 3, 2}, {{steps(1, 3)}, {p, q}}));
  check<Exec, 3, 1>(sporos::points(i.view(), j.view(), i.view()),
                    reference::at({3, 2, 4}, {{x, y, x}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_view_of_integer_vectors_is_a_list_of_points, Exec, Devices) {
  using Pairs = Array<Exec, sporos::Vector<int, 2>>;
  Table const pairs{{4, 2}, {2, 1, 0, 3, 2, 1, 1, 0}};
  Selector const xy{list({2, 0, 2, 1}), list({1, 3, 1, 0})};
  check<Exec, 2, 1>(Pairs(pairs, Layout::strided).view(), reference::at({3, 4}, {xy}));
  check<Exec, 2, 1>(sporos::one_based(Pairs(plus(pairs, 1)).view()), reference::at({3, 4}, {xy}));
  check<Exec, 3, 2>(sporos::at(ALL, Pairs(pairs).view()),
                    reference::at({2, 3, 4}, {{steps(0, 2)}, xy}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(along_indexes_one_axis_and_keeps_the_others, Exec, Devices) {
  Random random(4);
  Shape const shape{3, 4, 5};
  for (int axis = -3; axis < 3; ++axis) {
    int const from_front = (axis + 3) % 3;
    Shape extents = axis < 0 ? Shape{2, 3, 3} : shape;
    extents[from_front] = 7;
    Table const indices = random.integers(extents, 0, shape[from_front] - 1);
    Array<Exec, int, 3> const i(indices, any_layout(random));
    check<Exec, 3, 3, Depth::full>(sporos::along(axis, i.view()),
                                   reference::along(shape, from_front, indices));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(one_based_stands_wherever_an_index_view_does, Exec, Devices) {
  using sporos::one_based;
  Table const line = list({3, 0, 3, 1});
  Table const grid{{2, 3}, {3, 0, 3, 1, 1, 2}};
  Array<Exec, int> const zero(line);
  Array<Exec, int> const one(plus(line, 1));
  Array<Exec, int, 2> const ones(plus(grid, 1));
  Shape const shape{4, 4};
  check<Exec, 2, 2>(one_based(one.view()), reference::index(shape, line));
  check<Exec, 2, 2>(sporos::at(zero.view(), one_based(one.view())),
                    reference::at(shape, {{line}, {line}}));
  check<Exec, 2, 1>(sporos::points(one_based(one.view()), zero.view()),
                    reference::at(shape, {{line, line}}));
  check<Exec, 2, 1>(one_based(sporos::points(one.view(), one.view())),
                    reference::at(shape, {{line, line}}));
  check<Exec, 2, 2>(sporos::along(1, one_based(ones.view())), reference::along(shape, 1, grid));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_call_accepts_zero_updates_and_empty_extents, Exec, Devices) {
  Array<Exec, int, 2> const none(filled({0, 2}, 0));
  Array<Exec, int, 2> const some(filled({3, 2}, 1));
  Array<Exec, int> const empty(list({}));
  for (Shape const& shape : {Shape{4, 3}, Shape{0, 3}, Shape{4, 0}, Shape{0, 0}})
    check<Exec, 2, 3, Depth::full>(none.view(), reference::index(shape, none.table()));
  check<Exec, 2, 3, Depth::full>(some.view(), reference::index({4, 0}, some.table()));
  check<Exec, 3, 3, Depth::full>(sporos::at(ALL, empty.view()),
                                 reference::at({2, 3, 4}, {{steps(0, 2)}, {list({})}}));
  check<Exec, 2, 1, Depth::full>(
      sporos::points(empty.view(), Array<Exec, std::uint8_t>(list({})).view()),
      reference::at({3, 4}, {{list({}), list({})}}));
  Table const flat = filled({3, 0, 5}, 0);
  check<Exec, 3, 3, Depth::full>(sporos::along(1, Array<Exec, int, 3>(flat).view()),
                                 reference::along({3, 4, 5}, 1, flat));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(views_may_be_managed_const_padded_or_of_fixed_extent, Exec, Devices) {
  using Space = typename Exec::memory_space;
  using Left = Kokkos::View<double**, Kokkos::LayoutLeft, Space>;
  auto const storage = make_view<Exec, double>("A", std::vector<double>(8));
  auto const values = make_view<Exec, double>("v", {1, 2, 3, 4, 5, 6});
  auto const indices = make_view<Exec, int>("I", {1, 0, 1});
  auto const a = Kokkos::subview(Left(storage.data(), 4, 2), Kokkos::pair(1, 3), ALL);
  Kokkos::View<double const* [2], Kokkos::LayoutRight, Space,
               Kokkos::MemoryTraits<Kokkos::Unmanaged>> const v(values.data(), 3);
  Kokkos::View<int const*, Space, Kokkos::MemoryTraits<Kokkos::RandomAccess>> const i = indices;
  sporos::scatter_add(Exec{}, a, i, v);
  BOOST_CHECK((contents(storage) == std::vector<double>{0, 3, 6, 0, 0, 4, 8, 0}));
  sporos::gather(Exec{}, Left(values.data(), 3, 2), a, i);
  BOOST_CHECK((contents(values) == std::vector<double>{6, 3, 6, 8, 4, 8}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(bounds)

BOOST_AUTO_TEST_CASE_TEMPLATE(every_selection_follows_the_option, Exec, Devices) {
  Table const x = list({0, -1, 3, 2, -7, 2, 11, 1});
  Table const y = list({4, 1, 0, -2, 9, 3, 2, 3});
  Table const grid{{2, 4}, y.data};
  Array<Exec, int> const i(x);
  Array<Exec, std::int8_t> const j(y);
  Array<Exec, int, 2> const k(grid);
  Shape const shape{3, 4};
  for_each_lenient_bounds([&](auto option, reference::Bounds rule) {
    check<Exec, 2, 2, Depth::full>(i.view(), reference::index(shape, x, rule), option);
    check<Exec, 2, 2>(sporos::at(sporos::one_based(i.view()), j.view()),
                      reference::at(shape, {{plus(x, -1)}, {y}}, rule), option);
    check<Exec, 2, 1>(sporos::points(i.view(), j.view()), reference::at(shape, {{x, y}}, rule),
                      option);
    check<Exec, 2, 2>(sporos::along(1, k.view()), reference::along(shape, 1, grid, rule), option);
    for (int const column : {-1, 4})
      check<Exec, 2, 1>(sporos::at(i.view(), column),
                        reference::at(shape, {{x}, {number(column)}}, rule), option);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(skip_accepts_an_empty_axis, Exec, Devices) {
  Table const x = list({0, -1, 3});
  check<Exec, 2, 2, Depth::full>(Array<Exec, int>(x).view(), reference::index({0, 4}, x),
                                 sporos::bounds::skip);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_ends_of_the_integer_types_do_not_overflow, Exec, Devices) {
  using namespace sporos::bounds;
  using Limits = std::numeric_limits<std::int64_t>;
  auto const high = make_view<Exec, std::uint64_t>("I", {~std::uint64_t{0}, 1ULL << 63, 0});
  BOOST_CHECK(matches(picked<Exec>(high, 3, skip), list({0, 0, 1})));
  BOOST_CHECK(matches(picked<Exec>(high, 3, clamp), list({7, 7, 1})));
  BOOST_CHECK(matches(picked<Exec>(high, 3, wrap), list({2, 2, 1})));

  auto const wide = make_view<Exec, std::int64_t>("I", {Limits::min(), Limits::max(), 1LL << 32});
  BOOST_CHECK(matches(picked<Exec>(wide, 3, skip), list({0, 0, 0})));
  BOOST_CHECK(matches(picked<Exec>(wide, 3, clamp), list({1, 7, 7})));
  BOOST_CHECK(matches(picked<Exec>(wide, 3, wrap), list({7, 1, 5})));
  BOOST_CHECK(matches(picked<Exec>(sporos::one_based(wide), 3, clamp), list({1, 7, 7})));
  BOOST_CHECK(matches(picked<Exec>(sporos::one_based(wide), 3, wrap), list({6, 7, 4})));

  auto const narrow = make_view<Exec, unsigned>("I", {~0U, 0, 7});
  BOOST_CHECK(matches(picked<Exec>(narrow, 3, wrap), list({4, 1, 1})));
  BOOST_CHECK(matches(picked<Exec>(sporos::one_based(narrow), 3, clamp), list({7, 1, 7})));
  BOOST_CHECK(matches(picked<Exec>(sporos::one_based(narrow), 3, wrap), list({3, 7, 7})));
}

BOOST_AUTO_TEST_SUITE_END()
