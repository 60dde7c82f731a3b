// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

namespace sporos::detail::ad::tuning {

/// The most that the tapes of all threads take, unless one warp needs more. It is documented.
inline constexpr Index tape_budget = Index{1} << 31;

/// The most that a copy of the outputs takes, in all and for each run of the function. Beyond that,
/// a trial run sizes the tapes instead. They are documented, and not tuned: a CPU copies 64 bytes
/// in about the time that it spends on one node of a tape.
inline constexpr Index kept_outputs_budget = Index{1} << 30;
inline constexpr Index kept_bytes_per_term = 256;
inline constexpr Index kept_bytes_per_leaf = 64;

/// Up to this many leaves, forward mode in registers beats a tape in local memory.
inline constexpr int most_forward_leaves = 32;

/// The most that the Hessians of a batch of terms take. They should stay in the last-level cache.
inline constexpr Index hessian_batch_bytes = Index{24} << 20;
inline constexpr Index hessian_bytes_per_thread = Index{1} << 19;

/// The same with `project_positive`, whose kernel has a thread for each term and needs several
/// rounds of them to keep a GPU busy. It is documented.
inline constexpr Index projected_batch_bytes = Index{384} << 20;

/// From here on a report blames the local memory. A hexahedron whose tapes vanish takes under 400
/// bytes, and one with a loop that nvcc leaves rolled over 20,000.
inline constexpr int spilled_tape_bytes = 4096;

/// The same in forward mode, where a rolled loop over the two sides of a face leaves 600 or more.
inline constexpr int spilled_tangent_bytes = 512;

/// The threads for each multiprocessor of a kernel that goes through a graph in strides.
inline constexpr Index searching_threads = 8192;

/// Searching for an entry costs about as much as reading this many.
inline constexpr Index entries_per_search = 4;

/// The matrices for which a plan keeps the places, such as a stiffness, a mass and a
/// preconditioner.
inline constexpr std::size_t most_kept_places = 4;

} // namespace sporos::detail::ad::tuning
