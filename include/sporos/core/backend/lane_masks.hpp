// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail::warp {

/// `Mask` has one bit a lane. `gpu_size` is the lanes of a warp of the build's GPU, which the host
/// needs to shape its teams.
#if defined(SPOROS_BACKEND_CUDA)
using Mask = std::uint32_t;
inline constexpr int gpu_size = 32;
#elif defined(SPOROS_BACKEND_HIP)
using Mask = std::uint64_t;
inline constexpr int gpu_size = 64;
#else
using Mask = std::uint64_t;
inline constexpr int gpu_size = 1;
#endif

inline constexpr Mask all_lanes = ~Mask{0};
inline constexpr int mask_bits = 8 * sizeof(Mask);

/// The smallest team that is worth a launch on a GPU. It is a whole number of warps.
inline constexpr int least_team = gpu_size > 32 ? gpu_size : 32;

/// The bits of `count` lanes from `first` on. `neighbours(4, 2)` is 0b110000.
KOKKOS_FORCEINLINE_FUNCTION constexpr Mask neighbours(int first, int count) {
  return count == mask_bits ? all_lanes : (all_lanes >> (mask_bits - count)) << first;
}

} // namespace sporos::detail::warp
