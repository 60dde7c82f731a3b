// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/powers.hpp>
#include <sporos/core/detail/special_values.hpp>
#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// The one table of derivatives. `value` gets plain numbers. `derivative(x, y)`, or `left(a, b, y)`
// and `right(a, b, y)`, also get the value `y`, and all in one type. That may be an AD scalar,
// which is how the same table gives second derivatives. Where differentiating a derivative's
// formula would cancel or overflow, that formula is a rule itself.

namespace sporos::detail::rule {

/// The base of rules that pick among their operands. Where a derivative is 0, that operand is left
/// out and not multiplied by 0, so its own derivative may be infinite or NaN.
struct Selecting {};

/// `number` in the precision of `x`.
template <class T>
SPOROS_INLINE constexpr auto like(T const& /*x*/, double number) {
  return static_cast<Primal<T>>(number);
}

/// `x == 0`, which under -ffast-math a NaN would pass.
SPOROS_INLINE bool is_zero(auto const& x) {
  using Plain = decltype(primal(x));
  if constexpr (assumes_finite_math && Binary32Or64<Plain>) {
    return FloatBits<Plain>::magnitude_of(primal(x)) == 0;
  } else {
    return primal(x) == 0;
  }
}

struct Negate {
  SPOROS_INLINE static constexpr auto value(auto x) { return -x; }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return like(x, -1); }
};

struct Add {
  SPOROS_INLINE static constexpr auto value(auto a, auto b) { return a + b; }
  SPOROS_INLINE static auto left(auto /*a*/, auto /*b*/, auto y) { return like(y, 1); }
  SPOROS_INLINE static auto right(auto /*a*/, auto /*b*/, auto y) { return like(y, 1); }
};

struct Subtract {
  SPOROS_INLINE static constexpr auto value(auto a, auto b) { return a - b; }
  SPOROS_INLINE static auto left(auto /*a*/, auto /*b*/, auto y) { return like(y, 1); }
  SPOROS_INLINE static auto right(auto /*a*/, auto /*b*/, auto y) { return like(y, -1); }
};

struct Multiply {
  SPOROS_INLINE static constexpr auto value(auto a, auto b) { return a * b; }
  SPOROS_INLINE static auto left(auto /*a*/, auto b, auto /*y*/) { return b; }
  SPOROS_INLINE static auto right(auto a, auto /*b*/, auto /*y*/) { return a; }
};

struct Divide {
  SPOROS_INLINE static constexpr auto value(auto a, auto b) { return a / b; }
  SPOROS_INLINE static auto left(auto /*a*/, auto b, auto /*y*/) { return 1 / b; }
  template <class T>
  SPOROS_INLINE static T right(T /*a*/, T b, T y) {
    if constexpr (!Lifted<T>) {
      T const inverse = 1 / b; // which `left` has too
      if (is_finite(inverse)) return -y * inverse;
    }
    return -y / b;
  }
};

/// `a / hypot(a, b)`, or 0 at the origin.
struct HypotSlope {
  SPOROS_INLINE static auto value(auto a, auto b) {
    auto const length = Kokkos::hypot(a, b);
    return is_zero(length) ? length : a / length;
  }
  template <class T>
  SPOROS_INLINE static T left(T a, T b, T y);
  template <class T>
  SPOROS_INLINE static T right(T a, T b, T y);
};

/// At the origin its derivatives are 0.
struct Hypot {
  SPOROS_INLINE static auto value(auto a, auto b) { return Kokkos::hypot(a, b); }
  template <class T>
  SPOROS_INLINE static T left(T a, [[maybe_unused]] T b, T y) {
    if constexpr (Lifted<T>) {
      return is_zero(y) ? T(0) : T(apply_rule<HypotSlope>(a, b));
    } else {
      return is_zero(y) ? y : a / y;
    }
  }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return left(b, a, y); }
};

template <class T>
SPOROS_INLINE T HypotSlope::left(T a, T b, T /*y*/) {
  T const length = apply_rule<Hypot>(a, b);
  return b / length * (b / length / length);
}

template <class T>
SPOROS_INLINE T HypotSlope::right(T a, T b, T y) {
  T const length = apply_rule<Hypot>(a, b);
  return -y * (b / length / length);
}

