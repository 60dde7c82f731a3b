// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/packed_members.hpp>
#include <sporos/core/detail/tuple.hpp>

#include <concepts>
#include <type_traits>

namespace sporos {
namespace detail::tape {

struct Inputs;
struct Outputs;
struct State;

template <class Use, class... Views>
struct ViewList {
  static_assert(
      ((Kokkos::is_view_v<Views> || (std::same_as<Use, State> && stack::AnyStack<Views>)) && ...),
      "sporos::inputs, sporos::outputs and sporos::state take Views, and the last also stacks");
  Tuple<Views...> views;
};

struct Checkpoints {
  Index count;
};

} // namespace detail::tape

/// For `Tape::record`: the arrays that a kernel reads.
template <class... Views>
detail::tape::ViewList<detail::tape::Inputs, Views...> inputs(Views const&... views) {
  return {{{views}...}};
}

/// For `Tape::record`: the arrays to all of which a kernel assigns. One that it updates, or assigns
/// in part, is among the `inputs` too.
template <class... Views>
detail::tape::ViewList<detail::tape::Outputs, Views...> outputs(Views const&... views) {
  static_assert((!std::is_const_v<typename Views::value_type> && ...),
                "sporos::outputs takes Views that are not const");
  return {{{views}...}};
}

/// For `Tape::repeat`: the Views and stacks that a step carries to the next.
template <class... Views>
detail::tape::ViewList<detail::tape::State, Views...> state(Views const&... views) {
  static_assert((!std::is_const_v<typename Views::value_type> && ...),
                "sporos::state takes Views that are not const");
  return {{{views}...}};
}

/// For `Tape::repeat`: the most copies of the state to keep, of which one is the start.
constexpr detail::tape::Checkpoints checkpoints(Index count) {
  return {count};
}

} // namespace sporos
