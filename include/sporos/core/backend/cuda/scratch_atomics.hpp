// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/atomics.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

namespace sporos::detail {

/// CUDA's shared-memory instructions, which Kokkos reaches only through generic addresses.
struct ScratchAtomics {
  template <class T>
  using Native =
      std::conditional_t<std::integral<T> && sizeof(T) == 8,
                         std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>, T>;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Native<T>* shared(T* cell) {
    __builtin_assume(__isShared(cell));
    return reinterpret_cast<Native<T>*>(cell);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void add(T* cell, T term) {
    atomicAdd(shared(cell), static_cast<Native<T>>(term));
  }

  KOKKOS_FORCEINLINE_FUNCTION static int fetch_add(int* cell, int term) {
    return atomicAdd(shared(cell), term);
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void max(T* cell, T term) {
    atomicMax(shared(cell), static_cast<Native<T>>(term));
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void min(T* cell, T term) {
    atomicMin(shared(cell), static_cast<Native<T>>(term));
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static T exchange_if(T* cell, T expected, T desired) {
    return atomicCAS(shared(cell), expected, desired);
  }
};

} // namespace sporos::detail
