// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/arithmetic.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// `1 / sqrt(x)`. The back ends have the same for a `double`.
KOKKOS_FORCEINLINE_FUNCTION float inverse_root(float x) {
  return Kokkos::rsqrt(x);
}

} // namespace sporos::detail
