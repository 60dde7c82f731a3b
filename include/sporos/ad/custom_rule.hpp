// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/scalar_of.hpp>
#include <sporos/core/detail/ad_lifting.hpp>
#include <sporos/small/vector.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace sporos {

namespace detail::ad {

/// The derivative gets the `Values` of the scalars `S`, which for a second one are AD scalars too.
template <class S, class Derivative, class... Values>
SPOROS_INLINE constexpr void require_generic() {
  static_assert(depth<S> == 1 || std::is_invocable_v<Derivative const&, Values const&...>,
                "sporos::custom_rule has a second derivative only if its derivative is generic in "
                "the scalar, or a custom_rule too");
}

template <class S, class T>
SPOROS_INLINE auto value_or_constant(T const& x) {
  if constexpr (OfOneCall<T, S>) {
    return x.value();
  } else {
    return x;
  }
}

} // namespace detail::ad

/// A function of numbers, or of a small array, that brings its own derivative.
template <class Function, class Derivative>
struct CustomRule {
  Function function;
  Derivative derivative;

  template <detail::Number... X>
  SPOROS_INLINE decltype(auto) operator()(X const&... x) const {
    if constexpr ((detail::AdScalar<X> || ...)) {
      using S = detail::ad::OutermostOf<X...>;
      detail::ad::require_generic<S, Derivative,
                                  decltype(detail::ad::value_or_constant<S>(x))...>();
      using Y = decltype(primal((*this)(detail::ad::value_or_constant<S>(x)...)));
      return lifted<detail::ad::Promoted<S, Y>>(std::index_sequence_for<X...>{}, x...);
    } else {
      return detail::ad::invoke(function, x...);
    }
  }

  template <detail::ad::Differentiable X, class... Constants>
    requires(!detail::Number<X>)
  SPOROS_INLINE auto operator()(X const& x, Constants const&... constants) const {
    using namespace detail;
    using namespace ad;
    static_assert(!(AdScalar<ScalarOf<Constants>> || ...),
                  "sporos::custom_rule differentiates by a small array alone, and the arguments "
                  "after it are constants");
    if constexpr (AdScalar<ScalarOf<X>>) {
      auto const values = map_leaves(x, [](auto const& leaf) { return leaf.value(); });
      require_generic<ScalarOf<X>, Derivative, decltype(values), Constants...>();
      auto const value = (*this)(values, constants...);
      auto const slopes = ad::invoke(derivative, values, constants...);
      constexpr bool fits = Number<std::remove_const_t<decltype(value)>> &&
                            SameLeaves<X, std::remove_const_t<decltype(slopes)>>;
      static_assert(fits, "sporos::custom_rule of a small array returns a number, and its "
                          "derivative the type of that array");
      if constexpr (fits) {
        using S = Promoted<ScalarOf<X>, decltype(primal(value))>;
        using T = typename S::Inner;
        Vector<S, leaves_in<X>> operands;
        Vector<T, leaves_in<X>> by;
        flatten(x, operands.entries);
        flatten(slopes, by.entries);
        return with_slopes(static_cast<T>(value), operands, by);
      } else {
        return ScalarOf<X>(0);
      }
    } else {
      return ad::invoke(function, x, constants...);
    }
  }

private:
  template <class S, std::size_t... I, class... X>
  [[nodiscard]] SPOROS_INLINE detail::ad::Returned<S> lifted(std::index_sequence<I...> /*all*/,
                                                             X const&... x) const {
    using namespace detail;
    using namespace ad;
    using T = typename S::Inner;
    auto const slopes = detail::ad::invoke(derivative, value_or_constant<S>(x)...);
    S result(static_cast<T>((*this)(value_or_constant<S>(x)...)));
    auto const follow = [&]<class Operand>(Operand const& operand, auto const& slope) {
      if constexpr (OfOneCall<Operand, S>) {
        result = S::template chain<false>(result.value(), Path<S, Primal<S>>{result, 1, true},
                                          Path<Operand, T>{operand, static_cast<T>(slope), true});
      }
    };
    if constexpr (sizeof...(X) == 1 && Number<std::remove_const_t<decltype(slopes)>>) {
      follow(x..., slopes);
    } else {
      static_assert(
          requires { requires decltype(slopes)::entry_count == sizeof...(X); },
          "sporos::custom_rule: the derivative must be a Vector with an entry for each "
          "argument");
      (follow(x, slopes[I]), ...);
    }
    return result;
  }
};

/// `function` is called on plain numbers. With `round(x)` and `1.0` for the two, the rule has the
/// value 3 and the slope 1 at 2.7. With several numbers, `derivative` returns a `Vector`. With a
/// small array, which constants may follow, it returns that array's type. Second derivatives come
/// from differentiating `derivative`, which must then be generic or a `custom_rule`.
template <class Function, class Derivative>
SPOROS_INLINE CustomRule<Function, Derivative> custom_rule(Function function,
                                                           Derivative derivative) {
  return {function, derivative};
}

} // namespace sporos
