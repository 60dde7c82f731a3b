// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What expressions promise at their edges.

#include "expr/views.hpp"
#include "support/array.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace expr_tests {

using sporos::axis;
using sporos::lazy;
using support::matches;
using support::message_of;

struct Ramp {
  KOKKOS_FUNCTION int operator()(int i, int j) const { return (10 * i) + j; }
};

struct Position {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i; }
};

/// The identity, which counts its calls.
struct Counted {
  int* calls;

  KOKKOS_FUNCTION double operator()(double x) const {
    Kokkos::atomic_add(calls, 1);
    return x;
  }
};

namespace {

template <class E>
Values evaluated(E const& e) {
  Grid const out("out", e.rank() == 2 ? e.extent(0) : 1, e.extent(e.rank() - 1));
  sporos::assign(Device(), out, e);
  return contents(out);
}

auto from_locals() {
  double const factor = 3;
  Line const local = line("local", {1, 2});
  Whole const order = whole("order", {1, 0, 1});
  return sporos::take(factor * lazy(local), order) + (factor + 1);
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_edges)

BOOST_AUTO_TEST_CASE(an_element_may_read_only_its_own_place) {
  Device const exec;
  Grid const X = counting("X", 2, 2);
  auto const x = lazy(X);
  BOOST_TEST(message_of<sporos::AliasError>([&] { sporos::assign(exec, X, x + transpose(x)); }) ==
             "sporos::assign: the output \"X\" shares elements with \"X\"");
  BOOST_CHECK_THROW(sporos::assign(exec, X, matmul(x, x)), sporos::AliasError);
  BOOST_CHECK_THROW(sporos::assign(exec, X, x + take(x, sporos::range(0, 1))), sporos::AliasError);
  BOOST_CHECK_THROW(sporos::backward(exec, lazy(X, X) + transpose(x), X), sporos::AliasError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, X, whole("I", {1, 0}), 2 * x), sporos::AliasError);
  BOOST_TEST(contents(X) == (Values{1, 2, 3, 4}));
  sporos::assign(exec, X, 2 * x);
  BOOST_TEST(contents(X) == (Values{2, 4, 6, 8}));
  sporos::assign(exec, Grid(X.data(), 1, 2), 2 * take(x, sporos::range(1, 2)));
  BOOST_TEST(contents(X) == (Values{12, 16, 6, 8}));
}

BOOST_AUTO_TEST_CASE(an_expression_outlives_its_locals) {
  BOOST_TEST(evaluated(from_locals()) == (Values{10, 7, 10}));
}

BOOST_AUTO_TEST_CASE(shapes_that_do_not_fit_are_named) {
  using sporos::ShapeError;
  auto const none = lazy(Grid("A", 0, 3));
  auto const four = lazy(Grid("B", 4, 3));
  auto const both = none + lazy(Grid("row", 1, 3));
  BOOST_TEST((both.extent(0) == 0 && both.extent(1) == 3));
  BOOST_TEST(message_of<ShapeError>([&] { return none + four; }) ==
             "sporos::operator+: \"A\" of shape (0, 3) and \"B\" of shape (4, 3) do not broadcast");
  BOOST_TEST(
      message_of<ShapeError>([&] { return matmul(four, 2 * four); }) ==
      "sporos::matmul: \"B\" of shape (4, 3) and an expression in \"B\" of shape (4, 3) differ "
      "in their inner extents");
  BOOST_TEST(message_of<ShapeError>([&] { return sum(four, axis(2)); }) ==
             "sporos::sum: there is no axis 2 in \"B\" of shape (4, 3)");
  BOOST_TEST(message_of<ShapeError>([&] { return sum(four, axis(-100)); }) ==
             "sporos::sum: there is no axis -100 in \"B\" of shape (4, 3)");
  BOOST_TEST(message_of<sporos::IndexError>([&] { return take(four, sporos::range(1, 5)); }) ==
             "sporos::take: range(1, 5, 1) is outside \"B\" of shape (4, 3)");
  BOOST_TEST(message_of<sporos::IndexError>([&] { return take(four, sporos::range(0, 90210)); }) ==
             "sporos::take: range(0, 90210, 1) is outside \"B\" of shape (4, 3)");
  BOOST_CHECK_THROW(sporos::assign(Device(), Grid("out", 1, 3), 2 * four), ShapeError);
  BOOST_CHECK_THROW(lazy(Grid("A", 2, 3), Grid("dA", 3, 2)), ShapeError);
  BOOST_CHECK_THROW(take(none, whole("I", {0}), sporos::bounds::wrap), sporos::IndexError);
  BOOST_CHECK_THROW(take(four, sporos::points(whole("I", {0}), whole("J", {0, 1}))), ShapeError);
}

