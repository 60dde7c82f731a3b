// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/strategies/cached_layout.hpp"

#include "core/parallel.hpp"
#include "indexing/choice.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <bit>

namespace sporos::detail {
namespace {

Index power_of_two_within(Index most) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(most)));
}

int lanes_across_columns(Batch const& batch, int warp_size) {
  Index wanted = 1;
  if (batch.table_is_by_rows()) wanted = tuning::strided_lanes;
  if (batch.values_are_by_rows()) wanted = warp_size;
  // Few updates cannot fill a warp by themselves.
  wanted = std::max(wanted, warp_size / ceil_div(batch.count(), updates_per_load));
  Index const panels = ceil_div(batch.width(), std::min<Index>(wanted, warp_size));
  return static_cast<int>(panels == 1 ? batch.width() : std::min<Index>(wanted, warp_size));
}

/// Clearing and flushing a slot costs about as much as an update, so a team with few gets few.
CacheShape shape_cache(Batch const& batch, DeviceLimits const& device, Index cell_bytes,
                       Index values_per_team, int groups) {
  Index const cells = batch.rows() * batch.width();
  if (cells > most_keyed_rows) return {};
  auto const shape = [&](Index slots, Index copies) {
    return CacheShape{static_cast<std::uint32_t>(slots), static_cast<std::uint32_t>(copies),
                      static_cast<std::uint32_t>(batch.width())};
  };
  Index const worthwhile = values_per_team / 2;
  Index const room =
      std::min(worthwhile, std::min(tuning::cache_bytes, device.scratch_per_team) / cell_bytes);
  if (cells <= room) {
    Index const copies = power_of_two_within(std::min<Index>(room / cells, groups));
    return shape(cells * copies, copies);
  }
  if (batch.width() > tuning::hash_width) return {};
  Index const slots = std::min(tuning::hash_bytes, device.scratch_per_team) / (cell_bytes + 4);
  return shape(power_of_two_within(std::min(worthwhile, slots)), 0);
}

Index window_count(Batch const& batch, DeviceLimits const& device, Index panel_bytes) {
  // Without several hits on each piece of the table, keeping it in the cache gains nothing.
  if (!device.is_gpu || batch.count() * tuning::sector_bytes < 2 * panel_bytes) return 1;
  Index const windows = ceil_div(panel_bytes, device.cache_bytes * tuning::window_percent / 100);
  return windows <= tuning::most_windows ? windows : 1;
}

} // namespace

CachedLayout lay_out_cached(Batch const& batch, DeviceLimits const& device, Index value_bytes,
                            Index cell_bytes, Index footprint) {
  CachedLayout layout{};
  layout.lanes = lanes_across_columns(batch, device.warp_size);
  layout.groups = device.warp_size / layout.lanes;
  for (int lane = layout.lanes; lane < device.warp_size; lane += layout.lanes) {
    layout.later_groups |= warp::Mask{1} << lane;
  }
  Index const tile = Index{layout.groups} * updates_per_load;
  Index const tiles = ceil_div(batch.count(), tile);
  Index const panels = ceil_div(batch.width(), layout.lanes);

  // The resident warps together take one panel, unless that leaves each too little to do.
  int const warps_per_team = team_size(device) / device.warp_size;
  KernelNeeds const needs{team_size(device), 0, std::min(tuning::cache_bytes, device.scratch_per_team)};
  Index const warps = Index{device.multiprocessors} * warps_per_team *
      std::clamp(occupancy(device, needs).teams_per_multiprocessor, 1, tuning::resident_teams);
  Index const together = std::clamp<Index>(ceil_div(tuning::least_tiles * warps, tiles), 1, panels);
  Index const warps_per_panel = std::clamp<Index>(warps / together, 1, tiles);
  layout.warps_per_panel = Divisor(warps_per_panel);
  layout.tile_step = warps_per_panel * tile;
  layout.teams_per_window = static_cast<int>(ceil_div(panels * warps_per_panel, warps_per_team));

  RowIndex const& index = batch.index;
  layout.index_is_words = !index.wide && index.rule.bounds <= Bounds::skip;
  layout.values_packed = has_packed_columns(batch, value_bytes);
  layout.all_packed = layout.index_is_words && index.packed && layout.values_packed;
  Index const named = layout.index_is_words ? (Index{1} << 31) - index.rule.origin : batch.rows();
  Index const rows = std::min(batch.rows(), named);
  Index const windows = window_count(batch, device, rows * layout.lanes * footprint);
  layout.rows = static_cast<std::uint32_t>(rows);
  layout.windows = static_cast<int>(windows);
  layout.window_rows = static_cast<std::uint32_t>(ceil_div(rows, windows));

  Index const tiles_per_warp = ceil_div(tiles, warps_per_panel);
  layout.samples = device.is_gpu && (windows > 1 || tiles_per_warp > 2);
  layout.cache = shape_cache(batch, device, cell_bytes,
                             tiles_per_warp * team_size(device) * updates_per_load, layout.groups);
  return layout;
}

} // namespace sporos::detail
