// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/special_values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sporos::detail {

/// Sums floating-point terms as integers, so that their order cannot matter.
///
/// All terms of a sum share one scale: the largest `scale_of` among them, or more. A term becomes
/// 31-bit limbs below that scale, one for `float` and two for `double`, and each limb is summed in
/// 64 bits, which leaves room for 2^31 - 1 terms. A term is off by at most 2^-31 or 2^-62 of the
/// largest one. Terms are cut with integer operations alone, so every back end agrees.
template <std::floating_point T>
class FixedPoint {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits sign_bit = Bits{1} << ((8 * sizeof(T)) - 1);
  static constexpr Bits hidden_bit = Bits{1} << fraction_bits;
  static constexpr int limb_bits = 31;
  static constexpr std::uint64_t limb_mask = (std::uint64_t{1} << limb_bits) - 1;

public:
  static constexpr int limb_count = sizeof(T) / 4;

  /// Two's complement, highest limb first.
  struct Limbs {
    std::uint64_t limb[limb_count];
  };

  // A finite scale is a biased exponent. The three others stand at the ends of their order.
  static constexpr int empty_scale = 0; ///< no term other than -0.0
  static constexpr int infinite_scale = (2 * bias) + 1;
  static constexpr int nan_scale = infinite_scale + 1;

  KOKKOS_FORCEINLINE_FUNCTION static int scale_of(T term) {
    auto const bits = Kokkos::bit_cast<Bits>(term);
    if (bits == sign_bit) return empty_scale;
    if ((bits & ~sign_bit) > (Bits{infinite_scale} << fraction_bits)) return nan_scale;
    return Kokkos::max(exponent_field(bits), 1);
  }

  /// At the infinite scale the first limb counts positive and negative infinities instead.
  KOKKOS_FORCEINLINE_FUNCTION static Limbs to_limbs(T term, int scale) {
    auto const bits = Kokkos::bit_cast<Bits>(term);
    bool const negative = (bits & sign_bit) != 0;
    int const field = exponent_field(bits);
    Limbs result{};
    if (scale >= infinite_scale) {
      if (field == infinite_scale) result.limb[0] = std::uint64_t{1} << (negative ? 32 : 0);
      return result;
    }
    // One bit more than the limbs hold, to round with.
    constexpr int width = (limb_count * limb_bits) + 1;
    Bits const digits = (bits & (hidden_bit - 1)) | (field > 0 ? hidden_bit : 0);
    int const shift = Kokkos::max(scale - Kokkos::max(field, 1), 0);
    Bits const aligned = shift < width ? (digits << (width - fraction_bits - 1)) >> shift : 0;
    std::uint64_t magnitude = (aligned + 1) >> 1;
    SPOROS_UNROLL
    for (int i = limb_count - 1; i >= 0; --i) {
      std::uint64_t const limb = i > 0 ? magnitude & limb_mask : magnitude;
      result.limb[i] = negative ? 0 - limb : limb;
      magnitude >>= limb_bits;
    }
    return result;
  }

  /// The sum, rounded once.
  KOKKOS_INLINE_FUNCTION static T to_real(Limbs const& sum, int scale) {
    if (scale == empty_scale) return -T{0};
    if (scale >= infinite_scale) {
      bool const positive = (sum.limb[0] << 32) != 0;
      bool const negative = (sum.limb[0] >> 32) != 0;
      if (scale == nan_scale || positive == negative) return nan();
      return infinity(negative);
    }
    int const exponent = scale - bias + 1 - (limb_count * limb_bits);
    T const value =
        round(sum) * power_of_two(exponent / 2) * power_of_two(exponent - (exponent / 2));
    // Both products are exact or overflow. A fused multiply-add in the caller must not undo that.
    return is_infinite(value) ? infinity(value < 0) : value;
  }

  /// The old value is added last, and is left as it is if there was no term.
  KOKKOS_FORCEINLINE_FUNCTION static T add_to(T old, Limbs const& sum, int scale) {
    return scale == empty_scale ? old : with_one_nan(old + to_real(sum, scale));
  }

  /// The same for an old value that has more digits than the terms.
  KOKKOS_FORCEINLINE_FUNCTION static double add_to_double(double old, Limbs const& sum, int scale) {
    if constexpr (limb_count == 1) {
      if (scale != empty_scale && scale < infinite_scale) {
        auto const whole = static_cast<double>(static_cast<std::int64_t>(sum.limb[0]));
        return FixedPoint<double>::with_one_nan(
            old + (whole * FixedPoint<double>::power_of_two(scale - bias + 1 - limb_bits)));
      }
    }
    return scale == empty_scale ? old : FixedPoint<double>::with_one_nan(old + to_real(sum, scale));
  }

  /// One NaN for all back ends, whose own differ in sign and payload.
  KOKKOS_FORCEINLINE_FUNCTION static T nan() {
    return Kokkos::bit_cast<T>((Bits{infinite_scale} << fraction_bits) | (hidden_bit >> 1));
  }

  KOKKOS_FORCEINLINE_FUNCTION static T with_one_nan(T value) {
    return is_nan(value) ? nan() : value;
  }

private:
  friend class FixedPoint<std::conditional_t<sizeof(T) == 4, double, float>>;

  KOKKOS_FORCEINLINE_FUNCTION static int exponent_field(Bits bits) {
    return static_cast<int>((bits & ~sign_bit) >> fraction_bits);
  }

  KOKKOS_FORCEINLINE_FUNCTION static T power_of_two(int exponent) {
    return Kokkos::bit_cast<T>(static_cast<Bits>(exponent + bias) << fraction_bits);
  }

  KOKKOS_FORCEINLINE_FUNCTION static T infinity(bool negative) {
    return Kokkos::bit_cast<T>((Bits{infinite_scale} << fraction_bits) | (negative ? sign_bit : 0));
  }

  KOKKOS_FORCEINLINE_FUNCTION static T round(Limbs const& sum) {
    auto const top = static_cast<std::int64_t>(sum.limb[0]);
    if constexpr (limb_count == 1) {
      return static_cast<T>(top);
    } else {
      // Regrouped into 52 high and 41 low bits, both parts are exact and their sum rounds once.
      std::int64_t const upper = top + (static_cast<std::int64_t>(sum.limb[1]) >> limb_bits);
      auto const low =
          ((static_cast<std::uint64_t>(upper) & 1023U) << limb_bits) | (sum.limb[1] & limb_mask);
      return (static_cast<T>(upper >> 10) * 0x1p41) + static_cast<T>(low);
    }
  }
};

} // namespace sporos::detail
