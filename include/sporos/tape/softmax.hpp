// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax.hpp>
#include <sporos/tape/detail/softmax.hpp>
#include <sporos/tape/tape.hpp>

// On a tape, `weights(w)` has a gradient too if `w` is followed.

namespace sporos {

/// `softmax`, recorded.
template <class Exec, OutputArray Result, ReadableArray Input, class... Options>
void softmax(TapeOn<Exec> const& on, Result const& y, Input const& x, Options const&... options) {
  detail::tape::record_softmax<detail::softmax::Form::softmax_adjoint>(
      "softmax", [&] { sporos::softmax(on.exec(), y, x, options...); }, on, y, x, options...);
}

/// `log_softmax`, recorded.
template <class Exec, OutputArray Result, ReadableArray Input, class... Options>
void log_softmax(TapeOn<Exec> const& on, Result const& y, Input const& x,
                 Options const&... options) {
  detail::tape::record_softmax<detail::softmax::Form::log_softmax_adjoint>(
      "log_softmax", [&] { sporos::log_softmax(on.exec(), y, x, options...); }, on, y, x,
      options...);
}

/// `logsumexp`, recorded.
template <class Exec, OutputArray Sums, ReadableArray Input, class... Options>
void logsumexp(TapeOn<Exec> const& on, Sums const& s, Input const& x, Options const&... options) {
  detail::tape::record_softmax<detail::softmax::Form::logsumexp_adjoint>(
      "logsumexp", [&] { sporos::logsumexp(on.exec(), s, x, options...); }, on, s, x, options...);
}

} // namespace sporos
