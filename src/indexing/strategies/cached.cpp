// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Three filters stand in front of the table, each nearly free where it does not help: equal
// neighbours merge in registers, hot cells in team scratch, and a table too large for the cache is
// taken a window at a time. So this kernel needs to know nothing about the indices.

#include <sporos/core/backend/warp.hpp>

#include "indexing/strategies/cached_layout.hpp"
#include "indexing/strategies/column_walk.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/tuning.hpp"
#include <sporos/accumulate/detail/team_cache.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <variant>

namespace sporos::detail {
namespace {

struct AccessPattern {
  bool is_local; ///< updates that follow each other have nearby rows, as a mesh's do: no windows
  bool rises;    ///< rows go up steadily: neighbouring lanes should take neighbouring updates,
                 ///< since atomics on one sector cost as much as one
};

template <class Op, int Resident>
struct CachedScatter {
  using Total = typename Op::Total;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = true;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = Resident;

  Op op;
  Batch batch;
  CachedLayout layout;
  int pass;
  int const* is_done;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    constexpr int abreast = lanes_abreast(on_device, warp::size);
    int const lane = team.rank() % abreast;

    int const was_done = is_done != nullptr ? *is_done : 0;
    AccessPattern const pattern = sample(lane % warp::size);
    if (was_done != 0 || (pattern.is_local && pass > 0)) return;

    Index const warp_number = ((team.league_rank() * team.size()) + team.rank()) / abreast;
    Index const panel = layout.warps_per_panel.quotient(warp_number);
    WarpShare const share =
        share_of(warp_number - (panel * layout.warps_per_panel.value()), pattern);
    TeamCache<Op> const cache(op, pattern.is_local ? layout.local_cache : layout.window_cache,
                              team.scratch(), team_hash(team), share.first_row);
    cache.clear(team);
    team.barrier();
    if (panel * layout.lanes < batch.width() && share.tiles > 0) {
      ColumnWalk<Op>(op, batch, layout, cache, share, lane, panel).run();
    }
    team.barrier();
    cache.flush(team, [&](std::uint32_t row, std::uint32_t column, Total total) {
      apply_shared(op,
                   static_cast<Total*>(batch.table) + (row * batch.row_stride) +
                       batch.columns(column)[0],
                   total);
    });
  }

  /// Any answer gives the right result, as long as every warp has the same. They all look at the
  /// same few indices, spread over the batch.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION AccessPattern sample(int lane) const {
    if (layout.sample_step == 0) return {layout.windows == 1, false};
    constexpr int samples = sample_count(warp::size);
    auto const votes = [](bool vote) {
      return Kokkos::Experimental::popcount_builtin(warp::ballot(vote));
    };
    int near = 0;
    int rising = 0;
    SPOROS_UNROLL
    for (int first = 0; first < samples; first += warp::size) {
      Index const k = (first + lane) * layout.sample_step;
      std::int64_t const index = batch.index.raw(k);
      auto const gap = [&](int distance) {
        return static_cast<std::uint64_t>(batch.index.raw(k + distance)) - index;
      };
      near += votes(gap(sample_reach) + layout.near_rows < 2 * std::uint64_t{layout.near_rows});
      rising += votes(gap(updates_per_load) - 2 <= 2 * updates_per_load);
    }
    return {4 * near > 3 * samples, 4 * rising > 3 * samples};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION WarpShare share_of(Index number,
                                                               AccessPattern pattern) const {
    Index const tile = layout.groups * updates_per_load;
    Index const warps = layout.warps_per_panel.value();
    // A run of tiles keeps a team's cache useful where the hot rows change along the updates.
    bool const sweeps = layout.sweeps && pattern.is_local;
    WarpShare share{(sweeps ? number : number * layout.tiles_per_warp) * tile,
                    (sweeps ? warps : 1) * tile,
                    0,
                    0,
                    0,
                    layout.rows,
                    pattern.rises};
    auto const tiles_before = [&](Index end) {
      Index const tiles = sweeps ? layout.warps_per_panel.quotient(end - number + warps - 1)
                                 : end - (number * layout.tiles_per_warp);
      return static_cast<int>(Kokkos::clamp<Index>(tiles, 0, layout.tiles_per_warp));
    };
    share.tiles = tiles_before(layout.tiles);
    share.whole_tiles = tiles_before(layout.whole_tiles);
    if (!pattern.is_local) {
      share.first_row = Kokkos::min(pass * layout.window_rows, layout.rows);
      share.rows = Kokkos::min(layout.window_rows, layout.rows - share.first_row);
    }
    return share;
  }
};

template <int Resident, class Op>
void launch_cached(Context const& context, Batch const& batch, Op const& op, int const* is_done) {
  constexpr Index cell_bytes = sizeof(typename Op::Total);
  constexpr Index scale_bytes = ReadsScales<Op> ? sizeof(std::int32_t) : 0;
  CachedLayout const layout = lay_out_cached(batch, context.limits(), sizeof(StoredValue<Op>),
                                             cell_bytes, cell_bytes + scale_bytes, Resident);
  Index const scratch =
      std::max(layout.local_cache.bytes(cell_bytes), layout.window_cache.bytes(cell_bytes));
  // A launch a window, or the teams that run ahead would bring a second one into the cache.
  for (int pass = 0; pass < layout.windows; ++pass) {
    launch_teams(context, "cached",
                 {.league_size = layout.teams,
                  .team_size = team_size(context.limits()),
                  .scratch_bytes = scratch},
                 CachedScatter<Op, Resident>{op, batch, layout, pass, is_done});
  }
}

/// The kernel is bound by its instructions, and a pack of columns needs few more than one does.
template <class Op>
bool try_in_packs([[maybe_unused]] Context const& context, [[maybe_unused]] Batch const& batch,
                  [[maybe_unused]] int const* is_done) {
  if constexpr (gpu_adds_packs && std::same_as<Op, Sum<float>>) {
    constexpr int pack = SumOfPacks::pack;
    // In scratch, the numbers of a pack would meet in the same banks.
    if (batch.width() < tuning::packed_width ||
        !exceeds_scratch(batch.rows() * batch.width() * Index{sizeof(float)}))
      return false;
    if (!context.limits().is_gpu || batch.values == nullptr || batch.columns.rank > 1 ||
        !has_packed_rows<float, pack>(batch.table, batch.columns, 0) ||
        !holds_packs<float, pack>(batch.table, batch.row_stride))
      return false;
    Index const spacing = batch.columns.stride[0][1];
    Batch packs = batch;
    packs.row_stride /= pack;
    packs.columns = {};
    packs.columns.append(batch.width() / pack, {1, pack * spacing});
    packs.value_spacing = spacing;
    launch_cached<tuning::packed_resident_teams>(context, packs, SumOfPacks{}, is_done);
    return true;
  }
  return false;
}

} // namespace

void scatter_cached(Context const& context, Batch const& batch, Reduction const& reduction,
                    int const* is_done) {
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (Op::has_atomics) {
          if (!try_in_packs<Op>(context, batch, is_done))
            launch_cached<tuning::resident_teams>(context, batch, op, is_done);
        }
      },
      reduction);
}

} // namespace sporos::detail
