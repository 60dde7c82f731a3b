// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/opaque.hpp>
#include <sporos/core/backend/warp.hpp>

namespace sporos::detail::warp {

/// Whether the threads of this build's GPU can share work as `Lanes` wider than 1.
inline constexpr bool has_lanes = gpu_size > 1;

/// `Width` neighbouring lanes, a power of two, that go one way whatever the rest of the warp does.
template <int Width>
class Lanes {
public:
  /// `rank` is the thread's number in a team of whole warps.
  KOKKOS_FORCEINLINE_FUNCTION explicit Lanes(int rank) : rank_(rank % size) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lane() const { return rank_ & (Width - 1); }

  /// Orders their memory accesses. For one lane it only keeps the compiler from holding in
  /// registers what was stored before.
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {
    if constexpr (Width > 1) {
      warp::barrier(mask());
    } else {
      forget_memory();
    }
  }

  /// The largest `value` among them, in each.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T largest(T value) const {
    SPOROS_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2)
      value = Kokkos::max(value, read_lane(value, rank_ ^ distance, mask()));
    return value;
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask mask() const {
    return neighbours(rank_ - lane(), Width);
  }

  int rank_;
};

} // namespace sporos::detail::warp
