// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// The one table of derivatives. `value` gets plain numbers. `derivative(x, y)`, or `left(a, b, y)`
// and `right(a, b, y)`, also get the value `y`, and all in one type. That may be an AD scalar,
// which is how the same table gives second derivatives.

namespace sporos::detail::rule {

/// The base of rules that pick among their operands. Where a derivative is 0, that operand is left
/// out and not multiplied by 0, so its own derivative may be infinite or NaN.
struct Selecting {};

/// `number` in the precision of `x`.
template <class T>
SPOROS_INLINE constexpr auto like(T const& /*x*/, double number) {
  return static_cast<Primal<T>>(number);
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
  SPOROS_INLINE static auto right(auto /*a*/, auto b, auto y) { return -y * (1 / b); }
};

/// At the origin its derivatives are 0.
struct Hypot {
  SPOROS_INLINE static auto value(auto a, auto b) { return Kokkos::hypot(a, b); }
  SPOROS_INLINE static auto left(auto a, auto /*b*/, auto y) { return y == 0 ? y : a / y; }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return left(b, a, y); }
};

struct Cos;
struct Cosh;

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
    return 1 / apply_rule<Sqrt>((1 - x) * (1 + x));
  }
};

struct Acos {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::acos(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) {
    return -1 / apply_rule<Sqrt>((1 - x) * (1 + x));
  }
};

struct Atan {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::atan(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return 1 / (1 + x * x); }
};

struct Sinh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::sinh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Cosh>(x); }
};

struct Cosh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::cosh(x); }
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return apply_rule<Sinh>(x); }
};

struct Tanh {
  SPOROS_INLINE static auto value(auto x) { return Kokkos::tanh(x); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return (1 - y) * (1 + y); }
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
  SPOROS_INLINE static auto derivative(auto x, auto /*y*/) { return 1 / ((1 - x) * (1 + x)); }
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
  SPOROS_INLINE static auto value(auto x) { return 1 / (1 + Kokkos::exp(-x)); }
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return y * (1 - y); }
};

/// The square root of a sum of squares, whose derivative at the origin is taken to be 0.
struct Length : Sqrt {
  SPOROS_INLINE static auto derivative(auto /*x*/, auto y) { return y == 0 ? y : 1 / (2 * y); }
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
  SPOROS_INLINE static auto left(auto a, auto b, auto /*y*/) {
    auto const length = apply_rule<Hypot>(a, b);
    return length == 0 ? length : b / length / length;
  }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return -left(b, a, y); }
};

/// At a base of 0, both derivatives are their limits where those exist.
struct Pow {
  SPOROS_INLINE static auto value(auto a, auto b) { return Kokkos::pow(a, b); }
  SPOROS_INLINE static auto left(auto a, auto b, auto /*y*/) {
    return a == 0 && b == 0 ? b : b * apply_rule<Pow>(a, b - 1);
  }
  template <class T>
  SPOROS_INLINE static T right(T a, T b, T y) {
    return a == 0 && b >= 0 ? T(0) : y * apply_rule<Log>(a);
  }
};

/// For an exponent of integer type. Small ones are multiplied out, which is many times faster.
struct IntegerPower {
  template <class T, class Whole>
  SPOROS_INLINE static auto value(T a, Whole b) {
    using Real = std::conditional_t<std::integral<T>, double, T>;
    constexpr int bits = 4;
    auto const exponent = static_cast<Index>(b);
    auto base = static_cast<Real>(a);
    if (exponent <= -(1 << bits) || exponent >= (1 << bits))
      return static_cast<Real>(Kokkos::pow(base, static_cast<double>(b)));
    Real product(1);
    SPOROS_UNROLL
    for (int bit = 0; bit < bits; ++bit, base *= base) {
      if (((exponent < 0 ? -exponent : exponent) >> bit) % 2 == 1) product *= base;
    }
    return exponent < 0 ? Real(1) / product : product;
  }
  SPOROS_INLINE static auto left(auto a, auto b, auto /*y*/) {
    return b == 0 ? b : b * apply_rule<IntegerPower>(a, primal(b) - 1);
  }
  SPOROS_INLINE static auto right(auto /*a*/, auto /*b*/, auto y) { return like(y, 0); }
};

/// A NaN wins, `-0.0` is below `+0.0`, and a tie shares the gradient, all as in `op::max`.
template <bool Largest>
struct Extremum : Selecting {
  template <class T>
  SPOROS_INLINE static bool beats(T a, T b) {
    if constexpr (!std::integral<T>) {
      if (Kokkos::isnan(a)) return true;
      if (a == b) return Kokkos::signbit(a) != Largest && Kokkos::signbit(b) == Largest;
    }
    return Largest ? a > b : a < b;
  }
  SPOROS_INLINE static auto value(auto a, auto b) {
    using T = decltype(a + b);
    return static_cast<T>(beats<T>(b, a) ? static_cast<T>(b) : static_cast<T>(a));
  }
  SPOROS_INLINE static auto left(auto a, auto b, auto y) {
    bool const wins = beats(primal(a), primal(b));
    return wins == beats(primal(b), primal(a)) ? like(y, 0.5) : like(y, wins ? 1 : 0);
  }
  SPOROS_INLINE static auto right(auto a, auto b, auto y) { return left(b, a, y); }
};

using Max = Extremum<true>;
using Min = Extremum<false>;

} // namespace sporos::detail::rule
