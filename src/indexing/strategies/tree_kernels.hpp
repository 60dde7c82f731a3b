// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/grid.hpp"
#include "indexing/segments.hpp"
#include "indexing/strategies/tree.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// Where the kernels of the tree find their data.
struct TreeWork {
  Segments segments;
  void* table;
  void const* values;
  Grid<1> rows;         ///< from a row's number to its offset in the table
  Index value_stride;   ///< between updates
  Grid<2> columns;      ///< in the table, and in the values
  bool undo_regrouping; ///< the order holds places of a regrouping that the values have not had
  bool columns_fastest; ///< whether neighbouring threads take columns, or segments
  bool table_packed;
  bool long_only; ///< the table has one packed row for each long segment, and the others are left

  /// Where a segment's row starts in the table, and in it the column that has these offsets.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index cell(Index segment, Index long_rank, Index column,
                                                       Index column_offset) const {
    return long_only ? (long_rank * columns.size) + column
                     : rows(segments.row(segment))[0] + column_offset;
  }

  /// Loads the terms `first`, `first + Lanes`, ... of the order that are among the next `count`.
  template <int Lanes, class Value, int P, class Load>
  KOKKOS_FORCEINLINE_FUNCTION void load_terms(Value const* column, std::uint32_t first, int count,
                                              Pack<Value, P> (&terms)[terms_per_load],
                                              Load const& load_at) const {
    auto const read = [&](int j, Index offset) {
      if (j * Lanes < count) terms[j] = load_at(column + offset);
    };
    if (segments.order == nullptr && value_stride == 1) {
      column += first;
      SPOROS_UNROLL
      for (int j = 0; j < terms_per_load; ++j) read(j, j * Lanes);
      return;
    }
    // Each step is taken for all the terms before the next, so that their loads overlap.
    std::uint32_t update[terms_per_load] = {};
    if (segments.order != nullptr) {
      std::uint32_t const* const order = segments.order + first;
      SPOROS_UNROLL
      for (int j = 0; j < terms_per_load; ++j) {
        if (j * Lanes < count) update[j] = order[j * Lanes] & segments.order_mask;
      }
    } else {
      SPOROS_UNROLL
      for (int j = 0; j < terms_per_load; ++j) update[j] = first + (j * Lanes);
    }
    if (undo_regrouping) {
      SPOROS_UNROLL
      for (std::uint32_t& place : update) place = segments.regrouping.source(place);
    }
    SPOROS_UNROLL
    for (int j = 0; j < terms_per_load; ++j) read(j, update[j] * value_stride);
  }
};

/// Splits a thread's number into an item (a segment or a piece) and the first of `P` columns. Those
/// follow each other, or are `Spread` a `P`-th of the row apart, which suits any width and
/// alignment.
template <int Lanes, int P, bool Spread = false>
struct TreeThread {
  Index item;
  Index column;
  int lane_in_warp;

  static Divisor fastest(TreeWork const& work, Index items) {
    return Divisor(work.columns_fastest ? ceil_div(work.columns.size, P) : items);
  }

  KOKKOS_FORCEINLINE_FUNCTION TreeThread(TreeWork const& work, Divisor const& fastest, Index thread)
      : lane_in_warp(static_cast<int>(thread & (warp::size - 1))) {
    auto const unit = static_cast<Index>(static_cast<std::uint64_t>(thread) / Lanes);
    Index const slow = fastest.quotient(unit);
    Index const fast = unit - (slow * fastest.value());
    item = work.columns_fastest ? slow : fast;
    column = (work.columns_fastest ? fast : slow) * (Spread ? 1 : P);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool writes() const {
    return lane_in_warp % Lanes == 0;
  }
};

/// `count` is `P` or one less.
template <int P, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, P> load_first(T const* from, Index stride, int count) {
  Pack<T, P> pack{};
  SPOROS_UNROLL
  for (int p = 0; p < P; ++p) {
    if (p < P - 1 || count == P) pack.entry[p] = from[p * stride];
  }
  return pack;
}

/// The lowest level: the pieces of long segments, which go first, and then the short segments.
template <class Op, int Lanes, int P, bool Spread>
struct JoinValues {
  using Value = typename Op::Value;
  using Total = typename Op::Total;

  Op op;
  TreeWork work;
  Divisor fastest;
  Index pieces;
  Total* totals;

