// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/math.hpp>

#include <concepts>
#include <limits>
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

/// The scalar that carries the derivatives of `x`; see ad_precision.hpp.
template <class T>
SPOROS_INLINE auto const& core_of(T const& x) {
  if constexpr (requires { typename T::Core; }) {
    return x.core();
  } else {
    return x;
  }
}

template <class T>
struct FindCore : std::remove_cv<T> {};

template <class T>
  requires requires { typename T::Core; }
struct FindCore<T> : std::type_identity<typename T::Core> {};

template <class T>
using CoreOf = typename FindCore<T>::type;

/// Whether `T` is the AD scalar `S`, but for its precision.
template <class T, class S>
concept OfOneCall = std::same_as<CoreOf<T>, CoreOf<S>>;

/// The tag of a `Forward` whose one direction is that of a second derivative; see kinks.hpp.
template <class Tag>
struct Ray;

template <class T>
inline constexpr bool is_on_ray = false;

template <class T>
concept OnRay = is_on_ray<CoreOf<T>>;

/// The tag of the ray on which `mend_at_kink` runs a function again.
struct Probing;

template <class T>
inline constexpr bool is_probe = false;

/// A scalar of an enclosing call that such a run meets, since the function has captured it.
template <class T, class S>
concept Foreign = is_probe<CoreOf<S>> && depth<T> == 1 && !OfOneCall<T, S>;

/// What stands beside an `S` as a constant: a plain number, or a scalar of an enclosing call.
template <class T, class S>
concept ConstantFor = (PlainNumber<T> && !Complex<T>) || Foreign<T, S> ||
                      (AdScalar<T> && !OfOneCall<T, S> && depth<T> < depth<S>);

template <class Inner, class T>
SPOROS_INLINE Inner constant_in(T const& constant) {
  if constexpr (AdScalar<Inner>) {
    return static_cast<Inner>(constant);
  } else {
    return static_cast<Inner>(primal(constant));
  }
}

/// The derivative that is given where the right one is not known.
template <class Real>
SPOROS_INLINE Real unknown() {
  return static_cast<Real>(Kokkos::bit_cast<float>(0x7FC00000U));
}

/// The derivative of `x` along a ray, or 0 if it is on none.
template <class T>
SPOROS_INLINE Primal<T> rate_of([[maybe_unused]] T const& x) {
  if constexpr (OnRay<T>) {
    return static_cast<Primal<T>>(primal(core_of(x).tangent(0)));
  } else if constexpr (AdScalar<T>) {
    return rate_of(x.value());
  } else {
    return 0;
  }
}

template <class A, class B>
concept AdOperands = Number<A> && Number<B> && (AdScalar<A> || AdScalar<B>);

template <class A, class B>
struct Outermost {
  using type = std::conditional_t<(depth<A> >= depth<B>), A, B>;
  static_assert(depth<A> != depth<B> || OfOneCall<A, B>,
                "sporos: scalars of two different AD calls meet, as when the body of sum_over or "
                "preaccumulate has captured what is differentiated; make both arguments of the "
                "inner call, or cut one off with sporos::primal");
};

template <class First, class... Rest>
constexpr auto find_outermost() {
  if constexpr (sizeof...(Rest) == 0) {
    return std::type_identity<First>{};
  } else {
    using Other = typename decltype(find_outermost<Rest...>())::type;
    return std::type_identity<typename std::conditional_t<AdScalar<Other>, Outermost<First, Other>,
                                                          std::type_identity<First>>::type>{};
  }
}

/// The deepest of these numbers.
template <class... X>
using OutermostOf = typename decltype(find_outermost<X...>())::type;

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

