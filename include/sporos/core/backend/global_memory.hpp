// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/pack_atomics.hpp>
#include <sporos/core/backend/which.hpp>

// Accesses through an address that a kernel has itself read from memory. The compiler cannot know
// that such an address is not one of scratch, and would test for that at each access.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/global_memory.hpp>
#else
#include <sporos/core/backend/portable/global_memory.hpp>
#endif

namespace sporos::detail {

/// False for a thread's own variables and for scratch, and wherever that cannot be told.
KOKKOS_FORCEINLINE_FUNCTION bool is_known_global([[maybe_unused]] void const* address) {
#if SPOROS_CUDA_ARCH
  return __isGlobal(address) != 0;
#elif defined(SPOROS_HIP_DEVICE)
  return !__builtin_amdgcn_is_private(address) && !__builtin_amdgcn_is_shared(address);
#else
  return false;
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
