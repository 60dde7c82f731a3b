// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// `1 / sqrt(x)` for a positive, normal `x`. CUDA's own has a branch for the others, across which
/// the compiler moves no work.
KOKKOS_FORCEINLINE_FUNCTION double inverse_root(double x) {
#ifdef __CUDA_ARCH__
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  double const error = fma(-x, guess * guess, 1.0);
  return fma(fma(0.375, error, 0.5), guess * error, guess);
#else
  return Kokkos::rsqrt(x);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION float inverse_root(float x) {
  return Kokkos::rsqrt(x);
}

} // namespace sporos::detail
