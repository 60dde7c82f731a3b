// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <numeric>
#include <utility>

namespace support::reference {
namespace {

Size resolve(double coordinate, Size extent, Bounds bounds) {
  auto const i = static_cast<Size>(coordinate);
  if (0 <= i && i < extent) return i;
  if (bounds == Bounds::clamp) return i < 0 ? 0 : extent - 1;
  if (bounds == Bounds::wrap) return (i % extent + extent) % extent;
  return Places::skipped;
}

Size nest(Size outer, Size extent, Size inner) {
  if (outer == Places::skipped || inner == Places::skipped) return Places::skipped;
  return outer * extent + inner;
}

/// Multiplies `places` by one more selector, whose first axis is `axis`; returns the axis after it.
std::size_t extend(Places& places, std::size_t axis, Selector const& selector, Bounds bounds) {
  std::size_t const count = selector.front().data.size();
  std::vector<Size> offsets;
  offsets.reserve(places.offsets.size() * count);
  for (Size const outer : places.offsets)
    for (std::size_t k = 0; k < count; ++k) {
      Size offset = outer;
      for (std::size_t c = 0; c < selector.size(); ++c) {
        Size const extent = places.target[axis + c];
        offset = nest(offset, extent, resolve(selector[c].data[k], extent, bounds));
      }
      offsets.push_back(offset);
    }
  places.offsets = std::move(offsets);
  places.shape = joined(places.shape, selector.front().shape);
  return axis + selector.size();
}

bool before(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

bool tied(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  return a == b;
}

double combine(Op op, double a, double b) {
  switch (op) {
  case Op::prod: return a * b;
  case Op::min: return std::isnan(b) || before(b, a) ? b : a;
  case Op::max: return std::isnan(b) || before(a, b) ? b : a;
  case Op::last: return b;
  default: return a + b;
  }
}

/// For each target, the positions of its values, in order.
std::vector<std::vector<std::size_t>> positions_by_target(Places const& places) {
  std::vector<std::vector<std::size_t>> positions(size_of(places.target));
  for (std::size_t k = 0; k < places.offsets.size(); ++k)
    if (places.offsets[k] != Places::skipped) positions[places.offsets[k]].push_back(k);
  return positions;
}

/// The gradient of each term of one target.
std::vector<double> shares(Op op, std::vector<double> const& terms, double incoming) {
  std::size_t const n = terms.size();
  std::vector<double> result(n, op == Op::sum || op == Op::prod ? incoming : 0);
  if (op == Op::mean) result.assign(n, incoming / static_cast<double>(n));
  if (op == Op::last) result.back() = incoming;
  if (op == Op::prod) {
    double left = 1;
    double right = 1;
    for (std::size_t k = 0; k < n; ++k) {
      result[k] *= std::exchange(left, left * terms[k]);
      result[n - 1 - k] *= std::exchange(right, right * terms[n - 1 - k]);
    }
  }
  if (op == Op::min || op == Op::max) {
    double best = terms.front();
    for (double const term : terms) best = combine(op, best, term);
    double ties = 0;
    for (double const term : terms) ties += tied(term, best) ? 1 : 0;
    for (std::size_t k = 0; k < n; ++k)
      if (tied(terms[k], best)) result[k] = incoming / ties;
  }
  return result;
}

/// A sum with no rounding error, held as doubles whose bits do not overlap, smallest first.
class ExactSum {
public:
  void add(double x) {
    std::size_t kept = 0;
    for (double part : _parts) {
      if (std::abs(x) < std::abs(part)) std::swap(x, part);
      double const sum = x + part;
      double const error = part - (sum - x);
      if (error != 0) _parts[kept++] = error;
      x = sum;
    }
    _parts.resize(kept);
    _parts.push_back(x);
  }

  [[nodiscard]] double rounded() const {
    return std::accumulate(_parts.begin(), _parts.end(), 0.0);
  }

private:
  std::vector<double> _parts;
};

} // namespace

Table steps(Size begin, Size end, Size step) {
  std::vector<double> data;
  for (Size i = begin; step > 0 ? i < end : i > end; i += step)
    data.push_back(static_cast<double>(i));
  return list(std::move(data));
}

Places at(Shape const& target, std::vector<Selector> const& selectors, Bounds bounds) {
  Places places{target, {}, {0}};
  std::size_t axis = 0;
  for (Selector const& selector : selectors) axis = extend(places, axis, selector, bounds);
  while (axis < target.size()) axis = extend(places, axis, {steps(0, target[axis])}, bounds);
  return places;
}

Places index(Shape const& target, Table const& indices, Bounds bounds) {
  return at(target, {Selector{indices}}, bounds);
}

Places along(Shape const& target, int axis, Table const& indices, Bounds bounds) {
  Selector coordinates(indices.shape.size(), indices);
  Size stride = 1;
  for (auto r = static_cast<int>(indices.shape.size()) - 1; r >= 0; --r) {
    for (Size k = 0; r != axis && k < size_of(indices.shape); ++k)
      coordinates[r].data[k] = static_cast<double>((k / stride) % indices.shape[r]);
    stride *= indices.shape[r];
  }
  return at(target, {coordinates}, bounds);
}

Table gather(Table const& target, Places const& places) {
  Table result = filled(places.shape, 0);
  for (std::size_t k = 0; k < places.offsets.size(); ++k)
    if (places.offsets[k] != Places::skipped) result.data[k] = target.data[places.offsets[k]];
  return result;
}

Table scatter(Table target, Places const& places, Table const& values, Rule rule) {
  std::vector<int> terms(target.data.size());
  for (std::size_t k = 0; k < places.offsets.size(); ++k) {
    Size const t = places.offsets[k];
    if (t == Places::skipped) continue;
    if (terms[t] == 0 && rule.include_old) terms[t] = 1;
    double const value = values.data[k];
    target.data[t] = terms[t]++ == 0 ? value : combine(rule.op, target.data[t], value);
  }
  for (std::size_t t = 0; rule.op == Op::mean && t < terms.size(); ++t)
    if (terms[t] > 0) target.data[t] /= terms[t];
  return target;
}

Gradients scatter_adjoint(Table const& target, Places const& places, Table const& values,
                          Table const& incoming, Rule rule) {
  Gradients gradients{incoming, filled(places.shape, 0)};
  auto const positions = positions_by_target(places);
  for (std::size_t t = 0; t < positions.size(); ++t) {
    if (positions[t].empty()) continue;
    std::vector<double> terms;
    if (rule.include_old) terms.push_back(target.data[t]);
    for (std::size_t const k : positions[t]) terms.push_back(values.data[k]);
    auto const result = shares(rule.op, terms, incoming.data[t]);
    auto share = result.begin();
    gradients.target.data[t] = rule.include_old ? *share++ : 0;
    for (std::size_t const k : positions[t]) gradients.values.data[k] = *share++;
  }
  return gradients;
}

Verdict within_error_bound(Table const& got, Places const& places, Table const& values,
                           double epsilon) {
  auto const positions = positions_by_target(places);
  for (std::size_t t = 0; t < positions.size(); ++t) {
    ExactSum error;
    double magnitude = 0;
    for (std::size_t const k : positions[t]) {
      error.add(values.data[k]);
      magnitude += std::abs(values.data[k]);
    }
    error.add(-got.data[t]);
    double const bound = static_cast<double>(positions[t].size()) * epsilon * magnitude;
    if (std::abs(error.rounded()) <= bound) continue;
    Verdict verdict(false);
    verdict.message() << std::setprecision(17) << "entry " << t << " is " << got.data[t]
                      << ", which is off by " << error.rounded() << "; the bound is " << bound;
    return verdict;
  }
  return true;
}

} // namespace support::reference
