// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/values.hpp>

#include <Kokkos_Macros.hpp>

namespace sporos {

/// A small matrix as one value, stored and initialised row by row.
template <class T, int Rows, int Columns>
struct Matrix {
  static_assert(Rows > 0 && Columns > 0, "sporos::Matrix needs at least one entry");
  using value_type = T;

  T entries[Rows * Columns];

  KOKKOS_FUNCTION static constexpr int rows() { return Rows; }
  KOKKOS_FUNCTION static constexpr int columns() { return Columns; }

  KOKKOS_FUNCTION constexpr T& operator()(int i, int j) { return entries[(i * Columns) + j]; }
  KOKKOS_FUNCTION constexpr T const& operator()(int i, int j) const {
    return entries[(i * Columns) + j];
  }

  KOKKOS_FUNCTION friend constexpr bool operator==(Matrix const& a, Matrix const& b) {
    for (int i = 0; i < Rows * Columns; ++i) {
      if (a.entries[i] != b.entries[i]) return false;
    }
    return true;
  }
};

template <Value T, int Rows, int Columns>
struct ValueTraits<Matrix<T, Rows, Columns>> {
  using Leaf = sporos::Leaf<T>;
  static constexpr int leaves = Rows * Columns * leaf_count<T>;
};

} // namespace sporos
