// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

/// The numbers that decide how fast expressions run. Times are in ms on an H200, for the workloads
/// of docs/performance.md.
namespace sporos::detail::expr::tuning {

/// The unit in which a GPU's memory moves.
inline constexpr Index sector_bytes = 32;

/// A line of a GPU's cache, which is the narrowest panel. fused-rows takes 1.48, 1.22, 1.56
/// and 1.80 in panels of 64, 128, 256 and 512 bytes. Unaligned, it takes 2.80 in panels of 128,
/// and 2.10 in none.
inline constexpr Index line_bytes = 128;

/// The share of the cache up to which a panel is wider than that, as for a scatter's windows.
inline constexpr Index panel_percent = 40;

/// The panel of a transposed array, with which a team covers a square.
inline constexpr Index crossed_columns = 32;

/// Packs a thread, where it adds by an index. fused-rows takes 1.50, 1.34, 1.26, 1.22 and 1.22 with
/// 1, 2, 4, 8 and 32. Without an index one is best: polynomial takes 0.373, 0.376 and 0.381 with 1,
/// 2 and 4.
inline constexpr int indexed_steps = 8;

/// Visits to each entry of a table from which a transposed copy of it pays, and an aligned one.
/// In fused-rows the copies cost as much as they save in 0.8 and in 6 visits.
inline constexpr Index transposed_visits = 2;
inline constexpr Index aligned_visits = 8;

/// The most that those copies take together. It is documented.
inline constexpr Index stand_in_budget = Index{1} << 31;

/// Single entries a thread. map takes 0.415, 0.378, 0.365 and 0.365 with 2, 4, 8 and 16.
inline constexpr int single_steps = 8;

/// Waves of threads that add to a broadcast array. With one, backward-row takes 0.356.
inline constexpr int broadcast_waves = 4;

/// Entries below which one thread of a CPU does all, and so needs no atomics. Not tuned.
inline constexpr Index cpu_lone_entries = 16384;

/// A reduction is cut into parts only while each thread keeps this many packs. Not tuned.
inline constexpr Index least_hops = 32;

/// A short row is reduced by fewer lanes, down to these, so that each has this many packs. The
/// dot products of 2^18 rows of 64 `float` take 0.045 with 4 lanes, and 0.075 with 16.
inline constexpr int least_lanes = 4;
inline constexpr Index packs_per_lane = 4;

/// The threads of a team that multiplies a tile, unless that is large.
inline constexpr int tile_threads = 128;

/// What a tile takes of each line if it can, where the matrices of a batch interleave. With 32, 64
/// and 128, those of 16 x 16 take 1.09, 1.10 and 0.83 on an H100.
inline constexpr Index interleaved_bytes = 128;

/// The rows and columns from which a GPU multiplies in slabs, of which a team computes 64 x 64. Not
/// tuned.
inline constexpr Index least_slab_side = 16;

/// Multiplications from which each product of a batch is a call of `gemm`. Not tuned.
inline constexpr Index gemm_work = Index{1} << 22;

/// Batches up to this are calls of `gemm` whatever their size. Not tuned.
inline constexpr Index gemm_batch = 8;

/// The terms that a long product of small `float` matrices sums in `float`. Equal ones then lose
/// up to 2e-5 of their sum.
inline constexpr Index product_stretch = 1024;

} // namespace sporos::detail::expr::tuning
