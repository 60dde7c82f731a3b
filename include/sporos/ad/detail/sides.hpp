// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/forward.hpp>

// A ray leaves a kink on one side, so second derivatives need a run for each direction. These steps
// serve the calls that have met one; see kinks.hpp.

namespace sporos::detail::ad {

/// Fills a line of a Hessian by `along(sign, line)`, which goes along a direction times `sign` and
/// returns whether it met a kink. Then the line is the mean of both sides. They agree if the
/// function is twice differentiable, and otherwise the mean keeps a penalty's Hessian symmetric.
template <class Real, int N, class Along>
SPOROS_INLINE bool from_both_sides(Real (&line)[N], Along const& along) {
  SPOROS_NO_UNROLL
  for (int sign = 1;; sign = -1) {
    Real side[N];
    bool const met_kink = along(sign, side);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N; ++i) line[i] = sign > 0 ? side[i] : (line[i] / 2) - (side[i] / 2);
    if (sign < 0 || !met_kink) return sign < 0;
  }
}

/// Makes `y` also move with `x`, at `slope`.
template <class S>
SPOROS_INLINE void add_path(S& y, S const& x, Primal<S> slope) {
  using Entry = Path<S, Primal<S>>;
  y = S::template chain<false>(y.value(), Entry{y, 1, true}, Entry{x, slope, true});
}

/// For derivatives `y` by `x` that met a kink, and that an enclosing call differentiates to the
/// third order or beyond: those are not known.
template <class S, int Outputs, int Inputs>
SPOROS_INLINE void make_unknown(S (&y)[Outputs], S const (&x)[Inputs]) {
  S spoiled(0);
  for (S const& input : x) add_path(spoiled, input, unknown<Primal<S>>());
  for (S& output : y) add_path(output, spoiled, 1);
}

/// The scalar with which `mend_at_kink` calls a function again.
template <class S>
using Probe = Forward<Primal<S>, 1, Ray<Probing>>;

/// For first derivatives `y` by `x` that met a kink inside another call, which follows many
/// directions at once or none. Keeps their values, and gives them their slopes by each of `x` anew.
/// `again(seed, y)` computes them from the leaves `seed(leaf, number)`, which are `Probe`s.
template <class S, int Outputs, int Inputs, class Again>
SPOROS_INLINE void mend_at_kink(S (&y)[Outputs], S const (&x)[Inputs],
                                [[maybe_unused]] Again const& again) {
  if constexpr (depth<S> > 1) {
    make_unknown(y, x);
  } else if constexpr (!OnRay<S>) {
    using Real = Primal<S>;
    for (S& output : y) output = primal(output);
    SPOROS_NO_UNROLL
    for (int j = 0; j < Inputs; ++j) {
      Real line[Outputs]{};
      from_both_sides(line, [&](int sign, Real* side) {
        Probe<S> moved[Outputs];
        again(
            [&](auto const& leaf, int number) {
              return in_place_of(leaf, Probe<S>(primal(leaf), 0, sign, number == j));
            },
            moved);
        for (int i = 0; i < Outputs; ++i) side[i] = moved[i].tangent(0);
        return true;
      });
      S input = x[0]; // found without a subscript, which would keep all of `x` in memory
      SPOROS_UNROLL_SMALL
      for (int k = 1; k < Inputs; ++k) input = k == j ? x[k] : input;
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < Outputs; ++i) add_path(y[i], input, line[i]);
    }
  }
}

} // namespace sporos::detail::ad
