// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/erased_call.hpp>

// Options of all these: `axis`, `scale`, `mask`, `weights`, `segments` or `groups` with `bounds`,
// `scratch_budget`, a `Workspace`.

namespace sporos {

/// `y = exp(x) / sum(exp(x))` along an axis, by default the last: {0, log(3)} gives {0.25, 0.75}.
/// `y` may be `x`. A row with no entry above -inf gives 0, and one with +inf or NaN gives NaN.
template <ExecutionSpace Exec, OutputArray Result, ReadableArray Input, class... Options>
void softmax(Exec const& exec, Result const& y, Input const& x, Options const&... options) {
  using namespace detail::softmax;
  detail::Context context("softmax", exec, options...);
  run(context, forward_call<Form::softmax>(exec, context, y, x, options...));
}

/// The logarithm of `softmax`, accurate where that underflows: {5, -995} gives {0, -1000}.
template <ExecutionSpace Exec, OutputArray Result, ReadableArray Input, class... Options>
void log_softmax(Exec const& exec, Result const& y, Input const& x, Options const&... options) {
  using namespace detail::softmax;
  detail::Context context("log_softmax", exec, options...);
  run(context, forward_call<Form::log_softmax>(exec, context, y, x, options...));
}

/// `s = log(sum(exp(x)))`. `s` lacks the axis, or has one entry there for each segment or group.
/// Rows {0, log(3)} and {1000, 1000} give {log(4), 1000 + log(2)}.
template <ExecutionSpace Exec, OutputArray Sums, ReadableArray Input, class... Options>
void logsumexp(Exec const& exec, Sums const& s, Input const& x, Options const&... options) {
  using namespace detail::softmax;
  require_sums<Sums, Input, Options...>();
  detail::Context context("logsumexp", exec, options...);
  InputReader<Exec> const read{exec, context, detail::describe<Exec>(s)};
  SoftmaxCall call = call_with<Form::logsumexp>(read, options...);
  call.s = read.output;
  call.x = read(x, false);
  run(context, call);
}

/// What `softmax` would launch for these arguments, and why. It reads and writes no array.
template <ExecutionSpace Exec, OutputArray Result, InputArray Input, class... Options>
LaunchReport softmax_launch(Exec const& exec, Result const& y, Input const& x,
                            Options const&... options) {
  using namespace detail::softmax;
  detail::Context context("softmax_launch", exec, options...);
  return explain(context, forward_call<Form::softmax>(exec, context, y, x, options...));
}

} // namespace sporos
