// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "indexing/strategies/tree_kernels.hpp"

#include <algorithm>
#include <cstdint>

namespace sporos::detail {

/// The lowest level on a CPU, by the same tree and with the same items as `JoinValues`. That kernel
/// keeps many loads in flight, which costs a CPU more than a short segment does.
template <class Op>
struct JoinOnHost {
  using Value = typename Op::Value;
  using Total = typename Op::Total;

  static constexpr int columns_at_once = 64 / sizeof(Total);

  Op op;
  TreeWork work;
  Index pieces;
  Total* totals;

  /// The rows and the columns each have one stride.
  static bool serves(TreeWork const& work) {
    return !work.long_only && !work.undo_regrouping && work.rows.rank <= 1 &&
           work.columns.rank <= 1;
  }

  void operator()(Index first, Index end) const {
    JoinOnHost const own = *this; // no store can change a copy
    Segments const& segments = own.work.segments;
    if (segments.count() == 0) return;
    if (segments.order == nullptr) return own.join<false>(first, end);
    own.join<true>(first, end);
  }

private:
  struct Piece {
    std::uint32_t begin;
    std::uint32_t count;
    Total* cells;
    Index cell_stride;
    bool is_root;
  };

  [[nodiscard, gnu::always_inline]] Piece piece_of(Index item) const {
    auto const [begin, count, row, is_partial] = lowest_piece(work.segments, pieces, item);
    if (is_partial != 0) return {begin, count, totals + (row * work.columns.size), 1, false};
    return {begin, count, static_cast<Total*>(work.table) + (row * work.rows.stride[0][0]),
            work.columns.stride[0][0], true};
  }

  template <bool HasOrder>
  [[gnu::always_inline]] void join(Index first, Index end) const {
    Index const width = work.columns.size;
    bool const are_packed = work.columns.stride[0][1] == 1;
    std::uint32_t const last = work.segments.ends[work.segments.count() - 1] - 1;
    for (Index item = first; item < end; ++item) {
      Piece const piece = piece_of(item);
      if (piece.count == 0) continue;
      Index column = 0;
      for (; are_packed && column + columns_at_once <= width; column += columns_at_once)
        join_columns<columns_at_once, HasOrder>(piece, column, last);
      for (; column < width; ++column) join_columns<1, HasOrder>(piece, column, last);
    }
  }

  /// Several columns follow each other in the values. The order ends at `last`.
  template <int Width, bool HasOrder>
  [[gnu::always_inline]] void join_columns(Piece const& piece, Index column,
                                           std::uint32_t last) const {
    constexpr std::uint32_t ahead = Width > 1 ? 8 : 48;
    Total* const cells = piece.cells + (column * piece.cell_stride);
    Value const* const values =
        static_cast<Value const*>(work.values) + (column * work.columns.stride[0][1]);
    auto const terms_at = [&](std::uint32_t place) {
      return values + ((HasOrder ? work.segments.order[place] & work.segments.order_mask : place) *
                       work.value_stride);
    };
    Total chain[chains][Width];
    for (auto& own : chain) std::fill_n(own, Width, op.identity());
    auto const take = [&](Total(&own)[Width], std::uint32_t i) {
      Value const* const terms = terms_at(piece.begin + i);
      // A wide row asks for the same columns of a later piece.
      if constexpr (HasOrder)
        prefetch(terms_at(std::min(piece.begin + i + ahead + (Width > 1 ? piece.count : 0), last)));
      for (int p = 0; p < Width; ++p) own[p] = op.join(own[p], op.lift(cells)(terms[p]));
    };
    std::uint32_t i = 0;
    for (; i + chains <= piece.count; i += chains) {
      for (int j = 0; j < chains; ++j) take(chain[j], i + j);
    }
    for (int j = 0; j < chains - 1; ++j) {
      if (i + j < piece.count) take(chain[j], i + j);
    }
    for (int p = 0; p < Width; ++p) {
      Total const total =
          op.join(op.join(chain[0][p], chain[1][p]), op.join(chain[2][p], chain[3][p]));
      Total& cell = cells[p * piece.cell_stride];
      cell = piece.is_root ? join_root(op, cell, total) : total;
    }
  }
};

} // namespace sporos::detail