/// A function of the entries of the small array `operands`, from its value and its derivatives.
/// Those of a linear function may be plain numbers.
template <class Operands, class Slopes, AdScalar S = typename Operands::value_type>
SPOROS_INLINE S with_slopes(typename S::Inner const& value, Operands const& operands,
                            Slopes const& slopes) {
  using Entry = Path<S, typename Slopes::value_type>;
  S result = S::template chain<false>(value, Entry{operands.entries[0], slopes.entries[0], true});
  SPOROS_UNROLL_SMALL
  for (int k = 1; k < Operands::entry_count; ++k) {
    result = S::template chain<false>(value, Path<S, Primal<S>>{result, 1, true},
                                      Entry{operands.entries[k], slopes.entries[k], true});
  }
  return result;
}

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): these bases come in layers

/// The base of the AD scalar `S`.
template <class S>
struct AdOperators {
  using LiftsRules = void;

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

  SPOROS_OWN_EXTREMA(S)

protected:
  AdOperators() = default;
};

/// What a scalar of the second order knows for the sake of kinks.hpp.
template <class S, class Inner>
struct KinkNotes {};

template <class S, AdScalar Inner>
struct KinkNotes<S, Inner> {
  Primal<Inner> bend = 0; ///< its second derivative along a ray
  bool met_kink = false;
};

/// The base of the core scalar `S`, whose `link` does the rest of `chain`.
template <class S, class Inner>
struct CoreScalar : AdOperators<S>, KinkNotes<S, Inner> {
  template <bool Selects, class... Paths>
  SPOROS_INLINE static S chain(Inner const& value, Paths const&... paths) {
    S result = S::template link<Selects>(value, paths...);
    if constexpr (AdScalar<Inner>) {
      result.met_kink = ((paths.open && paths.operand.met_kink) || ...);
      if constexpr (OnRay<Inner>) result.bend = (bend_by(paths) + ...);
    }
    return result;
  }

protected:
  CoreScalar() = default;

private:
  template <class Slope>
  SPOROS_INLINE static Primal<Inner> bend_by(Path<S, Slope> const& path) {
    S const& x = path.operand;
    Primal<Inner> bend = path.open && x.bend != 0 ? primal(path.slope) * x.bend : 0;
    if constexpr (AdScalar<Slope>) {
      if (path.open && rate_of(x) != 0) bend += rate_of(path.slope) * rate_of(x);
    }
    return bend;
  }
};

// NOLINTEND(bugprone-crtp-constructor-accessibility)

/// Whether the result `y` of a function has come through a kink, if that matters.
template <class S>
SPOROS_INLINE bool met_kink([[maybe_unused]] S const& y) {
  if constexpr (depth<S> > 1) {
    return core_of(y).met_kink;
  } else {
    return false;
  }
}

template <AdScalar S>
SPOROS_INLINE S& operator+=(S& a, Number auto const& b) {
  a = a + b;
  return a; // NOLINT(bugprone-return-const-ref-from-parameter): a `const Wide` can be assigned to
}

template <PlainNumber T, AdScalar S>
SPOROS_INLINE T& refuse_plain_total(T& total, S const& /*term*/) {
  static_assert(never<T>, "sporos: a plain variable cannot take up what is differentiated; declare "
                          "it with the function's scalar type, or as a sporos::Scalar");
  return total;
}

template <PlainNumber T, AdScalar S>
SPOROS_INLINE T& operator+=(T& a, S const& b) {
  return refuse_plain_total(a, b);
}

template <PlainNumber T, AdScalar S>
SPOROS_INLINE T& operator-=(T& a, S const& b) {
  return refuse_plain_total(a, b);
}

template <PlainNumber T, AdScalar S>
SPOROS_INLINE T& operator*=(T& a, S const& b) {
  return refuse_plain_total(a, b);
}

template <AdScalar S>
SPOROS_INLINE S& operator-=(S& a, Number auto const& b) {
  a = a - b;
  return a;
}

template <AdScalar S>
SPOROS_INLINE S& operator*=(S& a, Number auto const& b) {
  a = a * b;
  return a;
}

template <AdScalar S>
SPOROS_INLINE S& operator/=(S& a, Number auto const& b) {
  a = a / b;
  return a;
}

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
