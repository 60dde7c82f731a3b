// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

/// Teams that run at the same time and read each other's scratch, from compute capability 9.0 on.
/// Elsewhere a cluster is one team. Every thread of each team calls `arrive` and `wait` in turn.
namespace sporos::detail::cluster {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

KOKKOS_FORCEINLINE_FUNCTION void arrive() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
}

/// Returns once all have arrived. What they wrote before that is then visible.
KOKKOS_FORCEINLINE_FUNCTION void wait() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// The place in the scratch of team `rank` that `own` has in this team's.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T const* in_team(T const* own, int rank) {
  T const* other = nullptr;
  asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(own), "r"(rank));
  return other;
}

#else

KOKKOS_FORCEINLINE_FUNCTION void arrive() {}

KOKKOS_FORCEINLINE_FUNCTION void wait() {}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T const* in_team(T const* own, int /*rank*/) {
  return own;
}

#endif

} // namespace sporos::detail::cluster
