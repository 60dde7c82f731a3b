// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/values.hpp>

#include <Kokkos_Macros.hpp>

namespace sporos {

/// `N` numbers as one value: `Vector<double, 3> x{1, 2, 3}`.
template <class T, int N>
struct Vector {
  static_assert(N > 0, "sporos::Vector needs at least one entry");
  using value_type = T;

  T entries[N];

  KOKKOS_FUNCTION static constexpr int size() { return N; }

  KOKKOS_FUNCTION constexpr T& operator[](int i) { return entries[i]; }
  KOKKOS_FUNCTION constexpr T const& operator[](int i) const { return entries[i]; }

  KOKKOS_FUNCTION friend constexpr bool operator==(Vector const& a, Vector const& b) {
    for (int i = 0; i < N; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
};

template <Value T, int N>
struct ValueTraits<Vector<T, N>> {
  using Leaf = sporos::Leaf<T>;
  static constexpr int leaves = N * leaf_count<T>;
};

} // namespace sporos
