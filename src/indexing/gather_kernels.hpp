// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

#include "indexing/batch.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>

// The GPU's gathers. They differ in which way neighbouring lanes lie, so that stores are coalesced.
// `T` is any type with the size of the entries, and their real type if they are to be added.

namespace sporos::detail {

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> plus_old(T const* to, Pack<T, N> pack) {
  if constexpr (std::floating_point<T>) {
    auto const old = load_streaming<N>(to);
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) pack.entry[i] += old.entry[i];
  }
  return pack;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void put(T* to, Pack<T, N> const& pack, bool adds) {
  store_streaming(to, adds ? plus_old(to, pack) : pack);
}

/// What a skipped index gathers: 0 if it is written, and what leaves a sum as it is if it is added.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> nothing(bool adds) {
  Pack<T, N> pack;
  SPOROS_UNROLL
  for (T& entry : pack.entry) entry = adds ? static_cast<T>(-T{0}) : T{0};
  return pack;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> fetch(Batch const& batch, Index row, Index offset,
                                             bool adds) {
  if (row < 0) return nothing<T, N>(adds);
  return load<N>(static_cast<T const*>(batch.table) + (row * batch.row_stride) + offset);
}

/// A team is `groups` groups of `lanes` threads. The threads of a group take neighbouring packs of
/// `P` columns, which make a panel, and the groups take neighbouring updates, several times over.
template <class T, int P>
struct GatherPanels {
  static constexpr int steps = P > 1 ? 4 : 8;

  Batch batch;
  int lanes;
  int groups;
  Divisor fastest; ///< the number of panels, or of teams to a panel
  bool panels_fastest;
  bool adds;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    auto const team = static_cast<Index>(static_cast<std::uint64_t>(thread) / gpu_team_size);
    auto const rank = static_cast<int>(thread & (gpu_team_size - 1));
    Index const slow = fastest.quotient(team);
    Index const fast = team - (slow * fastest.value());
    int const group = lanes == 1 ? rank : rank / lanes;
    Index const column = (((panels_fastest ? fast : slow) * lanes) + (rank - (group * lanes))) * P;
    Index const k = ((panels_fastest ? slow : fast) * groups * steps) + group;
    if (group >= groups || column >= batch.width()) return;
    auto const offset = batch.columns(column);
    T const* const table = static_cast<T const*>(batch.table) + offset[0];
    T* const out = static_cast<T*>(batch.values) + (k * batch.value_stride) + offset[1];
    Index const out_step = groups * batch.value_stride;

    bool const whole = k + ((steps - 1) * groups) < batch.count();
    if (whole && (batch.index.wide ? copy_usual<std::uint64_t>(k, table, out, out_step)
                                   : copy_usual<std::uint32_t>(k, table, out, out_step))) {
      return;
    }
    SPOROS_NO_UNROLL
    for (int j = 0; j < steps && k + (j * groups) < batch.count(); ++j) {
      put(out + (j * out_step), fetch<T, P>(batch, batch.index(k + (j * groups)), offset[0], adds),
          adds);
    }
  }

  /// Does all the steps at once, unless an index needs the bounds rule.
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION bool copy_usual(Index k, T const* table, T* out,
                                              Index out_step) const {
    IndexReader const& index = batch.index;
    auto row = load_strided<steps>(static_cast<Word const*>(index.data) + (k * index.stride),
                                   groups * index.stride);
    auto const rows =
        static_cast<Word>(Kokkos::min(batch.rows(), static_cast<Index>(~Word{0} >> 1)));
    bool usual = true;
    SPOROS_UNROLL
    for (Word& word : row.entry) {
      word = (word & static_cast<Word>(index.mask)) - index.rule.origin;
      usual &= word < rows;
    }
    if (!usual && index.rule.bounds > Bounds::skip) return false;
    if (!usual && batch.rows() > static_cast<Index>(rows)) return false;
    Pack<T, P> pack[steps];
    SPOROS_UNROLL
    for (int j = 0; j < steps; ++j) {
      pack[j] = row.entry[j] < rows ? load<P>(table + (row.entry[j] * batch.row_stride))
                                    : nothing<T, P>(adds);
    }
    if (adds) {
      SPOROS_UNROLL
      for (int j = 0; j < steps; ++j) pack[j] = plus_old(out + (j * out_step), pack[j]);
    }
    SPOROS_UNROLL
    for (int j = 0; j < steps; ++j) store_streaming(out + (j * out_step), pack[j]);
    return true;
  }
};

/// From a table stored by rows into values stored by columns: a thread reads a sector of its row in
/// packs, and lanes write along the updates.
template <class T, int P>
struct GatherTransposed {
  static constexpr int packs = 2;

  Batch batch;
  Divisor count;
  bool adds;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const group = count.quotient(i);
    Index const k = i - (group * count.value());
    Index const row = batch.index(k);
    Index const first = group * packs * P;
    Pack<T, P> pack[packs];
    SPOROS_UNROLL
    for (int j = 0; j < packs; ++j) {
      if (first + (j * P) < batch.width()) pack[j] = fetch<T, P>(batch, row, first + (j * P), adds);
    }
    T* const out = static_cast<T*>(batch.values) + (k * batch.value_stride);
    SPOROS_UNROLL
    for (int c = 0; c < packs * P; ++c) {
      if (first + c >= batch.width()) break;
      put(out + ((first + c) * batch.columns.stride[0][1]), Pack<T, 1>{pack[c / P].entry[c % P]},
          adds);
    }
  }
};

} // namespace sporos::detail
