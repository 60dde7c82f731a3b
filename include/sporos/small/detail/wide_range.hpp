// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/special_values.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Arithmetic that cannot overflow or underflow, for the steps between a matrix and its determinant
// or inverse. It works in constant expressions, and under -ffast-math.

namespace sporos::detail {

template <class T>
concept Floating = std::floating_point<T> || HalfPrecision<T> || Complex<T>;

/// `T` with at least the precision of `double`.
template <Floating T>
using AtLeastDouble =
    std::conditional_t<Complex<T>, Kokkos::complex<double>,
                       std::conditional_t<(sizeof(T) > sizeof(double)), T, double>>;

/// The absolute value, or that of the larger part of a complex number.
template <class T>
SPOROS_INLINE constexpr auto magnitude(T const& x) {
  if constexpr (Complex<T>) {
    return Kokkos::max(magnitude(x.real()), magnitude(x.imag()));
  } else {
    return __builtin_is_constant_evaluated() ? (x < 0 ? -x : x) : Kokkos::abs(x);
  }
}

inline constexpr int double_bias = 1023;
inline constexpr int double_fraction_bits = 52;
inline constexpr int not_finite_exponent = double_bias + 1;

// Constant expressions take loops, since nvcc can fail on a cast of the bits there.

/// For an `exponent` from -1022 to 1023.
SPOROS_INLINE constexpr double power_of_two(int exponent) {
  if (!__builtin_is_constant_evaluated()) {
    return Kokkos::bit_cast<double>(static_cast<std::uint64_t>(exponent + double_bias)
                                    << double_fraction_bits);
  }
  double power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

/// What the encoding of `x` holds: -1023 for 0 and subnormal numbers, 1024 for infinities and NaN.
SPOROS_INLINE constexpr int exponent_of(double x) {
  if (!__builtin_is_constant_evaluated()) {
    return static_cast<int>(FloatBits<double>::magnitude_of(x) >> double_fraction_bits) -
           double_bias;
  }
  int exponent = x == 0 ? -double_bias : 0;
  for (; magnitude(x) >= 2 && exponent < not_finite_exponent; ++exponent) x /= 2;
  for (; magnitude(x) < 1 && exponent > -double_bias; --exponent) x *= 2;
  return exponent;
}

/// The number `fraction * 2^exponent`, which rounds as `Fraction` does.
template <class Fraction>
class WideRange {
public:
  WideRange() = default;

  template <class T>
  SPOROS_INLINE constexpr explicit WideRange(T const& x, int exponent = 0)
      : fraction_(static_cast<Fraction>(x)), exponent_(exponent) {
    normalise();
  }

  /// About the binary logarithm. That of 0 is below all others.
  [[nodiscard]] SPOROS_INLINE constexpr int exponent() const { return exponent_; }
  [[nodiscard]] SPOROS_INLINE constexpr bool is_zero() const { return exponent_ == zero_exponent; }

  /// This times `2^shift`, as an ordinary number or as a `WideRange`.
  template <class T>
  [[nodiscard]] SPOROS_INLINE constexpr T as(int shift = 0) const {
    if constexpr (std::same_as<T, WideRange>) {
      return WideRange(fraction_, exponent_ + shift);
    } else {
      int const first = limited((exponent_ + shift) / 2);
      int const second = limited(exponent_ + shift - first);
      return static_cast<T>(fraction_ * power_of_two(first) * power_of_two(second));
    }
  }

  SPOROS_INLINE constexpr WideRange operator-() const {
    WideRange negative = *this;
    negative.fraction_ = -fraction_;
    return negative;
  }

  SPOROS_INLINE constexpr WideRange operator+(WideRange const& other) const {
    int const larger = exponent_ > other.exponent_ ? exponent_ : other.exponent_;
    return WideRange(fraction_at(larger) + other.fraction_at(larger), larger);
  }

  SPOROS_INLINE constexpr WideRange operator-(WideRange const& other) const {
    return *this + -other;
  }

  SPOROS_INLINE constexpr WideRange& operator+=(WideRange const& other) {
    return *this = *this + other;
  }

  SPOROS_INLINE constexpr WideRange operator*(WideRange const& other) const {
    return WideRange(fraction_ * other.fraction_, exponent_ + other.exponent_);
  }

  SPOROS_INLINE constexpr WideRange operator/(WideRange const& other) const {
    return WideRange(fraction_ / other.fraction_, exponent_ - other.exponent_);
  }

  /// Whether this has the larger `magnitude`.
  [[nodiscard]] SPOROS_INLINE constexpr bool exceeds(WideRange const& other) const {
    return exponent_ != other.exponent_ ? exponent_ > other.exponent_
                                        : magnitude(fraction_) > magnitude(other.fraction_);
  }

private:
  static constexpr int zero_exponent = -(1 << 28);
  static constexpr int largest_shift = double_bias - 1;

  SPOROS_INLINE static constexpr int limited(int shift) {
    return shift < -largest_shift ? -largest_shift : shift > largest_shift ? +largest_shift : shift;
  }

  [[nodiscard]] SPOROS_INLINE constexpr Fraction fraction_at(int exponent) const {
    return fraction_ * power_of_two(limited(exponent_ - exponent));
  }

  /// Brings the fraction near 1. Infinities and NaN stay in it, and so spread as usual.
  SPOROS_INLINE constexpr void normalise() {
    int const found = exponent_of(static_cast<double>(magnitude(fraction_)));
    if (found == not_finite_exponent) {
      exponent_ = 0;
    } else if (found == -double_bias) {
      exponent_ = fraction_ == Fraction(0) ? +zero_exponent : exponent_ - largest_shift;
      fraction_ *= power_of_two(largest_shift);
    } else {
      exponent_ += limited(found);
      fraction_ = shifted_down(fraction_, limited(found));
    }
  }

  /// -ffast-math could merge a product with the next one, which might overflow.
  SPOROS_INLINE static constexpr Fraction shifted_down(Fraction x, int shift) {
    if constexpr (std::same_as<Fraction, double>) {
      if (!__builtin_is_constant_evaluated()) {
        return Kokkos::bit_cast<double>(
            FloatBits<double>::of(x) - (static_cast<std::uint64_t>(shift) << double_fraction_bits));
      }
    }
    return x * power_of_two(-shift);
  }

  Fraction fraction_;
  int exponent_;
};

} // namespace sporos::detail
