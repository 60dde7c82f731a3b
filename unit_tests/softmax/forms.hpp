// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/reference.hpp"
#include "support/array.hpp"

#include <sporos/softmax.hpp>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>

namespace softmax_tests {

using support::Array;
using support::Layout;

template <class T>
inline constexpr double tolerance_of = sizeof(T) == 8 ? 1e-12 : (sizeof(T) == 4 ? 1e-5 : 0x1p-7);

/// Multiples of 1/32 from -4 to 4, which every type holds exactly.
inline Table logits(support::Random& random, Shape const& shape) {
  Table table = random.integers(shape, -128, 128);
  for (double& x : table.data) x /= 32;
  return table;
}

/// The size that a gradient's rounding errors go by, since its terms may cancel.
inline double largest(Table const& table) {
  double most = 0;
  for (double const x : table.data) most = std::isfinite(x) ? std::max(most, std::abs(x)) : most;
  return most;
}

struct Layouts {
  Layout input = Layout::right;
  Layout output = input;
};

/// Checks the three forms and their adjoints, adding and overwriting, against the reference.
/// `options` say what `rows` says.
template <class Exec, class T, class... Options>
void check_forms(Rows const& rows, Layouts layouts, Options const&... options) {
  Exec const exec;
  Shape const& shape = rows.x.shape;
  BOOST_TEST_CONTEXT(support::describe(shape)
                     << ", " << describe(layouts.input) << " to " << describe(layouts.output)
                     << ", " << sizeof(T) << " bytes") {
    constexpr double tolerance = tolerance_of<T>;
    // Half precision has its least numbers 2^-24 apart.
    double const least = std::same_as<T, support::Half> ? 0x1p-24 / tolerance : 0;
    auto const along = sporos::axis(1);
    support::Random random(5);
    Results const expected = forward(rows);
    Array<Exec, T, 3> const x(rows.x, layouts.input);
    Array<Exec, T, 3> const y(support::filled(shape, 7), layouts.output);
    Array<Exec, T, 3> const log_y(support::filled(shape, 7), layouts.output);
    sporos::softmax(exec, y.view(), x.view(), along, options...);
    sporos::log_softmax(exec, log_y.view(), x.view(), along, options...);
    BOOST_TEST(is_close(y.table(), expected.softmax, tolerance, least));
    BOOST_TEST(is_close(log_y.table(), expected.log_softmax, tolerance, 1));

    Table const incoming = logits(random, shape);
    Array<Exec, T, 3> const dy(incoming, layouts.input);
    Array<Exec, T, 3> const dx(support::filled(shape, support::not_a_number), layouts.output);
    sporos::softmax_adjoint(exec, dx.view(), y.view(), dy.view(), along, sporos::overwrite,
                            options...);
    Table const gradient = backward(rows, &Results::softmax, incoming).dx;
    BOOST_TEST(is_close(dx.table(), gradient, tolerance,
                        least + (8 * std::abs(rows.scale) * largest(expected.softmax))));

    Array<Exec, T, 3> const sum(incoming, layouts.output);
    sporos::log_softmax_adjoint(exec, sum.view(), log_y.view(), dy.view(), along, options...);
    Table const log_gradient = backward(rows, &Results::log_softmax, incoming).dx;
    BOOST_TEST(is_close(sum.table(), plus(incoming, log_gradient), tolerance,
                        4 + (4 * largest(log_gradient))));

    constexpr bool is_ragged = sporos::detail::has_option<sporos::detail::Partition, Options...>;
    Table ds_table = logits(random, expected.logsumexp.shape);
    if (!is_ragged) ds_table.shape = {shape[0], shape[2]};
    Array<Exec, T, is_ragged ? 3 : 2> const s(ds_table, layouts.output);
    Array<Exec, T, is_ragged ? 3 : 2> const ds(ds_table, layouts.input);
    Array<Exec, T, 3> const total(incoming, layouts.output);
    sporos::logsumexp(exec, s.view(), x.view(), along, options...);
    sporos::logsumexp_adjoint(exec, total.view(), x.view(), s.view(), ds.view(), along, options...);
    BOOST_TEST(is_close(s.table(), expected.logsumexp, tolerance, 1));
    BOOST_TEST(is_close(total.table(),
                        plus(incoming, backward(rows, &Results::logsumexp, ds_table).dx), tolerance,
                        4));

    sporos::softmax(exec, x.view(), x.view(), along, options...);
    BOOST_TEST(is_close(x.table(), expected.softmax, tolerance, least));
  }
}

} // namespace softmax_tests
