// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/config.hpp>
#include <sporos/core/detail/atomics.hpp>

#include <concepts>

namespace sporos::detail {

/// Whether some GPUs add a pack of `N` in one instruction.
template <class T, int N>
inline constexpr bool has_pack_atomics = std::same_as<T, float> && N == 4;

/// Whether the GPU that Kokkos was built for is one of those.
#if defined(SPOROS_BACKEND_CUDA) && CUDART_VERSION >= 12010 &&                                     \
    (defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL))
inline constexpr bool gpu_adds_packs = true;
#else
inline constexpr bool gpu_adds_packs = false;
#endif

/// Adds to the cells of an aligned pack in global memory, to each one atomically.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_pack_atomically(T* cells, T const (&terms)[N]) {
#if SPOROS_CUDA_ARCH >= 900 && CUDART_VERSION >= 12010
  if constexpr (has_pack_atomics<T, N>) {
    asm volatile("red.relaxed.gpu.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(
                     __cvta_generic_to_global(cells)),
                 "f"(terms[0]), "f"(terms[1]), "f"(terms[2]), "f"(terms[3]));
  } else
#endif
  {
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) DeviceAtomics::add(cells + i, terms[i]);
  }
}

} // namespace sporos::detail
