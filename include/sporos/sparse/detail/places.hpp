// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdint>

// Where the entries of each term lie in a matrix of compressed rows.

namespace sporos::detail::sparse {

/// The first position below `count` whose key is at least `wanted`, if the keys ascend.
template <class Count, class Key>
KOKKOS_FORCEINLINE_FUNCTION Count lower_bound(Count count, Index wanted, Key const& key) {
  Count begin = 0;
  for (; count > 1; count -= count / 2) begin += key(begin + (count / 2)) < wanted ? count / 2 : 0;
  return count > 0 && key(begin) < wanted ? begin + 1 : begin;
}

/// Integers of 32 or 64 bits that are not negative.
struct Numbers {
  void const* data = nullptr;
  bool are_wide = false;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index i) const {
    return are_wide ? static_cast<Index const*>(data)[i]
                    : static_cast<std::uint32_t const*>(data)[i];
  }
};

struct Graph {
  Numbers offsets;
  std::uint32_t const* columns = nullptr;

  /// The position of an entry among the values, or -1. Unsorted rows work, but slowly.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index find(Index row, Index column) const {
    Index const begin = offsets[row];
    auto const length = static_cast<int>(offsets[row + 1] - begin);
    auto const key = [&](int place) { return columns[begin + place]; };
    int place = lower_bound(length, column, key);
    if (place < length && key(place) == column) return begin + place;
    SPOROS_NO_UNROLL
    for (place = 0; place < length; ++place) {
      if (key(place) == column) return begin + place;
    }
    return -1;
  }
};

/// A term has a block of the matrix for each corner of its rows with each corner of its columns.
/// Mostly a block's columns follow each other, at the same place in all its rows.
struct Places {
  static constexpr std::uint32_t skipped = UINT32_MAX; ///< a corner whose index is
  static constexpr std::uint16_t absent = UINT16_MAX;  ///< a block with such a corner
  static constexpr std::uint16_t apart = absent - 1;   ///< one whose entries need a search each

  std::uint32_t* rows = nullptr;    ///< the first of each corner, by term and corner
  std::uint32_t* columns = nullptr; ///< alike
  std::uint16_t* within = nullptr;  ///< the place of each block, by term, column's corner and row's
};

/// The mask of `sporos::fixed`.
struct Marks {
  bool const* data = nullptr;
  Index stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index row) const {
    return data != nullptr && data[row * stride];
  }
};

} // namespace sporos::detail::sparse
