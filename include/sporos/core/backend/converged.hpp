// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>

// What the lanes of a warp do together in code that a user's branches and loops may have split.

namespace sporos::detail::warp {

/// Orders the memory accesses of a whole warp.
KOKKOS_FORCEINLINE_FUNCTION void barrier() {
#ifdef __CUDA_ARCH__
  __syncwarp();
#endif
}

/// The sum over a whole warp, in every lane.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T sum(T value) {
#ifdef __CUDA_ARCH__
  SPOROS_UNROLL
  for (int distance = size / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
#endif
  return value;
}

#ifdef __CUDA_ARCH__

/// This thread's number in its warp, however its team is laid out.
KOKKOS_FORCEINLINE_FUNCTION int lane() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// The warp's number in any launch, modulo 2^32.
KOKKOS_FORCEINLINE_FUNCTION int number_in_league() {
  unsigned const team = (blockIdx.y * gridDim.x) + blockIdx.x;
  unsigned const rank = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  unsigned const warps = ((blockDim.x * blockDim.y * blockDim.z) + size - 1) / size;
  return static_cast<int>((team * warps) + (rank / size));
}

/// Whether all 32 lanes happen to be here.
KOKKOS_FORCEINLINE_FUNCTION bool is_whole() {
  return __activemask() == all_lanes;
}

#else

KOKKOS_FORCEINLINE_FUNCTION int lane() {
  return 0;
}

KOKKOS_FORCEINLINE_FUNCTION int number_in_league() {
  return 0;
}

KOKKOS_FORCEINLINE_FUNCTION bool is_whole() {
  return false;
}

#endif

} // namespace sporos::detail::warp
