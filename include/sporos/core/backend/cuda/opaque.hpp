// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

KOKKOS_FORCEINLINE_FUNCTION void forget_origin(std::uint32_t& number) {
  asm("" : "+r"(number));
}

KOKKOS_FORCEINLINE_FUNCTION void forget_value(Index& number) {
  asm volatile("" : "+l"(number));
}

KOKKOS_FORCEINLINE_FUNCTION void forget_value(Index& number, int& other) {
  asm volatile("" : "+l"(number), "+r"(other));
}

KOKKOS_FORCEINLINE_FUNCTION void forget_memory() {
  asm volatile("" ::: "memory");
}

} // namespace sporos::detail
