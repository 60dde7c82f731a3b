// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

/// The preferences of the softmax kernels. The device's limits and the compiled kernel cap each.
///
/// Times are in ms on an H200, for the workloads of docs/softmax.md or for rows of a given length.
namespace sporos::detail::rowwise::tuning {

/// What a thread stages. rows-1024 takes 0.366, 0.274 and 0.280 with 64, 256 and 512.
inline constexpr Index thread_bytes = 256;

/// The same in slots, which bounds it for narrow ones. Not tuned.
inline constexpr Index most_slots = 32;

/// The stretch of memory that a group reads at once. With 64 and 128, channels-1000 takes 0.325
/// and 0.282. With 64, 128 and 256, length 132 takes 0.378, 0.302 and 0.500.
inline constexpr Index line_bytes = 128;

/// Threads of a team of small groups. rows-4096 takes 0.304 with 64, and 0.269 with 128.
inline constexpr int small_team = 128;

/// Threads of a team that is one group. rows-262144 takes 0.390 with 128, and 0.332 with 256.
inline constexpr int large_team = 256;

/// Teams that a multiprocessor keeps, so that one loads while another stores. Fewer make for
/// smaller clusters: the adjoint of rows-50257 takes 0.420, 0.445 and 0.610 with 2, 3 and 6.
inline constexpr int resident_teams = 2;

/// Rounds beyond which a row is split. The adjoint of rows-262144 takes 0.627 in two rounds, and
/// 0.673 split.
inline constexpr Index most_rounds = 2;

/// The same for a kernel that stages nothing, and so loses nothing by more rounds. Not tuned.
inline constexpr Index streamed_rounds = 32;

/// Rows up to this long that have no wide loads are held in pairs. Lengths 1 and 7 take 0.370 and
/// 0.362 in pairs, and 0.599 and 0.590 in fours.
inline constexpr Index paired_length = 16;

/// The segment that a group is shaped for, over the mean one. With 100, 200, 400 and 800, segments
/// takes 0.580, 0.515, 0.535 and 0.746.
inline constexpr Index ragged_percent = 200;

/// A team waits for its longest segment. segments takes 0.515 with 32 and 0.518 with 64.
inline constexpr int ragged_team = 64;

/// A segment that would take its group this many rounds is split. Not tuned.
inline constexpr Index ragged_rounds = 16;

/// Pieces of one axis, which bounds the temporaries. A launch over 4096 idle ones takes 0.016.
inline constexpr Index most_pieces = 2048;

/// A CPU's tile stays in its first-level cache. Not tuned.
inline constexpr Index host_scratch = 16 << 10;

/// Rows side by side in a CPU's tile. Not tuned.
inline constexpr Index host_lanes = 64;

/// A CPU puts rows up to this long side by side, wherever they lie. Not tuned.
inline constexpr Index host_short_row = 128;

} // namespace sporos::detail::rowwise::tuning
