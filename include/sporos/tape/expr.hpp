// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr.hpp>
#include <sporos/tape/detail/expressions.hpp>
#include <sporos/tape/tape.hpp>

namespace sporos {

/// `assign`, recorded. The tape follows the Views of an expression. It throws `Error` if the
/// function of a `generate` or an `apply` has captured one that is followed.
template <class Exec, OutputArray Out, class Source, class... Options>
void assign(TapeOn<Exec> const& on, Out const& out, Source const& source,
            Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  auto const node = lazy(source);
  Call<Exec> call(on.recorder(), "assign");
  name_input<Out>(call, node, false);
  call.assigns(out);
  call.run([&] { sporos::assign(on.exec(), out, node, options...); },
           [=, exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
             if constexpr (pulls<Exec, Out, Source>)
               pull(exec, back, node, back.incoming(out), options...);
           });
}

} // namespace sporos
