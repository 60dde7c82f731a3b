// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"
#include "ad/types.hpp"

// Functions that are written once, and run with the loops of Sporos or with plain ones.

namespace ad_test {

struct BySumOver {
  KOKKOS_FUNCTION static auto count(int n, auto const& body, auto const&... arguments) {
    return sporos::sum_over(n, body, arguments...);
  }

  KOKKOS_FUNCTION static auto list(auto const& list, auto const& body, auto const&... arguments) {
    return sporos::sum_over(list, body, arguments...);
  }

  KOKKOS_FUNCTION static auto pairs(auto const& list, auto const& body, auto const&... arguments) {
    return sporos::sum_over(sporos::pairs(list), body, arguments...);
  }

  KOKKOS_FUNCTION static auto once(auto const& f, auto const&... arguments) {
    return sporos::preaccumulate(f, arguments...);
  }
};

struct ByPlainLoops {
  KOKKOS_FUNCTION static auto count(int n, auto const& body, auto const&... arguments) {
    decltype(body(0, arguments...)) total{};
    for (int i = 0; i < n; ++i) total += body(i, arguments...);
    return total;
  }

  KOKKOS_FUNCTION static auto list(auto const& list, auto const& body, auto const&... arguments) {
    decltype(body(0, list[0], arguments...)) total{};
    for (int j = 0; j < static_cast<int>(list.size()); ++j) total += body(j, list[j], arguments...);
    return total;
  }

  KOKKOS_FUNCTION static auto pairs(auto const& list, auto const& body, auto const&... arguments) {
    decltype(body(0, 0, list[0], list[0], arguments...)) total{};
    for (int k = 0; k < static_cast<int>(list.size()); ++k) {
      for (int j = 0; j < k; ++j) total += body(j, k, list[j], list[k], arguments...);
    }
    return total;
  }

  KOKKOS_FUNCTION static auto once(auto const& f, auto const&... arguments) {
    return f(arguments...);
  }
};

/// Stiffer when it is compressed, and flat when it is crushed.
struct Foam {
  template <class T>
  KOKKOS_FUNCTION T operator()(Matrix<T, 2, 2> const& f, double stiffness) const {
    T const area = det(f);
    if (area < -0.3) return 1;
    T energy = dot(f, f);
    if (area < 0.2) energy += stiffness * f(0, 1) * sporos::pow(0.2 - area, 3);
    return energy;
  }
};

/// Two numbers at a point of an element of seven nodes, whose 14 leaves take a tape.
template <class Loop>
struct AtPoint {
  template <class T>
  KOKKOS_FUNCTION Vector<T, 2> operator()(int point, Vector<Vector<T, 2>, 7> const& x) const {
    Matrix<T, 2, 2> const f = Loop::list(x, [point](int a, auto const& node) {
      return outer(node, Vector{0.1 * (a - point), 0.5 / (1 + a + point)});
    });
    return {Loop::once(Foam{}, f, 3.0), sporos::sin(f(0, 0))};
  }
};

struct Repulsion {
  template <class T>
  KOKKOS_FUNCTION T operator()(int j, int k, Vector<T, 2> const& a, Vector<T, 2> const& b,
                               T const& range) const {
    return (j + (2 * k)) * sporos::exp(-squared_norm(a - b) * range * range);
  }
};

/// A sum of small arrays over a count, whose result a sum over pairs of variables uses.
template <class Loop>
struct Element {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<Vector<T, 2>, 7> const& x, int points) const {
    Vector<T, 2> const sums = Loop::count(points, AtPoint<Loop>{}, x);
    return sums[0] * sums[1] + Loop::pairs(Vector{x[0], x[3], x[6]}, Repulsion{}, sums[1]);
  }
};

} // namespace ad_test
