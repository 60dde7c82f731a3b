// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>
#include <sporos/core/launch.hpp>

#include "core/grid.hpp"
#include "indexing/batch.hpp"
#include "indexing/tuning.hpp"
#include <sporos/accumulate/detail/team_cache.hpp>

#include <cstdint>

namespace sporos::detail {

/// The threads that the `cached` kernel lays side by side, and calls a warp. A GPU joins the loads
/// of neighbouring threads even where they have no way to exchange values.
KOKKOS_FORCEINLINE_FUNCTION constexpr int lanes_abreast(bool is_gpu, int warp_size) {
  return is_gpu && warp_size == 1 ? warp::least_team : warp_size;
}

/// The updates by which it judges the indices: one a lane, or several if a lane votes alone.
KOKKOS_FORCEINLINE_FUNCTION constexpr int sample_count(int warp_size) {
  return warp_size == 1 ? 8 : warp_size;
}

/// How the `cached` kernel shares out a batch.
///
/// A warp is `groups` groups of `lanes` lanes. The lanes of a group take neighbouring columns,
/// which make a *panel*, and each group takes `updates_per_load` consecutive updates. What a warp
/// covers in one step is a *tile*. The warps of a panel share out its tiles. Unless the indices
/// turn out to be local, this happens once for each *window* of rows, whose cells fit in scratch or
/// in the cache.
struct CachedLayout {
  int lanes;
  int groups;
  warp::Mask later_groups; ///< the multiples of `lanes`, but for 0
  Divisor warps_per_panel;
  Index tiles; ///< of a panel
  Index whole_tiles;
  Index tiles_per_warp;
  bool sweeps; ///< with local indices the warps take tiles in turn, and so move through the table
               ///< together
  Index teams;
  int windows;
  std::uint32_t rows; ///< that an index can name
  std::uint32_t window_rows;
  Index sample_step;       ///< between the indices that are looked at; 0 if a look cannot pay
  std::uint32_t near_rows; ///< how far apart the rows of local indices may be
  bool index_is_words;     ///< the indices are 32 bits wide, and any that is outside is skipped
  bool values_packed;
  bool is_one_packed_column; ///< and so are the indices and the table
  CacheShape local_cache;
  CacheShape window_cache;
};

/// How far apart the updates are whose rows are compared. A prime, to fit no mesh's period.
inline constexpr int sample_reach = 37;

/// Whether a table is too large to be summed in scratch, even by windows.
inline bool exceeds_scratch(Index table_bytes) {
  return table_bytes > tuning::most_scratch_windows * tuning::cache_bytes;
}

/// What a team of the kernel takes, with all of its cache.
KernelNeeds cached_needs(DeviceLimits const& device, int resident = tuning::resident_teams);

/// `footprint` is the bytes of cache that one cell of the table takes.
CachedLayout lay_out_cached(Batch const& batch, DeviceLimits const& device, Index value_bytes,
                            Index cell_bytes, Index footprint,
                            int resident = tuning::resident_teams);

} // namespace sporos::detail
