// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>

/// Exchanges between the lanes of a warp. Away from CUDA a warp is one thread.
namespace sporos::detail::warp {

/// One bit a lane.
using Mask = std::uint32_t;
inline constexpr Mask all_lanes = ~Mask{0};

#ifdef __CUDA_ARCH__

inline constexpr int size = 32;

KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) {
  return __ballot_sync(all_lanes, vote);
}

/// The value that `lane`, modulo the warp's size, holds. Exactly the lanes of `among` call this.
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

#else

inline constexpr int size = 1;

KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) {
  return vote ? 1 : 0;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_lane(T value, int /*lane*/, Mask /*among*/ = all_lanes) {
  return value;
}

#endif

KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) {
  return ballot(!vote) == 0;
}

} // namespace sporos::detail::warp
