// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/rules.hpp>
#include <sporos/small/entrywise.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Integers in expressions. Unlike those of C++, they never trap, wrap when they overflow, and keep
// their sign beside an unsigned one.

namespace sporos::detail::expr {

template <std::integral A, std::integral B>
using UsualInteger = decltype(A{} + B{});

/// The pairs of which C++ would make the signed one unsigned.
template <class A, class B>
concept MixedSigns =
    std::integral<A> && std::integral<B> && std::unsigned_integral<UsualInteger<A, B>> &&
    (std::signed_integral<A> || std::signed_integral<B>);

/// The type in which two integers combine.
template <std::integral A, std::integral B>
using Promoted = std::conditional_t<MixedSigns<A, B>, std::int64_t, UsualInteger<A, B>>;

/// The unsigned type of that size, whose overflow is defined.
template <std::integral A, std::integral B>
using Wrapping = std::make_unsigned_t<Promoted<A, B>>;

template <std::integral T>
SPOROS_INLINE bool is_negative([[maybe_unused]] T x) {
  if constexpr (std::signed_integral<T>) {
    return x < 0;
  } else {
    return false;
  }
}

template <std::integral T>
SPOROS_INLINE std::uint64_t magnitude(T x) {
  auto const bits = static_cast<std::uint64_t>(x);
  return is_negative(x) ? 0 - bits : bits;
}

SPOROS_INLINE std::int64_t with_sign(bool minus, std::uint64_t size) {
  return static_cast<std::int64_t>(minus ? 0 - size : size);
}

/// -1, 0 or 1, as `a` is below, equal to or above `b`.
template <class A, class B>
  requires MixedSigns<A, B>
SPOROS_INLINE int compared(A a, B b) {
  if (is_negative(a)) return -1;
  if (is_negative(b)) return 1;
  return magnitude(a) < magnitude(b) ? -1 : magnitude(a) > magnitude(b) ? 1 : 0;
}

/// `a % b`, which has the sign of `a`, and is 0 if `b` is.
template <std::integral A, std::integral B>
SPOROS_INLINE Promoted<A, B> remainder_of(A a, B b) {
  if (magnitude(b) <= 1) return 0;
  if constexpr (MixedSigns<A, B>) {
    return with_sign(is_negative(a), magnitude(a) % magnitude(b));
  } else {
    return a % b;
  }
}

// An `on_integers` takes the place of its rule's `value`.

template <std::integral A, std::integral B>
SPOROS_INLINE Promoted<A, B> on_integers(rule::Add /*rule*/, A a, B b) {
  using Word = Wrapping<A, B>;
  return static_cast<Promoted<A, B>>(static_cast<Word>(a) + static_cast<Word>(b));
}

template <std::integral A, std::integral B>
SPOROS_INLINE Promoted<A, B> on_integers(rule::Subtract /*rule*/, A a, B b) {
  using Word = Wrapping<A, B>;
  return static_cast<Promoted<A, B>>(static_cast<Word>(a) - static_cast<Word>(b));
}

template <std::integral A, std::integral B>
SPOROS_INLINE Promoted<A, B> on_integers(rule::Multiply /*rule*/, A a, B b) {
  using Word = Wrapping<A, B>;
  return static_cast<Promoted<A, B>>(static_cast<Word>(a) * static_cast<Word>(b));
}

/// Truncates. A division by 0 gives 0, and the lowest value over -1 wraps to itself.
template <std::integral A, std::integral B>
SPOROS_INLINE Promoted<A, B> on_integers(rule::Divide /*rule*/, A a, B b) {
  if (magnitude(b) <= 1) return on_integers(rule::Multiply{}, a, b);
  if constexpr (MixedSigns<A, B>) {
    return with_sign(is_negative(a) != is_negative(b), magnitude(a) / magnitude(b));
  } else {
    return static_cast<Promoted<A, B>>(a) / static_cast<Promoted<A, B>>(b);
  }
}

template <SmallArray A, std::integral B>
  requires std::integral<sporos::Leaf<A>>
SPOROS_INLINE auto on_integers(rule::Divide /*rule*/, A const& a, B b) {
  return map_entries([b](auto const& x) { return on_integers(rule::Divide{}, x, b); }, a);
}

template <class A, class B>
  requires MixedSigns<A, B>
SPOROS_INLINE std::int64_t on_integers(rule::Min /*rule*/, A a, B b) {
  return compared(a, b) < 0 ? static_cast<std::int64_t>(a) : static_cast<std::int64_t>(b);
}

/// The result is not negative, but may be beyond `int64_t` if the unsigned operand can.
template <class A, class B>
  requires MixedSigns<A, B>
SPOROS_INLINE auto on_integers(rule::Max /*rule*/, A a, B b) {
  using T = std::conditional_t<sizeof(UsualInteger<A, B>) == 8, std::uint64_t, std::int64_t>;
  return compared(a, b) > 0 ? static_cast<T>(a) : static_cast<T>(b);
}

/// The value of a rule at the entries of an expression.
template <class Rule, class... X>
SPOROS_INLINE auto value_of(X const&... x) {
  if constexpr (requires { on_integers(Rule{}, x...); }) {
    return on_integers(Rule{}, x...);
  } else {
    return Rule::value(x...);
  }
}

} // namespace sporos::detail::expr
