// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

#include <Kokkos_Core.hpp>

// Copies from global memory to team scratch that need no registers, so that a thread can have any
// number in flight. Where the hardware has none, they are ordinary loads and stores.

namespace sporos::detail {

/// Starts a copy. The calling thread may read `to` after `wait_for_copies`.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void copy_async(Pack<T, N>* to, T const* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  auto const address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(*to) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
  } else if constexpr (sizeof(*to) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from),
                 "n"(sizeof(*to)));
  } else {
    *to = load<N>(from);
  }
#else
  *to = load<N>(from);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void wait_for_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Keeps the compiler from moving earlier reads of scratch past the copies that replace it.
KOKKOS_FORCEINLINE_FUNCTION void begin_copies() {
#ifdef __CUDA_ARCH__
  asm volatile("" ::: "memory");
#endif
}

} // namespace sporos::detail
