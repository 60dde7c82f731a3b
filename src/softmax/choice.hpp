// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/team_shape.hpp>
#include <sporos/core/launch.hpp>

#include "softmax/tuning.hpp"

#include <Kokkos_Macros.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

// Sizes a launch from the device, the compiled kernel and the shape. It needs no device to run.

namespace sporos::detail::softmax {

inline Index power_above(Index value) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(value, 1))));
}

inline Index power_below(Index value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(value, 1))));
}

/// Copies to scratch are fastest where its lines match those of memory.
inline Index in_whole_lines(Index bytes) {
  return ceil_div(bytes, tuning::line_bytes) * tuning::line_bytes;
}

/// The mask or the weights of flat arrays, with strides that are at most theirs.
struct Beside {
  int bytes = 0; ///< of an element, or 0 if there are none
  int outer = 0;
  int along = 0;
  int across = 0;

  /// The run of memory that holds those of `rows` bundles of `entries` x `width`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index bytes_for(Index rows, Index entries,
                                                            Index width) const {
    return (((rows - 1) * outer) + ((entries - 1) * along) + ((width - 1) * across) + 1) * bytes;
  }
};

/// The rows as a kernel sees them. A slot is what a thread loads at once.
struct Demand {
  Index length = 0;   ///< of the axis
  Index width = 1;    ///< rows that lie side by side
  Index outer = 1;    ///< such bundles
  Index segments = 0; ///< 0 unless the axis is ragged
  int along = 1;      ///< entries of one row in a slot
  int across = 1;     ///< rows in a slot
  int slack = 0;      ///< entries before a row's start that its first slot may cover
  int entry_bytes = 4;
  int staged = 0;        ///< arrays that pass through scratch
  int weight_bytes = 0;  ///< that pass through it besides, for each slot
  int summary_bytes = 8; ///< of a thread
  Index budget = std::numeric_limits<Index>::max();
  bool only_sums = false; ///< so that nothing is gained by keeping a row on the chip
  bool is_flat = false;   ///< whether each array is one run of memory, as `choose_packed` needs
  Beside beside = {};
};

/// A group of `lanes * depth` threads takes a tile: `lanes` slots side by side, and `piece` entries
/// of the axis. It goes through them in rounds of `slots` a thread.
struct RowTiling {
  int lanes = 1;
  int depth = 1;
  int slots = 1;
  Index piece = 0;
  Index tiles = 1;      ///< side by side
  Index runs = 1;       ///< pieces or segments along the axis, not counting those of a cluster
  Index join_bytes = 0; ///< the start of scratch, where groups join their sums
  TeamShape shape;

  // Only for a packed tiling, whose `slots` are the packs of scratch that each array has.
  Index stretch = 0; ///< a team's rows, or the entries and segments among which its segments start
  Index room = 0;    ///< the entries that fit
  int row_step = 1;  ///< between the rows of a warp, so that they lie in different banks
  Beside beside = {};
  Index beside_at = 0; ///< its place in scratch
};

/// Rows that one launch finishes, and rows that take one to reduce pieces and one to write them.
/// A ragged axis has both: a segment of at least `piece` entries is split.
struct Schedule {
  char const* name = "";
  std::optional<RowTiling> whole;
  std::optional<RowTiling> split;
};

/// A CPU's tile is walked this many entries at a time.
inline constexpr int host_vector = 16;

Index usable_scratch(DeviceLimits const& device, Index budget);

/// Whether the budget and the device leave enough scratch to stage rows in.
bool can_stage(DeviceLimits const& device, Index budget);

Schedule choose(DeviceLimits const& device, KernelTraits const& kernel, Demand const& demand);

/// For flat arrays on a GPU. There is none if the rows are too long or too wide for the budget.
std::optional<RowTiling> choose_packed(DeviceLimits const& device, Demand const& demand);

/// What the scratch of a launch by `choose_long` begins with.
inline constexpr Index long_row_header_bytes = 48;

/// For contiguous rows that teams hold whole. There is none if they are short, or do not fit.
std::optional<Schedule> choose_long(DeviceLimits const& device, KernelTraits const& kernel,
                                    Demand const& demand);

/// Lets the teams wait for each other, and keeps as many as are resident. Returns that number.
Index keep_resident(DeviceLimits const& device, KernelTraits const& kernel, TeamShape& shape);

/// For rows of which each thread holds `rows` parts of `entries` each in registers.
Schedule choose_in_registers(Demand const& demand, int entries, int rows);

} // namespace sporos::detail::softmax
