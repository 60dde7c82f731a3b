// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/cuda/warp.hpp>
#include <sporos/core/launch.hpp>

#include "core/grid.hpp"
#include "indexing/batch.hpp"
#include "indexing/strategies/team_cache.hpp"

#include <cstdint>

namespace sporos::detail {

/// How the `cached` kernel shares out a batch.
///
/// A warp is `groups` groups of `lanes` lanes. The lanes of a group take neighbouring columns, which
/// make a *panel*, and each group takes `updates_per_load` consecutive updates. What a warp covers
/// in one step is a *tile*. The warps of a panel take its tiles in turn, so that together they sweep
/// the updates once. All of this happens for each *window* of rows, to keep the cells in the cache.
struct CachedLayout {
  int lanes;
  int groups;
  warp::Mask later_groups; ///< the multiples of `lanes`, but for 0
  Divisor warps_per_panel;
  Index tile_step; ///< in updates, from one of a warp's tiles to the next
  int teams_per_window;
  int windows;
  std::uint32_t rows; ///< that an index can name
  std::uint32_t window_rows;
  bool samples;        ///< whether a look at the indices can pay
  bool index_is_words; ///< the indices are 32 bits wide, and any that is outside is skipped
  bool values_packed;
  bool all_packed; ///< both of the above, and the indices come in packs too
  CacheShape cache;
};

/// `footprint` is the bytes of cache that one cell of the table takes.
CachedLayout lay_out_cached(Batch const& batch, DeviceLimits const& device, Index value_bytes,
                            Index cell_bytes, Index footprint);

} // namespace sporos::detail
