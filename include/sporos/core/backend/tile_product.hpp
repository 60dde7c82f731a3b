// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/converged.hpp>

// The product of two small matrices whose numbers are spread over the lanes of a whole warp.

namespace sporos::detail::warp {

/// The sums of 8 x 8 products, which 32 lanes take four at a time.
template <class Real>
struct TileProduct {
  static constexpr int side = 8;
  static constexpr int depth = 4;

  /// A lane brings the factors of this row and this column, for this one of the four.
  KOKKOS_FORCEINLINE_FUNCTION static int row() { return lane() / depth; }
  KOKKOS_FORCEINLINE_FUNCTION static int column() { return (row() / 2) + (depth * (row() % 2)); }
  KOKKOS_FORCEINLINE_FUNCTION static int layer() { return lane() % depth; }

  /// It holds these two sums of its row. So neighbouring lanes hold neighbouring columns.
  KOKKOS_FORCEINLINE_FUNCTION static int column_of_sum(int i) { return layer() + (depth * i); }

  Real sums[2] = {};

  KOKKOS_FORCEINLINE_FUNCTION void add(Real of_row, Real of_column) {
    SPOROS_UNROLL
    for (int k = 0; k < depth; ++k) {
      Real const factor = read_lane(of_row, (row() * depth) + k);
      sums[0] += factor * read_lane(of_column, (2 * layer() * depth) + k);
      sums[1] += factor * read_lane(of_column, (((2 * layer()) + 1) * depth) + k);
    }
  }
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
template <>
KOKKOS_FORCEINLINE_FUNCTION void TileProduct<double>::add(double of_row, double of_column) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(sums[0]), "+d"(sums[1])
               : "d"(of_row), "d"(of_column));
}
#endif

} // namespace sporos::detail::warp
