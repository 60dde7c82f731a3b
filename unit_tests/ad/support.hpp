// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad.hpp>

#include <Kokkos_Core.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace ad_test {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Numbers = std::vector<double>;

/// The error is relative to the largest expected number, or to 1. NaN is close to nothing.
inline boost::test_tools::predicate_result close(Numbers const& got, Numbers const& expected,
                                                 double tolerance = 1e-13) {
  double largest = 1;
  for (double const x : expected)
    largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  boost::test_tools::predicate_result result(got.size() == expected.size());
  for (std::size_t i = 0; result && i < got.size(); ++i) {
    if (got[i] == expected[i] || std::abs(got[i] - expected[i]) <= tolerance * largest) continue;
    result = false;
    result.message() << "entry " << i << " is " << got[i] << ", not " << expected[i];
  }
  return result;
}

inline Numbers random_numbers(std::size_t count, unsigned seed, double low = -1, double high = 1) {
  std::mt19937 random(seed);
  Numbers numbers(count);
  for (double& x : numbers) x = low + (high - low) * (static_cast<double>(random()) / 0x1p32);
  return numbers;
}

/// Central differences of fourth order: the derivative of `f` at 0.
inline Numbers slope(std::function<Numbers(double)> const& f) {
  constexpr double h = 0x1p-11;
  Numbers result = f(h);
  Numbers const back = f(-h), far = f(2 * h), far_back = f(-2 * h);
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = (8 * (result[i] - back[i]) - (far[i] - far_back[i])) / (12 * h);
  return result;
}

inline Numbers differences(std::function<double(Numbers const&)> const& f, Numbers const& x) {
  Numbers gradient;
  for (std::size_t i = 0; i < x.size(); ++i) {
    gradient.push_back(slope([&](double step) {
      Numbers moved = x;
      moved[i] += step;
      return Numbers{f(moved)};
    })[0]);
  }
  return gradient;
}

inline Numbers scaled(Numbers x, double factor, double shift = 0) {
  for (double& entry : x) entry = entry * factor + shift;
  return x;
}

/// A View of scalars with these entries, in row-major order.
template <class Data, class Layout = Kokkos::LayoutRight, class T, class... Extents>
auto view_of(std::string const& label, std::vector<T> const& entries, Extents... extents) {
  Kokkos::View<Data, Layout, Memory> view(label, extents...);
  auto const mirror = Kokkos::create_mirror_view(view);
  std::size_t const width = view.extent(1);
  for (std::size_t i = 0; i < entries.size(); ++i) mirror.access(i / width, i % width) = entries[i];
  Kokkos::deep_copy(view, mirror);
  return view;
}

template <class View>
Numbers numbers_of(View const& view) {
  auto const mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  std::size_t const width = view.extent(1);
  Numbers numbers(view.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = mirror.access(i / width, i % width);
  return numbers;
}

/// A View of structs or small arrays that consist of `double` alone.
template <class T>
Kokkos::View<T*, Memory> records_of(std::string const& label, Numbers const& numbers) {
  Kokkos::View<T*, Memory> const view(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                                      numbers.size() * sizeof(double) / sizeof(T));
  Kokkos::deep_copy(
      Kokkos::View<double*, Memory>(reinterpret_cast<double*>(view.data()), numbers.size()),
      Kokkos::View<double const*, Kokkos::HostSpace>(numbers.data(), numbers.size()));
  return view;
}

template <class T>
Numbers numbers_in(Kokkos::View<T*, Memory> const& records) {
  return numbers_of(Kokkos::View<double*, Memory>(reinterpret_cast<double*>(records.data()),
                                                  records.size() * sizeof(T) / sizeof(double)));
}

template <class T, int N>
Numbers numbers_of(sporos::Vector<T, N> const& x) {
  return {x.entries, x.entries + N};
}

/// What `scenario()` gives in a kernel.
template <class Scenario>
Numbers in_kernel(Scenario const& scenario) {
  using Result = decltype(scenario());
  Kokkos::View<Result, Memory> const result("result");
  Kokkos::parallel_for(1, KOKKOS_LAMBDA(int) { result() = scenario(); });
  return numbers_of(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, result)());
}

/// Checks a scenario on the host and in a kernel.
template <class Scenario>
void check_everywhere(Numbers const& expected, double tolerance = 1e-14) {
  BOOST_CHECK(close(numbers_of(Scenario{}()), expected, tolerance));
  BOOST_CHECK(close(in_kernel(Scenario{}), expected, tolerance));
}

} // namespace ad_test
