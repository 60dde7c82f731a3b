// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lane_masks.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>

namespace sporos::detail::warp {

inline constexpr int size = gpu_size;

KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) {
  return __ballot_sync(all_lanes, vote);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_lane(T value, int lane, Mask among = all_lanes) {
  static_assert(sizeof(T) % 4 == 0);
  std::uint32_t words[sizeof(T) / 4];
  std::memcpy(words, &value, sizeof(T));
  SPOROS_UNROLL
  for (auto& word : words) word = __shfl_sync(among, word, lane);
  std::memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_across(T value, int bits) {
  return __shfl_xor_sync(all_lanes, value, bits);
}

KOKKOS_FORCEINLINE_FUNCTION void barrier(Mask among = all_lanes) {
  __syncwarp(among);
}

KOKKOS_FORCEINLINE_FUNCTION int lane() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

KOKKOS_FORCEINLINE_FUNCTION int number_in_league() {
  unsigned const team = (blockIdx.y * gridDim.x) + blockIdx.x;
  unsigned const rank = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  unsigned const warps = ((blockDim.x * blockDim.y * blockDim.z) + size - 1) / size;
  return static_cast<int>((team * warps) + (rank / size));
}

KOKKOS_FORCEINLINE_FUNCTION bool is_whole() {
  return __activemask() == all_lanes;
}

} // namespace sporos::detail::warp