BOOST_AUTO_TEST_CASE(bad_indices_throw_before_anything_is_written) {
  Device const exec;
  Line const a = line("A", {1, 2, 3, 4});
  Line const out = line("out", {5, 5, 5});
  Whole const i = whole("I", {0, 1, 7});
  BOOST_TEST(
      message_of<sporos::IndexError>([&] { sporos::scatter_add(exec, a, i, 2 * lazy(out)); }) ==
      "sporos::scatter_add: index 7 at position 2 of \"I\" is outside \"A\" (axis 0 has 4 "
      "entries; indices start at 0)");
  BOOST_CHECK_THROW(sporos::gather(exec, out, a, lazy(i) + 1), sporos::IndexError);
  BOOST_CHECK_THROW(sporos::reduce(exec, Line(out.data(), 2), a, sporos::segments(i)),
                    sporos::IndexError);
  BOOST_TEST(contents(a) == (Values{1, 2, 3, 4}));
  BOOST_TEST(contents(out) == (Values{5, 5, 5}));
}

BOOST_AUTO_TEST_CASE(take_follows_every_selection) {
  using sporos::at;
  auto const a = lazy(counting("A", 3, 4));
  Whole const i = whole("I", {2, -1, 3});
  Whole const j = whole("J", {1, 0, 3});
  BOOST_TEST(evaluated(take(a, at(sporos::range(2, -1, -2), j))) == (Values{10, 9, 12, 2, 1, 4}));
  BOOST_TEST(evaluated(take(-a, at(1, Kokkos::pair(1, 3)))) == (Values{-6, -7}));
  BOOST_TEST(evaluated(take(a, sporos::points(i, j), sporos::bounds::skip)) == (Values{10, 0, 0}));
  BOOST_TEST(evaluated(take(a, sporos::points(i, j), sporos::bounds::wrap)) == (Values{10, 9, 4}));
  BOOST_TEST(evaluated(take(a, at(sporos::one_based(i), 0), sporos::bounds::clamp)) ==
             (Values{5, 1, 9}));
  BOOST_TEST(evaluated(take(a, sporos::along(-1, sporos::generate({2, 2U}, Ramp{}) % 3))) ==
             (Values{1, 2, 6, 7}));
  using Pair = sporos::Vector<int, 2>;
  BOOST_TEST(evaluated(take(a, make_view<Device>("IJ", std::vector<Pair>{{2, 3}, {0, 1}}))) ==
             (Values{12, 2}));
}

BOOST_AUTO_TEST_CASE(offsets_may_be_negative_or_beyond_32_bits) {
  std::int64_t const far = std::int64_t{1} << 32;
  auto const part = take(sporos::generate({2 * far}, Position{}), sporos::range(far, far + 5));
  BOOST_TEST(evaluated(part - far) == (Values{0, 1, 2, 3, 4}));
  BOOST_TEST(sporos::sum(Device(), part) == (5 * far) + 10);
  auto const upside_down = take(lazy(counting("A", 2, 2)), sporos::range(1, -1, -1));
  BOOST_TEST(evaluated(upside_down) == (Values{3, 4, 1, 2}));
  BOOST_TEST(evaluated(matmul(upside_down, upside_down)) == (Values{13, 20, 5, 8}));
}

BOOST_AUTO_TEST_CASE(vectors_and_integers_multiply_as_in_numpy) {
  auto const a = lazy(counting("A", 2, 2));
  Line const v = line("v", {1, -2});
  BOOST_TEST(evaluated(matmul(a, v)) == (Values{-3, -5}));
  BOOST_TEST(evaluated(matmul(sporos::cast<int>(a), sporos::cast<int>(a))) ==
             (Values{7, 10, 15, 22}));
  BOOST_TEST(evaluated(matmul(v, a)) == (Values{-5, -6}));
}

