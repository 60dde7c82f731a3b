// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

namespace sporos::detail {

KOKKOS_FORCEINLINE_FUNCTION float quick_exp(float x, float gain) {
  float result = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * (gain * 1.44269504F)));
  return result;
}

KOKKOS_FORCEINLINE_FUNCTION float quick_log(float x) {
  float result = 0;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result * 0.693147181F;
}

KOKKOS_FORCEINLINE_FUNCTION float quick_reciprocal(float x) {
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

KOKKOS_FORCEINLINE_FUNCTION float quick_quotient(float x, float y) {
  return __fdividef(x, y);
}

/// CUDA's own has a branch for the other numbers, across which the compiler moves no work.
KOKKOS_FORCEINLINE_FUNCTION double inverse_root(double x) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  double const error = fma(-x, guess * guess, 1.0);
  return fma(fma(0.375, error, 0.5), guess * error, guess);
}

} // namespace sporos::detail
