// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

namespace sporos::detail::ad::tuning {

/// The most that the tapes of all threads take, unless one warp needs more. It is documented.
inline constexpr Index tape_budget = Index{1} << 31;

/// Up to this many leaves, forward mode in registers beats a tape in local memory.
inline constexpr int most_forward_leaves = 32;

/// The most that the Hessians of a batch of terms take. They should stay in the last-level cache.
inline constexpr Index hessian_batch_bytes = Index{24} << 20;
inline constexpr Index hessian_bytes_per_thread = Index{1} << 19;

} // namespace sporos::detail::ad::tuning
