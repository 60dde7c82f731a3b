// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sizes the launches for arrays whose rows are runs of memory: packed short ones, and long ones.

#include <sporos/core/backend/pack.hpp>

#include "softmax/choice.hpp"
#include "softmax/tuning.hpp"

#include <algorithm>
#include <numeric>

namespace sporos::detail::softmax {
namespace {

/// Scratch serves this many bytes at once, if they lie in different banks.
constexpr Index bank_cycle_bytes = 128;

/// No cluster is larger, and a thread counts its packs in an `int`.
constexpr Index most_in_cluster = 16;
constexpr Index most_packs = 1 << 30;

/// Rows of one length, of which a thread takes up to `share` entries. False if they do not suit.
bool shape_for_rows(RowTiling& tiling, DeviceLimits const& device, Demand const& demand,
                    Index share) {
  // Rows that start a multiple of `common` apart meet in that many times fewer banks. More lanes
  // to a row make up for it, but leave each too little to do in half precision.
  Index const banks = bank_cycle_bytes / demand.entry_bytes;
  Index const common =
      std::gcd(demand.length * demand.width, banks) / std::gcd(demand.width, banks);
  Index const depth = std::max(power_above(ceil_div(demand.length, share)), common / 2);
  if (depth > device.warp_size || common > device.warp_size) return false;
  // With still more lanes, a warp takes every `apart`th row, which needs as many warps.
  Index const apart = demand.width == 1 ? std::max<Index>(depth / common, 1) : 1;
  Index const team =
      std::clamp<Index>(apart * device.warp_size, tuning::packed_team, tuning::small_team);
  Index const groups = team / depth;
  if (groups < demand.width) return false;

  Index const to_fill = ceil_div(demand.outer * demand.width, groups * device.multiprocessors);
  Index const passes = std::min(share / ceil_div(demand.length, depth), to_fill);
  tiling.depth = static_cast<int>(depth);
  tiling.row_step = static_cast<int>(std::min(apart, team / device.warp_size));
  tiling.stretch = passes * groups / demand.width;
  tiling.room = tiling.stretch * demand.length;
  tiling.shape = {ceil_div(demand.outer, tiling.stretch), static_cast<int>(team)};
  return true;
}

bool shape_for_segments(RowTiling& tiling, DeviceLimits const& device, Demand const& demand,
                        Index share) {
  Index const mean = ceil_div(demand.length, demand.segments);
  tiling.room = share * tuning::small_team / demand.width;
  if (mean * tuning::packed_segments > tiling.room || demand.width > device.warp_size) return false;
  tiling.depth = static_cast<int>(
      power_below(std::min(mean / tuning::packed_entries, device.warp_size / demand.width)));
  tiling.stretch = tiling.room - (tuning::packed_overhang * mean);
  tiling.piece = power_above(std::max(2 * tiling.room, demand.length / tuning::most_pieces));
  tiling.runs = ceil_div(demand.length + demand.segments, tiling.stretch);
  tiling.shape = {tiling.runs * demand.outer, tuning::small_team};
  return true;
}

/// Gives each long row as many teams as hold it with `packs` a thread.
RowTiling hold_rows(DeviceLimits const& device, Demand const& demand, Index packs,
                    Index largest_cluster) {
  constexpr Index line = tuning::line_bytes / pack_bytes;
  Index const in_row = demand.length / demand.along;
  Index const team = in_row <= packs * tuning::small_team ? tuning::small_team : tuning::large_team;
  // With few rows, more teams take part in each.
  Index const to_fill =
      std::min({device.multiprocessors / demand.outer, in_row / (4 * team), largest_cluster});
  RowTiling tiling;
  tiling.depth = static_cast<int>(team);
  tiling.runs = std::max(ceil_div(in_row, packs * team), to_fill);
  tiling.piece = ceil_div(ceil_div(in_row, tiling.runs), line) * line;
  tiling.shape = {demand.outer * tiling.runs, static_cast<int>(team)};

  Index const all = ceil_div(tiling.piece, team);
  Index const held = demand.staged > 1 ? tuning::held_packs : 0;
  tiling.slots = static_cast<int>(std::max<Index>(all - held, 0));
  // The old results of an adjoint that adds are all in scratch.
  Index const slots =
      (Index{std::min(demand.staged, 2)} * tiling.slots) + (demand.staged > 2 ? all : 0);
  Index const sums = most_in_cluster + (team / device.warp_size);
  tiling.join_bytes = in_whole_lines(long_row_header_bytes + (sums * demand.summary_bytes));
  tiling.shape.scratch_bytes = tiling.join_bytes + (slots * team * Index{pack_bytes});
  return tiling;
}

} // namespace

std::optional<RowTiling> choose_packed(DeviceLimits const& device, Demand const& demand) {
  RowTiling tiling;
  bool const has_more = demand.segments == 0 && demand.entry_bytes != 4;
  Beside const& beside = demand.beside;
  bool const is_repeated = demand.segments == 0 && beside.outer == 0;
  Index const beside_bytes = is_repeated ? 0 : beside.bytes * beside.along / demand.width;
  Index const share = (has_more ? tuning::packed_row_bytes : tuning::packed_bytes) /
                      ((Index{demand.entry_bytes} * demand.staged) + beside_bytes);
  if (!(demand.segments > 0 ? shape_for_segments : shape_for_rows)(tiling, device, demand, share))
    return {};
  // A stretch may start anywhere in its first line.
  Index const bytes =
      in_whole_lines(tiling.room * demand.width * demand.entry_bytes) + tuning::line_bytes;
  tiling.slots = static_cast<int>(bytes / Index{pack_bytes});
  tiling.beside = beside;
  tiling.beside_at = tiling.shape.scratch_bytes = bytes * demand.staged;
  if (beside.bytes > 0) {
    Index const run = demand.segments > 0
                          ? beside.bytes_for(1, tiling.room, demand.width)
                          : beside.bytes_for(tiling.stretch, demand.length, demand.width);
    tiling.shape.scratch_bytes += in_whole_lines(run + Index{pack_bytes});
  }
  if (tiling.shape.scratch_bytes > usable_scratch(device, demand.budget)) return {};
  return tiling;
}

std::optional<Schedule> choose_long(DeviceLimits const& device, KernelTraits const& kernel,
                                    Demand const& demand) {
  bool const is_adjoint = demand.staged > 1;
  Index const in_row = demand.length / demand.along;
  Index const least =
      is_adjoint && demand.entry_bytes == 2 ? tuning::long_half_adjoint_packs : tuning::long_packs;
  if (in_row < least || in_row > most_packs) return {};
  Index const room = std::min(usable_scratch(device, demand.budget),
                              scratch_share(device, tuning::resident_teams));
  Index const largest_cluster = std::min<Index>(kernel.largest_cluster, most_in_cluster);

  for (Index const packs : tuning::thread_packs) {
    RowTiling tiling = hold_rows(device, demand, packs, largest_cluster);
    if (tiling.shape.scratch_bytes > room || tiling.runs > largest_cluster) continue;
    tiling.shape.cluster_size = static_cast<int>(tiling.runs);
    return Schedule{tiling.runs > 1 ? "cluster" : "scratch", tiling, {}};
  }
  Index const rows_held = is_adjoint ? 1 : tuning::rows_in_flight;
  for (Index const packs : tuning::thread_packs) {
    RowTiling tiling = hold_rows(device, demand, packs, largest_cluster);
    if (tiling.shape.scratch_bytes > room || !kernel.can_stay_resident) continue;
    if (tiling.runs * rows_held <= keep_resident(device, kernel, tiling.shape))
      return Schedule{"cooperative", tiling, {}};
  }
  return {};
}

} // namespace sporos::detail::softmax