  // NOLINTNEXTLINE(readability-function-cognitive-complexity): most branches are on constants
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index number) const {
    Segments const& segments = work.segments;
    TreeThread<Lanes, P, Spread> const thread(work, fastest, number);
    Index segment = thread.item - pieces;
    std::uint32_t begin = 0;
    Index count = 0;
    Index rank = 0;
    Index place = 0;
    if (thread.item < pieces) {
      auto const piece = Pieces(segments, 1).at(thread.item);
      segment = piece.segment;
      rank = piece.rank;
      place = piece.place;
      begin = segments.begin(segment) + static_cast<std::uint32_t>(piece.first);
      count = piece.count;
    } else if (segment < segments.count()) {
      begin = segments.begin(segment);
      count = segments.ends[segment] - begin;
    }
    if (count == 0 || count > piece_size) return;

    auto const column = work.columns(thread.column);
    Total* const cells =
        static_cast<Total*>(work.table) + work.cell(segment, rank, thread.column, column[0]);
    // A spread thread's last column may be beyond the row.
    Index const step = Spread ? fastest.value() : 1;
    int const own = Spread && thread.column + ((P - 1) * step) >= work.columns.size ? P - 1 : P;
    Index const cell_stride = step * (work.long_only ? 1 : work.columns.stride[0][0]);
    // The cell is asked for now, so that it has arrived when the sum has.
    Total const old = P == 1 && thread.item >= pieces ? *cells : Total{};
    if (P > 1 && thread.item >= pieces) prefetch(cells);
    decltype(op.lift(cells)) lift[P];
    SPOROS_UNROLL
    for (int p = 0; p < P; ++p) lift[p] = op.lift(cells + (p * cell_stride));

    Value const* const values = static_cast<Value const*>(work.values) + column[1];
    auto const length = static_cast<int>(count);
    auto const total = join_piece<Lanes, Value>(
        op, lift, length, thread.lane_in_warp,
        [&](int first, Pack<Value, P>(&terms)[terms_per_load]) {
          work.load_terms<Lanes>(
              values, begin + first, length - first, terms, [&](Value const* at) {
                if constexpr (Spread)
                  return load_first<P>(at, step * work.columns.stride[0][1], own);
                else
                  return P > 1 ? load_streaming<P>(at) : load<P>(at);
              });
        });

    if (!thread.writes()) return;
    if (thread.item < pieces) {
      SPOROS_UNROLL
      for (int p = 0; p < P; ++p) {
        if (p < own)
          totals[(place * work.columns.size) + thread.column + (p * step)] = total.entry[p];
      }
    } else if (P == 1) {
      *cells = join_root(op, old, total.entry[0]);
    } else if (work.table_packed) {
      auto cell = load<P>(cells);
      SPOROS_UNROLL
      for (int p = 0; p < P; ++p) cell.entry[p] = join_root(op, cell.entry[p], total.entry[p]);
      store_streaming(cells, cell);
    } else {
      SPOROS_UNROLL
      for (int p = 0; p < P; ++p) {
        if (p < own) cells[p * cell_stride] = join_root(op, cells[p * cell_stride], total.entry[p]);
      }
    }
  }
};

/// A level above the lowest.
template <class Op, int Lanes>
struct JoinTotals {
  using Total = typename Op::Total;

  struct Unchanged {
    KOKKOS_FORCEINLINE_FUNCTION Total operator()(Total total) const { return total; }
  };

  Op op;
  TreeWork work;
  Divisor fastest;
  Index items; ///< that the launch has threads for; there may be more
  int level;
  Total const* below;
  Total* totals;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index number) const {
    TreeThread<Lanes, 1> const thread(work, fastest, number);
    Pieces const pieces(work.segments, level);
    Index const end = pieces.size(work.segments.long_count());
    for (Index item = thread.item; item < end; item += items) {
      auto const piece = pieces.at(item);
      if (piece.count > 0) join(thread, piece);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(TreeThread<Lanes, 1> const& thread,
                                        Pieces::Piece const& piece) const {
    Index const width = work.columns.size;
    Index const first_place = Pieces(work.segments, level - 1).first_place(piece.rank);
    Total const* const terms_below = below + ((first_place + piece.first) * width) + thread.column;
    Unchanged const lift[1] = {};
    Total const total =
        join_piece<Lanes, Total>(op, lift, piece.count, thread.lane_in_warp,
                                 [&](int first, Pack<Total, 1>(&terms)[terms_per_load]) {
                                   SPOROS_UNROLL
                                   for (int j = 0; j < terms_per_load; ++j) {
                                     int const i =
                                         Kokkos::min(first + (j * Lanes), piece.count - 1);
                                     terms[j].entry[0] = terms_below[i * width];
                                   }
                                 })
            .entry[0];
    if (!thread.writes()) return;
    if (piece.is_root) {
      Total& cell = static_cast<Total*>(work.table)[work.cell(
          piece.segment, piece.rank, thread.column, work.columns(thread.column)[0])];
      cell = join_root(op, cell, total);
    } else {
      totals[(piece.place * width) + thread.column] = total;
    }
  }
};

} // namespace sporos::detail