struct OneMinusSquare {
  SPOROS_INLINE static auto value(auto x) { return (1 - x) * (1 + x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return -2 * x; }
};

struct Cos;
struct Cosh;
struct Tanh;

struct Sqrt {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::sqrt(x); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return 1 / (2 * y); }
};

struct Rsqrt {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::rsqrt(x); }
  SPOROS_INLINE static auto derivative(auto x, auto y) { return -y / (2 * x); }
};

struct Cbrt {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::cbrt(x); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return 1 / (3 * y * y); }
};

struct Exp {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::exp(x); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return y; }
};

struct Exp2 {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::exp2(x); }
  SPOROS_INLINE static auto derivative(auto x, auto y) { return y * like(x, Kokkos::numbers::ln2); }
};

struct Expm1 {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::expm1(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Exp>(x); }
};

struct Log {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::log(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return 1 / x; }
};

struct Log2 {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::log2(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return like(x, Kokkos::numbers::log2e) / x;
  }
};

struct Log10 {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::log10(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return like(x, Kokkos::numbers::log10e) / x;
  }
};

struct Log1p {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::log1p(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return 1 / (1 + x); }
};

struct Sin {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::sin(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Cos>(x); }
};

struct Cos {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::cos(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return -apply_rule<Sin>(x); }
};

struct Tan {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::tan(x); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return 1 + y * y; }
};

struct Asin {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::asin(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return 1 / apply_rule<Sqrt>(apply_rule<OneMinusSquare>(x));
  }
};

struct Acos {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::acos(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return -1 / apply_rule<Sqrt>(apply_rule<OneMinusSquare>(x));
  }
};

struct AtanSlope {
  SPOROS_INLINE static auto value(auto x) {
    auto const square = x * x;
    return is_finite(square) ? 1 / (1 + square) : 1 / x / x;
  }
  SPOROS_INLINE static auto derivative(auto x, auto y) { return -2 * (x * y) * y; }
};

struct Atan {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::atan(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<AtanSlope>(x); }
};

struct Sinh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::sinh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Cosh>(x); }
};

struct Cosh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::cosh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Sinh>(x); }
};

struct TanhSlope {
  SPOROS_INLINE static auto value(auto x) {
    auto const small = Kokkos::exp(-2 * Kokkos::abs(x));
    return 4 * small / ((1 + small) * (1 + small));
  }
  SPOROS_INLINE static auto derivative(auto x, auto y) { return -2 * apply_rule<Tanh>(x) * y; }
};

struct Tanh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::tanh(x); }
  template <class T>
  SPOROS_INLINE static T derivative(T x, [[maybe_unused]] T y) {
    if constexpr (!Lifted<T>) {
      if (Kokkos::abs(y) < like(y, 0.97)) return (1 - y) * (1 + y); // loses 4 bits at most
    }
    return apply_rule<TanhSlope>(x);
  }
};

struct Asinh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::asinh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return 1 / apply_rule<Hypot>(x, like(x, 1));
  }
};

struct Acosh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::acosh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return 1 / (apply_rule<Sqrt>(x - 1) * apply_rule<Sqrt>(x + 1));
  }
};

struct Atanh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::atanh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return 1 / apply_rule<OneMinusSquare>(x);
  }
};

struct Erf {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::erf(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return like(x, 2 * Kokkos::numbers::inv_sqrtpi) * apply_rule<Exp>(-x * x);
  }
};

struct Erfc {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::erfc(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return like(x, -2 * Kokkos::numbers::inv_sqrtpi) * apply_rule<Exp>(-x * x);
  }
};

struct Sigmoid {
  SPOROS_INLINE static auto value(auto x) {
    using Real = decltype(Kokkos::exp(x));
    auto const z = static_cast<Real>(x);
    Real const small = Kokkos::exp(-Kokkos::abs(z));
    return (z < 0 ? small : Real(1)) / (1 + small);
  }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return apply_rule<TanhSlope>(x / 2) / 4;
  }
};

/// `log(1 + exp(x))`.
struct Softplus {
  SPOROS_INLINE static auto value(auto x) {
    using Real = decltype(Kokkos::exp(x));
    auto const z = static_cast<Real>(x);
    return (z > 0 ? z : Real(0)) + Kokkos::log1p(Kokkos::exp(-Kokkos::abs(z)));
  }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Sigmoid>(x); }
};

/// The square root of a sum of squares, whose derivative at the origin is taken to be 0.
struct Length : Sqrt {
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return is_zero(y) ? y : 1 / (2 * y); }
};