BOOST_AUTO_TEST_CASE(entries_keep_their_types) {
  Device const exec;
  auto const floats = lazy(make_view<Device>("x", std::vector<float>{1.5F, -2.5F}));
  static_assert(std::is_same_v<decltype(floats * 0.1)::value_type, float>);
  BOOST_TEST(evaluated(sporos::cast<int>(floats) * 0.5 + (!(floats > 0) && floats != 1)) ==
             (Values{0.5, 0}));
  BOOST_TEST(sporos::sum(exec, whole("big", {INT32_MAX, INT32_MAX})) ==
             2 * std::int64_t{INT32_MAX});

  using Complex = Kokkos::complex<double>;
  auto const z = lazy(make_view<Device>("z", std::vector<Complex>{{1, 2}, {0, 1}}));
  BOOST_TEST((sporos::sum(exec, z * z) == Complex(-4, 4)));

  using Point = sporos::Vector<double, 3>;
  auto const points = make_view<Device>("points", std::vector<Point>{{1, 2, 3}, {4, 5, 6}});
  sporos::assign(exec, points, floats * points + Point{0, 0, 1});
  BOOST_TEST((contents(points)[1] == Point{-10, -12.5, -14}));

  using Halves = support::Array<Device, support::Half>;
  Halves const h(support::list({1, 2048}));
  Halves const dh(support::list({0, 0}));
  auto const repeated = take(lazy(h.view(), dh.view()), whole("I", std::vector<int>(4000, 0)));
  BOOST_TEST(sporos::sum(exec, repeated) == 4000);
  sporos::backward(exec, repeated, 1);
  BOOST_TEST(matches(dh.table(), support::list({4000, 0})));
}

BOOST_AUTO_TEST_CASE(what_is_not_chosen_has_no_gradient) {
  Line const x = line("x", {4, -1, 0});
  Line const dx = line("dx", {7, 7, 7});
  auto const a = lazy(x, dx);
  sporos::backward(Device(), where(a > 0, sqrt(a), 2 * a), line("dy", {4, 1, 1}),
                   sporos::overwrite);
  BOOST_TEST(contents(dx) == (Values{1, 2, 2}));
}

BOOST_AUTO_TEST_CASE(a_stencil_adds_through_overlapping_parts) {
  int const count = 40'000;
  Line const x("x", count);
  Line const dx("dx", count);
  auto const a = lazy(x, dx);
  sporos::backward(Device(),
                   take(a, sporos::range(1, count)) - 3 * take(a, sporos::range(0, count - 1)), 1);
  Values expected(count, -2);
  expected.front() = -3;
  expected.back() = 1;
  BOOST_TEST(contents(dx) == expected);
}

BOOST_AUTO_TEST_CASE(reproducible_sums_lose_no_term) {
  Line const terms = line("terms", {1e15, 0.5, -1e15, 1.0 / 1024});
  BOOST_TEST(sporos::sum(Device(), terms, sporos::reproducible) == 0.5 + (1.0 / 1024));
}

BOOST_AUTO_TEST_CASE(only_nested_products_and_reductions_allocate) {
  Device const exec;
  Grid const A = counting("A", 6, 6);
  Grid const dA("dA", 6, 6);
  Grid const out("out", 6, 6);
  Line const rows("rows", 6);
  Whole const i = whole("I", {5, 0, 0, 3, 1, 1});
  auto const a = lazy(A, dA);
  auto const picked = take(a, i, sporos::bounds::skip);
  auto const is_one_free_kernel = [](char const* label, auto const& call) {
    support::Events const events = support::events_of(call);
    BOOST_TEST(events.costs() == "");
    BOOST_TEST(events.kernels == std::vector<std::string>{label}, boost::test_tools::per_element());
  };
  is_one_free_kernel("sporos::assign::write", [&] { sporos::assign(exec, out, picked * a); });
  is_one_free_kernel("sporos::assign::tiles", [&] { sporos::assign(exec, out, matmul(a, a) + a); });
  is_one_free_kernel("sporos::reduce::reduce", [&] { sporos::reduce(exec, rows, a * a); });
  is_one_free_kernel("sporos::backward::push", [&] { sporos::backward(exec, picked * a, out); });
  is_one_free_kernel("sporos::scatter_add::fused",
                     [&] { sporos::scatter_add(exec, out, i, picked * a, sporos::bounds::skip); });

  sporos::Workspace<Device::memory_space> const workspace;
  Whole const calls("calls", 1);
  auto const nested = matmul(matmul(sporos::apply(Counted{calls.data()}, a), a), a);
  BOOST_TEST(support::warm_costs([&] { sporos::assign(exec, out, nested, workspace); }) == "");
  BOOST_TEST(contents(calls)[0] == 2 * 36);
  BOOST_TEST(matches(dense(out), matmul(matmul(dense(A), dense(A)), dense(A))));
}

BOOST_AUTO_TEST_CASE(the_host_evaluates_its_own_arrays) {
  support::Host const host;
  auto const x = make_view<support::Host>("x", Values{1, 2, 3});
  sporos::assign(host, x, 2 * lazy(x));
  BOOST_TEST(sporos::sum(host, x) == 12);
  BOOST_TEST(sporos::matmul(x, x)() == 56);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
