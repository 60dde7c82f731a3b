// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A scatter of an expression's rows by a plan, against the documented tree on the host.

#include "expr/views.hpp"
#include "support/failing_allocations.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

namespace expr_tests {
namespace {

using Strided = Kokkos::View<double**, Kokkos::LayoutStride, Device::memory_space>;

double tree_sum(Values const& terms) {
  Values totals;
  for (std::size_t first = 0; first < terms.size(); first += 256) {
    std::array<double, 4> chain{};
    for (std::size_t i = first; i < std::min(first + 256, terms.size()); ++i)
      chain[i % 4] += terms[i];
    totals.push_back((chain[0] + chain[1]) + (chain[2] + chain[3]));
  }
  return totals.size() > 1 ? tree_sum(totals) : totals.empty() ? 0 : totals[0];
}

/// `out(to(k), c) += x(from(k), c) * w(k)`. Row 1 gets half of the edges, and row 2 none.
struct Messages {
  static constexpr int nodes = 23;

  Messages(int edge_count, int columns, bool by_columns)
      : edges(edge_count), width(columns),
        layout(nodes, by_columns ? 1 : width, width, by_columns ? nodes : 1) {
    std::mt19937 random(edges + width);
    auto const draw = [&](int count) {
      Values values(count);
      for (double& value : values) value = std::ldexp(random(), -static_cast<int>(random() % 40));
      return values;
    };
    for (int k = 0; k < edges; ++k) {
      from.push_back(static_cast<int>(random() % nodes));
      to.push_back(random() % 2 == 0 ? 1 : 3 + static_cast<int>(random() % (nodes - 1)));
    }
    x = draw(nodes * width);
    old = draw(nodes * width);
    w = draw(edges);
  }

  [[nodiscard]] Values expected() const {
    Values sums = old;
    for (int row = 0; row < nodes; ++row) {
      for (int c = 0; c < width; ++c) {
        Values terms;
        for (int k = 0; k < edges; ++k) {
          if (to[k] == row) terms.push_back(x[offset(from[k], c)] * w[k]);
        }
        sums[offset(row, c)] += tree_sum(terms);
      }
    }
    return sums;
  }

  [[nodiscard]] std::size_t offset(int row, int c) const {
    return (row * layout.stride[0]) + (c * layout.stride[1]);
  }

  [[nodiscard]] auto rows_of(Line const& flat) const { return Strided(flat.data(), layout); }

  [[nodiscard]] auto terms(Line const& flat) const {
    return sporos::take(rows_of(flat), whole("from", from)) * with_values<Grid>("w", w, edges, 1);
  }

  /// The last indices lie outside.
  [[nodiscard]] auto plan(Line const& flat) const {
    return sporos::make_plan(Device{}, rows_of(flat), whole("to", to), sporos::bounds::skip);
  }

  int edges;
  int width;
  Kokkos::LayoutStride layout;
  std::vector<int> from, to;
  Values x, old, w;
};

BOOST_AUTO_TEST_SUITE(expr_planned_rows)

BOOST_AUTO_TEST_CASE(the_sums_have_the_bits_of_the_plan) {
  for (int const edges : {0, 1, 2, 41, 515, 3000}) {
    for (int const width : {1, 4, 7, 34}) {
      for (bool const by_columns : {false, true}) {
        BOOST_TEST_INFO_SCOPE(edges << " by " << width << (by_columns ? " by columns" : ""));
        Messages const m(edges, width, by_columns);
        Line const x = line("x", m.x);
        Line const out = line("out", m.old);
        sporos::scatter_add(Device{}, m.rows_of(out), m.plan(out), m.terms(x));
        BOOST_TEST(contents(out) == m.expected());
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(no_term_is_stored_and_a_lack_of_memory_writes_nothing) {
  Messages const m(140000, 4, false); // three levels
  Line const x = line("x", m.x);
  Line const out = line("out", m.old);
  auto const plan = m.plan(out);
  auto const terms = m.terms(x);
  sporos::Workspace<Device::memory_space> const workspace;
  BOOST_TEST(support::survived_failures(
                 [&] { sporos::scatter_add(Device{}, m.rows_of(out), plan, terms, workspace); },
                 [&] { return contents(out); }) > 1);
  BOOST_TEST(contents(out) == m.expected());
  BOOST_TEST(workspace.bytes() < m.edges * m.width * sizeof(double) / 2);
}

BOOST_AUTO_TEST_CASE(overwrite_assigns_and_bad_arguments_write_nothing) {
  Messages m(600, 8, false);
  Line const x = line("x", m.x);
  Line const out = line("out", m.old);
  auto const plan = m.plan(out);
  BOOST_CHECK_THROW(sporos::scatter_add(Device{}, m.rows_of(out), plan, m.terms(out)),
                    sporos::AliasError);
  BOOST_CHECK_THROW(
      sporos::scatter_add(Device{}, m.rows_of(out), plan, Messages(599, 8, false).terms(x)),
      sporos::ShapeError);
  Messages stray = m;
  stray.from.back() = Messages::nodes;
  BOOST_CHECK_THROW(sporos::scatter_add(Device{}, m.rows_of(out), plan, stray.terms(x)),
                    sporos::IndexError);
  BOOST_TEST(contents(out) == m.old);

  sporos::gather_adjoint(Device{}, m.rows_of(out), plan, m.terms(x), sporos::overwrite);
  m.old.assign(m.old.size(), 0);
  BOOST_TEST(contents(out) == m.expected());
}

BOOST_AUTO_TEST_CASE(rows_may_have_several_axes) {
  Messages const m(700, 12, false);
  Line const x = line("x", m.x);
  Line const out = line("out", m.old);
  auto const cube = [](Line const& flat) { return Cube(flat.data(), Messages::nodes, 3, 4); };
  sporos::scatter_add(Device{}, cube(out), m.plan(out),
                      sporos::take(cube(x), whole("from", m.from)) *
                          with_values<Cube>("w", m.w, m.edges, 1, 1));
  BOOST_TEST(contents(out) == m.expected());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace expr_tests
