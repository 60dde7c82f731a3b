// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The check of a take's indices, and what `where` keeps from being checked or computed.

#include "expr/views.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <boost/test/unit_test.hpp>

#include <vector>

namespace expr_tests {

using sporos::axis;
using sporos::IndexError;
using sporos::lazy;
using support::message_of;

/// Row `i` holds `rows[i] + j`. A call for a negative row is counted.
struct RowLookup {
  int const* rows;
  int* trespasses;

  KOKKOS_FUNCTION double operator()(int i, int j) const {
    if (rows[i] < 0) Kokkos::atomic_add(trespasses, 1);
    return rows[i] + j;
  }
};

template <class Node>
struct AssignInKernel {
  Line out;
  Node node;

  KOKKOS_FUNCTION void operator()(int /*only*/) const { sporos::assign(out, node); }
};

namespace {

template <class Node>
Values on_host_call(Node const& node) {
  Line const out("out", node.extent(0));
  sporos::assign(Device(), out, node);
  return contents(out);
}

template <class Node>
Values in_kernel(Node const& node) {
  Line const out("out", node.extent(0));
  Kokkos::parallel_for(Kokkos::RangePolicy<Device>(0, 1), AssignInKernel<Node>{out, node});
  return contents(out);
}

/// `indices` as one column.
auto column(Whole const& indices) {
  return lazy(Kokkos::View<int**, Device::memory_space>(indices.data(), indices.size(), 1));
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_guards)

BOOST_AUTO_TEST_CASE(every_call_checks_a_take_before_it_writes) {
  Device const exec;
  Line const out = line("out", {5, 5, 5});
  auto const a = lazy(line("A", {10, 20, 30}));
  Whole const bad = whole("I", {-1, 1, 3});
  Whole const good = whole("J", {1, 1, 1});
  auto const taken = take(a, bad);
  BOOST_TEST(message_of<IndexError>([&] { sporos::assign(exec, out, taken); }) ==
             "sporos::assign: index -1 at position 0 of \"I\" is outside \"A\" (axis 0 has 3 "
             "entries; indices start at 0)");
  BOOST_CHECK_THROW(sporos::sum(exec, taken), IndexError);
  BOOST_CHECK_THROW(sporos::reduce(exec, Kokkos::subview(out, 0), taken), IndexError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, out, good, taken, sporos::bounds::skip), IndexError);
  BOOST_CHECK_THROW(sporos::gather(exec, out, taken, good), IndexError);
  BOOST_CHECK_THROW(sporos::softmax(exec, out, taken), IndexError);
  BOOST_CHECK_THROW(
      sporos::backward(exec, take(lazy(line("x", {1, 2, 3}), out), bad), 1, sporos::overwrite),
      IndexError);
  BOOST_CHECK_THROW(sporos::assign(exec, out, take(a, sporos::take(good, bad))), IndexError);
  BOOST_CHECK_THROW(sporos::assign(exec, out, take(a, sporos::at(3))), IndexError);
  BOOST_TEST(contents(out) == (Values{5, 5, 5}));

