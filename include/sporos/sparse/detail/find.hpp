// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <type_traits>

namespace sporos::detail::sparse {

/// The first position below `count` whose key is at least `wanted`, if the keys ascend.
template <class Count, class Key>
KOKKOS_FORCEINLINE_FUNCTION Count lower_bound(Count count, Index wanted, Key const& key) {
  Count begin = 0;
  for (; count > 1; count -= count / 2) begin += key(begin + (count / 2)) < wanted ? count / 2 : 0;
  return count > 0 && key(begin) < wanted ? begin + 1 : begin;
}

/// Finds entries in compressed rows. `Offsets` and `Columns` can be subscripted.
template <class Offsets, class Columns>
struct Finder {
  Offsets offsets;
  Columns columns;

  /// The position of an entry among the values, or -1. `guess` is its place within the row, which
  /// the rows of one node mostly share. Unsorted rows work, but slowly.
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index row, Index column, int& guess) const {
    auto const begin = static_cast<Index>(offsets[row]);
    auto const length = static_cast<int>(offsets[row + 1] - offsets[row]);
    auto const key = [&](int place) { return columns[begin + place]; };
    auto const is_at = [&](int place) { return place < length && key(place) == column; };
    if (guess < 0 || !is_at(guess)) {
      guess = lower_bound(length, column, key);
      if (!is_at(guess)) {
        SPOROS_NO_UNROLL
        for (guess = 0; guess < length && !is_at(guess);) ++guess;
      }
    }
    return guess < length ? begin + guess : -1;
  }

  /// Finds `column` in all the rows of `Count` nodes, if the rows of a node are sorted and alike.
  /// The searches go side by side, so that their loads overlap. Returns whether all succeeded.
  template <int Block, int Count>
  KOKKOS_FORCEINLINE_FUNCTION bool find_in_blocks(Index const (&nodes)[Count], Index column,
                                                  Index* positions) const {
    auto const wanted = static_cast<std::remove_cvref_t<decltype(columns[0])>>(column);
    Columns keys[Count];
    int places[Count];
    int rest[Count];
    int longest = 0;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Count; ++i) {
      keys[i] = columns + offsets[nodes[i] * Block];
      places[i] = 0;
      rest[i] = static_cast<int>(offsets[(nodes[i] * Block) + 1] - offsets[nodes[i] * Block]);
      longest = rest[i] > longest ? rest[i] : longest;
    }
    for (; longest > 1; longest -= longest >> 1) {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < Count; ++i) {
        int const half = rest[i] >> 1;
        if (half > 0 && keys[i][places[i] + half] <= wanted) places[i] += half;
        rest[i] -= half;
      }
    }
    bool found = true;
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < Count * Block; ++k) {
      Index const row = (nodes[k / Block] * Block) + (k % Block);
      auto const at = offsets[row] + places[k / Block];
      found &= at < offsets[row + 1] && columns[at] == wanted;
      positions[k] = static_cast<Index>(at);
    }
    return found;
  }
};

} // namespace sporos::detail::sparse
