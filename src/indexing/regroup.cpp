// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/regroup.hpp"

#include <sporos/core/backend/scratch_atomics.hpp>
#include <sporos/core/backend/warp.hpp>

#include "core/elementwise.hpp"
#include "indexing/batch.hpp"
#include "indexing/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <bit>

namespace sporos::detail {
namespace {

/// A counting sort of one tile by the high bits of its keys.
struct ShuffleTile {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = true;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = 1;
  static constexpr int bucket_bits = 10;
  static constexpr int buckets = 1 << bucket_bits;

  std::uint32_t const* keys;
  std::uint32_t* places;
  std::uint16_t* sources;
  Index count;
  int tile_bits;
  int key_shift;
  int turn; ///< by which each tile's order is rotated against the one before

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    auto* const next = reinterpret_cast<int*>(team.scratch());
    Index const first = team.league_rank() << tile_bits;
    auto const length = static_cast<int>(Kokkos::min(Index{1} << tile_bits, count - first));
    auto const start = static_cast<int>(team.league_rank() * turn % length);
    for (int b = team.rank(); b < buckets; b += team.size()) next[b] = 0;
    team.barrier();
    for (int i = team.rank(); i < length; i += team.size())
      ScratchAtomics::add(next + (keys[first + i] >> key_shift), 1);
    team.barrier();
    if (team.rank() < warp::size) count_before(next, team.rank());
    team.barrier();
    for (int i = team.rank(); i < length; i += team.size()) {
      int const rank = start + ScratchAtomics::fetch_add(next + (keys[first + i] >> key_shift), 1);
      Index const place = first + (rank < length ? rank : rank - length);
      places[first + i] = static_cast<std::uint32_t>(place);
      sources[place] = static_cast<std::uint16_t>(i);
    }
  }

  /// One warp replaces each count with the sum of those before it.
  KOKKOS_FUNCTION static void count_before(int* counts, int lane) {
    int before = 0;
    for (int b = lane; b < buckets; b += warp::size) {
      int sum = counts[b];
      for (int distance = 1; distance < warp::size; distance *= 2) {
        int const other = warp::read_lane(sum, lane - distance);
        if (lane >= distance) sum += other;
      }
      counts[b] = before + sum - counts[b];
      before += warp::read_lane(sum, warp::size - 1);
    }
  }
};

/// A team moves a whole tile, so that its scattered reads stay in one multiprocessor's cache.
template <class T>
struct RegroupTile {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = true;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = 1;

  T* to;
  T const* from;
  Regrouping regrouping;
  Index count;
  Index stride;
  Grid<1> columns;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    constexpr int batch = 8; // loads that a thread has in flight
    Index const begin = team.league_rank() << regrouping.tile_bits;
    Index const end = Kokkos::min(begin + (Index{1} << regrouping.tile_bits), count);
    int const step = team.size();
    if (step == 1 && columns.size == 1) return move_alone(*this, begin, end);
    for (Index first = begin + team.rank(); first < end; first += batch * step) {
      Index source[batch];
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        source[j] = regrouping.source(
                        static_cast<std::uint32_t>(Kokkos::min(first + (j * step), end - 1))) *
                    stride;
      }
      for (Index column = 0; column < columns.size; ++column) {
        T const* const in = from + columns(column)[0];
        T loaded[batch];
        SPOROS_UNROLL
        for (int j = 0; j < batch; ++j) loaded[j] = in[source[j]];
        SPOROS_UNROLL
        for (int j = 0; j < batch; ++j) {
          if (first + (j * step) < end)
            to[((first + (j * step)) * columns.size) + column] = loaded[j];
        }
      }
    }
  }

  /// Reads at random leave a CPU's prefetcher nothing to follow, so the next tile is asked for.
  KOKKOS_FUNCTION static void move_alone(RegroupTile const own, Index begin, Index end) {
    for (Index place = begin; place < end; ++place) {
      if (place % 8 == 0)
        prefetch(own.from + (Kokkos::min(place + end - begin, own.count - 1) * own.stride));
      own.to[place] =
          own.from[own.regrouping.source(static_cast<std::uint32_t>(place)) * own.stride];
    }
  }
};

} // namespace

bool is_worth_regrouping(Context const& context, Array const& keys, Index rows) {
  constexpr Index value_bytes = 4;
  Index const count = keys.shape.size();
  DeviceLimits const& device = context.limits();
  // How far apart two reads may share a line. Most of a CPU's last cache is far from any one core.
  Index const reach = device.is_gpu ? device.cache_bytes / 8 : tuning::cpu_near_cache;
  if (count * value_bytes < 4 * reach) return false;
  // Neighbouring updates are read about this many bytes apart for each row between them.
  double const bytes_per_row = static_cast<double>(count * value_bytes) / static_cast<double>(rows);
  constexpr Index samples = 4096;
  auto const* const key = keys.as<std::uint32_t>();
  Index const far = reduce<Kokkos::Sum>(
      context, "sample_locality", samples, KOKKOS_LAMBDA(Index i, Index & total) {
        Index const k = (i * 2654435761) % (count - 1);
        auto const gap = static_cast<double>(Kokkos::abs(Index{key[k]} - Index{key[k + 1]}));
        if (gap * bytes_per_row > static_cast<double>(reach)) ++total;
      });
  return 2 * far > samples;
}

Shuffle shuffle_tiles(Context& context, Array const& keys, Index rows, int tile_bits) {
  Index const count = keys.shape.size();
  Shuffle const shuffle{temporary_like(context, Type::uint32, keys),
                        context.take<std::uint16_t>(count)};
  auto const key_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)));
  int const turn = context.limits().is_gpu ? 0 : tuning::cpu_tile_turn;
  launch_teams(context, "shuffle_tiles",
               {.league_size = ceil_div(count, Index{1} << tile_bits),
                .team_size = team_size(context.limits()),
                .scratch_bytes = ShuffleTile::buckets * sizeof(int)},
               ShuffleTile{keys.as<std::uint32_t>(), shuffle.places.as<std::uint32_t>(),
                           shuffle.sources, count, tile_bits,
                           std::max(key_bits - ShuffleTile::bucket_bits, 0), turn});
  return shuffle;
}

Array regroup(Context& context, Array const& values, AxisSet column_dims,
              Segments const& segments) {
  AxisOrder const columns = memory_order(values, column_dims);
  Array const moved = temporary(context, values.type, values.shape, columns + segments.numbering);
  with_size(size_of(values.type), [&]<class T>(T) {
    launch_teams(
        context, "regroup",
        {.league_size = ceil_div(segments.updates, Index{1} << segments.regrouping.tile_bits),
         .team_size = team_size(context.limits())},
        RegroupTile<T>{moved.as<T>(), values.as<T>(), segments.regrouping, segments.updates,
                       update_stride(values, segments.numbering).value_or(0),
                       Grid<1>(values.shape, columns, {values.stride})});
  });
  return moved;
}

} // namespace sporos::detail