  BOOST_TEST(on_host_call(take(a, bad, sporos::bounds::skip)) == (Values{0, 20, 0}));
  BOOST_TEST(
      support::events_of([&] { sporos::assign(exec, out, take(a, sporos::at(2))); }).costs() == "");
}

BOOST_AUTO_TEST_CASE(where_guards_an_index) {
  auto const i = lazy(whole("I", {-1, 1, 3, 2}));
  auto const guarded = [&](Line const& a, int end) {
    return where(i >= 0 && i < end, sporos::take(a, i), -5);
  };
  Line const a = line("A", {10, 20, 30});
  BOOST_TEST(on_host_call(guarded(a, 3)) == (Values{-5, 20, -5, 30}));
  BOOST_TEST(in_kernel(guarded(a, 3)) == (Values{-5, 20, -5, 30}));
  BOOST_TEST(on_host_call(guarded(Line("empty", 0), 0)) == (Values{-5, -5, -5, -5}));
  BOOST_TEST(message_of<IndexError>([&] { on_host_call(guarded(a, 4)); }) ==
             "sporos::assign: index 3 at position 2 of \"I\" is outside \"A\" (axis 0 has 3 "
             "entries; indices start at 0)");
}

BOOST_AUTO_TEST_CASE(a_guard_reaches_through_takes_and_other_guards) {
  Line const a = line("A", {10, 20, 30});
  Whole const links = whole("links", {2, -1, 0});
  auto const i = lazy(whole("I", {0, -1, 1, 2}));
  auto const two_steps = [&](int least) {
    return where(i < 0, 1,
                 where(sporos::take(links, i) < least, 2, take(sporos::take(a, links), i)));
  };
  BOOST_TEST(on_host_call(two_steps(0)) == (Values{30, 1, 2, 10}));
  BOOST_TEST(in_kernel(two_steps(0)) == (Values{30, 1, 2, 10}));
  BOOST_CHECK_THROW(on_host_call(two_steps(-1)), IndexError);
}

BOOST_AUTO_TEST_CASE(a_guard_reaches_through_a_product) {
  Grid const A = counting("A", 2, 2);
  Grid const dA("dA", 2, 2);
  Grid const out("out", 3, 2);
  Whole const i = whole("I", {1, -1, 0});
  auto const guarded = [&](int least) {
    return where(column(i) >= least, matmul(take(lazy(A, dA), i), A), 0);
  };
  sporos::assign(Device(), out, guarded(0));
  BOOST_TEST(contents(out) == (Values{15, 22, 0, 0, 7, 10}));
  sporos::backward(Device(), guarded(0), 1);
  BOOST_TEST(contents(dA) == (Values{3, 7, 3, 7}));
  BOOST_CHECK_THROW(sporos::assign(Device(), out, guarded(-1)), IndexError);
}

BOOST_AUTO_TEST_CASE(a_function_that_is_not_chosen_is_not_called) {
  Device const exec;
  // Long enough for whole packs, a part of one, and several threads.
  constexpr int count = 3001;
  constexpr int width = 19;
  std::vector<int> numbers(count);
  Values sums(count);
  double total = 0;
  for (int k = 0; k < count; ++k) {
    numbers[k] = k * k % 7 < 2 ? -1 : k;
    sums[k] = numbers[k] < 0 ? 0 : (width * k) + (width * (width - 1) / 2.0);
    total += sums[k];
  }
  Whole const rows = whole("rows", numbers);
  Whole const trespasses("trespasses", 1);
  auto const table = sporos::generate({count, width}, RowLookup{rows.data(), trespasses.data()});
  auto const guarded = where(column(rows) >= 0, table, 0);
  Line const out("out", count);
  sporos::reduce(exec, out, guarded);
  BOOST_TEST(contents(out) == sums);

  auto const nested = where(lazy(rows) < 0, 0, sum(table, axis(1)));
  BOOST_TEST(on_host_call(nested) == sums);
  BOOST_TEST(in_kernel(nested) == sums);

  Grid const ones = with_values<Grid>("ones", Values(width, 1), width, 1);
  Grid const d_ones("d_ones", width, 1);
  auto const product = where(column(rows) >= 0, matmul(table, lazy(ones, d_ones)), 0);
  BOOST_TEST(sporos::sum(exec, product) == total);
  sporos::backward(exec, product, 1);
  BOOST_TEST(sporos::sum(exec, d_ones) == total);

  Grid const bins("bins", 1, width);
  sporos::scatter_add(exec, bins, Whole("zeros", count), guarded);
  BOOST_TEST(sporos::sum(exec, bins) == total);
  BOOST_TEST(contents(trespasses)[0] == 0);
}

BOOST_AUTO_TEST_CASE(a_product_may_be_the_condition_of_a_guard) {
  auto const a = lazy(counting("A", 2, 2));
  Whole const rows = whole("rows", {-1, 4});
  Whole const trespasses("trespasses", 1);
  Grid const out("out", 2, 2);
  auto const table = sporos::generate({2, 2}, RowLookup{rows.data(), trespasses.data()});
  sporos::assign(Device(), out, where(matmul(a, a) > 10, table, a));
  BOOST_TEST(contents(out) == (Values{1, 2, 4, 5}));
  BOOST_TEST(contents(trespasses)[0] == 0);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
