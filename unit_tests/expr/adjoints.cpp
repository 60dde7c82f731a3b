// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What `backward` leaves out, its slopes at the edges, and calls that run out of memory.

#include "expr/views.hpp"
#include "support/failing_allocations.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace expr_tests {

using plain::Dense;
using sporos::axis;
using sporos::lazy;
using support::filled;
using support::matches;
using support::not_a_number;
using support::Shape;
using support::Size;
using support::survived_failures;

namespace {

/// `values` with `number` at position `at` of the axis `along`.
Dense with_line(Dense const& values, int along, Size at, double number) {
  return plain::tabulate(values.shape, [&](Shape const& position) {
    return position[along] == at ? number : plain::entry(values, position);
  });
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_adjoints)

BOOST_AUTO_TEST_CASE(a_product_leaves_out_the_rows_and_columns_that_where_does) {
  using Batch = support::Array<Device, double, 3>;
  support::Random random(6);
  // In a tile, by gemm, and as a batch of medium ones.
  for (auto const& [batch, side] : {std::pair<Size, Size>{3, 4}, {1, 70}, {9, 43}}) {
    Dense const x = random.integers({batch, side, side + 1}, -4, 4);
    Dense const y = random.integers({batch, side + 1, side + 2}, -4, 4);
    Dense const keep = with_line(with_line(filled({batch, side, side + 2}, 1), 1, 2, 0), 2, 1, 0);
    Batch const a(with_line(x, 1, 2, not_a_number), support::any_layout(random));
    Batch const b(with_line(y, 2, 1, support::infinity), support::any_layout(random));
    Batch const da(x, support::any_layout(random));
    Batch const db(y, support::any_layout(random));
    Batch const mask(keep);
    auto const e =
        sporos::where(mask.view(), matmul(lazy(a.view(), da.view()), lazy(b.view(), db.view())), 0);
    sporos::backward(Device(), e, 1, sporos::overwrite);
    BOOST_TEST(matches(da.table(), matmul(keep, transpose(y))));
    BOOST_TEST(matches(db.table(), matmul(transpose(x), keep)));
  }
}

BOOST_AUTO_TEST_CASE(a_bare_product_of_any_shape_adds_its_gradients_and_leaves_out_zeros) {
  using Batch = support::Array<Device, float, 3>;
  support::Random random(7);
  // Whole tiles, parts of them, a batch, and sums that are long in each of the three products.
  for (Shape const& size : {Shape{1, 128, 64, 64},
                            {1, 130, 17, 67},
                            {3, 65, 70, 19},
                            {1, 17, 2100, 18},
                            {1, 2100, 16, 20}}) {
    Dense const x = random.integers({size[0], size[1], size[2]}, -4, 4);
    Dense const y = random.integers({size[0], size[2], size[3]}, -4, 4);
    Dense const dy = with_line(random.integers({size[0], size[1], size[3]}, -4, 4), 2, 5, 0);
    auto const layout = [&] {
      return size[1] == 128 ? support::Layout::right : support::any_layout(random);
    };
    Batch const a(x, layout());
    Batch const out(filled(dy.shape, not_a_number), layout());
    sporos::assign(Device(), out.view(), sporos::matmul(a.view(), Batch(y, layout()).view()));
    BOOST_TEST(matches(out.table(), matmul(x, y)));

    Batch const b(with_line(y, 2, 5, not_a_number), layout());
    Batch const da(x, layout());
    Batch const db(y, layout());
    Batch const incoming(dy, layout());
    sporos::backward(Device(), matmul(lazy(a.view(), da.view()), lazy(b.view(), db.view())),
                     incoming.view());
    BOOST_TEST(matches(da.table(), x + matmul(dy, transpose(y))));
    BOOST_TEST(matches(db.table(), y + matmul(transpose(x), dy)));
  }
}

BOOST_AUTO_TEST_CASE(only_a_nan_that_is_reached_spreads) {
  Grid const A = with_values<Grid>("A", {1, 2, not_a_number, 4}, 2, 2);
  Grid const dA("dA", 2, 2);
  Grid const dB("dB", 2, 2);
  auto const sums = sum(matmul(lazy(A, dA), lazy(counting("B", 2, 2), dB)), axis(1));
  auto const through = [&](std::vector<int> const& rows) {
    sporos::backward(Device(), take(sums, whole("I", rows), sporos::bounds::skip), 1,
                     sporos::overwrite);
  };
  through({0, -1});
  BOOST_TEST(contents(dA) == (Values{3, 7, 0, 0}));
  BOOST_TEST(contents(dB) == (Values{1, 1, 2, 2}));
  through({0, 1});
  BOOST_TEST(contents(dA) == (Values{3, 7, 3, 7}));
  BOOST_TEST(
      matches(support::list(contents(dB)), support::list({not_a_number, not_a_number, 6, 6})));
}

BOOST_AUTO_TEST_CASE(logistic_functions_have_their_slopes_at_zero_and_far_out) {
  Line const dz("dz", 2);
  auto const z = lazy(line("z", {0, 40}), dz);
  auto const slopes = [&](auto const& e) {
    sporos::backward(Device(), e, line("dy", {1, std::exp(40.0)}), sporos::overwrite);
    return support::list(contents(dz));
  };
  BOOST_TEST(matches(slopes(max(-z, 0) + log1p(exp(-abs(z)))), support::list({-0.5, -1}), 1e-12));
  // The Views bring `Kokkos::min` along, which takes two operands of one type.
  auto const zero = lazy(line("zero", {0, 0}), Line("unused", 2));
  BOOST_TEST(matches(slopes(min(z, zero)), support::list({0.5, 0})));
  BOOST_TEST(matches(slopes(softplus(-z)), support::list({-0.5, -1}), 1e-12));
  BOOST_TEST(matches(slopes(sigmoid(z)), support::list({0.25, 1}), 1e-12));
}

BOOST_AUTO_TEST_CASE(a_lack_of_memory_shows_before_the_first_write) {
  Device const exec;
  constexpr int side = 50;
  Grid const A = counting("A", side, side);
  Grid const out = counting("out", side, side);
  Grid const expected("expected", side, side);
  auto const state = [&] { return contents(out); };
  auto const a = lazy(A, out);
  auto const e = matmul(a, a) + sum(a * a, axis(0));

  sporos::backward(exec,
                   matmul(lazy(A, expected), lazy(A, expected)) +
                       sum(lazy(A, expected) * lazy(A, expected), axis(0)),
                   1);
  BOOST_TEST(survived_failures([&] { sporos::backward(exec, e, 1, sporos::overwrite); }, state) >
             3);
  BOOST_TEST(contents(out) == contents(expected));
  auto const reproducibly = [&] {
    sporos::backward(exec, e, 1, sporos::overwrite, sporos::reproducible);
  };
  BOOST_TEST(survived_failures(reproducibly, state) > 3);
  BOOST_TEST(contents(out) == contents(expected));

  BOOST_TEST(survived_failures([&] { sporos::assign(exec, out, e); }, state) > 0);
  BOOST_TEST(matches(dense(out), matmul(dense(A), dense(A)) + sum(dense(A) * dense(A), axis(0))));
  auto const row = Kokkos::subview(out, 0, Kokkos::ALL);
  BOOST_TEST(survived_failures([&] { sporos::reduce(exec, row, e); }, state) > 0);
  Whole const i("I", side);
  BOOST_TEST(survived_failures([&] { sporos::gather_adjoint(exec, out, i, e, sporos::overwrite); },
                               state) > 0);
}

BOOST_AUTO_TEST_CASE(copies_of_tables_are_taken_before_the_first_write) {
  using Columns = Kokkos::View<double**, Kokkos::LayoutLeft, Device::memory_space>;
  Line const cells = line("cells", Values(45, 1));
  Columns const table(cells.data(), 5, 9);
  Whole const rows("rows", 40);
  Grid const values = counting("values", 40, 9);
  auto const state = [&] { return contents(cells); };
  using Workspace = sporos::Workspace<Device::memory_space>;
  auto const scatter = [&] {
    sporos::gather_adjoint(Device(), table, rows, lazy(values), sporos::overwrite, Workspace());
  };
  BOOST_TEST(survived_failures(scatter, state) == 2);
  auto const backward = [&] {
    sporos::backward(Device(), take(lazy(Columns("x", 5, 9), table), rows), 1, sporos::overwrite,
                     Workspace());
  };
  BOOST_TEST(survived_failures(backward, state) == 3);
  BOOST_TEST(contents(cells)[0] == 40);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
