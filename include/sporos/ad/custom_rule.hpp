// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/core/detail/ad_lifting.hpp>
#include <sporos/small/vector.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace sporos {

template <class Function, class Derivative>
struct CustomRule;

namespace detail::ad {

template <class T>
inline constexpr bool is_custom_rule = false;

template <class Function, class Derivative>
inline constexpr bool is_custom_rule<CustomRule<Function, Derivative>> = true;

template <class S, class T>
SPOROS_INLINE auto value_or_constant(T const& x) {
  if constexpr (OfOneCall<T, S>) {
    return x.value();
  } else {
    return x;
  }
}

} // namespace detail::ad

/// A function of numbers that brings its own derivative.
template <class Function, class Derivative>
struct CustomRule {
  Function function;
  Derivative derivative;

  template <detail::Number... X>
  SPOROS_INLINE decltype(auto) operator()(X const&... x) const {
    if constexpr ((detail::AdScalar<X> || ...)) {
      using S = detail::ad::OutermostOf<X...>;
      static_assert(detail::ad::depth<S> == 1 || detail::ad::is_custom_rule<Derivative>,
                    "sporos::custom_rule has a second derivative only if its derivative is a "
                    "custom_rule too");
      using Y = decltype(primal((*this)(detail::ad::value_or_constant<S>(x)...)));
      return lifted<detail::ad::Promoted<S, Y>>(std::index_sequence_for<X...>{}, x...);
    } else {
      return detail::ad::invoke(function, x...);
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

/// `function` and `derivative` are called on plain numbers. With `round(x)` and `1.0` for the two,
/// the rule has the value 3 and the slope 1 at 2.7. With several arguments, `derivative` returns a
/// `Vector`.
template <class Function, class Derivative>
SPOROS_INLINE CustomRule<Function, Derivative> custom_rule(Function function,
                                                           Derivative derivative) {
  return {function, derivative};
}

} // namespace sporos
