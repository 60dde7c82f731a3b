// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "expr/views.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <cstddef>
#include <functional>

namespace tape_tests {

using expr_tests::contents;
using expr_tests::Device;
using expr_tests::Grid;
using expr_tests::line;
using expr_tests::Line;
using expr_tests::Values;
using expr_tests::whole;
using expr_tests::Whole;
using sporos::lazy;

using sporos::Tape;
using Number = Kokkos::View<double, Device::memory_space>;

/// An unrecorded change of a contiguous View.
template <class View, class T>
void set(View const& view, std::vector<T> const& values) {
  support::copy_bytes<Device::memory_space, Kokkos::HostSpace>(view.data(), values.data(),
                                                               values.size() * sizeof(T));
}

inline Tape make_tape(bool checks) {
  return checks ? Tape(Device()) : Tape(Device(), sporos::bounds::skip);
}

inline boost::test_tools::predicate_result near(Values const& found, Values const& expected,
                                                double tolerance = 1e-12) {
  boost::test_tools::predicate_result result(found.size() == expected.size());
  for (std::size_t i = 0; result && i < found.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i]))) continue;
    result = false;
    result.message() << "entry " << i << " is " << found[i] << ", not " << expected[i];
  }
  return result;
}

/// The gradient of `f` at `x`, by central differences.
inline Values differences(std::function<double(Values const&)> const& f, Values x) {
  constexpr double step = 1e-6;
  Values gradient;
  for (double& entry : x) {
    double const middle = entry;
    entry = middle + step;
    double const above = f(x);
    entry = middle - step;
    gradient.push_back((above - f(x)) / (2 * step));
    entry = middle;
  }
  return gradient;
}

inline double dot(Values const& a, Values const& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

} // namespace tape_tests
