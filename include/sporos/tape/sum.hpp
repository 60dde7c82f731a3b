// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum.hpp>
#include <sporos/tape/detail/sum.hpp>
#include <sporos/tape/tape.hpp>

#include <concepts>
#include <optional>

namespace sporos {

/// Marks an array argument of a sum, such as `each(x)`, as one that no tape follows. The function
/// then gets it in plain numbers, and no time goes into its gradient. A tape throws `Error` if it
/// does follow it. Without a tape this changes nothing.
template <class Argument>
auto constant(Argument const& argument) {
  if constexpr (std::derived_from<Argument, detail::ad::Argument>) {
    static_assert(!Argument::varies, "sporos::constant takes an array without a gradient");
    return detail::tape::AsConstant<Argument>{argument};
  } else if constexpr (detail::ad::is_fields<Argument>) {
    return detail::unpack(argument.parts,
                          [](auto const&... part) { return fields(sporos::constant(part)...); });
  } else {
    return argument;
  }
}

/// `autodiff_sum`, recorded. Its outputs are the gradients, the `virial`, the `terms` and the value
/// that goes `into` a View, so a loss may depend on forces. `f` must be generic in each array of
/// real numbers that is not marked `constant`.
template <class Exec, class F, class... Arguments>
auto autodiff_sum(TapeOn<Exec> const& on, Index terms, F const& f, Arguments const&... arguments) {
  using namespace detail::tape;
  Call<Exec> call(on.recorder(), "autodiff_sum");
  call.takes_object(f);
  name_sum(call, terms, arguments...);
  std::optional<decltype(sporos::autodiff_sum(on.exec(), terms, f, arguments...))> results;
  call.run([&] { results.emplace(sporos::autodiff_sum(on.exec(), terms, f, arguments...)); },
           SumReversal<Exec, F, Arguments...>(on.exec(), terms, f, arguments...));
  return *results; // NOLINT(bugprone-unchecked-optional-access): the call has run or thrown
}

} // namespace sporos
