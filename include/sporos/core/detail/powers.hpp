// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Powers whose exponent has an integer type.

namespace sporos::detail {

template <std::integral Whole>
SPOROS_INLINE constexpr bool is_below_zero([[maybe_unused]] Whole n) {
  if constexpr (std::is_signed_v<Whole>) {
    return n < 0;
  } else {
    return false;
  }
}

template <class T>
SPOROS_INLINE constexpr T power_by_squaring(T base, std::uint64_t exponent) {
  T product = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) product *= base;
  }
  return product;
}

/// A `double` holds every integer of 32 bits, so their powers are `double`, and exact up to 2^53.
/// With an operand of 64 bits the power is such an integer: it wraps, and a fraction is cut to 0.
template <std::integral Base, std::integral Whole>
SPOROS_INLINE auto power_of_integer(Base base, Whole exponent) {
  bool const inverts = is_below_zero(exponent);
  auto const bits = static_cast<std::uint64_t>(exponent);
  std::uint64_t const count = inverts ? 0 - bits : bits;
  if constexpr (sizeof(Base) < 8 && sizeof(Whole) < 8) {
    double const product = power_by_squaring(static_cast<double>(base), count);
    if (Kokkos::abs(product) <= 0x1p53) return inverts ? 1 / product : product;
    return Kokkos::pow(static_cast<double>(base), static_cast<double>(exponent));
  } else {
    using Result = std::conditional_t<sizeof(Base) == 8, Base, std::int64_t>;
    auto const factor = static_cast<std::uint64_t>(base);
    bool const is_unit = (is_below_zero(base) ? 0 - factor : factor) == 1;
    return static_cast<Result>(inverts && !is_unit ? 0 : power_by_squaring(factor, count));
  }
}

/// Small exponents are multiplied out, which is many times faster. `exponent` is a whole number.
template <class Real, class Whole>
SPOROS_INLINE Real power_of_real(Real base, Whole exponent) {
  constexpr int bits = 4;
  auto const size = static_cast<double>(exponent);
  if (size <= -(1 << bits) || size >= (1 << bits))
    return static_cast<Real>(Kokkos::pow(base, size));
  auto const small = static_cast<int>(exponent);
  Real product(1);
  SPOROS_UNROLL
  for (int bit = 0; bit < bits; ++bit, base *= base) {
    if (((small < 0 ? -small : small) >> bit) % 2 == 1) product *= base;
  }
  return small < 0 ? Real(1) / product : product;
}

} // namespace sporos::detail
