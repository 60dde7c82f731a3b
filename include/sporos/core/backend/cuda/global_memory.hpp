// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

#include <concepts>

namespace sporos::detail {

template <std::floating_point T>
KOKKOS_FORCEINLINE_FUNCTION void add_to_global(T* cell, T term) {
  auto const address = __cvta_generic_to_global(cell);
  if constexpr (sizeof(T) == 4) {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(address), "f"(term));
  } else {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(address), "d"(term));
  }
}

} // namespace sporos::detail
