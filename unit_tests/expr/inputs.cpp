// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Expressions as the inputs of scatter, gather and softmax.

#include "expr/views.hpp"
#include "support/events.hpp"

#include <boost/test/unit_test.hpp>

#include <cstddef>
#include <numeric>
#include <vector>

namespace expr_tests {

using sporos::lazy;
using support::matches;

BOOST_AUTO_TEST_SUITE(expr_inputs)

BOOST_AUTO_TEST_CASE(scatter_and_gather_take_expressions) {
  Device const exec;
  auto const v = lazy(line("v", {1, 2, 3, 4}));
  auto const halves = sporos::cast<int>(v / 2);
  Line const a("A", 3);
  sporos::scatter_add(exec, a, halves, 1);
  BOOST_TEST(contents(a) == (Values{1, 2, 1}));
  sporos::scatter(exec, a, sporos::at(sporos::one_based(halves + 1)), v * v, sporos::op::max);
  BOOST_TEST(contents(a) == (Values{1, 9, 16}));
  auto const plan = sporos::make_plan(exec, a, halves);
  sporos::scatter_add(exec, a, plan, -v);
  BOOST_TEST(contents(a) == (Values{0, 4, 12}));

  Line const y("y", 4);
  sporos::gather(exec, y, -lazy(a), plan);
  BOOST_TEST(contents(y) == (Values{0, -4, -4, -12}));
  sporos::gather(exec, y, lazy(a) + 1, halves);
  BOOST_TEST(contents(y) == (Values{1, 5, 5, 13}));
  sporos::gather_adjoint(exec, a, halves, -v, sporos::overwrite);
  BOOST_TEST(contents(a) == (Values{-1, -5, -4}));
  sporos::scatter_adjoint(exec, sporos::none, y, sporos::none, halves, sporos::none, -lazy(a),
                          sporos::op::sum, sporos::overwrite);
  BOOST_TEST(contents(y) == (Values{1, 5, 5, 4}));
}

BOOST_AUTO_TEST_CASE(indexed_tables_by_columns_are_transposed_in_memory_that_is_kept) {
  using Columns = Kokkos::View<double**, Kokkos::LayoutLeft, Device::memory_space>;
  using sporos::bounds::skip;
  constexpr int rows = 5, width = 9, edges = 40;
  std::vector<int> from(edges), to(edges);
  Values start(std::size_t{rows} * width);
  std::iota(start.begin(), start.end(), 1);
  Values sums = start, twice = start;
  for (int e = 0; e < edges; ++e) {
    from[e] = e * e % rows;
    to[e] = e * 3 % (rows - 1);
    for (int column = 0; column < rows * width; column += rows) {
      sums[column + to[e]] += 2 * start[column + from[e]];
      twice[column + to[e]] += start[column + from[e]];
      twice[column + from[e]] += start[column + to[e]];
    }
  }
  Whole const sources = whole("from", from), targets = whole("to", to);
  Line const table = line("x", start);
  Columns const x(table.data(), rows, width);
  auto const check = [&](auto const&... workspace) {
    Line const out = line("out", start), dx = line("dx", start);
    auto const a = lazy(x, Columns(dx.data(), rows, width));
    support::Events const events = support::events_of([&] {
      sporos::scatter_add(Device(), Columns(out.data(), rows, width), targets,
                          sporos::take(x, sources, skip) * 2, skip, workspace...);
      sporos::backward(Device(), take(a, sources, skip) * take(a, targets, skip), 1, workspace...);
    });
    BOOST_TEST(contents(out) == sums);
    BOOST_TEST(contents(dx) == twice);
    return events.costs();
  };
  check();
  BOOST_TEST(check() == "");
  sporos::Workspace<Device::memory_space> const workspace;
  check(workspace);
  BOOST_TEST(workspace.bytes() >= 2 * sizeof(double) * start.size());
  BOOST_TEST(check(workspace) == "");
}

BOOST_AUTO_TEST_CASE(softmax_takes_expressions) {
  Device const exec;
  Line const y = line("y", {1, 2, 5, 9});
  Line const dx("dx", 4);
  sporos::softmax(exec, y, log(lazy(y)), sporos::mask(lazy(y) < 6));
  BOOST_TEST(matches(support::list(contents(y)), support::list({0.125, 0.25, 0.625, 0}), 1e-14));
  sporos::softmax_adjoint(exec, dx, y, 8 * lazy(line("dy", {1, 0, 0, 0})));
  BOOST_TEST(matches(support::list(contents(dx)), support::list({0.875, -0.25, -0.625, 0}), 1e-14));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
