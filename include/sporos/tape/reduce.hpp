// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_scalar.hpp>
#include <sporos/expr.hpp>
#include <sporos/tape/detail/expressions.hpp>
#include <sporos/tape/tape.hpp>

namespace sporos {

/// `reduce`, recorded. Into a rank-0 View it gives the loss for `backward`: with `x` = {1, 3}
/// watched, `reduce(tape, loss, lazy(x) * lazy(x))` and `tape.backward(loss)` add {2, 6}.
template <class Exec, OutputArray Out, ReadableArray Source, class... Options>
void reduce(TapeOn<Exec> const& on, Out const& out, Source const& source,
            Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  constexpr Operation operation = picked<Operation::sum, Options...>;
  auto const node = lazy(source);
  Call<Exec> call(on.recorder(), "reduce");
  name_input<Out>(call, node, operation != Operation::sum && operation != Operation::mean);
  if constexpr (has_option<Partition, Options...>)
    call.selects_by(find_option<Partition>(options...).offsets);
  call.assigns(out);

  auto const adjoint = [=, exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
    if constexpr (pulls<Exec, Out, Source>) {
      auto const reverse = [&](auto const&... more) {
        unpack(options_of<Operation, AxisOption, SeveralAxes, KeepDims, Reproducible, Arena>(
                   options...),
               [&](auto const&... same) {
                 sporos::reduce_adjoint(exec, as_it_was<Role::input>(back, node),
                                        back.incoming(out), same..., more...);
               });
      };
      if constexpr (has_option<Partition, Options...>) {
        reverse(segments(back.values(find_option<Partition>(options...).offsets)), bounds::skip);
      } else {
        reverse();
      }
    }
  };
  call.run([&] { sporos::reduce(on.exec(), out, node, options...); }, adjoint);
}

template <class Exec, ReadableArray Source, class... Options>
double sum(TapeOn<Exec> const& /*on*/, Source const& /*source*/, Options const&... /*options*/) {
  static_assert(detail::ad::never<Exec>,
                "sporos::sum returns a number, which no tape can follow: use "
                "sporos::reduce into a rank-0 View");
  return 0;
}

} // namespace sporos
