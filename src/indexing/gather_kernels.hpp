// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/cuda/pack.hpp>

#include "indexing/batch.hpp"

#include <Kokkos_Core.hpp>

#include <concepts>

// The GPU's gathers. They differ in which way neighbouring lanes lie, so that stores are coalesced.
// `T` is any type with the size of the entries, and their real type if they are to be added.

namespace sporos::detail {

/// Writes the pack, or adds it. A skipped entry is 0 if written, and leaves a sum as it is.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void put(T* to, Pack<T, N> pack, bool adds) {
  if constexpr (std::floating_point<T>) {
    if (adds) {
      auto const old = load_streaming<N>(to);
      SPOROS_UNROLL
      for (int i = 0; i < N; ++i) pack.entry[i] += old.entry[i];
    }
  }
  store_streaming(to, pack);
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> fetch(Batch const& batch, Index row, Index offset, bool adds) {
  if (row >= 0) return load<N>(static_cast<T const*>(batch.table) + (row * batch.row_stride) + offset);
  Pack<T, N> nothing;
  SPOROS_UNROLL
  for (T& entry : nothing.entry) entry = adds ? static_cast<T>(-T{0}) : T{0};
  return nothing;
}

/// Lanes along the updates. A thread takes consecutive ones, for a few columns.
template <class T>
struct GatherDownColumns {
  Batch batch;
  Divisor loads;
  int columns_per_thread;
  bool packed;
  bool adds;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const group = loads.quotient(i);
    Index const k = (i - (group * loads.value())) * updates_per_load;
    std::int64_t index[updates_per_load];
    Index row[updates_per_load];
    batch.index.load_raw(k, index);
    batch.index.to_rows(k, index, row);
    for (int c = 0; c < columns_per_thread; ++c) {
      auto const column = batch.columns((group * columns_per_thread) + c);
      Pack<T, updates_per_load> pack;
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j) {
        pack.entry[j] = fetch<T, 1>(batch, row[j], column[0], adds).entry[0];
      }
      T* const out = static_cast<T*>(batch.values) + (k * batch.value_stride) + column[1];
      if (packed && k + updates_per_load <= batch.count()) {
        put(out, pack, adds);
        continue;
      }
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j) {
        if (k + j < batch.count()) put(out + (j * batch.value_stride), Pack<T, 1>{pack.entry[j]}, adds);
      }
    }
  }
};

/// Lanes along the rows, in packs of `P`. A thread takes several, a team's width apart.
template <class T, int P>
struct GatherAlongRows {
  static constexpr int steps = 4;
  static constexpr int step = 256;

  Batch batch;
  Divisor packs;
  bool adds;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const first = ((i & ~Index{step - 1}) * steps) + (i & (step - 1));
    Index k[steps];
    std::int64_t index[steps];
    SPOROS_UNROLL
    for (int j = 0; j < steps; ++j) {
      k[j] = packs.quotient(first + (j * step));
      index[j] = batch.index.raw(Kokkos::min(k[j], batch.count() - 1));
    }
    Pack<T, P> pack[steps];
    Index offset[steps];
    SPOROS_UNROLL
    for (int j = 0; j < steps; ++j) {
      auto const column = batch.columns((first + (j * step) - (k[j] * packs.value())) * P);
      pack[j] = fetch<T, P>(batch, batch.index.rule(index[j]), column[0], adds);
      offset[j] = (k[j] * batch.value_stride) + column[1];
    }
    SPOROS_UNROLL
    for (int j = 0; j < steps; ++j) {
      if (k[j] < batch.count()) put(static_cast<T*>(batch.values) + offset[j], pack[j], adds);
    }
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
      put(out + ((first + c) * batch.columns.stride[0][1]), Pack<T, 1>{pack[c / P].entry[c % P]}, adds);
    }
  }
};

} // namespace sporos::detail
