// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/long_tape.hpp>
#include <sporos/ad/reverse.hpp>
#include <sporos/small/vector.hpp>

namespace sporos::detail::rule {

/// A math function of a layer's results. Its code is there once and not for each entry, or it would
/// not fit a GPU's cache for instructions.
template <class Rule, class T, class Tag, int N>
  requires(N > 8 && !ad::KinkedFor<Rule, Reverse<T, ad::LongTape<T>, Tag>>)
SPOROS_INLINE auto apply_to_entries(Rule /*rule*/,
                                    Vector<Reverse<T, ad::LongTape<T>, Tag>, N> const& x) {
  using S = Reverse<T, ad::LongTape<T>, Tag>;
  T values[N];
  decltype(Rule::derivative(values[0], values[0])) slopes[N];
  SPOROS_UNROLL
  for (int i = 0; i < N; ++i) values[i] = x[i].value();
  SPOROS_UNROLL_BY_2
  for (int i = 0; i < N; ++i) {
    T const operand = values[i];
    values[i] = apply_rule<Rule>(operand);
    slopes[i] = Rule::derivative(operand, values[i]);
  }
  Vector<S, N> y;
  SPOROS_UNROLL
  for (int i = 0; i < N; ++i)
    y[i] = S::template chain<ad::selects<Rule>>(values[i], ad::path<Rule>(x[i], slopes[i]));
  return y;
}

} // namespace sporos::detail::rule
