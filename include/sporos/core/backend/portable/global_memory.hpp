// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/atomics.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>

namespace sporos::detail {

/// Adds atomically to a cell in global memory.
template <std::floating_point T>
KOKKOS_FORCEINLINE_FUNCTION void add_to_global(T* cell, T term) {
  DeviceAtomics::add(cell, term);
}

} // namespace sporos::detail
