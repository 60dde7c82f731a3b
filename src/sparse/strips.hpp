// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/divisor.hpp>

#include "sparse/side.hpp"

// Adds the square matrices of terms that lie in memory. A thread takes a strip: one column of one
// block. Neighbouring threads so have neighbouring entries of the matrix.

namespace sporos::detail::sparse {

/// For one field of rows with one of columns. `entry(term, row, column)` reads a term's matrix.
template <class Entry>
struct AddStrips {
  MatrixWriter matrix;
  Entry entry;
  Index first_term;
  Divisor corners; ///< of the rows
  Divisor leaves;  ///< of the columns
  Divisor width;
  int height;
  Before rows_before;
  Before columns_before;
  int all_corners;
  int diagonal_block; ///< 0 unless the matrix is a diagonal

  KOKKOS_FORCEINLINE_FUNCTION void operator()(WriterThread const& worker, Index strip) const {
    auto term = static_cast<int>(strip);
    int const j = leaves.split(term);
    int const a = corners.split(term);
    int b = j;
    int const leaf = width.split(b);

    Index const own = ((first_term + term) * all_corners) + columns_before.corners + b;
    std::uint32_t const first_row =
        matrix.places.rows[((first_term + term) * all_corners) + rows_before.corners + a];
    std::uint32_t const first_column = matrix.places.columns[own];
    if (first_row == Places::skipped || first_column == Places::skipped) return;
    Index const column = Index{first_column} + leaf;
    if (matrix.is_fixed(column)) return;
    int const within = diagonal_block > 0
                           ? 0
                           : matrix.places.within[(own * all_corners) + rows_before.corners + a];
    for (int c = 0; c < height; ++c) {
      Index const row = Index{first_row} + c;
      auto const share =
          entry(term, rows_before.leaves + (a * height) + c, columns_before.leaves + j);
      if (diagonal_block > 0) {
        if (row == column)
          matrix.to.add<shared_ways<>, true>(worker, row / diagonal_block, row % diagonal_block,
                                             share);
      } else if (!matrix.is_fixed(row)) {
        Index const at = within == Places::apart ? matrix.graph.find(row, column)
                                                 : matrix.graph.offsets[row] + within + leaf;
        if (at >= 0) matrix.to.add<shared_ways<>, true>(worker, at, 0, share);
      }
    }
  }
};

/// There must be fewer than 2^31 strips. `entry` counts its terms from `first_term`.
template <class Entry>
void add_strips(ad::SumDriver& sum, Pass pass, MatrixWriter const& matrix, NumberedSide const& side,
                Index first_term, Index terms, Entry const& entry) {
  int const block = side.fields().size() == 1 ? side.fields()[0].block : 1;
  for (NumberedField const& rows : side.fields()) {
    for (NumberedField const& columns : side.fields()) {
      int const leaves = columns.corners * columns.block;
      for_each_adding(
          sum.context(), "assemble", sum.destinations(), pass, terms * rows.corners * leaves,
          AddStrips<Entry>{matrix, entry, first_term, Divisor(rows.corners), Divisor(leaves),
                           Divisor(columns.block), rows.block, rows.before, columns.before,
                           side.corners(), matrix.graph.offsets.data == nullptr ? block : 0});
    }
  }
}

} // namespace sporos::detail::sparse
