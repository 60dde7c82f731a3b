// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_precision.hpp>
#include <sporos/core/detail/ad_scalar.hpp>

#include <concepts>
#include <type_traits>

// How an AD scalar applies the rules of rules.hpp.

namespace sporos::detail::ad {

/// A scalar whose slope at a kink may be differentiated again. Its `lift_kinked` is in kinks.hpp.
template <class S>
concept SeesKinks = (depth<S> > 1) || OnRay<S>;

template <class Rule, class S>
concept KinkedFor =
    SeesKinks<S> && (std::same_as<Rule, rule::Abs> || std::same_as<Rule, rule::Min> ||
                     std::same_as<Rule, rule::Max> || std::same_as<Rule, rule::Hypot> ||
                     std::same_as<Rule, rule::Atan2>);

/// What a rule's value is taken of in place of a `T`. Half precision counts as `float`.
template <class T>
using PlainOperand = std::conditional_t<HalfPrecision<T>, float, Primal<T>>;

/// The scalar for `Rule` of an `A` and a `B`, whose precision is that of the same in plain numbers.
template <class Rule, class A, class B>
using ResultOf = Promoted<typename Outermost<A, B>::type,
                          decltype(Rule::value(PlainOperand<A>{}, PlainOperand<B>{}))>;

/// An operand as a rule takes it.
template <class Rule, class S, class T>
SPOROS_INLINE auto value_in(T const& x) {
  if constexpr (OfOneCall<T, S>) {
    return static_cast<typename S::Inner>(x.value());
  } else if constexpr (std::same_as<Rule, rule::IntegerPower>) {
    return x;
  } else {
    return constant_in<typename S::Inner>(x);
  }
}

template <class Rule, AdScalar S>
SPOROS_INLINE Returned<S> lift([[maybe_unused]] Rule rule, S const& x) {
  if constexpr (KinkedFor<Rule, S>) {
    return lift_kinked(rule, x);
  } else {
    typename S::Inner const y = apply_rule<Rule>(x.value());
    return S::template chain<selects<Rule>>(y, path<Rule>(x, Rule::derivative(x.value(), y)));
  }
}

template <class Rule, class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE Returned<ResultOf<Rule, A, B>> lift([[maybe_unused]] Rule rule, A const& a,
                                                  B const& b) {
  using S = ResultOf<Rule, A, B>;
  if constexpr (KinkedFor<Rule, S>) {
    return lift_kinked(rule, S(a), S(b));
  } else {
    auto const u = value_in<Rule, S>(a);
    auto const v = value_in<Rule, S>(b);
    typename S::Inner const y = apply_rule<Rule>(u, v);
    if constexpr (!OfOneCall<B, S>) {
      return S::template chain<selects<Rule>>(y, path<Rule>(a, Rule::left(u, v, y)));
    } else if constexpr (!OfOneCall<A, S>) {
      return S::template chain<selects<Rule>>(y, path<Rule>(b, Rule::right(u, v, y)));
    } else {
      return S::template chain<selects<Rule>>(y, path<Rule>(a, Rule::left(u, v, y)),
                                              path<Rule>(b, Rule::right(u, v, y)));
    }
  }
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE Returned<ResultOf<rule::Add, A, B>> choose(bool condition, A const& a, B const& b) {
  using S = ResultOf<rule::Add, A, B>;
  using Picked = Path<S, Primal<S>>;
  S const u(a);
  S const v(b);
  return S::template chain<true>(where(condition, u.value(), v.value()), Picked{u, 1, condition},
                                 Picked{v, 1, !condition});
}

} // namespace sporos::detail::ad
