// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <bit>

/// The preferences of the softmax kernels. The device's limits and the compiled kernel cap each.
///
/// Times are in ms on an H200, for the workloads of docs/performance.md or for rows of a given
/// length.
namespace sporos::detail::softmax::tuning {

/// What a thread stages. rows-1024 takes 0.366, 0.274 and 0.280 with 64, 256 and 512.
inline constexpr Index thread_bytes = 256;

/// The same in slots, which bounds it for narrow ones. Not tuned.
inline constexpr Index most_slots = 32;

/// The stretch of memory that a group reads at once. With 64 and 128, channels-1000 takes 0.325
/// and 0.282. With 64, 128 and 256, length 132 takes 0.378, 0.302 and 0.500.
inline constexpr Index line_bytes = 128;

/// The same for rows side by side that are not aligned, where neighbouring tiles share the lines at
/// their edges. With 128, 256 and 512, an unaligned first-axis takes 0.805, 0.711 and 0.689.
inline constexpr Index unaligned_bytes = 512;

/// Such wider tiles are at least this many, so that the last one leaves few lanes idle. Not tuned.
inline constexpr Index unaligned_tiles = 8;

/// Registers that hold elements of a mask on their way, in a tile and in a long row. Not tuned.
inline constexpr int tile_mask_registers = 16;
inline constexpr int long_mask_registers = 32;

/// Weights of shorter rows are copied in half packs, which unlike whole ones stay in the
/// first-level cache for the next row. Not tuned.
inline constexpr Index uncached_weights = 4096;

/// Threads of a team of small groups. rows-4096 takes 0.304 with 64, and 0.269 with 128.
inline constexpr int small_team = 128;

/// Threads of a team that is one group. rows-262144 takes 0.390 with 128, and 0.332 with 256.
inline constexpr int large_team = 256;

static_assert(std::has_single_bit(unsigned{small_team}) &&
                  std::has_single_bit(unsigned{large_team}),
              "groups join their sums by halves");

/// Teams that a multiprocessor keeps, so that one loads while another stores. Fewer make for
/// smaller clusters: the adjoint of rows-50257 takes 0.420, 0.445 and 0.610 with 2, 3 and 6.
inline constexpr int resident_teams = 2;

/// Rounds beyond which a row is split. The adjoint of rows-262144 takes 0.627 in two rounds, and
/// 0.673 split.
inline constexpr Index most_rounds = 2;

/// The same for a kernel that stages nothing, and so loses nothing by more rounds. Not tuned.
inline constexpr Index streamed_rounds = 32;

/// Teams on a multiprocessor if they share tiles. The adjoint of first-axis takes 0.677 with 2, and
/// 0.652 with 3.
inline constexpr int sharing_teams = 3;

/// Rows that the resident teams must hold at once, unless splitting would read two arrays again.
/// With room for 1.5, 3 and 6, teams that share rows take 0.559, 0.405 and 0.371; split, about
/// 0.41.
inline constexpr Index rows_in_flight = 4;

/// A shared tile's bytes over those of the sums that its team reads. In bfloat16 the adjoint of
/// first-axis has 5, and takes 0.391 shared and 0.376 split.
inline constexpr Index tile_to_sums = 8;

/// What a thread has of a packed stretch. With 128, 192 and 256, segments takes 0.350, 0.341,
/// 0.383.
inline constexpr Index packed_bytes = 192;

/// The same for rows in half precision or `double`, which are bound by instructions. In bfloat16
/// the adjoint of rows-100 takes 0.216 with 192, and 0.199 with 256.
inline constexpr Index packed_row_bytes = 256;

/// The least team for packed rows. Length 128 takes 0.265 with 64, and 0.273 with 128.
inline constexpr Index packed_team = 64;

/// A lane's entries of a mean packed segment. The adjoint of segments takes 0.518, 0.467 and 0.484
/// with 4, 8 and 16.
inline constexpr Index packed_entries = 8;

/// The mean segments by which the last one of a stretch may overhang. segments takes 0.339 with 2
/// and 0.341 with 4.
inline constexpr Index packed_overhang = 3;

/// The mean segments that a stretch must hold. Not tuned.
inline constexpr Index packed_segments = 8;

/// The packs from which on a row is long. Length 4096 takes 0.267 as a long row and 0.269 in tiles;
/// 50257 takes 0.266 and 0.282.
inline constexpr Index long_packs = 1024;

/// The same for an adjoint in half precision. In bfloat16 that of length 8192 takes 0.210 as a long
/// row and 0.198 in tiles; that of 2^22, 0.309 and 0.312.
inline constexpr Index long_half_adjoint_packs = 8192;

/// A thread's packs of a long row, in the order in which they are tried. More make for fewer teams,
/// and fewer fit a budget. Length 2^20 takes 0.355, 0.340 and 0.333 with 14, 16 and 18, but the
/// adjoint of 2^22 takes 0.626, 0.572 and 0.579.
inline constexpr Index thread_packs[] = {16, 22, 27, 14, 8};

/// Those of each input that an adjoint keeps in registers. That of rows-262144 takes 0.442, 0.432
/// and 0.395 with 0, 4 and 8, in a kernel stripped of all else.
inline constexpr int held_packs = 8;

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

/// A CPU puts rows up to this long side by side, wherever they lie. On one thread, 500,000 entries
/// in rows of 128 then take 0.63, and 0.75 otherwise.
inline constexpr Index host_short_row = 128;

/// The same for an adjoint. Rows of 48 take 1.0 and 1.3; rows of 100 take 0.86 and 0.57.
inline constexpr Index host_short_adjoint = 64;

/// Plain contiguous rows up to this long are read where they lie, one after the other. On one
/// thread, an adjoint of 2^22 entries in rows of 200 then takes 2.8 and not 4.6.
inline constexpr Index host_plain_row = 512;

/// From `x`, shorter rows of `float` are faster side by side, as are twice as long ones of
/// `double`. Rows of 9 then take 9.5 against 12, and rows of 16 take 8.1 against 6.6.
inline constexpr Index host_least_plain_row = 16;

} // namespace sporos::detail::softmax::tuning
