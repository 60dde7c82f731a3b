// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

/// Every number that decides how fast a `Writer` is. Times are in ms, on an H200.
namespace sporos::detail::write_tuning {

/// Terms up to which a `float` sum needs no wider partial sums, and a cache does not pay. Each
/// equal term in a row costs such a sum up to 2e-8 of its size.
inline constexpr Index short_sum = 4096;

/// What a GPU's copies of a table may take, so that they stay in its cache, and their number. With
/// 8, 16, 32 and 64 MiB an `Accumulator` takes 3.02, 1.58, 1.75 and 2.15 on zipf, and 0.71, 0.71,
/// 0.87 and 2.36 on uniform-cached. With 64, 256, 1024 and 4096 copies bins-256 takes 1.04, 0.67,
/// 0.64 and 0.65.
inline constexpr Index gpu_copied_bytes = Index{16} << 20;
inline constexpr Index most_gpu_copies = 1024;

/// Terms that each cell of such a copy must get, to pay for clearing and folding it. Not tuned.
inline constexpr Index gpu_terms_per_copy = 64;

/// A copy's cell costs a CPU about a quarter of an atomic addition.
inline constexpr Index cpu_copied_per_term = 4;

/// The scratch for each thread of a team: for copies of a table that is there whole, and the slots
/// for the hot cells of one that is not. With 64, 128 and 256 bytes, `autodiff_sum` takes 0.39,
/// 0.37 and 0.49 on bins-256. With 8 slots it gains 2% on zipf, and loses 4% on uniform-cached.
inline constexpr Index whole_table_bytes = 128;
inline constexpr Index hashed_slots = 4;

/// Atomics on neighbouring cells share a transaction. So rows whose cells lie apart are summed in a
/// packed array, if enough terms pay for its two launches and passes. The neo-Hookean gradient,
/// with 23 terms a cell, then takes 1.48, 0.93 and 0.85 times as long for 2^20, 2^22 and 2^26
/// terms, and its `hvp_sum` 1.24, 1.09 and 0.98. The terms a cell are not tuned.
inline constexpr Index packed_least_terms = 1 << 22;
inline constexpr Index packed_terms_per_cell = 6;

} // namespace sporos::detail::write_tuning
