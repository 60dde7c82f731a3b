// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/atomics.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

namespace sporos::detail {

/// Sporos gives a CPU team one thread, so its scratch needs no atomics.
struct LoneAtomics {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void add(T* cell, T term) {
    *cell += term;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int fetch_add(int* cell, int term) {
    return (*cell += term) - term;
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void max(T* cell, T term) {
    *cell = Kokkos::max(*cell, term);
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void min(T* cell, T term) {
    *cell = Kokkos::min(*cell, term);
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static T exchange_if(T* cell, T expected, T desired) {
    T const held = *cell;
    if (held == expected) *cell = desired;
    return held;
  }
};

using ScratchAtomics = std::conditional_t<on_device, DeviceAtomics, LoneAtomics>;

} // namespace sporos::detail
