// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// Starts a copy. The calling thread may read `to` after `wait_for_copies`.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void copy_async(Pack<T, N>* to, T const* from) {
  *to = load<N>(from);
}

KOKKOS_FORCEINLINE_FUNCTION void wait_for_copies() {}

} // namespace sporos::detail
