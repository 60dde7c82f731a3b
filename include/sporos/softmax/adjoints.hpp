// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/erased_call.hpp>

// Each takes the options of its forward call, and `overwrite`. With `weights(w, dw, x)` it also
// gives the gradient of the weights. `dx` may be one of the inputs.

namespace sporos {

/// Adds the gradient of `softmax` to `dx`: the result {0.25, 0.75} and `dy` {16, 0} add {3, -3}.
template <ExecutionSpace Exec, GradientArray Gradient, ReadableArray Output, ReadableArray Incoming,
          class... Options>
void softmax_adjoint(Exec const& exec, Gradient const& dx, Output const& y, Incoming const& dy,
                     Options const&... options) {
  using namespace detail::softmax;
  detail::Context context("softmax_adjoint", exec, options...);
  run(context, adjoint_call<Form::softmax_adjoint>(exec, context, dx, y, dy, options...));
}

/// Adds the gradient of `log_softmax` to `dx`, given its result `y`:
/// `y` {log(0.25), log(0.75)} and `dy` {4, 0} add {3, -3}.
template <ExecutionSpace Exec, GradientArray Gradient, ReadableArray Output, ReadableArray Incoming,
          class... Options>
void log_softmax_adjoint(Exec const& exec, Gradient const& dx, Output const& y, Incoming const& dy,
                         Options const&... options) {
  using namespace detail::softmax;
  detail::Context context("log_softmax_adjoint", exec, options...);
  run(context, adjoint_call<Form::log_softmax_adjoint>(exec, context, dx, y, dy, options...));
}

/// Adds the gradient of `logsumexp` to `dx`: `x` {0, log(3)} and `ds` 4 add {1, 3}. Only the shape
/// of `s` counts: the sums are taken from `x` again, since `exp(x - s)` would magnify the rounding
/// of a large or half-precision `s`.
template <ExecutionSpace Exec, GradientArray Gradient, ReadableArray Input, InputArray Sums,
          ReadableArray Incoming, class... Options>
void logsumexp_adjoint(Exec const& exec, Gradient const& dx, Input const& x, Sums const& s,
                       Incoming const& ds, Options const&... options) {
  using namespace detail::softmax;
  require_alike<Input, Gradient>();
  require_sums<Sums, Input, Options...>();
  require_sums<Incoming, Input, Options...>();
  detail::Context context("logsumexp_adjoint", exec, options...);
  InputReader<Exec> const read{exec, context, detail::describe<Exec>(dx)};
  SoftmaxCall call = call_with<Form::logsumexp_adjoint>(read, options...);
  call.result = read.output;
  call.x = read(x);
  call.s = read(s);
  call.ds = read(ds, false);
  run(context, call);
}

} // namespace sporos
