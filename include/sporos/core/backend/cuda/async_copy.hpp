// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void copy_async(Pack<T, N>* to, T const* from) {
  auto const address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(*to) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
  } else if constexpr (sizeof(*to) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from),
                 "n"(sizeof(*to)));
  } else {
    *to = load<N>(from);
  }
}

KOKKOS_FORCEINLINE_FUNCTION void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

} // namespace sporos::detail
