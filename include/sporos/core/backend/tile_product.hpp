// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/converged.hpp>

// The product of two small matrices whose numbers are spread over the lanes of a whole warp.

namespace sporos::detail::warp {

/// Which lane has what of the sums of 8 x 8 products, which `Lanes` take `depth` at a time.
template <int Lanes>
struct TileLayout {
  static constexpr int side = 8;
  static constexpr int depth = Lanes / side;
  static constexpr int held = side / depth; ///< the sums that a lane holds

  int lane;

  /// The lane brings the factors of this row and this column, for this one of the `depth`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int row() const { return lane / depth; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int column() const {
    return (row() / held) + (depth * (row() % held));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int layer() const { return lane % depth; }

  /// It holds these sums of its row. So neighbouring lanes hold neighbouring columns.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int column_of_sum(int i) const {
    return layer() + (depth * i);
  }

  /// The lanes that bring the factors of product `k` of sum `i`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int row_source(int k) const {
    return (row() * depth) + k;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int column_source(int i, int k) const {
    return (((held * layer()) + i) * depth) + k;
  }
};

/// Those sums, in a warp of the build's GPU.
template <class Real>
struct TileProduct {
  using Layout = TileLayout<least_team>;
  static constexpr int side = Layout::side;
  static constexpr int depth = Layout::depth;
  static constexpr int held = Layout::held;

  KOKKOS_FORCEINLINE_FUNCTION static Layout own() { return {lane()}; }

  Real sums[held] = {};

  KOKKOS_FORCEINLINE_FUNCTION void add(Real of_row, Real of_column) {
    SPOROS_UNROLL
    for (int k = 0; k < depth; ++k) {
      Real const factor = read_lane(of_row, own().row_source(k));
      SPOROS_UNROLL
      for (int i = 0; i < held; ++i)
        sums[i] += factor * read_lane(of_column, own().column_source(i, k));
    }
  }
};

#if SPOROS_CUDA_ARCH >= 800
template <>
KOKKOS_FORCEINLINE_FUNCTION void TileProduct<double>::add(double of_row, double of_column) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(sums[0]), "+d"(sums[1])
               : "d"(of_row), "d"(of_column));
}
#endif

} // namespace sporos::detail::warp
