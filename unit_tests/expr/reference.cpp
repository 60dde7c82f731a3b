// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "expr/reference.hpp"

#include <algorithm>
#include <iterator>

namespace plain {
namespace {

Shape broadcast(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(),
                 [](Size x, Size y) { return x == 1 ? y : x; });
  return a;
}

} // namespace

Dense tabulate(Shape const& shape, std::function<double(Shape const&)> const& f) {
  Dense result = support::filled(shape, 0);
  Shape position(shape.size());
  for (double& x : result.data) {
    x = f(position);
    for (auto r = std::ssize(shape) - 1; r >= 0; --r) {
      position[r] = (position[r] + 1) % shape[r];
      if (position[r] != 0) break;
    }
  }
  return result;
}

double entry(Dense const& a, Shape const& position) {
  Size offset = 0;
  auto own = position.end() - std::ssize(a.shape);
  for (Size const extent : a.shape) offset = (offset * extent) + (*own++ * (extent == 1 ? 0 : 1));
  return a.data.at(offset);
}

Dense zip(Dense const& a, Dense const& b, double (*f)(double, double)) {
  return tabulate(broadcast(a.shape, b.shape),
                  [&](Shape const& p) { return f(entry(a, p), entry(b, p)); });
}

Dense operator+(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return x + y; });
}

Dense operator-(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return x - y; });
}

Dense operator*(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return x * y; });
}

Dense operator/(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return x / y; });
}

Dense operator>(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return x > y ? 1.0 : 0.0; });
}

Dense pow(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return std::pow(x, y); });
}

Dense max(Dense const& a, Dense const& b) {
  return zip(a, b, [](double x, double y) { return std::max(x, y); });
}

Dense exp(Dense const& a) {
  return zip(a, 0, [](double x, double) { return std::exp(x); });
}

Dense sqrt(Dense const& a) {
  return pow(a, 0.5);
}

Dense tanh(Dense const& a) {
  return zip(a, 0, [](double x, double) { return std::tanh(x); });
}

Dense where(Dense const& condition, Dense const& a, Dense const& b) {
  return tabulate(broadcast(condition.shape, broadcast(a.shape, b.shape)),
                  [&](Shape const& p) { return entry(entry(condition, p) != 0 ? a : b, p); });
}

Dense transpose(Dense const& a) {
  auto const swapped = [](Shape shape) {
    std::swap(shape.back(), shape[shape.size() - 2]);
    return shape;
  };
  return tabulate(swapped(a.shape), [&](Shape const& p) { return entry(a, swapped(p)); });
}

Dense matmul(Dense const& a, Dense const& b) {
  Shape shape =
      broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape[a.shape.size() - 2], b.shape.back()});
  return tabulate(shape, [&](Shape const& p) {
    Shape in_a = p;
    Shape in_b = p;
    double total = 0;
    for (Size k = 0; k < a.shape.back(); ++k) {
      in_a.back() = in_b[p.size() - 2] = k;
      total += entry(a, in_a) * entry(b, in_b);
    }
    return total;
  });
}

Dense take(Dense const& a, Dense const& indices, decltype(sporos::bounds::skip) /*bounds*/) {
  auto const rank = std::ssize(indices.shape);
  return tabulate(
      support::joined(indices.shape, {a.shape.begin() + 1, a.shape.end()}), [&](Shape const& p) {
        auto const row = static_cast<Size>(entry(indices, {p.begin(), p.begin() + rank}));
        if (row < 0 || row >= a.shape[0]) return 0.0;
        return entry(a, support::joined({row}, {p.begin() + rank, p.end()}));
      });
}

Dense fold(Dense const& a, int axis, std::vector<Size> const& offsets, double start,
           double (*f)(double, double)) {
  Shape shape = a.shape;
  shape[axis] = std::ssize(offsets) - 1;
  return tabulate(shape, [&](Shape const& p) {
    double total = start;
    Shape term = p;
    for (term[axis] = offsets[p[axis]]; term[axis] < offsets[p[axis] + 1]; ++term[axis])
      total = f(total, entry(a, term));
    return total;
  });
}

Dense fold(Dense const& a, int axis, double start, double (*f)(double, double)) {
  Dense result = fold(a, axis, {0, a.shape[axis]}, start, f);
  result.shape.erase(result.shape.begin() + axis);
  return result;
}

double slope(std::function<double(Dense const&)> const& f, Dense const& x, Dense const& direction) {
  double const step = 1e-6;
  return (f(x + (direction * step)) - f(x - (direction * step))) / (2 * step);
}

} // namespace plain
