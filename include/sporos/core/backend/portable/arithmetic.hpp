// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

namespace sporos::detail {

// `HardwareExp` gives the errors that these four may have.

KOKKOS_FORCEINLINE_FUNCTION float quick_exp(float x, float gain) {
  return Kokkos::exp(x * gain);
}

KOKKOS_FORCEINLINE_FUNCTION float quick_log(float x) {
  return Kokkos::log(x);
}

KOKKOS_FORCEINLINE_FUNCTION float quick_reciprocal(float x) {
  return 1 / x;
}

KOKKOS_FORCEINLINE_FUNCTION float quick_quotient(float x, float y) {
  return x / y;
}

/// `1 / sqrt(x)` for a positive, normal `x`.
KOKKOS_FORCEINLINE_FUNCTION double inverse_root(double x) {
  return Kokkos::rsqrt(x);
}

} // namespace sporos::detail
