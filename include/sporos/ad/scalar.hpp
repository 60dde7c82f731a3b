// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/math.hpp>

#include <concepts>
#include <type_traits>

// What the AD scalars of both modes share. A scalar `S` gives its `value()`, and `S::chain` makes a
// result from its value and one or two `Path`s to its operands.

namespace sporos {
namespace detail::ad {

template <class...>
inline constexpr bool never = false;

/// How many derivatives deep a number is.
template <class T>
inline constexpr int depth = 0;

template <AdScalar T>
inline constexpr int depth<T> = 1 + depth<typename T::Inner>;

/// What stands beside an `S` as a constant: a plain number, or a scalar of an enclosing call.
template <class T, class S>
concept ConstantFor =
    (PlainNumber<T> && !Complex<T>) || (AdScalar<T> && !std::same_as<T, S> && depth<T> < depth<S>);

template <class A, class B>
concept AdOperands = Number<A> && Number<B> && (AdScalar<A> || AdScalar<B>);

template <class A, class B>
struct Outermost {
  using type = std::conditional_t<(depth<A> >= depth<B>), A, B>;
  static_assert(depth<A> != depth<B> || std::same_as<A, B>,
                "sporos: scalars of two different AD calls meet; make both arguments of the inner "
                "call, or cut one off with sporos::primal");
};

/// An operand, and the derivative of a result by it. A path that is not `open` is left out.
template <class S, class Slope>
struct Path {
  S const& operand;
  Slope slope;
  bool open;
};

template <class Rule>
inline constexpr bool selects = std::derived_from<Rule, rule::Selecting>;

template <class Rule, class S, class Slope>
SPOROS_INLINE Path<S, Slope> path(S const& operand, Slope const& slope) {
  return {operand, slope, !selects<Rule> || primal(slope) != 0};
}

template <class S, class T>
SPOROS_INLINE typename S::Inner value_in(T const& x) {
  if constexpr (std::same_as<T, S>) {
    return x.value();
  } else {
    return static_cast<typename S::Inner>(x);
  }
}

template <class Rule, AdScalar S>
SPOROS_INLINE S lift(Rule /*rule*/, S const& x) {
  typename S::Inner const y = apply_rule<Rule>(x.value());
  return S::template chain<selects<Rule>>(y, path<Rule>(x, Rule::derivative(x.value(), y)));
}

template <class Rule, class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE auto lift(Rule /*rule*/, A const& a, B const& b) {
  using S = typename Outermost<A, B>::type;
  auto const u = value_in<S>(a);
  auto const v = [&] {
    if constexpr (std::same_as<Rule, rule::IntegerPower>) {
      return b;
    } else {
      return value_in<S>(b);
    }
  }();
  typename S::Inner const y = apply_rule<Rule>(u, v);
  if constexpr (!std::same_as<B, S>) {
    return S::template chain<selects<Rule>>(y, path<Rule>(a, Rule::left(u, v, y)));
  } else if constexpr (!std::same_as<A, S>) {
    return S::template chain<selects<Rule>>(y, path<Rule>(b, Rule::right(u, v, y)));
  } else {
    return S::template chain<selects<Rule>>(y, path<Rule>(a, Rule::left(u, v, y)),
                                            path<Rule>(b, Rule::right(u, v, y)));
  }
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE auto choose(bool condition, A const& a, B const& b) {
  using S = typename Outermost<A, B>::type;
  using Picked = Path<S, Primal<S>>;
  S const u(a);
  S const v(b);
  return S::template chain<true>(where(condition, u.value(), v.value()), Picked{u, 1, condition},
                                 Picked{v, 1, !condition});
}

/// A function of the entries of the small array `operands`, from its value and its derivatives.
template <class Operands, class Slopes, AdScalar S = typename Operands::value_type>
SPOROS_INLINE S with_slopes(typename S::Inner const& value, Operands const& operands,
                            Slopes const& slopes) {
  using Entry = Path<S, typename S::Inner>;
  S result = S::template chain<false>(value, Entry{operands.entries[0], slopes.entries[0], true});
  SPOROS_UNROLL_SMALL
  for (int k = 1; k < Operands::entry_count; ++k) {
    result = S::template chain<false>(value, Path<S, Primal<S>>{result, 1, true},
                                      Entry{operands.entries[k], slopes.entries[k], true});
  }
  return result;
}

/// The base of the AD scalar `S`.
template <class S>
struct AdOperators {
  using LiftsRules = void;

  SPOROS_INLINE S& operator+=(Number auto const& x) { return self() = self() + x; }
  SPOROS_INLINE S& operator-=(Number auto const& x) { return self() = self() - x; }
  SPOROS_INLINE S& operator*=(Number auto const& x) { return self() = self() * x; }
  SPOROS_INLINE S& operator/=(Number auto const& x) { return self() = self() / x; }

  template <class T>
    requires std::same_as<T, float> || std::same_as<T, double> || std::integral<T>
  SPOROS_INLINE explicit operator T() const {
    static_assert(std::integral<T>, "sporos: a cast to a plain number would lose the derivative; "
                                    "write sporos::primal(x) if that is meant");
    return static_cast<T>(primal(static_cast<S const&>(*this)));
  }

  /// Catches calls of the math functions of other libraries, which all have such an overload.
  template <std::same_as<long double> T>
  operator T() const {
    static_assert(never<T>, "sporos: this function cannot be differentiated; call sporos::exp and "
                            "its kind, or give it a sporos::custom_rule");
    return {};
  }

private:
  friend S;
  AdOperators() = default;

  SPOROS_INLINE S& self() { return static_cast<S&>(*this); }
};

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE bool operator==(A const& a, B const& b) {
  return primal(a) == primal(b);
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE bool operator<(A const& a, B const& b) {
  return primal(a) < primal(b);
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE bool operator>(A const& a, B const& b) {
  return primal(a) > primal(b);
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE bool operator<=(A const& a, B const& b) {
  return primal(a) <= primal(b);
}

template <class A, class B>
  requires AdOperands<A, B>
SPOROS_INLINE bool operator>=(A const& a, B const& b) {
  return primal(a) >= primal(b);
}

} // namespace detail::ad

SPOROS_INLINE bool isnan(detail::Number auto const& x) {
  return detail::is_nan(primal(x));
}

SPOROS_INLINE bool isfinite(detail::Number auto const& x) {
  return detail::is_finite(primal(x));
}

} // namespace sporos
