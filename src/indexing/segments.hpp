// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include "core/grid.hpp"
#include "indexing/index_map.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// The most terms that are summed as one piece. It is part of the tree: another value would change
/// the bits of planned sums.
inline constexpr int piece_bits = 8;
inline constexpr Index piece_size = Index{1} << piece_bits;

/// The most updates that can be sorted at once.
inline constexpr Index most_sorted = INT32_MAX;

/// A count that only the device may know yet. Launches go by the bound.
struct Count {
  Index bound = 0;
  std::uint32_t const* exact = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()() const { return exact != nullptr ? *exact : bound; }
};

/// A shuffle of the updates within tiles, which brings those with nearby rows together.
/// See `regroup.hpp`. Its entries lie in the high bits of a plan's indices, and then of its order.
struct Regrouping {
  int tile_bits = 0; ///< 0 if there is none
  int index_bits = 0;
  int order_bits = 32;
  std::uint32_t const* indices = nullptr;
  std::uint32_t const* order = nullptr; ///< null if the indices have room for it all

  /// The number of the update that moved to `place`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t source(std::uint32_t place) const {
    std::uint32_t within = indices[place] >> index_bits;
    if (order != nullptr) within |= (order[place] >> order_bits) << (32 - index_bits);
    return (place >> tile_bits << tile_bits) | within;
  }
};

/// The updates of a selection sorted by row, and in row-major order within a row. Rows are numbered
/// in row-major order too, so none of this depends on the layout of a table.
struct Segments {
  Index updates = 0;
  AxisOrder numbering;                  ///< the update dims, as they number the updates
  std::uint32_t const* order = nullptr; ///< the updates' numbers; null if they are 0, 1, 2, ...
  std::uint32_t order_mask = ~0U;
  Count count;
  std::uint32_t const* ends = nullptr; ///< where in `order` each segment ends
  std::uint32_t const* rows = nullptr; ///< each segment's row; null if every row has a segment
  Count long_count;
  std::uint32_t const* long_ones = nullptr; ///< the segments of more than one piece
  Index longest = 0;                        ///< a bound on the length of any
  Regrouping regrouping;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t begin(Index segment) const {
    return segment > 0 ? ends[segment - 1] : 0;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index row(Index segment) const {
    return rows != nullptr ? rows[segment] : segment;
  }
};

/// Whether a table and a selection are small enough for `Segments`.
bool can_sort(Shape const& table, IndexMap const& map);

/// Throws `LimitError` if the table has too many rows.
void require_keyed_rows(char const* function, Shape const& table, IndexMap const& map);

/// Each update's row, in the map's `index_order`. A skipped update has the row after the last.
Array row_keys(Context& context, Shape const& table, IndexMap const& map);

/// Sorts, in temporaries and without a fence. It uses up `keys`, and `places` if there are any:
/// those have the layout of the keys, and stand in the result for the updates' numbers.
Segments sort_updates(Context& context, Shape const& table, IndexMap const& map, Array const& keys,
                      Array const& places = {});

} // namespace sporos::detail
