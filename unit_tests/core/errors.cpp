// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/messages.hpp"

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

using namespace support;

namespace {

Verdict mentions(std::string const& text, std::initializer_list<char const*> parts) {
  for (char const* part : parts) {
    if (text.find(part) != std::string::npos) continue;
    Verdict verdict(false);
    verdict.message() << "'" << text << "' lacks '" << part << "'";
    return verdict;
  }
  return true;
}

/// A View of `base`'s memory from `offset` on, with pairs of extent and stride.
template <class Exec, class T, class... Numbers>
ViewOf<Exec, T, sizeof...(Numbers) / 2> window(Array<Exec, T> const& base, int offset,
                                               Numbers... extents_and_strides) {
  return ViewOf<Exec, T, sizeof...(Numbers) / 2>(base.data() + offset,
                                                 Kokkos::LayoutStride(extents_and_strides...));
}

/// Every call must throw `Error` for this selection, and leave all its outputs as they were.
template <class Error, class Exec, int TargetRank, int ValueRank, class Where, class... Options>
void check_every_call_throws(Shape const& target, Where const& where, Shape const& values,
                             Options const&... options) {
  Exec const exec;
  Array<Exec, double, TargetRank> const a(filled(target, 1));
  Array<Exec, double, TargetRank> const da(filled(target, 2));
  Array<Exec, double, ValueRank> const v(filled(values, 3));
  Array<Exec, double, ValueRank> const dv(filled(values, 4));
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), where, v.view(), options...), Error);
  BOOST_CHECK_THROW(sporos::scatter(exec, a.view(), where, v.view(), sporos::op::max,
                                    sporos::exclude_old, options...),
                    Error);
  BOOST_CHECK_THROW(sporos::gather(exec, v.view(), a.view(), where, options...), Error);
  BOOST_CHECK_THROW(
      sporos::gather_adjoint(exec, da.view(), where, v.view(), sporos::overwrite, options...),
      Error);
  BOOST_CHECK_THROW(sporos::scatter_adjoint(exec, da.view(), dv.view(), a.view(), where, v.view(),
                                            a.view(), sporos::op::max, sporos::overwrite,
                                            options...),
                    Error);
  BOOST_CHECK(matches(a.table(), filled(target, 1)));
  BOOST_CHECK(matches(da.table(), filled(target, 2)));
  BOOST_CHECK(matches(v.table(), filled(values, 3)));
  BOOST_CHECK(matches(dv.table(), filled(values, 4)));
}

} // namespace

BOOST_AUTO_TEST_SUITE(errors)

static_assert(std::is_base_of_v<std::runtime_error, sporos::Error>);
static_assert(std::is_base_of_v<sporos::Error, sporos::ShapeError>);
static_assert(std::is_base_of_v<sporos::Error, sporos::IndexError>);
static_assert(std::is_base_of_v<sporos::Error, sporos::AliasError>);
static_assert(std::is_base_of_v<sporos::Error, sporos::LimitError>);

