// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>

// Exact scaling of a `double`, or of a complex one, by powers of two.

namespace sporos::detail {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T times_power_of_two(T x, int exponent) {
  if constexpr (Complex<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

/// `x` times a power of two, such that a product or quotient of two such numbers is in range.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T rescaled(T x) {
  double size = 0;
  if constexpr (Complex<T>) {
    size = Kokkos::fmax(Kokkos::abs(x.real()), Kokkos::abs(x.imag()));
  } else {
    size = Kokkos::abs(x);
  }
  if ((size > 0x1p-500 && size < 0x1p500) || size == 0 || !Kokkos::isfinite(size)) return x;
  return times_power_of_two(x, -static_cast<int>(Kokkos::logb(size)));
}

} // namespace sporos::detail
