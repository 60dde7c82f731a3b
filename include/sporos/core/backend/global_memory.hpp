// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/pack_atomics.hpp>
#include <sporos/core/detail/atomics.hpp>

#include <Kokkos_Core.hpp>

// Accesses through an address that a kernel has itself read from memory. The compiler cannot know
// that such an address is not one of scratch, and would test for that at each access.

namespace sporos::detail {

/// Loads data that no thread of the kernel writes.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_constant(T const* from) {
#ifdef __CUDA_ARCH__
  return __ldg(from);
#else
  return *from;
#endif
}

/// False for a thread's own variables and for scratch, and wherever that cannot be told.
KOKKOS_FORCEINLINE_FUNCTION bool is_known_global([[maybe_unused]] void const* address) {
#ifdef __CUDA_ARCH__
  return __isGlobal(address) != 0;
#else
  return false;
#endif
}

template <std::floating_point T>
KOKKOS_FORCEINLINE_FUNCTION void add_to_global(T* cell, T term) {
#ifdef __CUDA_ARCH__
  auto const address = __cvta_generic_to_global(cell);
  if constexpr (sizeof(T) == 4) {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(address), "f"(term));
  } else {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(address), "d"(term));
  }
#else
  DeviceAtomics::add(cell, term);
#endif
}

/// Adds a pack at an aligned address. A cell whose term is zero is not touched, and need not exist.
template <std::floating_point T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_nonzero_to_global(T* cells, Pack<T, N> const terms) {
  T const(&term)[N] = terms.entry;
  if constexpr (has_pack_atomics<T, N>) {
    if (term[0] != 0 && term[1] != 0 && term[2] != 0 && term[3] != 0)
      return add_pack_atomically(cells, term);
  }
  SPOROS_UNROLL
  for (int i = 0; i < N; ++i) {
    if (term[i] != 0) add_to_global(cells + i, term[i]);
  }
}

} // namespace sporos::detail
