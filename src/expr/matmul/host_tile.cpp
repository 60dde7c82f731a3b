// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The products of a tile on a CPU. In scratch the entries of a row are neighbours, so a block's
// rows are vectors.

#include <sporos/expr/detail/tiling.hpp>

#include "core/widest_vectors.hpp"

#include <type_traits>

namespace sporos::detail::expr {
namespace {

/// One block of each matrix, from `row` and `column` on.
template <int Rows, int Columns, class T>
void multiply_blocks(Tiling const tiling, T* scratch, int matrices, Index row, Index column) {
  T const* a = scratch + tiling.a.first + (row * tiling.a.row_step);
  T const* b = scratch + tiling.b.first + column;
  T* out = scratch + tiling.product.first + (row * tiling.product.row_step) + column;
  for (int matrix = 0; matrix < matrices; ++matrix) {
    T sums[Rows][Columns] = {};
    for (Index k = 0; k < tiling.inner; ++k) {
      SPOROS_UNROLL_SMALL
      for (Index r = 0; r < Rows; ++r) {
        T const factor = a[(r * tiling.a.row_step) + k];
        SPOROS_LIMIT_UNROLL
        for (Index c = 0; c < Columns; ++c) sums[r][c] += factor * b[(k * tiling.b.row_step) + c];
      }
    }
    for (Index r = 0; r < Rows; ++r) {
      for (Index c = 0; c < Columns; ++c) out[(r * tiling.product.row_step) + c] = sums[r][c];
    }
    a += tiling.a.matrix_step;
    b += tiling.b.matrix_step;
    out += tiling.product.matrix_step;
  }
}

/// Cuts `length` into pieces of these sizes, the longest first, and calls `f(size, start)`.
template <int... Sizes, class F>
void for_each_piece(int length, F const& f) {
  int start = 0;
  auto const take = [&](auto size) {
    for (; start + size <= length; start += size) f(size, start);
  };
  (take(std::integral_constant<int, Sizes>{}), ...);
}

template <class T>
void multiply_all(Tiling const& tiling, T* scratch, int matrices) {
  with_widest_vectors([&] {
    for_each_piece<16, 8, 4, 1>(tiling.columns, [&](auto columns, int column) {
      for_each_piece<4, 3, 1>(tiling.rows, [&](auto rows, int row) {
        multiply_blocks<decltype(rows)::value, decltype(columns)::value>(tiling, scratch, matrices,
                                                                         row, column);
      });
    });
  });
}

} // namespace

void multiply_on_cpu(Tiling const& tiling, float* scratch, int matrices) {
  multiply_all(tiling, scratch, matrices);
}

void multiply_on_cpu(Tiling const& tiling, double* scratch, int matrices) {
  multiply_all(tiling, scratch, matrices);
}

} // namespace sporos::detail::expr
