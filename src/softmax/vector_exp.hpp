// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/rules.hpp>

#include <Kokkos_Macros.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace sporos::detail::softmax {

template <class Real>
struct RealFormat {
  static constexpr bool is_float = std::same_as<Real, float>;
  using Bits = std::conditional_t<is_float, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  /// Adding this leaves the nearest integer, with the exponent's bias, in the low bits.
  static constexpr Real rounder = static_cast<Real>(Bits{3} << (fraction_bits - 1)) + bias;
  static constexpr Real least_normal = std::numeric_limits<Real>::min();
  static constexpr Real least_argument = is_float ? -87 : -708;
  static constexpr int exp_terms = is_float ? 7 : 13;
  static constexpr int last_atanh_power = is_float ? 9 : 21;
};

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To with_bits_of(From from) {
  To to = 0;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

/// exp and log without a call or a branch, so that a CPU's loops over them vectorise.
struct VectorExp : LibraryExp {
  /// exp(x * gain). It is within 2 ulp; results near or below the least normal number become 0.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real of_product(Real x, Real gain) {
    Real const product = x * gain;
    Reduced<Real> const reduced(product);
    Real const value = exp_series<0, RealFormat<Real>::exp_terms>(reduced.rest) * reduced.power;
    return product < RealFormat<Real>::least_argument ? Real{0} : value;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static ExpParts<Real> in_parts(Real x) {
    Reduced<Real> const reduced(x);
    Real const excess = reduced.rest * exp_series<1, RealFormat<Real>::exp_terms>(reduced.rest);
    bool const vanishes = x < RealFormat<Real>::least_argument;
    return {vanishes ? Real{0} : reduced.power, vanishes ? Real{0} : excess};
  }

  /// For NaN, or a finite `x` of -1/4 or more. With 1 + x = 2^k (1 + f) and s = f / (2 + f), it is
  /// k ln 2 + 2 atanh(s).
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real log1p(Real x) {
    using Bits = typename RealFormat<Real>::Bits;
    constexpr int fraction_bits = RealFormat<Real>::fraction_bits;
    constexpr Real root_half = 0.7071067811865476;
    Real const sum = 1 + x;
    Bits const k = (with_bits_of<Bits>(sum) - with_bits_of<Bits>(root_half)) >> fraction_bits;
    Real const scaled = with_bits_of<Real>(with_bits_of<Bits>(sum) - (k << fraction_bits)) - 1;
    // `x` itself has the digits that the sum lost, and is NaN where that is.
    Real const f = sum >= 2 * root_half ? scaled : x;
    Real const s = f / (2 + f);
    return (static_cast<Real>(static_cast<int>(k)) * Real{0.6931471805599453}) +
           (s * atanh_series<1, RealFormat<Real>::last_atanh_power>(s * s));
  }

  /// In the same way, for any `x` that is not subnormal.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real log(Real x) {
    using Own = RealFormat<Real>;
    using Bits = typename Own::Bits;
    Bits const one = with_bits_of<Bits>(Real{1});
    Bits const exponent =
        (with_bits_of<Bits>(x) + one - with_bits_of<Bits>(Real{0.7071067811865476})) >>
        Own::fraction_bits;
    Real const f =
        with_bits_of<Real>(with_bits_of<Bits>(x) + one - (exponent << Own::fraction_bits)) - 1;
    Real const s = f / (2 + f);
    Real const value =
        (static_cast<Real>(static_cast<int>(exponent) - Own::bias) * Real{0.6931471805599453}) +
        (s * atanh_series<1, Own::last_atanh_power>(s * s));
    Real const of_positive = x < -minus_infinity<Real>() ? value : x;
    Real const of_others = x == 0 ? minus_infinity<Real>() : not_a_number<Real>();
    return x > 0 ? of_positive : of_others;
  }

private:
  /// exp(x) is `power * exp(rest)`, with a power of two and a rest of at most ln(2) / 2.
  template <class Real>
  struct Reduced {
    Real power;
    Real rest;

    KOKKOS_FORCEINLINE_FUNCTION explicit Reduced(Real x) {
      using Own = RealFormat<Real>;
      using Bits = typename Own::Bits;
      // ln 2 in two parts, of which the first times any exponent is exact.
      constexpr Real ln2_high = Own::is_float ? 0x1.62e4p-1 : 0x1.62e42feep-1;
      constexpr Real ln2_low = Own::is_float ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;

      Real const shifted = as_written((x * static_cast<Real>(1.4426950408889634)) + Own::rounder);
      Real const exponent = as_written(shifted - Own::rounder);
      rest = as_written(x - (exponent * ln2_high)) - (exponent * ln2_low);
      power = with_bits_of<Real>(with_bits_of<Bits>(shifted) << Own::fraction_bits);
    }
  };

  /// The series of 2 atanh(s) from the power `K` on, over s^K.
  template <int K, int Last, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real atanh_series(Real square) {
    auto sum = static_cast<Real>(2.0 / K);
    if constexpr (K < Last) sum += square * atanh_series<K + 2, Last>(square);
    return sum;
  }
};

/// (ln 2)^K / K!
template <int K>
inline constexpr double exp2_coefficient = exp2_coefficient<K - 1> * 0.6931471805599453 / K;

template <>
inline constexpr double exp2_coefficient<0> = 1;

/// The terms exp(gain * distance) of a logarithmic form, for a gain of at least 1e-20. A `Tally`
/// takes more steps than a sum, and this wins them back: it works in base 2, with a shorter chain
/// of steps than `VectorExp`. Its relative error is up to about (2 + |gain * distance|) ulp.
template <class Real>
class VectorTerms {
  using Own = RealFormat<Real>;

public:
  explicit VectorTerms(Real gain)
      : rate_(gain * Real{1.4426950408889634}), farthest_(-Own::bias / rate_) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real operator()(Real distance) const {
    Factors const term = factors(distance);
    return term.power * term.fraction;
  }

  /// `Tally::add` for a term without a weight.
  KOKKOS_FORCEINLINE_FUNCTION void add(Real& total, Real& rest, Real distance) const {
    Factors const term = factors(distance);
    total += term.power * term.fraction;
    rest += (distance == 0 ? Real{0} : term.power) * term.fraction;
  }

private:
  struct Factors {
    Real power; ///< of two, or 0 where that would not be a normal number
    Real fraction;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Factors factors(Real distance) const {
    Real const near = distance < farthest_ ? farthest_ : distance;
    Real const shifted = as_written((near * rate_) + Own::rounder);
    Real const rest = (near * rate_) - as_written(shifted - Own::rounder);
    return {with_bits_of<Real>(with_bits_of<typename Own::Bits>(shifted) << Own::fraction_bits),
            series_in_pairs<0>(rest, rest * rest)};
  }

  /// The Taylor series of 2^x from term `K` on, over x^K.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION static Real series_in_pairs(Real x, Real square) {
    Real sum =
        static_cast<Real>(exp2_coefficient<K>) + (static_cast<Real>(exp2_coefficient<K + 1>) * x);
    if constexpr (K + 1 < Own::exp_terms) sum += square * series_in_pairs<K + 2>(x, square);
    return sum;
  }

  Real rate_;
  Real farthest_; ///< the distance whose power of two has the bits of 0
};

} // namespace sporos::detail::softmax
