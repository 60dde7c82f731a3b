// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lane_masks.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail::warp {

inline constexpr int size = gpu_size;

KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) {
  return __ballot(vote);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_lane(T value, int lane, Mask /*among*/ = all_lanes) {
  static_assert(sizeof(T) % 4 == 0);
  int words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof(T));
  SPOROS_UNROLL
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(4 * (lane & (size - 1)), word);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION int lane() {
  return static_cast<int>(__lane_id());
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_across(T value, int bits) {
  return read_lane(value, lane() ^ bits);
}

/// The lanes go in step, so only their memory accesses need an order.
KOKKOS_FORCEINLINE_FUNCTION void barrier(Mask /*among*/ = all_lanes) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

KOKKOS_FORCEINLINE_FUNCTION int number_in_league() {
  unsigned const team = (blockIdx.y * gridDim.x) + blockIdx.x;
  unsigned const rank = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  unsigned const warps = ((blockDim.x * blockDim.y * blockDim.z) + size - 1) / size;
  return static_cast<int>((team * warps) + (rank / size));
}

KOKKOS_FORCEINLINE_FUNCTION bool is_whole() {
  return ballot(true) == all_lanes;
}

} // namespace sporos::detail::warp
