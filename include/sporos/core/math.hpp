// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/rules.hpp>
#include <sporos/core/lift.hpp>

#include <concepts>
#include <type_traits>

// The math functions, for plain numbers, AD scalars, small arrays and lazy expressions alike. They
// return `decltype(auto)` to pass on the `const` of detail/ad_precision.hpp.

namespace sporos {
namespace detail {

template <class A, class B>
concept LiftedOperands = Operand<A> && Operand<B> && (Lifted<A> || Lifted<B>);

template <Lifted T>
SPOROS_INLINE decltype(auto) operator-(T const& x) {
  return apply_rule<rule::Negate>(x);
}

template <Lifted T>
SPOROS_INLINE T operator+(T const& x) {
  return x;
}

template <class A, class B>
  requires LiftedOperands<A, B>
SPOROS_INLINE decltype(auto) operator+(A const& a, B const& b) {
  return apply_rule<rule::Add>(a, b);
}

template <class A, class B>
  requires LiftedOperands<A, B>
SPOROS_INLINE decltype(auto) operator-(A const& a, B const& b) {
  return apply_rule<rule::Subtract>(a, b);
}

template <class A, class B>
  requires LiftedOperands<A, B>
SPOROS_INLINE decltype(auto) operator*(A const& a, B const& b) {
  return apply_rule<rule::Multiply>(a, b);
}

template <class A, class B>
  requires LiftedOperands<A, B>
SPOROS_INLINE decltype(auto) operator/(A const& a, B const& b) {
  return apply_rule<rule::Divide>(a, b);
}

} // namespace detail

using detail::operator+;
using detail::operator-;
using detail::operator*;
using detail::operator/;

SPOROS_INLINE decltype(auto) sqrt(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Sqrt>(x);
}

SPOROS_INLINE decltype(auto) rsqrt(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Rsqrt>(x);
}

SPOROS_INLINE decltype(auto) cbrt(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Cbrt>(x);
}

SPOROS_INLINE decltype(auto) exp(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Exp>(x);
}

SPOROS_INLINE decltype(auto) exp2(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Exp2>(x);
}

SPOROS_INLINE decltype(auto) expm1(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Expm1>(x);
}

SPOROS_INLINE decltype(auto) log(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Log>(x);
}

SPOROS_INLINE decltype(auto) log2(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Log2>(x);
}

SPOROS_INLINE decltype(auto) log10(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Log10>(x);
}

SPOROS_INLINE decltype(auto) log1p(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Log1p>(x);
}

SPOROS_INLINE decltype(auto) sin(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Sin>(x);
}

SPOROS_INLINE decltype(auto) cos(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Cos>(x);
}

SPOROS_INLINE decltype(auto) tan(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Tan>(x);
}

SPOROS_INLINE decltype(auto) asin(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Asin>(x);
}

SPOROS_INLINE decltype(auto) acos(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Acos>(x);
}

SPOROS_INLINE decltype(auto) atan(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Atan>(x);
}

SPOROS_INLINE decltype(auto) sinh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Sinh>(x);
}

SPOROS_INLINE decltype(auto) cosh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Cosh>(x);
}

SPOROS_INLINE decltype(auto) tanh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Tanh>(x);
}

SPOROS_INLINE decltype(auto) asinh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Asinh>(x);
}

SPOROS_INLINE decltype(auto) acosh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Acosh>(x);
}

SPOROS_INLINE decltype(auto) atanh(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Atanh>(x);
}

SPOROS_INLINE decltype(auto) erf(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Erf>(x);
}

SPOROS_INLINE decltype(auto) erfc(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Erfc>(x);
}

SPOROS_INLINE decltype(auto) sigmoid(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Sigmoid>(x);
}

/// `log(1 + exp(x))`, which neither overflows nor loses a small result.
SPOROS_INLINE decltype(auto) softplus(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Softplus>(x);
}

SPOROS_INLINE decltype(auto) abs(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Abs>(x);
}

SPOROS_INLINE decltype(auto) fabs(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Abs>(x);
}

SPOROS_INLINE decltype(auto) floor(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Floor>(x);
}

SPOROS_INLINE decltype(auto) ceil(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Ceil>(x);
}

SPOROS_INLINE decltype(auto) trunc(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Trunc>(x);
}

SPOROS_INLINE decltype(auto) round(detail::MathOperand auto const& x) {
  return detail::apply_rule<detail::rule::Round>(x);
}

SPOROS_INLINE decltype(auto) hypot(detail::MathOperand auto const& a,
                                   detail::MathOperand auto const& b) {
  return detail::apply_rule<detail::rule::Hypot>(a, b);
}

SPOROS_INLINE decltype(auto) atan2(detail::MathOperand auto const& a,
                                   detail::MathOperand auto const& b) {
  return detail::apply_rule<detail::rule::Atan2>(a, b);
}

SPOROS_INLINE decltype(auto) min(detail::MathOperand auto const& a,
                                 detail::MathOperand auto const& b) {
  return detail::apply_rule<detail::rule::Min>(a, b);
}

SPOROS_INLINE decltype(auto) max(detail::MathOperand auto const& a,
                                 detail::MathOperand auto const& b) {
  return detail::apply_rule<detail::rule::Max>(a, b);
}

/// The power of two integers is exact. It is a `double`, unless one of them has 64 bits: then it is
/// such an integer, which wraps on overflow, and in which `pow(2, -1)` and `pow(0, -1)` are 0.
template <detail::MathOperand Base, detail::MathOperand Exponent>
SPOROS_INLINE decltype(auto) pow(Base const& base, Exponent const& exponent) {
  if constexpr (std::integral<Exponent>) {
    return detail::apply_rule<detail::rule::IntegerPower>(base, exponent);
  } else {
    return detail::apply_rule<detail::rule::Pow>(base, exponent);
  }
}

SPOROS_INLINE decltype(auto) clamp(detail::MathOperand auto const& x,
                                   detail::MathOperand auto const& lowest,
                                   detail::MathOperand auto const& highest) {
  return sporos::min(sporos::max(x, lowest), highest);
}

/// Makes an unqualified `min`, `max` or `clamp` of one class type mean the functions above. The
/// `max(T, T)` of `std`, Kokkos or HIP would be preferred to them, and give a tie to one side.
#define SPOROS_OWN_EXTREMA(Type)                                                                   \
  SPOROS_INLINE friend decltype(auto) min(Type const& a, Type const& b) {                          \
    return ::sporos::min(a, b);                                                                    \
  }                                                                                                \
  SPOROS_INLINE friend decltype(auto) max(Type const& a, Type const& b) {                          \
    return ::sporos::max(a, b);                                                                    \
  }                                                                                                \
  SPOROS_INLINE friend decltype(auto) clamp(Type const& x, Type const& low, Type const& high) {    \
    return ::sporos::clamp(x, low, high);                                                          \
  }

/// `a` if `condition` holds, else `b`. The other has no part in the derivative, even if it is NaN.
template <detail::Number A, detail::Number B>
SPOROS_INLINE constexpr decltype(auto) where(bool condition, A const& a, B const& b) {
  if constexpr (detail::AdScalar<A> || detail::AdScalar<B>) {
    return choose(condition, a, b);
  } else {
    return static_cast<std::common_type_t<A, B>>(condition ? a : b);
  }
}

} // namespace sporos
