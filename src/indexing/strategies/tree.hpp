// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/warp.hpp>
#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/indexing/detail/planned_rows.hpp>

#include "indexing/segments.hpp"

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>

// The tree in which a row's terms are joined. It depends on their number alone.
//
// The terms are cut into pieces of `piece_size`. In a piece, term i joins chain i mod 4, and the
// chains join as (0 + 1) + (2 + 3). The pieces' totals are the terms of the next level, until one
// total is left, which joins the cell last. One thread can follow this, and so can four lanes.

namespace sporos::detail {

/// Terms that a thread has in flight.
inline constexpr int terms_per_load = 8;

/// Joins `count` terms of `P` columns. `Lanes` neighbouring lanes, 1 or `chains`, call it together.
/// `load(first, terms)` gives the terms `first`, `first + Lanes`, ... that are below `count`.
template <int Lanes, class Term, int P, class Op, class Lift, class Load>
KOKKOS_FORCEINLINE_FUNCTION Pack<typename Op::Total, P>
join_piece(Op const& op, Lift const (&lift)[P], int count, int lane_in_warp, Load const& load) {
  constexpr int own = Op::rounds ? chains / Lanes : 1;
  Pack<typename Op::Total, P> chain[own];
  SPOROS_UNROLL
  for (int i = 0; i < own * P; ++i) chain[i / P].entry[i % P] = op.identity();

  for (int first = lane_in_warp % Lanes; first < count; first += terms_per_load * Lanes) {
    Pack<Term, P> terms[terms_per_load] = {};
    load(first, terms);
    SPOROS_UNROLL
    for (int j = 0; j < terms_per_load; ++j) {
      if (first + (j * Lanes) >= count) break;
      SPOROS_UNROLL
      for (int p = 0; p < P; ++p) {
        chain[j % own].entry[p] = op.join(chain[j % own].entry[p], lift[p](terms[j].entry[p]));
      }
    }
  }

  SPOROS_UNROLL
  for (int p = 0; p < P; ++p) {
    auto& total = chain[0].entry[p];
    if constexpr (own == chains) {
      total =
          op.join(op.join(total, chain[1].entry[p]), op.join(chain[2].entry[p], chain[3].entry[p]));
    }
    SPOROS_UNROLL
    for (int bit = 1; bit < Lanes; bit *= 2) {
      warp::Mask const among = warp::neighbours(lane_in_warp / Lanes * Lanes, Lanes);
      total = op.join(total, warp::read_lane(total, lane_in_warp ^ bit, among));
    }
  }
  return chain[0];
}

/// Joins the root into its cell. Back ends make different NaNs, so one stands for them all.
template <class Op>
KOKKOS_FORCEINLINE_FUNCTION typename Op::Total join_root(Op const& op, typename Op::Total cell,
                                                         typename Op::Total total) {
  op.apply(cell, total);
  if constexpr (std::floating_point<typename Op::Total>) {
    return FixedPoint<typename Op::Total>::with_one_nan(cell);
  } else {
    return cell;
  }
}

/// Numbers the pieces of the long segments on one level. Level 1 has the pieces of the terms.
///
/// This takes no table. The totals of long segment `rank` are kept from its begin, shifted, plus
/// `rank` on, which leaves room for them all. The first items are the segments' first pieces, and
/// each further item stands for one shifted position, where a later piece may lie.
class Pieces {
public:
  struct Piece {
    Index segment;
    Index rank;
    Index first; ///< of its terms, counted within the segment
    Index place; ///< of its total
    int count;   ///< 0 if the item has no piece
    bool is_root;
  };

  KOKKOS_FORCEINLINE_FUNCTION Pieces(Segments const& segments, int level)
      : segments_(segments), shift_(level * piece_bits) {}

  /// The number of items, and of places.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index size(Index long_ones) const {
    return long_ones == 0 ? 0 : (segments_.updates >> shift_) + long_ones;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index first_place(Index rank) const {
    return shifted_begin(rank) + rank;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Piece at(Index item) const {
    Index const long_ones = segments_.long_count();
    if (item >= size(long_ones)) return {};
    Index rank = item;
    Index number = 0;
    if (item >= long_ones) {
      Index const position = item - long_ones + 1;
      rank = 0;
      for (Index left = long_ones; left > 1; left -= left / 2) {
        if (shifted_begin(rank + (left / 2)) < position) rank += left / 2;
      }
      number = position - shifted_begin(rank);
      if (number < 1) return {};
    }
    Index const segment = segments_.long_ones[rank];
    Index const begin = segments_.begin(segment);
    Index const terms = ((segments_.ends[segment] - begin - 1) >> (shift_ - piece_bits)) + 1;
    Index const first = number * piece_size;
    if (terms == 1 || first >= terms) return {};
    return {segment,
            rank,
            first,
            (begin >> shift_) + rank + number,
            static_cast<int>(Kokkos::min(terms - first, Index{piece_size})),
            terms <= piece_size};
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index shifted_begin(Index rank) const {
    return Index{segments_.begin(segments_.long_ones[rank])} >> shift_;
  }

  Segments const& segments_;
  int shift_;
};

/// The lowest level's items are the `long_pieces` of the long segments, and then all segments.
/// Those with nothing to do have no terms.
KOKKOS_FORCEINLINE_FUNCTION RowPiece lowest_piece(Segments const& segments, Index long_pieces,
                                                  Index item) {
  if (item < long_pieces) {
    auto const piece = Pieces(segments, 1).at(item);
    return {segments.begin(piece.segment) + static_cast<std::uint32_t>(piece.first),
            static_cast<std::uint32_t>(piece.count), static_cast<std::uint32_t>(piece.place), 1};
  }
  Index const segment = item - long_pieces;
  if (segment >= segments.count()) return {};
  std::uint32_t const begin = segments.begin(segment);
  std::uint32_t const count = segments.ends[segment] - begin;
  return {begin, count > piece_size ? 0 : count, static_cast<std::uint32_t>(segments.row(segment)),
          0};
}

} // namespace sporos::detail
