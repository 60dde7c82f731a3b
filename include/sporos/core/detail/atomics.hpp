// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>

namespace sporos::detail {

/// Atomic operations on memory that the whole device sees.
struct DeviceAtomics {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void add(T* cell, T term) {
    if constexpr (std::integral<T> && sizeof(T) == 8) {
      // Kokkos adds `long long` by compare-and-swap, which all but stalls under contention.
      Kokkos::atomic_add(reinterpret_cast<std::uint64_t*>(cell), static_cast<std::uint64_t>(term));
    } else {
      Kokkos::atomic_add(cell, term);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static int fetch_add(int* cell, int term) {
    return Kokkos::atomic_fetch_add(cell, term);
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void max(T* cell, T term) {
    Kokkos::atomic_max(cell, term);
  }

  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static void min(T* cell, T term) {
    Kokkos::atomic_min(cell, term);
  }

  /// Stores `desired` if the cell holds `expected`, and returns what it held.
  template <std::integral T>
  KOKKOS_FORCEINLINE_FUNCTION static T exchange_if(T* cell, T expected, T desired) {
    return Kokkos::atomic_compare_exchange(cell, expected, desired);
  }
};

} // namespace sporos::detail
