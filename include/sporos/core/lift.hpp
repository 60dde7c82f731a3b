// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/values.hpp>

#include <concepts>
#include <type_traits>

// How one table of rules serves plain numbers, AD scalars and lazy expressions.

namespace sporos {
namespace detail {

/// A type that applies rules in its own way, through a `lift(rule, operands...)` that ADL finds.
template <class T>
concept Lifted = requires { typename T::LiftsRules; };

/// A number that carries a derivative. Its `value` is an `Inner`, which may carry another.
template <class T>
concept AdScalar = Lifted<T> && requires { typename T::Inner; };

template <class T>
concept PlainNumber = std::is_arithmetic_v<T> || LeafNumber<T>;

template <class T>
concept Number = PlainNumber<T> || AdScalar<T>;

/// See small/detail/map_entries.hpp.
template <class T>
concept SmallArray = requires { typename T::template With<int>; } && T::entry_count > 0;

template <class T>
concept Operand = PlainNumber<T> || Lifted<T>;

/// What a math function takes. A small array is taken entry by entry.
template <class T>
concept MathOperand = Operand<T> || SmallArray<T>;

template <class Rule, class... Operands>
SPOROS_INLINE constexpr decltype(auto) apply_rule(Operands const&... operands) {
  constexpr bool is_lazy = ((Lifted<Operands> && !AdScalar<Operands>) || ...);
  if constexpr ((SmallArray<Operands> || ...) && !is_lazy) {
    return apply_to_entries(Rule{}, operands...);
  } else if constexpr ((Lifted<Operands> || ...)) {
    return lift(Rule{}, operands...);
  } else {
    return Rule::value(operands...);
  }
}

} // namespace detail

/// The plain number inside an AD scalar, without its derivative. A plain number is its own.
template <detail::Number T>
SPOROS_INLINE constexpr auto primal(T const& x) {
  if constexpr (detail::AdScalar<T>) {
    return primal(x.value());
  } else {
    return x;
  }
}

namespace detail {

template <Number T>
using Primal = decltype(primal(std::declval<T const&>()));

} // namespace detail
} // namespace sporos