BOOST_AUTO_TEST_CASE_TEMPLATE(the_text_names_the_function_the_labels_and_the_numbers, Exec,
                              Devices) {
  Exec const exec;
  auto const a = make_view<Exec, double>("A", {1, 2, 3, 4});
  auto const v = make_view<Exec, double>("v", {5, 6, 7});
  auto const bad = make_view<Exec, int>("I", {0, 3, 7});
  auto const two = make_view<Exec, int>("J", {0, 1});
  BOOST_CHECK_EQUAL(message_of<sporos::IndexError>([&] { sporos::scatter_add(exec, a, bad, v); }),
                    "sporos::scatter_add: index 7 at position 2 of \"I\" is outside \"A\" "
                    "(axis 0 has 4 entries; indices start at 0)");
  BOOST_CHECK(mentions(
      message_of<sporos::IndexError>([&] { sporos::gather(exec, v, a, sporos::one_based(bad)); }),
      {"sporos::gather: ", "index 0 at position 0 of \"I\"", "indices start at 1"}));
  BOOST_CHECK(
      mentions(message_of<sporos::IndexError>([&] { (void)sporos::make_plan(exec, a, bad); }),
               {"sporos::make_plan: ", "index 7 at position 2 of \"I\"", "\"A\""}));
  BOOST_CHECK(
      mentions(message_of<sporos::ShapeError>([&] { sporos::gather_adjoint(exec, a, two, v); }),
               {"sporos::gather_adjoint: ", "\"v\"", "2", "3"}));
  BOOST_CHECK(mentions(
      message_of<sporos::AliasError>([&] { sporos::scatter(exec, v, bad, v, sporos::op::max); }),
      {"sporos::scatter: ", "\"v\""}));
  BOOST_CHECK((contents(a) == std::vector<double>{1, 2, 3, 4}));
  BOOST_CHECK((contents(v) == std::vector<double>{5, 6, 7}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_first_of_many_bad_indices_is_reported, Exec, Devices) {
  auto const a = make_view<Exec, double>("A", {0, 0});
  for (int const first : {0, 1, 4098, 70000, 100002}) {
    std::vector<int> indices(100003, 1);
    for (int k = first; k < 100003; k += 997) indices[k] = k == first ? -5 : 2;
    auto const bad = make_view<Exec, int>("I", indices);
    std::string const place = "index -5 at position " + std::to_string(first) + " of";
    BOOST_CHECK(
        mentions(message_of<sporos::IndexError>([&] { sporos::scatter_add(Exec{}, a, bad, 1); }),
                 {place.c_str()}));
  }
  BOOST_CHECK((contents(a) == std::vector<double>{0, 0}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(wide_indices_are_not_narrowed, Exec, Devices) {
  auto const a = make_view<Exec, double>("A", {1, 2, 3, 4});
  auto const top = make_view<Exec, std::uint64_t>("I", {std::numeric_limits<std::uint64_t>::max()});
  auto const far = make_view<Exec, std::int64_t>("I", {(std::int64_t{1} << 32) + 1});
  BOOST_CHECK(
      mentions(message_of<sporos::IndexError>([&] { sporos::scatter_add(Exec{}, a, top, 1); }),
               {"index 18446744073709551615 "}));
  BOOST_CHECK(
      mentions(message_of<sporos::IndexError>([&] { sporos::scatter_add(Exec{}, a, far, 1); }),
               {"index 4294967297 "}));
  BOOST_CHECK((contents(a) == std::vector<double>{1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_bad_index_in_any_selection_writes_nothing, Exec, Devices) {
  using sporos::IndexError;
  Array<Exec, int> const good(list({0, 1, 2}));
  for (double const index : {-1.0, 4.0}) {
    Array<Exec, int> const bad(list({0, 1, index}), Layout::strided);
    Array<Exec, int, 2> const grid({{2, 2}, {0, 1, index, 2}}, Layout::left);
    check_every_call_throws<IndexError, Exec, 1, 1>({4}, bad.view(), {3}, sporos::bounds::check);
    check_every_call_throws<IndexError, Exec, 2, 2>({9, 4}, sporos::at(good.view(), bad.view()),
                                                    {3, 3});
    check_every_call_throws<IndexError, Exec, 2, 1>({9, 4}, sporos::points(good.view(), bad.view()),
                                                    {3});
    check_every_call_throws<IndexError, Exec, 2, 2>({9, 4}, sporos::along(1, grid.view()), {2, 2});
    check_every_call_throws<IndexError, Exec, 2, 1>(
        {9, 4}, sporos::at(good.view(), static_cast<int>(index)), {3});
  }
  check_every_call_throws<IndexError, Exec, 1, 1>({4}, sporos::one_based(good.view()), {3});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_empty_axis_cannot_be_clamped_or_wrapped, Exec, Devices) {
  using sporos::IndexError;
  Array<Exec, int> const i(list({0, 1}));
  check_every_call_throws<IndexError, Exec, 1, 1>({0}, i.view(), {2}, sporos::bounds::check);
  check_every_call_throws<IndexError, Exec, 1, 1>({0}, i.view(), {2}, sporos::bounds::clamp);
  check_every_call_throws<IndexError, Exec, 1, 1>({0}, i.view(), {2}, sporos::bounds::wrap);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_range_stays_inside_its_axis_whatever_the_bounds, Exec, Devices) {
  using sporos::IndexError;
  for (auto const& range : {sporos::range(2, 5, 1), sporos::range(-1, 2, 1), sporos::range(0, 5, 2),
                            sporos::range(4, 1, -1), sporos::range(1, -2, -1)}) {
    check_every_call_throws<IndexError, Exec, 1, 1>({4}, range, {3}, sporos::bounds::check);
    check_every_call_throws<IndexError, Exec, 1, 1>({4}, range, {3}, sporos::bounds::wrap);
  }
  Array<Exec, double> const a(filled({4}, 0));
  BOOST_CHECK_THROW(sporos::scatter_add(Exec{}, a.view(), sporos::range(0, 4, 0), 1),
                    sporos::ShapeError);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_wrong_shape_writes_nothing, Exec, Devices) {
  using sporos::ShapeError;
  Array<Exec, int> const two(list({0, 1}));
  Array<Exec, int> const three(list({0, 1, 2}));
  Array<Exec, int, 2> const grid(filled({3, 2}, 0));
  for (Shape const& values : {Shape{2, 5}, Shape{3, 4}, Shape{5, 3}, Shape{1, 5}, Shape{0, 5}})
    check_every_call_throws<ShapeError, Exec, 2, 2>({4, 5}, three.view(), values);
  check_every_call_throws<ShapeError, Exec, 2, 1>({4, 5}, sporos::points(three.view(), two.view()),
                                                  {3});
  check_every_call_throws<ShapeError, Exec, 2, 2>({2, 5}, sporos::along(1, grid.view()), {3, 2});
  for (int const axis : {2, -3})
    check_every_call_throws<ShapeError, Exec, 2, 2>({4, 5}, sporos::along(axis, grid.view()),
                                                    {3, 2});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_array_of_the_scatter_adjoint_has_its_shape_checked, Exec,
                              Devices) {
  Array<Exec, int> const i(list({0, 1, 2}));
  for (int wrong = 0; wrong < 5; ++wrong) {
    auto const make = [&](int which, Size extent) {
      return Array<Exec, double>(filled({which == wrong ? extent + 1 : extent}, 1));
    };
    auto const da = make(0, 4);
    auto const dv = make(1, 3);
    BOOST_CHECK_THROW(sporos::scatter_adjoint(Exec{}, da.view(), dv.view(), make(2, 4).view(),
                                              i.view(), make(3, 3).view(), make(4, 4).view(),
                                              sporos::op::max),
                      sporos::ShapeError);
    BOOST_CHECK(matches(da.table(), make(0, 4).table()));
    BOOST_CHECK(matches(dv.table(), make(1, 3).table()));
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(overlap)

BOOST_AUTO_TEST_CASE_TEMPLATE(an_output_may_not_be_an_input, Exec, Devices) {
  using sporos::AliasError;
  Exec const exec;
  Array<Exec, double> const a(list({1, 2, 3}));
  Array<Exec, double> const b(list({4, 5, 6}));
  Array<Exec, int> const i(list({2, 0, 0}));
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), i.view(), a.view()), AliasError);
  BOOST_CHECK_THROW(sporos::scatter(exec, a.view(), i.view(), a.view(), sporos::op::last),
                    AliasError);
  BOOST_CHECK_THROW(sporos::gather(exec, a.view(), a.view(), i.view()), AliasError);
  BOOST_CHECK_THROW(sporos::gather_adjoint(exec, a.view(), i.view(), a.view()), AliasError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, i.view(), i.view(), 1), AliasError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), i.view(), window(a, 1)), AliasError);
  BOOST_CHECK_THROW(sporos::scatter_adjoint(exec, sporos::none, a.view(), b.view(), i.view(),
                                            b.view(), a.view(), sporos::op::max),
                    AliasError);
  auto const plan = sporos::make_plan(exec, a.view(), i.view());
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), plan, a.view()), AliasError);
  BOOST_CHECK(matches(a.table(), list({1, 2, 3})));
  BOOST_CHECK(matches(i.table(), list({2, 0, 0})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(only_a_shared_element_is_an_error, Exec, Devices) {
  Random random(1);
  Array<Exec, int> const i(list({2, 0, 2}));
  int shared_trials = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Table const before = reference::steps(0, 120);
    Array<Exec, double> const memory(before);

    // Two arrays of 3 by 2, at random offsets and strides in the same memory.
    std::vector<ViewOf<Exec, double, 2>> views;
    std::vector<Table> places;
    for (int array = 0; array < 2; ++array) {
      auto const offset = static_cast<int>(random.between(0, 12));
      Size const inner = random.between(1, 6);
      Size const outer = 2 * inner + random.between(0, 7);
      views.push_back(window(memory, offset, 3, outer, 2, inner));
      places.push_back(filled({3, 2}, offset));
      for (Size k = 0; k < 6; ++k)
        places.back().data[k] += static_cast<double>((k >> 1) * outer + (k & 1) * inner);
    }
    bool shared = false;
    for (double const x : places[0].data)
      for (double const y : places[1].data) shared = shared || x == y;

    Table expected = before;
    if (shared) {
      ++shared_trials;
      BOOST_CHECK_THROW(sporos::scatter_add(Exec{}, views[0], i.view(), views[1]),
                        sporos::AliasError);
    } else {
      sporos::scatter_add(Exec{}, views[0], i.view(), views[1]);
      expected = reference::scatter(before, reference::index({120}, rows(places[0], i.table())),
                                    places[1]);
    }
    BOOST_CHECK(matches(memory.table(), expected));
  }
  BOOST_CHECK(50 < shared_trials && shared_trials < 150);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(two_columns_of_one_array_are_disjoint, Exec, Devices) {
  Random random(2);
  Table const indices = random.indices(Pattern::zipf, 5000, 5000);
  Table const before = random.integers({10000}, -9, 9);
  Array<Exec, int> const i(indices);
  Table const expected = reference::scatter(
      before, reference::index({10000}, rows(reference::steps(0, 10000, 2), indices)),
      rows(before, reference::steps(1, 10000, 2)));
  for_each_strategy([&](auto strategy) {
    Array<Exec, double> const a(before);
    sporos::scatter_add(Exec{}, window(a, 0, 5000, 2), i.view(), window(a, 1, 5000, 2), strategy);
    BOOST_CHECK(matches(a.table(), expected));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_stride_of_zero_is_for_inputs_only, Exec, Devices) {
  Exec const exec;
  Array<Exec, double> const a(list({1, 2, 3}));
  Array<Exec, double> const x(list({10}));
  Array<Exec, int> const i(list({2, 0, 0}));
  BOOST_CHECK_THROW(sporos::scatter_add(exec, window(x, 0, 3, 0), i.view(), a.view()),
                    sporos::AliasError);
  BOOST_CHECK_THROW(sporos::gather(exec, window(x, 0, 3, 0), a.view(), i.view()),
                    sporos::AliasError);
  sporos::scatter_add(exec, a.view(), i.view(), window(x, 0, 3, 0));
  BOOST_CHECK(matches(a.table(), list({21, 2, 13})));
  sporos::scatter_add(exec, window(x, 0, 1, 0), window(i, 1, 3, 0), a.view());
  BOOST_CHECK(matches(x.table(), list({46})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_gather_may_replace_its_own_indices, Exec, Devices) {
  Random random(3);
  Table const table = random.permutation(1000);
  Table const indices = random.indices(Pattern::uniform, 20001, 1000);
  Array<Exec, int> const a(table);
  for (Layout const layout : {Layout::right, Layout::strided, Layout::unaligned}) {
    Array<Exec, int> const i(indices, layout);
    sporos::gather(Exec{}, i.view(), a.view(), i.view());
    BOOST_CHECK(matches(i.table(), rows(table, indices)));
  }
  Array<Exec, int> const i(indices);
  BOOST_CHECK_THROW(sporos::gather(Exec{}, window(i, 1, 100, 1), a.view(), window(i, 0, 100, 1)),
                    sporos::AliasError);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(one_gradient_named_twice_gets_both_parts, Exec, Devices) {
  Array<Exec, double> const gradient(list({100, 200, 300}));
  Array<Exec, double> const dy(list({1, 2, 4}));
  Array<Exec, int> const i(list({2, 0, 0}));
  sporos::scatter_adjoint(Exec{}, gradient.view(), gradient.view(), sporos::none, i.view(),
                          sporos::none, dy.view(), sporos::op::sum);
  BOOST_CHECK(matches(gradient.table(), list({105, 203, 305})));
  sporos::scatter_adjoint(Exec{}, gradient.view(), gradient.view(), sporos::none, i.view(),
                          sporos::none, dy.view(), sporos::op::sum, sporos::overwrite);
  BOOST_CHECK(matches(gradient.table(), list({5, 3, 5})));
}

BOOST_AUTO_TEST_SUITE_END()
