// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <numeric>
#include <sstream>
#include <utility>

namespace support {
namespace {

template <class Equal>
Verdict compare(Table const& got, Table const& expected, Equal equal) {
  Verdict verdict(false);
  if (got.shape != expected.shape) {
    verdict.message() << "the shape is " << describe(got.shape) << ", not "
                      << describe(expected.shape);
    return verdict;
  }
  for (std::size_t k = 0; k < got.data.size(); ++k) {
    double const a = got.data[k];
    double const b = expected.data[k];
    if (equal(a, b) || (std::isnan(a) && std::isnan(b))) continue;
    verdict.message() << std::setprecision(17) << "entry " << k << " of " << describe(got.shape)
                      << " is " << a << ", not " << b;
    return verdict;
  }
  return true;
}

void sort_by_counting(Table& indices, Size targets) {
  std::vector<Size> counts(targets);
  for (double const index : indices.data) ++counts[static_cast<Size>(index)];
  auto next = indices.data.begin();
  for (Size t = 0; t < targets; ++t) next = std::fill_n(next, counts[t], static_cast<double>(t));
}

} // namespace

Size size_of(Shape const& shape) {
  Size size = 1;
  for (Size const extent : shape) size *= extent;
  return size;
}

Shape joined(Shape front, Shape const& back) {
  for (Size const extent : back) front.push_back(extent);
  return front;
}

std::string describe(Shape const& shape) {
  std::ostringstream text;
  text << '(';
  for (std::size_t r = 0; r < shape.size(); ++r) text << (r == 0 ? "" : ", ") << shape[r];
  text << ')';
  return text.str();
}

Table filled(Shape const& shape, double value) {
  return {shape, std::vector<double>(size_of(shape), value)};
}

Table list(std::vector<double> data) {
  auto const count = static_cast<Size>(data.size());
  return {{count}, std::move(data)};
}

Table number(double value) {
  return filled({}, value);
}

Table plus(Table a, Table const& b) {
  for (std::size_t k = 0; k < a.data.size(); ++k) a.data[k] += b.data.at(k);
  return a;
}

Table plus(Table a, double b) {
  for (double& x : a.data) x += b;
  return a;
}

double dot(Table const& a, Table const& b) {
  return std::inner_product(a.data.begin(), a.data.end(), b.data.begin(), 0.0);
}

Table rows(Table const& table, Table const& order) {
  Shape const row(table.shape.begin() + 1, table.shape.end());
  Size const width = size_of(row);
  Table result = filled(joined(order.shape, row), 0);
  auto next = result.data.begin();
  for (double const k : order.data)
    next = std::copy_n(table.data.begin() + static_cast<Size>(k) * width, width, next);
  return result;
}

Table rounded_to(Table table, int digits) {
  for (double& x : table.data) {
    int exponent = 0;
    double const fraction = std::frexp(x, &exponent);
    x = std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
  }
  return table;
}

Verdict matches(Table const& got, Table const& expected, double tolerance) {
  return compare(got, expected, [=](double a, double b) {
    return a == b ||
           (std::isfinite(b) && std::abs(a - b) <= tolerance * std::max(1.0, std::abs(b)));
  });
}

Verdict identical(Table const& got, Table const& expected) {
  return compare(got, expected,
                 [](double a, double b) { return a == b && std::signbit(a) == std::signbit(b); });
}

std::string hash_of(Table const& table) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (double const x : table.data)
    for (int shift = 0; shift < 64; shift += 8)
      hash = (hash ^ ((std::bit_cast<std::uint64_t>(x) >> shift) & 0xff)) * 0x100000001b3;
  std::ostringstream text;
  text << std::hex << std::setw(16) << std::setfill('0') << hash;
  return text.str();
}

std::string describe(Pattern pattern) {
  char const* const names[] = {"uniform", "zipf", "sorted", "one target", "runs", "mesh"};
  return names[static_cast<int>(pattern)];
}

Size Random::between(Size low, Size high) {
  _state += 0x9e3779b97f4a7c15;
  std::uint64_t z = _state;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  z ^= z >> 31;
  return low + static_cast<Size>(z % static_cast<std::uint64_t>(high - low + 1));
}

Table Random::integers(Shape const& shape, Size low, Size high) {
  Table table = filled(shape, 0);
  for (double& x : table.data) x = static_cast<double>(between(low, high));
  return table;
}

Table Random::permutation(Size count) {
  Table table = filled({count}, 0);
  std::iota(table.data.begin(), table.data.end(), 0.0);
  for (Size k = count - 1; k > 0; --k) std::swap(table.data[k], table.data[between(0, k)]);
  return table;
}

Table Random::indices(Pattern pattern, Size count, Size targets) {
  Table table = filled({count}, 0);
  auto const bits = static_cast<Size>(std::bit_width(static_cast<std::uint64_t>(targets)));
  Size index = between(0, targets - 1);
  Size run = 0;
  for (Size k = 0; k < count; ++k) {
    switch (pattern) {
    case Pattern::uniform:
    case Pattern::sorted: index = between(0, targets - 1); break;
    case Pattern::zipf:
      index = between(0, (Size{1} << between(0, bits)) - 1) * 2654435761 % targets;
      break;
    case Pattern::one_target: break;
    case Pattern::runs:
      if (run == 0) {
        run = between(1, Size{1} << between(0, 9));
        index = between(0, targets - 1);
      }
      --run;
      break;
    case Pattern::mesh: // The eight corners of each cell of a grid with 31 nodes a side.
      index = (k / 8 + (k & 1) + (k >> 1 & 1) * 31 + (k >> 2 & 1) * 31 * 31) % targets;
      break;
    }
    table.data[k] = static_cast<double>(index);
  }
  if (pattern == Pattern::sorted) sort_by_counting(table, targets);
  return table;
}

Table Random::with_strays(Table indices, Size targets) {
  for (double& index : indices.data) {
    Size const draw = between(0, 15);
    if (draw == 0) index = static_cast<double>(between(-2 * targets - 1, -1));
    if (draw == 1) index = static_cast<double>(between(targets, 3 * targets));
  }
  return indices;
}

Table Random::rough(Shape const& shape, int digits, int low, int high) {
  Table table = filled(shape, 0);
  for (double& x : table.data) {
    Size const significand = between(Size{1} << (digits - 1), (Size{1} << digits) - 1);
    auto const exponent = static_cast<int>(between(low, high));
    x = std::ldexp(static_cast<double>(significand), exponent - digits + 1);
    if (between(0, 1) == 1) x = -x;
  }
  return table;
}

} // namespace support
