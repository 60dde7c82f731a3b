// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/tuple.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/workspace.hpp>

// The options that an adjoint takes over from its call.

namespace sporos::detail::tape {

/// The call has checked its indices, so the adjoint need not.
template <Bounds Outside>
inline constexpr Bounds unchecked = Outside == Bounds::check ? Bounds::skip : Outside;

template <class... Options>
inline constexpr Choice<unchecked<picked<Bounds::check, Options...>>> adjoint_bounds{};

template <class... Kinds, class T>
auto if_of_kind(T const& option) {
  if constexpr ((OptionOf<T, Kinds> || ...)) {
    return tuple_of(option);
  } else {
    return Tuple<>{};
  }
}

/// A tuple of the arguments that are options of these kinds.
template <class... Kinds>
auto options_of(auto const&... arguments) {
  return joined(if_of_kind<Kinds...>(arguments)...);
}

/// Those that say how terms are added.
auto adding_options(auto const&... arguments) {
  return options_of<Strategy, Reproducible, Arena>(arguments...);
}

} // namespace sporos::detail::tape
