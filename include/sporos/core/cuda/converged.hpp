// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/cuda/warp.hpp>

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

/// If the whole warp happens to be here with one `key`, leaves the sum of its values to the first
/// lane. Returns whether this lane still has a value to deal with.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool merge_if_alike([[maybe_unused]] int key,
                                                [[maybe_unused]] T& value) {
#ifdef __CUDA_ARCH__
  if (__activemask() == all_lanes && all(key == read_lane(key, 0))) {
    value = sum(value);
    return threadIdx.x % size == 0;
  }
#endif
  return true;
}

} // namespace sporos::detail::warp
