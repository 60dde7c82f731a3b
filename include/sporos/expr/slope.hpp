// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/math.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

// Derivatives of the operations in an expression, all from the table in core/rules.hpp.

namespace sporos::detail::expr {

/// The derivative of `Rule` by operand `K`, where its value is `y`.
template <class Rule, std::size_t K, class T, class... X>
SPOROS_INLINE T slope_of(T y, X... x) {
  if constexpr (sizeof...(X) == 1) {
    return static_cast<T>(Rule::derivative(static_cast<T>(x)..., y));
  } else if constexpr (K == 0) {
    return static_cast<T>(Rule::left(static_cast<T>(x)..., y));
  } else {
    return static_cast<T>(Rule::right(static_cast<T>(x)..., y));
  }
}

/// A number and its derivative by one operand, which is how `apply` differentiates a function.
/// The base lets argument-dependent lookup find the math of Sporos.
template <class T>
class Sloped : None {
public:
  using LiftsRules = void;
  using Inner = T;

  KOKKOS_DEFAULTED_FUNCTION Sloped() = default;

  template <class Plain>
    requires std::is_arithmetic_v<Plain>
  SPOROS_INLINE Sloped(Plain value, T slope = 0) : value_(static_cast<T>(value)), slope_(slope) {}

  [[nodiscard]] SPOROS_INLINE T value() const { return value_; }
  [[nodiscard]] SPOROS_INLINE T slope() const { return slope_; }

  template <class Rule>
  SPOROS_INLINE friend Sloped lift(Rule /*rule*/, Sloped x) {
    auto const y = static_cast<T>(Rule::value(x.value_));
    return {y, x.template through<Rule, 0>(y, x.value_)};
  }

  template <class Rule>
  SPOROS_INLINE friend Sloped lift(Rule /*rule*/, Sloped a, Sloped b) {
    auto const y = static_cast<T>(Rule::value(a.value_, b.value_));
    return {y, a.template through<Rule, 0>(y, a.value_, b.value_) +
                   b.template through<Rule, 1>(y, a.value_, b.value_)};
  }

  SPOROS_INLINE friend Sloped choose(bool first, Sloped a, Sloped b) { return first ? a : b; }

  SPOROS_INLINE Sloped& operator+=(Sloped x) { return *this = lift(rule::Add{}, *this, x); }
  SPOROS_INLINE Sloped& operator-=(Sloped x) { return *this = lift(rule::Subtract{}, *this, x); }
  SPOROS_INLINE Sloped& operator*=(Sloped x) { return *this = lift(rule::Multiply{}, *this, x); }
  SPOROS_INLINE Sloped& operator/=(Sloped x) { return *this = lift(rule::Divide{}, *this, x); }

  SPOROS_INLINE friend bool operator==(Sloped a, Sloped b) { return a.value_ == b.value_; }
  SPOROS_INLINE friend bool operator<(Sloped a, Sloped b) { return a.value_ < b.value_; }
  SPOROS_INLINE friend bool operator>(Sloped a, Sloped b) { return b < a; }
  SPOROS_INLINE friend bool operator<=(Sloped a, Sloped b) { return a.value_ <= b.value_; }
  SPOROS_INLINE friend bool operator>=(Sloped a, Sloped b) { return b <= a; }

private:
  /// A constant is left out, and not multiplied by 0.
  template <class Rule, std::size_t K, class... X>
  SPOROS_INLINE T through(T y, X... x) const {
    if (rule::is_zero(slope_)) return 0;
    T const local = slope_of<Rule, K>(y, x...);
    return std::derived_from<Rule, rule::Selecting> && rule::is_zero(local) ? 0 : local * slope_;
  }

  T value_ = 0;
  T slope_ = 0;
};

} // namespace sporos::detail::expr
