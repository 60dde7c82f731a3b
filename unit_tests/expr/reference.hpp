// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/table.hpp"

#include <sporos/core/options.hpp>

#include <cmath>
#include <functional>
#include <utility>
#include <vector>

/// Whole-array operations by plain loops. They are spelled as those of Sporos are, so that one
/// generic formula gives both an expression and its reference.
namespace plain {

using support::Shape;
using support::Size;

struct Dense : support::Table {
  Dense(support::Table table) : Table(std::move(table)) {}
  Dense(double number) : Table{{}, {number}} {}
};

/// The array of `f(position)`.
Dense tabulate(Shape const& shape, std::function<double(Shape const&)> const& f);

/// The entry of `a` at a position of an array to which it broadcasts.
double entry(Dense const& a, Shape const& position);

Dense zip(Dense const& a, Dense const& b, double (*f)(double, double));

Dense operator+(Dense const& a, Dense const& b);
Dense operator-(Dense const& a, Dense const& b);
Dense operator*(Dense const& a, Dense const& b);
Dense operator/(Dense const& a, Dense const& b);
Dense operator>(Dense const& a, Dense const& b);
Dense pow(Dense const& a, Dense const& b);
Dense max(Dense const& a, Dense const& b);
Dense exp(Dense const& a);
Dense sqrt(Dense const& a);
Dense tanh(Dense const& a);
Dense where(Dense const& condition, Dense const& a, Dense const& b);

Dense transpose(Dense const& a);
Dense matmul(Dense const& a, Dense const& b);

/// Rows by an array of indices. One that is outside gives 0.
Dense take(Dense const& a, Dense const& indices, decltype(sporos::bounds::skip) bounds);

/// Combines the runs of `axis` between the offsets, each from `start`.
Dense fold(Dense const& a, int axis, std::vector<Size> const& offsets, double start,
           double (*f)(double, double));

/// The same for the whole axis, which the result lacks.
Dense fold(Dense const& a, int axis, double start, double (*f)(double, double));

template <class Axis>
Dense sum(Dense const& a, Axis axis) {
  return fold(a, axis.value, 0, [](double x, double y) { return x + y; });
}

/// The derivative of `f` at `x` in `direction`, by central differences.
double slope(std::function<double(Dense const&)> const& f, Dense const& x, Dense const& direction);

} // namespace plain
