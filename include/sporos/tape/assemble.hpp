// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/assemble.hpp>
#include <sporos/tape/detail/assemble.hpp>
#include <sporos/tape/tape.hpp>

namespace sporos {

/// `assemble`, recorded. `f` must be generic in each array of real numbers that is not marked
/// `constant`.
template <class Exec, class Outputs, class F, class... Arguments>
void assemble(TapeOn<Exec> const& on, Outputs const& outputs, Index terms, F const& f,
              Arguments const&... arguments) {
  using namespace detail;
  using namespace detail::tape;
  Call<Exec> call(on.recorder(), "assemble");
  unpack(ad::parts_of(outputs),
         [&](auto const&... part) { (name_output(call, part, added_role<Arguments...>), ...); });
  call.takes_object(f);
  name_arguments(call, arguments...);
  auto mask = ad::setting<ad::FixedRows>(arguments...);
  if constexpr (has_option<ad::FixedRows, Arguments...>) call.selects_by(mask);

  auto const adjoint = [=, exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
    if constexpr (any_varies<Arguments...>) {
      auto const incoming = OutputGradients<Exec, decltype(mask)>{back, mask}(outputs);
      unpack(joined(arguments_then<1>(back, arguments...), seed_then(back, arguments...)),
             [&](auto const&... then) { assemble_adjoint(exec, incoming, terms, f, then...); });
    }
  };
  call.run([&] { sporos::assemble(on.exec(), outputs, terms, f, arguments...); }, adjoint);
}

} // namespace sporos
