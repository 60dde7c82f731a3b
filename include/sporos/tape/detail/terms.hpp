// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum_options.hpp>
#include <sporos/tape/detail/sum_arguments.hpp>

// What the recorded calls over terms share. `Arguments` are all that follows the function.

namespace sporos::detail::tape {

template <class... Arguments>
inline constexpr bool any_varies = (SumArgument<Arguments>::template varies<Role::input> || ...);

/// Of the arrays that the terms add to.
template <class... Arguments>
inline constexpr Role added_role =
    has_option<Overwrite, Arguments...> ? Role::assigned : Role::added_to;

/// Names the arrays of the arguments, and those of `over` and `seed`.
template <class Exec, class... Arguments>
void name_arguments(Call<Exec>& call, Arguments const&... arguments) {
  static_assert(!has_option<ad::Output, Arguments...>,
                "sporos::output has no derivative, and so cannot be recorded on a tape");
  (SumArgument<Arguments>::template name<Role::input>(call, arguments, added_role<Arguments...>),
   ...);
  name_selection(call, ad::setting<ad::Over>(arguments...));
  auto weight = ad::setting<ad::Seeding>(arguments...);
  SumArgument<decltype(weight)>::template name<Role::constant>(call, weight, {});
}

/// A tuple of what the adjoint takes for `x`, unless it leaves that out or replaces it.
template <int Order, class Exec, class X>
auto argument_then([[maybe_unused]] Backward<Exec> const& back, X const& x) {
  if constexpr (OptionOf<X, ad::Over>) {
    return tuple_of(over(selection_then(back, x.value)));
  } else if constexpr (Option<X>) {
    return options_of<Strategy, Reproducible, Arena, ad::TapeSize>(x);
  } else {
    return tuple_of(SumArgument<X>::template then<Role::input, Order>(back, x));
  }
}

/// A tuple of the adjoint's arguments and options, but for its seed.
template <int Order, class Exec, class... Arguments>
auto arguments_then(Backward<Exec> const& back, Arguments const&... arguments) {
  return joined(argument_then<Order>(back, arguments)..., tuple_of(adjoint_bounds<Arguments...>));
}

/// A tuple of the call's own seed, if it has one.
template <class Exec, class... Arguments>
auto seed_then([[maybe_unused]] Backward<Exec> const& back, Arguments const&... arguments) {
  if constexpr (has_option<ad::Seeding, Arguments...>) {
    auto weight = ad::setting<ad::Seeding>(arguments...);
    return tuple_of(
        seed(SumArgument<decltype(weight)>::template then<Role::constant, 1>(back, weight)));
  } else {
    return Tuple<>{};
  }
}

} // namespace sporos::detail::tape
