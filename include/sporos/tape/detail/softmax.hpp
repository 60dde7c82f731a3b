// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax.hpp>
#include <sporos/tape/detail/input_gradient.hpp>
#include <sporos/tape/detail/selections.hpp>
#include <sporos/tape/tape.hpp>

#include <concepts>

// A recorded call of the softmax family. Its adjoint goes straight to the compiled kernels.

namespace sporos::detail::tape {

/// `option` with `f(array)` in place of each array in it but the weights.
template <class T, class F>
auto with_selectors(T const& option, F const& f) {
  if constexpr (OptionOf<T, Masking>) {
    return sporos::mask(f(option.keep));
  } else if constexpr (expr::is_a<T, SegmentsOption>) {
    return sporos::segments(f(option.offsets));
  } else if constexpr (expr::is_a<T, GroupsOption>) {
    auto const where = with_indices(option.where, f);
    return GroupsOption<std::remove_const_t<decltype(where)>>{where, option.count};
  } else {
    return option;
  }
}

template <class Exec, class T>
auto option_then(Backward<Exec> const& back, T const& option) {
  if constexpr (OptionOf<T, Weighting>) {
    return sporos::weights(values_of(back, option.values));
  } else {
    return with_selectors(option, [&](auto const& array) { return values_of(back, array); });
  }
}

template <softmax::Form Which, class Exec, class Result, class Input, class... Options>
void reverse_softmax(Exec const& exec, Backward<Exec> const& back, Result const& y, Input const& x,
                     Options const&... options) {
  constexpr bool has_weights = has_option<Weighting, Options...>;
  Context context("softmax_adjoint", exec, options...);
  softmax::InputReader<Exec> const read{exec, context, {}};
  auto const kept = tuple_of(option_then(back, options)...);
  softmax::SoftmaxCall call =
      unpack(kept, [&](auto const&... all) { return softmax::call_with<Which>(read, all...); });
  call.bounds = adjoint_bounds<Options...>.value;

  InputGradient const dx(back, x, !has_weights);
  call.result = dx.target().array;
  call.overwrite = dx.target().overwrite;
  [[maybe_unused]] auto const input = values_of(back, x);
  Array const output = describe<Exec>(y);
  if constexpr (Which == softmax::Form::logsumexp_adjoint) {
    call.x = read(input);
    call.s = call.ds = back.erased.incoming(output);
  } else {
    call.y = back.erased.result(output);
    call.dy = back.erased.incoming(output);
  }
  if constexpr (has_weights) {
    // The weights may be the input itself, and the kernel takes only gradients that lie apart.
    auto const weights = lazy(find_option<Weighting>(options...).values);
    InputGradient const dw(back, weights, false);
    if (is_followed(back, weights)) call.d_weights = dw.target().array;
    if (call.d_weights && !call.x) call.x = read(input);
    softmax::run(context, call);
    if (call.d_weights) dw.finish(exec);
  } else {
    softmax::run(context, call);
  }
  dx.finish(exec);
}

template <softmax::Form Which, class Exec, class Result, class Input, class... Options>
void record_softmax(char const* function, FunctionRef<void()> forward, TapeOn<Exec> const& on,
                    Result const& y, Input const& x, Options const&... options) {
  Call<Exec> call(on.recorder(), function);
  [[maybe_unused]] auto const name_selector = [&](auto const& array) {
    name_leaves<Role::selector>(call, expr::node_of(array), true);
    return array;
  };
  (with_selectors(options, name_selector), ...);
  constexpr bool sums = Which == softmax::Form::logsumexp_adjoint;
  bool needs_input = sums;
  if constexpr (has_option<Weighting, Options...>) {
    auto const weights = lazy(find_option<Weighting>(options...).values);
    name_input<Result>(call, weights, true);
    needs_input |= is_followed(call, weights);
  }
  name_input<Result>(call, x, needs_input);
  sums ? call.assigns(y) : call.assigns_and_keeps(y);
  call.run(forward, [=, exec = on.exec()](Backward<Exec> const& back) {
    reverse_softmax<Which>(exec, back, y, x, options...);
  });
}

} // namespace sporos::detail::tape
