// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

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
/// in one step is a *tile*. Each warp takes a run of tiles, in the order panel after panel. All of
/// this happens once for each *window* of rows, so that the cells being hit fit in the cache.
struct CachedLayout {
  int warp_size;
  int lanes;
  int groups;
  Divisor tiles_per_panel;
  Index tiles;
  Index tiles_per_warp;
  int teams_per_window;
  int windows;
  std::uint32_t window_rows;
  bool values_packed;
  int prefetch;
  CacheShape cache;
};

/// `footprint` is the bytes of cache that one cell of the table takes.
CachedLayout lay_out_cached(Batch const& batch, DeviceLimits const& device, Index value_bytes,
                            Index cell_bytes, Index footprint);

} // namespace sporos::detail