/// At 0 its derivative is 0.
struct Abs {
  template <class T>
  SPOROS_INLINE static auto value(T x) {
    if constexpr (std::unsigned_integral<T>) {
      return x;
    } else {
      return Kokkos::abs(x);
    }
  }
  SPOROS_INLINE static auto derivative(auto x, auto y) {
    if (assumes_finite_math && is_nan(primal(y))) return primal(y);
    return x > 0 ? like(x, 1) : x < 0 ? like(x, -1) : primal(y);
  }
};

struct Step : Selecting {
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return like(x, 0); }
};

struct Floor : Step {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::floor(x); }
};

struct Ceil : Step {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::ceil(x); }
};

struct Trunc : Step {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::trunc(x); }
};

struct Round : Step {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::round(x); }
};

struct Atan2 {
  SPOROS_INLINE static auto value(auto a, auto b) { return Kokkos::atan2(a, b); }
  template <class T>
  SPOROS_INLINE static T left(T a, T b, T /*y*/) {
    T const length = apply_rule<Hypot>(a, b);
    return is_zero(length) ? T(0) : T(b / length / length);
  }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return -left(b, a, y); }
};

/// At a base of 0, both derivatives are their limits where those exist.
struct Pow {
  template <class A, class B>
  SPOROS_INLINE static auto value(A a, B b) {
    if constexpr (std::integral<A> && std::integral<B>) {
      return power_of_integer(a, b);
    } else {
      return Kokkos::pow(a, b);
    }
  }
  template <class T>
  SPOROS_INLINE static T left(T a, T b, [[maybe_unused]] T y) {
    if constexpr (std::floating_point<T>) {
      // A division is far cheaper than a second power, and as good unless `y` has lost digits.
      if (is_finite(y) && Kokkos::abs(y) >= Kokkos::Experimental::norm_min_v<T> && is_finite(a) &&
          !is_zero(a))
        return b * (y / a);
    }
    return is_zero(a) && is_zero(b) ? b : b * apply_rule<Pow>(a, b - 1);
  }
  template <class T>
  SPOROS_INLINE static T right(T a, T b, T y) {
    return is_zero(a) && b >= 0 ? T(0) : y * apply_rule<Log>(a);
  }
};

/// For an exponent of integer type, which `left` also takes as it is.
struct IntegerPower {
  template <class T, class Whole>
  SPOROS_INLINE static auto value(T a, Whole b) {
    if constexpr (std::integral<T>) {
      return power_of_integer(a, b);
    } else {
      return power_of_real(a, b);
    }
  }
  template <class T, class Whole>
  SPOROS_INLINE static T left(T a, Whole b, T /*y*/) {
    return b == 0 ? T(0) : T(b * apply_rule<IntegerPower>(a, b - 1));
  }
  SPOROS_INLINE static auto right(auto /*a*/, auto /*b*/, auto y) { return like(y, 0); }
};

/// A NaN wins, and in the value `-0.0` is below `+0.0`, as in `op::max`. A tie shares the gradient,
/// and there zeros of either sign tie.
template <bool Largest>
struct Extremum : Selecting {
  template <class T>
  SPOROS_INLINE static bool beats(T a, T b) {
    if constexpr (!std::integral<T>) {
      if (is_nan(a)) return true;
      if (assumes_finite_math && is_nan(b)) return false;
      if (a == b) return has_minus_sign(a) != Largest && has_minus_sign(b) == Largest;
    }
    return Largest ? a > b : a < b;
  }
  template <class T>
  SPOROS_INLINE static bool tie(T a, T b) {
    return is_nan(a) || is_nan(b) ? is_nan(a) && is_nan(b) : a == b;
  }
  SPOROS_INLINE static auto value(auto a, auto b) {
    using T = decltype(a + b);
    return static_cast<T>(beats<T>(b, a) ? static_cast<T>(b) : static_cast<T>(a));
  }
  SPOROS_INLINE static auto left(auto a, auto b, auto y) {
    if (tie(primal(a), primal(b))) return like(y, 0.5);
    return like(y, beats(primal(a), primal(b)) ? 1 : 0);
  }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return left(b, a, y); }
};

using Max = Extremum<true>;
using Min = Extremum<false>;

} // namespace sporos::detail::rule
