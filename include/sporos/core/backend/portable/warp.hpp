// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lane_masks.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail::warp {

/// The lanes of a warp in the code that is being compiled.
inline constexpr int size = 1;

/// The votes of a whole warp.
KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) {
  return vote ? 1 : 0;
}

/// The value that `lane`, modulo the warp's size, holds. Exactly the lanes of `among` call this.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_lane(T value, int /*lane*/, Mask /*among*/ = all_lanes) {
  return value;
}

/// The number that the lane `lane() ^ bits` of a whole warp holds.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_across(T value, int /*bits*/) {
  return value;
}

/// Orders the memory accesses of the lanes of `among`.
KOKKOS_FORCEINLINE_FUNCTION void barrier(Mask /*among*/ = all_lanes) {}

/// This thread's number in its warp, however its team is laid out.
KOKKOS_FORCEINLINE_FUNCTION int lane() {
  return 0;
}

/// The warp's number in any launch, modulo 2^32, or 0 where that cannot be told.
KOKKOS_FORCEINLINE_FUNCTION int number_in_league() {
  return 0;
}

/// Whether there are several lanes, and all happen to be here.
KOKKOS_FORCEINLINE_FUNCTION bool is_whole() {
  return false;
}

} // namespace sporos::detail::warp
