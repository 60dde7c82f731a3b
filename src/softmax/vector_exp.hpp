// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/rules.hpp>

#include <Kokkos_Macros.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace sporos::detail::rowwise {

/// exp(x * gain) without a call or a branch, so that a CPU's loops over it vectorise. It is within
/// 2 ulp for products up to 80; results near or below the least normal number become 0.
struct VectorExp : LibraryExp {
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real of_product(Real x, Real gain) {
    constexpr bool is_float = std::same_as<Real, float>;
    using Bits = std::conditional_t<is_float, std::uint32_t, std::uint64_t>;
    constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
    constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
    // Adding this leaves the nearest integer, with the exponent's bias, in the low bits.
    constexpr Real rounder = static_cast<Real>(Bits{3} << (fraction_bits - 1)) + bias;
    // ln 2 in two parts, of which the first times any exponent is exact.
    constexpr Real ln2_high = is_float ? 0x1.62e4p-1 : 0x1.62e42feep-1;
    constexpr Real ln2_low = is_float ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;

    Real const product = x * gain;
    Real const shifted = (product * static_cast<Real>(1.4426950408889634)) + rounder;
    Real const exponent = shifted - rounder;
    Real const rest = (product - (exponent * ln2_high)) - (exponent * ln2_low);
    Bits bits = 0;
    std::memcpy(&bits, &shifted, sizeof(bits));
    bits <<= fraction_bits;
    Real power = 0;
    std::memcpy(&power, &bits, sizeof(bits));
    Real const value = series<0, (is_float ? 7 : 13), 1>(rest) * power;
    return product < (is_float ? Real{-87} : Real{-708}) ? Real{0} : value;
  }

  /// The Taylor series from term `K` on, by Horner's rule.
  template <int K, int Last, std::int64_t Factorial, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real series(Real x) {
    auto sum = static_cast<Real>(1.0 / Factorial);
    if constexpr (K < Last) sum += x * series<K + 1, Last, Factorial*(K + 1)>(x);
    return sum;
  }
};

} // namespace sporos::detail::rowwise
