// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

/// Every number that decides how fast indexing runs. None decides a promised result.
///
/// Times are in ms, for the workloads of docs/performance.md or, as width × targets, for points of
/// its sweep. The GPU is an H200, and the CPU has 16 threads.
namespace sporos::detail::tuning {

inline constexpr Index kib = 1024;
inline constexpr Index mib = 1024 * kib;

/// The unit in which a GPU's memory moves.
inline constexpr Index sector_bytes = 32;

// Memory

/// Entries of a buffer. points takes 1.43, 1.11, 1.03 and 0.99 with 2^20, 2^22, 2^24 and 2^26.
inline constexpr Index gpu_batch = 1 << 24;

/// The same on a CPU, where a buffer then stays in the last-level cache. Not tuned.
inline constexpr Index cpu_batch = 1 << 20;

/// Rows an update from which only the rows that are hit are staged. Staging takes 2 to 4 slots an
/// update, so this is where it at least halves the memory.
inline constexpr Index sparse_ratio = 8;

// Long `float` sums. Each equal term in a row costs one up to 2e-8 of its size.

/// Updates up to which a small table is summed as it is, since staging it would double their time.
inline constexpr Index short_scatter = 16384;

/// The terms that a `float` slot of a team's cache may get.
inline constexpr Index longest_float_sum = 3000;

// The `cached` kernel

/// Teams on a multiprocessor, which leaves the 64 registers that the next tile needs.
inline constexpr int resident_teams = 4;

/// A team's scratch, where that many teams leave room for it. With 8, 16 and 32 KiB, zipf takes
/// 0.63, 0.61 and 0.54, bins-256 0.18, 0.15 and 0.14, and sorted 0.15, 0.16 and 0.16.
inline constexpr Index cache_bytes = 32 * kib;

/// Columns from which a table with more rows than updates gets no hashed cache. 127 × 2^20 takes
/// 0.42 with one and 0.39 without.
inline constexpr Index unhashed_width = 32;

/// Tiles a warp below which panels go side by side. rows-uniform in LayoutLeft takes 1.96, 1.97 and
/// 1.86 with 4, 16 and 128.
inline constexpr Index least_tiles = 128;

/// Lanes across a row where the values are stored by columns. The same case takes 2.46, 1.97
/// and 2.08 with 4, 8 and 16.
inline constexpr Index strided_lanes = 8;

/// A panel's share of the cache. On an H100 the same case takes 2.06, 1.67 and 2.30 with 30, 35 and
/// 70 percent, which are 8, 16 and 32 columns.
inline constexpr Index panel_percent = 35;

/// Windows that fit in scratch. 1 × 2^14 takes 0.35 in two, and 1.11 in none.
inline constexpr Index most_scratch_windows = 3;

/// A window's share of the cache. uniform-large takes 1.02, 0.93 and 1.14 with 30, 40 and 55
/// percent, and 2.28 without windows.
inline constexpr Index window_percent = 40;

/// Beyond a few windows, larger ones save more passes than they cost misses. A reproducible
/// uniform-large takes 3.96, 3.56 and 3.61 with 40, 55 and 70 percent.
inline constexpr Index few_windows = 4;
inline constexpr Index wide_window_percent = 55;

/// Windows times lanes. Against a plain atomic loop, 11 windows of 1 lane take 0.64 of the time, 8
/// of 3 lanes 1.08, and 3 of 16 lanes 1.44.
inline constexpr Index most_windows = 12;

/// Columns from which a GPU that adds packs of `float` takes them so, and the teams that this
/// leaves registers for. On an H100, a sorted 4 × 2^18 takes 0.17 so and 0.15 otherwise, and
/// rows-zipf in LayoutLeft 2.83 and 2.26 with 2 and 3 teams.
inline constexpr Index packed_width = 8;
inline constexpr int packed_resident_teams = 3;

// The `bucketed` kernels. These times are an H100's.

/// The most scratch of a bucket. The second kernel of uniform-large takes 0.33 and 0.29 with 100
/// and 224 KiB. A GPU with less is left to `cached`: its memory is slower too, and sorting
/// moves 2.5 times the bytes.
inline constexpr Index bucket_bytes = 224 * kib;

/// Of 2^22 rows, 2^22 updates take 0.062 so and 0.057 by `cached`, and 2^23 take 0.099 and 0.111.
inline constexpr Index least_bucketed = 1 << 23;

/// Updates that are sorted at once, in bytes. uniform-large takes 0.90, 0.74 and 0.66 with 128, 256
/// and 512 MiB.
inline constexpr Index bucketed_batch_bytes = 512 * mib;

/// The threads that sort a tile are doubled where a run would be shorter than `long_run`. With 512
/// and 1024, 2^20 rows take 0.56 and 0.57, and 2^25 rows 0.90 and 0.79.
inline constexpr int sorting_threads = 512;
inline constexpr Index long_run = 16;
inline constexpr Index least_run = 6;
inline constexpr int summing_threads = 1024;

/// A bucket is crowded if it gets twice its share of the sample and this many more, which chance
/// alone all but never gives.
inline constexpr int crowd_margin = 10;

/// Two rows are near each other within this fraction of the table.
inline constexpr Index near_fraction = 32;

// When a GPU sorts. The pairs are `sorted` and `cached`.

/// 16 × 2^14 takes 0.35 and 0.21, and 128 × 2^14 0.15 and 0.22.
inline constexpr Index sorted_row_bytes = 256;

/// Below this the sort's launches, 0.06 in all, take longer than `cached` does.
inline constexpr Index sorted_least_bytes = 64 * mib;

/// 127 × 1 takes 0.18 and 0.13, and 1000 × 4 0.13 and 0.17.
inline constexpr Index sorted_least_table = 4 * kib;

/// Updates, and bytes of them, for each row. 1000 × 2^14 takes 0.20 and 0.28, 1000 × 2^16 0.41 and
/// 0.30, and 127 × 2^16 0.33 and 0.25.
inline constexpr Index sorted_updates_per_row = 4;
inline constexpr Index sorted_bytes_per_row = 5 * kib;

/// Copies for `duplicated`. bins-256 takes 1.27, 0.94, 0.65 and 0.65 with 16, 64, 256 and 1024.
inline constexpr Index gpu_copies = 256;

// The tree of `sorted` and of plans

/// Small teams wait less for their longest row. A planned rows-zipf takes 0.77 with 128 and no cap
/// on registers, and 0.75 with these.
inline constexpr int tree_team_size = 64;
inline constexpr int tree_resident_teams = 16;

/// For rows that are not in packs. A planned rows-uniform of 127 takes 0.78, 0.71 and 0.71 with 16,
/// 14 and 12, at which the kernel spills less.
inline constexpr int spread_resident_teams = 14;

/// The mean length of a row from which four lanes share it. With one lane and with four, a planned
/// hex-mesh (8) takes 0.29 and 0.64, and uniform-cached (64) 1.07 and 0.80.
inline constexpr Index lanes_from_length = 12;

/// Columns from which a thread takes several that are spread over the row, if they are not in
/// aligned packs. Its lanes then still read whole sectors.
inline constexpr Index spread_width = 32;

/// Threads of an upper level. A planned rows-zipf takes 0.79, 0.74 and 0.74 with 2^16, 2^18 and
/// 2^21.
inline constexpr Index upper_threads = 1 << 18;

/// A planned uniform-cached takes 1.69 without regrouping, and 0.86 and 0.80 with 10 and 12 bits.
inline constexpr int regroup_tile_bits = 12;

/// Values that are transposed at once. A planned rows-uniform in LayoutLeft takes 3.24, 2.25
/// and 3.12 with 128, 512 and 2048 MiB.
inline constexpr Index transposed_bytes = 512 * mib;

// CPUs

/// Values for which a thread is worth waking. small takes 0.031 on two threads, and 0.011 in a
/// loop.
inline constexpr Index cpu_updates_per_thread = 16384;

/// Copied rows that an update pays for if rows are narrow, and the inverse if they are wide. With
/// copies and with owners, uniform-large takes 2.9 and 11.6, and rows-uniform 5.5 and 1.9.
inline constexpr Index cpu_copied_per_update = 8;
inline constexpr Index cpu_owned_row_bytes = 128;

/// Updates for each row from which one thread finds extrema in a copy of the table.
inline constexpr Index cpu_ranked_updates_per_row = 4;

/// The cache of one core.
inline constexpr Index cpu_near_cache = 1 * mib;

/// Values by which each regrouped tile is rotated against the one before: an odd number of lines.
/// Lines that are a power of two apart would compete for a few sets of the cache.
inline constexpr int cpu_tile_turn = 83 * 16;

/// Owners for each column. At 16, uniform-large takes 15.3 with owners and 15.5 with `cached`, and
/// only `cached` gains from more threads.
inline constexpr Index cpu_most_owners = 16;

} // namespace sporos::detail::tuning
