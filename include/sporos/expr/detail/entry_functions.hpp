// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <sporos/core/concepts.hpp>
#include <sporos/core/forward.hpp>
#include <sporos/core/math.hpp>
#include <sporos/expr/detail/elementwise.hpp>
#include <type_traits>
#include <utility>

// The elementwise operations. Through `lift`, all of core/math.hpp is among them.

namespace sporos::detail::expr {

template <class T, class Real>
inline constexpr bool is_array_of = false;

template <ReadableArray T, class Real>
inline constexpr bool is_array_of<T, Real> =
    std::same_as<sporos::Leaf<Computed<Element<T>>>, Real> ||
    std::same_as<sporos::Leaf<Element<T>>, Kokkos::complex<Real>>;

/// The node of one of the operands `All`. As in NumPy, a scalar does not widen an array of `float`.
template <class... All, class T>
SPOROS_INLINE decltype(auto) among(T const& x) {
  if constexpr (std::same_as<T, double> && (is_array_of<All, float> || ...) &&
                !(is_array_of<All, double> || ...)) {
    return node_of(static_cast<float>(x));
  } else {
    return node_of(x);
  }
}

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

template <class Rule>
struct ByRule {
  static constexpr bool selects = std::derived_from<Rule, rule::Selecting>;

  SPOROS_INLINE static char const* name() {
    if (std::same_as<Rule, rule::Add>) return "operator+";
    if (std::same_as<Rule, rule::Subtract>) return "operator-";
    if (std::same_as<Rule, rule::Multiply>) return "operator*";
    if (std::same_as<Rule, rule::Divide>) return "operator/";
    if (std::same_as<Rule, rule::Min>) return "min";
    if (std::same_as<Rule, rule::Max>) return "max";
    if (std::same_as<Rule, rule::Pow>) return "pow";
    if (std::same_as<Rule, rule::Hypot>) return "hypot";
    return std::same_as<Rule, rule::Atan2> ? "atan2" : "custom_rule";
  }

  template <class... X>
  SPOROS_INLINE auto operator()(X... x) const {
    return value_of<Rule>(x...);
  }

  template <std::size_t K, class T, class... X>
  SPOROS_INLINE T partial(T y, X... x) const {
    return slope_of<Rule, K>(y, x...);
  }
};

template <class Rule, class... Operands>
  requires(LazyArray<Operands> || ...)
SPOROS_INLINE auto lift(Rule /*rule*/, Operands const&... operands) {
  return elementwise(ByRule<Rule>{}, among<Operands...>(operands)...);
}

/// The operators whose results have no derivative.
enum class Test : std::uint8_t { eq, ne, lt, le, gt, ge, both, either, remainder };

template <Test Which>
struct ByTest {
  SPOROS_INLINE static char const* name() {
    char const* const names[] = {
        "operator==", "operator!=", "operator<",  "operator<=", "operator>",
        "operator>=", "operator&&", "operator||", "operator%"};
    return names[static_cast<int>(Which)];
  }

  template <class A, class B>
  SPOROS_INLINE auto operator()(A a, B b) const {
    if constexpr (Which == Test::both) {
      return !is_zero(a) && !is_zero(b);
    } else if constexpr (Which == Test::either) {
      return !is_zero(a) || !is_zero(b);
    } else if constexpr (Which == Test::remainder) {
      return remainder_of(a, b);
    } else if constexpr (MixedSigns<A, B>) {
      return holds(compared(a, b), 0);
    } else {
      using T = std::common_type_t<A, B>;
      return holds(convert<T>(a), convert<T>(b));
    }
  }

  template <class T>
  SPOROS_INLINE static bool holds(T const& a, T const& b) {
    if constexpr (Binary32Or64<T> && assumes_finite_math) {
      if (is_nan(a) || is_nan(b)) return Which == Test::ne;
    }
    if constexpr (Which == Test::eq) return a == b;
    if constexpr (Which == Test::ne) return a != b;
    if constexpr (Which == Test::lt) return a < b;
    if constexpr (Which == Test::le) return a <= b;
    if constexpr (Which == Test::gt) return a > b;
    if constexpr (Which == Test::ge) return a >= b;
  }
};

template <Test Which, class A, class B>
SPOROS_INLINE auto test(A const& a, B const& b) {
  return elementwise(ByTest<Which>{}, among<A, B>(a), among<A, B>(b));
}

template <class To>
struct Cast {
  static constexpr bool selects = false;
  SPOROS_INLINE static char const* name() { return "cast"; }

  template <class From>
  SPOROS_INLINE To operator()(From const& x) const {
    return convert<To>(x);
  }

  template <std::size_t K, class T, class From>
  SPOROS_INLINE T partial(T /*y*/, From /*x*/) const {
    return 1;
  }
};

template <class To>
inline constexpr bool converts<Cast<To>> = true;

template <class F>
struct ByFunction {
  static constexpr bool selects = false;
  SPOROS_INLINE static char const* name() { return "apply"; }

  F f;

  template <class... X>
  SPOROS_INLINE auto operator()(X const&... x) const {
    return f(x...);
  }

  template <std::size_t K, class T, class... X>
  SPOROS_INLINE T partial(T /*y*/, X const&... x) const {
    return slope<K, T>(std::index_sequence_for<X...>{}, x...);
  }

  template <class T, class X>
  SPOROS_INLINE static auto seeded(X const& x, [[maybe_unused]] bool varies) {
    if constexpr (std::floating_point<X>) {
      return ad::in_place_of(x, Forward<T, 1, ByFunction>(static_cast<T>(x), 0, 1, varies));
    } else {
      return x;
    }
  }

  template <std::size_t K, class T, std::size_t... I, class... X>
  SPOROS_INLINE T slope(std::index_sequence<I...> /*numbers*/,
                        [[maybe_unused]] X const&... x) const {
    constexpr bool is_generic = std::invocable<F const&, decltype(seeded<T>(x, true))...>;
    static_assert(is_generic, "sporos::backward needs the function of sporos::apply to be generic "
                              "in its scalar type");
    if constexpr (is_generic) {
      return Forward<T, 1, ByFunction>(ad::core_of(f(seeded<T>(x, I == K)...))).tangent(0);
    } else {
      return 0;
    }
  }
};

template <class F>
inline constexpr bool is_call<ByFunction<F>> = true;

template <class A, class B>
concept Compared = Term<A> && Term<B> && (LazyArray<A> || LazyArray<B>);

/// The pairs that the operators of core/math.hpp do not take: one is a View or a small array.
template <class A, class B>
concept Mixed = Compared<A, B> && !LiftedOperands<A, B>;

} // namespace sporos::detail::expr
