// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/config.hpp>
#include <sporos/core/math.hpp>
#include <type_traits>

// What `Vector`, `Matrix` and `Labelled` share. Each is an aggregate of `entry_count` `entries`,
// and names the same shape with other entries `With<U>`. Entry types mix as they do in arithmetic.

namespace sporos::detail {

template <class A, class B>
concept SameShape = SmallArray<A> && SmallArray<B> &&
                    std::same_as<typename A::template With<int>, typename B::template With<int>>;

/// Whether entries become AD scalars, or those of another precision, which is the one conversion
/// between small arrays.
template <class From, class To>
concept Promotes = AdScalar<To> && !std::same_as<From, To> && std::convertible_to<From, To>;

/// The array of `f(entry of first, entries of others...)`, taken in order.
template <class F, SmallArray First, class... Others>
SPOROS_INLINE constexpr auto map_entries(F&& f, First const& first, Others const&... others) {
  using Entry = std::remove_cvref_t<decltype(f(first.entries[0], others.entries[0]...))>;
  typename First::template With<Entry> result{};
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < First::entry_count; ++i)
    result.entries[i] = f(first.entries[i], others.entries[i]...);
  return result;
}

template <class To, SmallArray From>
SPOROS_INLINE constexpr auto convert_entries(From const& from) {
  return map_entries([](auto const& x) { return static_cast<To>(x); }, from);
}

namespace rule {

/// A math function of small arrays, beside which a number stands for all entries. `apply_rule`
/// finds it by the rule's namespace.
template <class Rule, SmallArray A>
SPOROS_INLINE constexpr auto apply_to_entries(Rule /*rule*/, A const& a) {
  return map_entries([](auto const& x) { return apply_rule<Rule>(x); }, a);
}

template <class Rule, class A, class B>
SPOROS_INLINE constexpr auto apply_to_entries(Rule /*rule*/, A const& a, B const& b) {
  if constexpr (!SmallArray<B>) {
    return map_entries([&](auto const& x) { return apply_rule<Rule>(x, b); }, a);
  } else if constexpr (!SmallArray<A>) {
    return map_entries([&](auto const& y) { return apply_rule<Rule>(a, y); }, b);
  } else {
    static_assert(SameShape<A, B>, "sporos: a math function takes small arrays of one shape");
    return map_entries([](auto const& x, auto const& y) { return apply_rule<Rule>(x, y); }, a, b);
  }
}

} // namespace rule

template <class A>
SPOROS_INLINE constexpr bool equal_entries(A const& a, A const& b) {
  for (int i = 0; i < A::entry_count; ++i) {
    if (a.entries[i] != b.entries[i]) return false;
  }
  return true;
}

/// A power of two, and its inverse.
template <class T>
struct Scaling {
  T there;
  T back;
};

/// Brings a length near 1, if its square or the inverse of that is near the end of the range of
/// `T`. Else it is 1.
template <class T>
SPOROS_INLINE Scaling<T> scaling_for(T squared_length) {
  constexpr T far = sizeof(T) == 4 ? 0x1p100 : 0x1p960;
  constexpr T up = sizeof(T) == 4 ? 0x1p100 : 0x1p600;
  constexpr T down = 1 / up;
  bool const is_short = squared_length < 1 / far;
  bool const is_long = squared_length > far;
  return {is_short ? up : is_long ? down : 1, is_short ? down : is_long ? up : 1};
}

} // namespace sporos::detail
