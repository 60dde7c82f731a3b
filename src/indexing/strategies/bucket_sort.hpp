// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/scratch_atomics.hpp>
#include <sporos/core/backend/warp.hpp>

#include "indexing/batch.hpp"
#include "indexing/strategies/bucket_layout.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// The updates of some tiles, each tile sorted by bucket.
struct SortedTiles {
  void* values;
  std::uint16_t* rows; ///< within the bucket
  std::uint32_t* runs; ///< for each tile and bucket: where it begins, times 2^16, plus its length
  int* is_scattered;   ///< if not, nothing else has been written
  int count;
};

/// The first kernel of `bucketed`. It moves values as their `Bits`.
template <class Bits>
struct SortTiles {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = 2 * tuning::sorting_threads;
  static constexpr int least_resident = 1;
  static constexpr int n = sorted_per_thread;
  static constexpr int skipped = -1;

  Batch batch;
  BucketLayout layout;
  SortedTiles sorted;
  Index first; ///< update of the first tile
  int teams;

  struct Scratch {
    Bits* values;
    std::uint16_t* rows;
    int* counts; ///< of each bucket, and then of them all
    int* places; ///< the next of each bucket
  };

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    auto* const values = reinterpret_cast<Bits*>(team.scratch());
    auto* const rows = reinterpret_cast<std::uint16_t*>(values + layout.tile);
    auto* const counts = reinterpret_cast<int*>(rows + layout.tile);
    Scratch const scratch{values, rows, counts, counts + layout.buckets + 1};

    bool const is_scattered = looks_scattered(team, scratch);
    if (team.league_rank() == 0 && team.rank() == 0) *sorted.is_scattered = is_scattered ? 1 : 0;
    if (!is_scattered) return;
    clear_counts(team, scratch);
    for (Index tile = team.league_rank(); tile < sorted.count; tile += teams)
      sort(team, scratch, tile);
  }

private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear_counts(Team const& team, Scratch const& scratch) const {
    for (int b = team.rank(); b <= layout.buckets; b += team.size()) scratch.counts[b] = 0;
    team.barrier();
  }

  /// Whether no bucket is crowded, and few updates are near those that follow them. Any answer
  /// gives the right result, and all teams have the same.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool looks_scattered(Team const& team, Scratch const& scratch) const {
    int* const objections = scratch.places;
    if (team.rank() == 0) *objections = 0;
    clear_counts(team, scratch);
    Index const stretch = (batch.count() - sample_reach) / team.size();
    std::uint64_t const jitter = (static_cast<std::uint32_t>(team.rank()) + 1) * 0x9E3779B1U;
    Index const k = (team.rank() * stretch) + static_cast<Index>((jitter * stretch) >> 32U);
    Index const row = batch.index(k);
    Index const next = batch.index(k + 1);
    Index const later = batch.index(k + sample_reach);
    int const enough = team.size() / 4;
    int const crowd = (2 * team.size() / layout.buckets) + tuning::crowd_margin;
    int weight = 1; // a skipped update costs `cached` nothing
    if (row >= 0) {
      bool const is_near = Kokkos::abs(next - row) * Index{sizeof(Bits)} < tuning::sector_bytes ||
                           Kokkos::abs(later - row) < batch.rows() / tuning::near_fraction;
      weight = is_near ? 1 : 0;
      if (ScratchAtomics::fetch_add(scratch.counts + layout.rows.quotient(row), 1) == crowd)
        weight = enough;
    }
    if (weight > 0) ScratchAtomics::add(objections, weight);
    team.barrier();
    return *objections < enough;
  }

  /// The keys of a thread's updates: the bucket, times 2^16, plus the row within it.
  template <class Integer>
  KOKKOS_FORCEINLINE_FUNCTION void load_keys(Index k, int step, int count, int (&keys)[n]) const {
    IndexReader const& index = batch.index;
    Integer const* const from = index.address<Integer>(k, 0);
    Integer given[n];
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j)
      given[j] = j < count ? load_streaming<1>(from + (j * (step * index.stride))).entry[0] : 0;
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      auto bucket =
          static_cast<int>(index.rule(sizeof(Integer) == 4 ? given[j] & index.mask : given[j]));
      bool const counts = bucket >= 0 && j < count;
      int const row = layout.rows.split(bucket);
      keys[j] = counts ? static_cast<int>(static_cast<unsigned>(bucket) << 16U) | row : skipped;
    }
  }

  /// Gives each bucket its places in the tile, and clears the counts.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void place_runs(Team const& team, Scratch const& scratch,
                                              Index tile) const {
    int const lane = team.rank() % warp::size;
    for (int b = team.rank(); b - lane < layout.buckets; b += team.size()) {
      int const length = b < layout.buckets ? scratch.counts[b] : 0;
      int end = length;
      SPOROS_UNROLL
      for (int distance = 1; distance < warp::size; distance *= 2) {
        int const before = warp::read_lane(end, lane - distance);
        if (lane >= distance) end += before;
      }
      int const origin = lane == warp::size - 1
                             ? ScratchAtomics::fetch_add(scratch.counts + layout.buckets, end)
                             : 0;
      int const begin = warp::read_lane(origin, warp::size - 1) + end - length;
      if (b < layout.buckets) {
        scratch.counts[b] = 0;
        scratch.places[b] = begin;
        sorted.runs[(tile * layout.buckets) + b] = (begin << 16) | length;
      }
    }
  }

  template <class Team, class T>
  KOKKOS_FORCEINLINE_FUNCTION void store_tile(Team const& team, T* to, T const* from) const {
    constexpr int pack = pack_bytes / sizeof(T);
    SPOROS_UNROLL
    for (int j = 0; j < n / pack; ++j) {
      int const i = ((j * team.size()) + team.rank()) * pack;
      store_streaming(to + i, load<pack>(from + i));
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort(Team const& team, Scratch const& scratch,
                                        Index tile) const {
    int const step = team.size();
    Index const k = first + (tile * layout.tile) + team.rank();
    int const count = batch.count() - k >= layout.tile
                          ? n
                          : (static_cast<int>(batch.count() - k) + step - 1) / step;
    int keys[n];
    batch.index.wide ? load_keys<std::int64_t>(k, step, count, keys)
                     : load_keys<std::int32_t>(k, step, count, keys);
    Bits values[n];
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      values[j] = batch.constant_as<Bits>();
      if (batch.values != nullptr && j < count) {
        Bits const* const from = static_cast<Bits const*>(batch.values) + (k * batch.value_stride);
        values[j] = load_streaming<1>(from + (j * (step * batch.value_stride))).entry[0];
      }
    }
    SPOROS_UNROLL
    for (int const key : keys) {
      if (key != skipped) ScratchAtomics::add(scratch.counts + (key >> 16), 1);
    }
    team.barrier();
    place_runs(team, scratch, tile);
    team.barrier();
    if (team.rank() == 0) scratch.counts[layout.buckets] = 0;
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      if (keys[j] == skipped) continue;
      int const place = ScratchAtomics::fetch_add(scratch.places + (keys[j] >> 16), 1);
      scratch.values[place] = values[j];
      scratch.rows[place] = static_cast<std::uint16_t>(keys[j]);
    }
    team.barrier();
    store_tile(team, static_cast<Bits*>(sorted.values) + (tile * layout.tile), scratch.values);
    store_tile(team, sorted.rows + (tile * layout.tile), scratch.rows);
  }
};

} // namespace sporos::detail
