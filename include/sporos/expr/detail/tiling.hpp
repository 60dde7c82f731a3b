// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/launch.hpp>
#include <sporos/expr/detail/loop.hpp>

#include <cstdint>
#include <optional>

// How a team holds a *tile*, some matrices of a batched product, in its scratch.

namespace sporos::detail::expr {

/// The threads for which a multiprocessor has registers. With 768 and 1024, the kernel spills, and
/// batches of 8 x 8 take 3% and 22% longer on an H100.
inline constexpr int resident_tile_threads = 640;

/// The most scratch for one product, which every GPU grants without opting in.
inline constexpr int tile_bytes = 36 * 1024;

/// The packs of the result that a thread of a GPU has in flight.
inline constexpr int tile_packs = 4;

/// The entries of a product that a thread keeps in registers.
inline constexpr int block_rows = 4;
inline constexpr int block_columns = 2;

/// A `Loop` over the entries of a tile, in 32 bits. Its variables are the first three.
struct Box {
  int items;
  int length;
  Divisor packs;
  Divisor rows;
  bool is_spread;

  template <int L, int N>
  [[nodiscard]] SPOROS_INLINE Place<L, N> place(Place<L, N> place, int item) const {
    bool const exists = item < items;
    place.is_aligned = N > widest_gpu_pack || !is_spread;
    int const spacing = place.is_aligned ? 1 : packs.value();
    int const first = packs.split(item) * (place.is_aligned ? N : 1);
    place.spacing = spacing;
    place.at[0] = first;
    place.at[1] = rows.split(item);
    place.at[2] = item;
    place.live = 0;
    if constexpr (N > widest_gpu_pack) {
      if (exists) place.live = (1U << Kokkos::min(length - first, N)) - 1;
    } else {
      SPOROS_UNROLL
      for (int i = 0; i < N; ++i)
        place.live |= exists && first + (i * spacing) < length ? 1U << i : 0;
    }
    return place;
  }
};

/// For the tiles that are full, and for the last one.
struct Boxes {
  Box of[2];
};

struct Tiling {
  /// Where an operand or the result is in scratch, in elements.
  struct Part {
    int first;
    int matrix_step;
    int row_step;
  };

  int rows;
  int columns;
  int inner;
  int matrices[2]; ///< of a full tile, and of the last one
  Index tiles;
  Part a;
  Part b;
  Part product;
  int elements;
  int threads; ///< of a team on a GPU
  Divisor row_groups;
  Divisor column_groups;
};

/// Nothing if one product is too large for scratch. The result is not empty.
std::optional<Tiling> tiling_for(DeviceLimits const& device, Index batch, Index batch_stride,
                                 Index rows, Index columns, Index inner, int bytes);

/// Arranges the variables (column, row, matrix) of one of the three arrays of a tile. Nothing if
/// its offsets in all the `tiles` do not fit in the 32 bits of a GPU's kernel.
std::optional<Boxes> arrange_tile(DeviceLimits const& device, Forms& forms, Tiling const& tiling,
                                  Loop const& tiles, Index rows, Index columns, int pack);

/// The products of the first `matrices` of a tile.
void multiply_on_cpu(Tiling const& tiling, float* scratch, int matrices);
void multiply_on_cpu(Tiling const& tiling, double* scratch, int matrices);

/// A matrix by its strides.
template <class T, class I>
struct Matrices {
  T* first;
  I row_step;
  I column_step;
};

/// Computes rows `i`, `i + row_hop`, ... and columns `j`, `j + column_hop`, ... of `out = a b`.
template <class T, class I>
SPOROS_INLINE void multiply_block(Matrices<T, I> const& out, Matrices<T, I> const& a,
                                  Matrices<T, I> const& b, I rows, I columns, I inner, I i,
                                  I row_hop, I j, I column_hop) {
  T const* of_a[block_rows];
  T const* of_b[block_columns];
  SPOROS_UNROLL
  for (int r = 0; r < block_rows; ++r)
    of_a[r] = a.first + (Kokkos::min<I>(i + (r * row_hop), rows - 1) * a.row_step);
  SPOROS_UNROLL
  for (int c = 0; c < block_columns; ++c)
    of_b[c] = b.first + (Kokkos::min<I>(j + (c * column_hop), columns - 1) * b.column_step);

  T sums[block_rows][block_columns] = {};
  SPOROS_UNROLL_BY_4
  for (I k = 0; k < inner; ++k) {
    SPOROS_UNROLL
    for (int r = 0; r < block_rows; ++r) {
      SPOROS_UNROLL
      for (int c = 0; c < block_columns; ++c)
        sums[r][c] += of_a[r][k * a.column_step] * of_b[c][k * b.row_step];
    }
  }
  SPOROS_UNROLL
  for (int r = 0; r < block_rows; ++r) {
    SPOROS_UNROLL
    for (int c = 0; c < block_columns; ++c) {
      I const row = i + (r * row_hop);
      I const column = j + (c * column_hop);
      if (row < rows && column < columns)
        out.first[(row * out.row_step) + (column * out.column_step)] = sums[r][c];
    }
  }
}

} // namespace sporos::detail::expr
