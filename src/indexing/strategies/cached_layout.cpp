// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/strategies/cached_layout.hpp"

#include <sporos/accumulate/detail/runs.hpp>

#include "indexing/choice.hpp"
#include <sporos/core/detail/launcher.hpp>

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
class CacheSizer {
public:
  CacheSizer(DeviceLimits const& device, Index width, Index cell_bytes, Index values_per_team)
      : width_(width), bytes_(cached_needs(device).scratch_bytes), cell_bytes_(cell_bytes),
        worthwhile_(values_per_team / 2) {}

  [[nodiscard]] bool uses_all_scratch() const { return worthwhile_ >= bytes_ / cell_bytes_; }

  /// How many rows fit whole.
  [[nodiscard]] Index rows() const { return std::min(worthwhile_, bytes_ / cell_bytes_) / width_; }

  [[nodiscard]] CacheShape shape_for(Index table_rows, int groups) const {
    if (table_rows <= rows()) {
      Index const copies = power_of_two_within(std::min<Index>(rows() / table_rows, groups));
      return shape(table_rows * width_ * copies, copies);
    }
    if (table_rows > most_keyed_rows / width_) return {};
    return shape(power_of_two_within(std::min(worthwhile_, bytes_ / (cell_bytes_ + 4))), 0);
  }

private:
  [[nodiscard]] CacheShape shape(Index slots, Index copies) const {
    return {static_cast<std::uint32_t>(slots), static_cast<std::uint32_t>(copies),
            static_cast<std::uint32_t>(width_)};
  }

  Index width_;
  Index bytes_;
  Index cell_bytes_;
  Index worthwhile_;
};

/// Each window costs a pass over all the updates, and saves the less the more lanes share a sector.
Index window_count(Batch const& batch, DeviceLimits const& device, int lanes, Index panel_bytes,
                   Index scratch_rows) {
  if (!device.is_gpu) return 1;
  if (batch.rows() * lanes <= tuning::most_scratch_windows * scratch_rows &&
      batch.count() > batch.rows()) {
    return ceil_div(batch.rows(), scratch_rows);
  }
  // Without several hits on each piece of the table, keeping it in the cache gains nothing.
  if (batch.count() * tuning::sector_bytes < 2 * panel_bytes) return 1;
  Index windows = ceil_div(panel_bytes, device.cache_bytes * tuning::window_percent / 100);
  if (windows > tuning::few_windows) {
    windows = ceil_div(panel_bytes, device.cache_bytes * tuning::wide_window_percent / 100);
  }
  return windows * lanes <= tuning::most_windows ? windows : 1;
}

} // namespace

KernelNeeds cached_needs(DeviceLimits const& device, int resident) {
  return needs_for(
      device, resident,
      std::min(tuning::cache_bytes, resident_team_scratch(device, tuning::resident_teams)));
}

CachedLayout lay_out_cached(Batch const& batch, DeviceLimits const& device, Index value_bytes,
                            Index cell_bytes, Index footprint, int resident) {
  CachedLayout layout{};
  int const abreast = lanes_abreast(device.is_gpu, device.warp_size);
  layout.lanes = lanes_across_columns(batch, abreast);
  layout.groups = abreast / layout.lanes;
  layout.later_groups = multiples_of(layout.lanes, device.warp_size);
  Index const tile = Index{layout.groups} * updates_per_load;
  Index const tiles = ceil_div(batch.count(), tile);
  Index const panels = ceil_div(batch.width(), layout.lanes);

  IndexReader const& index = batch.index;
  layout.index_is_words = !index.wide && index.rule.bounds <= Bounds::skip;
  layout.values_packed = has_packed_columns(batch, value_bytes);
  layout.is_one_packed_column =
      batch.width() == 1 && batch.row_stride == 1 && index.packed && layout.values_packed;
  Index const named = layout.index_is_words ? (Index{1} << 31) - index.rule.origin : batch.rows();
  Index const rows = std::min(batch.rows(), named);
  layout.rows = static_cast<std::uint32_t>(rows);
  Index const panel_bytes = rows * layout.lanes * footprint;
  Index const cache_bytes = device.cache_bytes * tuning::window_percent / 100;
  layout.sweeps = panel_bytes > cache_bytes;

  // The resident warps take one panel after another, if that keeps it in the cache and gives each
  // enough to do. Otherwise panels go side by side, and share the lines of a row.
  int const warps_per_team = team_size(device) / abreast;
  Index const warps = warps_per_team * resident_teams(device, cached_needs(device, resident));
  Index const together = layout.sweeps && layout.lanes == abreast
                             ? panels
                             : std::min(ceil_div(tuning::least_tiles * warps, tiles), panels);
  Index const warps_per_panel =
      std::clamp<Index>(warps / together, ceil_div(tiles, INT32_MAX), tiles);
  layout.warps_per_panel = Divisor(warps_per_panel);
  layout.tiles = tiles;
  layout.whole_tiles = batch.count() / tile;
  layout.tiles_per_warp = ceil_div(tiles, warps_per_panel);
  layout.teams = ceil_div(panels * warps_per_panel, warps_per_team);

  CacheSizer const sizer(device, batch.width(), cell_bytes,
                         layout.tiles_per_warp * team_size(device) * updates_per_load);
  Index const windows = window_count(batch, device, layout.lanes, panel_bytes,
                                     panels == 1 && sizer.uses_all_scratch() ? sizer.rows() : 0);
  layout.windows = static_cast<int>(windows);
  layout.window_rows = static_cast<std::uint32_t>(ceil_div(rows, windows));
  layout.local_cache = sizer.shape_for(rows, layout.groups);
  layout.window_cache = sizer.shape_for(layout.window_rows, layout.groups);
  if (device.is_gpu && batch.width() >= tuning::unhashed_width && batch.count() < rows) {
    layout.local_cache = layout.window_cache = {};
  }

  int const samples = sample_count(device.warp_size);
  if (device.is_gpu && batch.count() > 2 * sample_reach * samples &&
      (windows > 1 || layout.tiles_per_warp > 2)) {
    layout.sample_step = ((batch.count() - sample_reach) / samples - 1) | 1;
    layout.near_rows =
        static_cast<std::uint32_t>(std::min(rows, cache_bytes / (layout.lanes * footprint)) / 8);
  }
  return layout;
}

} // namespace sporos::detail
