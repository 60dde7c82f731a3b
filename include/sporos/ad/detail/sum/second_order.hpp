// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/ad/detail/sweeps.hpp>
#include <sporos/core/backend/opaque.hpp>

// The further runs that a term of `hvp_sum` or `hessian_sum` may need.

namespace sporos::detail::ad {

/// A leaf that moves `factor` times as fast. If `AssumesMoving`, it moves even at a rate of 0.
template <bool AssumesMoving>
struct Turn {
  int factor;

  template <class X>
  SPOROS_INLINE auto operator()(X const& x, int /*leaf*/) const {
    if constexpr (OnRay<X>) {
      auto const& core = core_of(x);
      return in_place_of(
          x, CoreOf<X>(core.value(), 0, factor * core.tangent(0), AssumesMoving || core.moves()));
    } else {
      return x;
    }
  }
};

/// Takes `other`, which went the opposite way, into a line of a Hessian; see `from_both_sides`.
template <class T, int Leaves>
SPOROS_INLINE void take_mean(Derivatives<T, Leaves>& line, Derivatives<T, Leaves> const& other) {
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < Leaves; ++i) line.by[i] = (line.by[i] / 2) - (other.by[i] / 2);
}

/// Completes a line that has been swept one way, with no need for a tape.
template <class Call, class Result>
SPOROS_INLINE void add_other_side(Call const& call, Result& line) {
  if (!line.met_kink) return;
  Result other;
  sweep_seldom(ChangedCall<Call, Turn<false>>{{}, call, {-1}}, other);
  take_mean(line, other);
}

/// Finds a line in forward mode. One copy of the function's code serves both sides.
template <class Call, class Result>
SPOROS_INLINE void sweep_both_sides(Call const& call, Result& line) {
  SPOROS_NO_UNROLL
  for (int sign = 1;; sign = -1) {
    Result side;
    sweep_forward(ChangedCall<Call, Turn<false>>{{}, call, {sign}}, side);
    if (sign < 0) return take_mean(line, side);
    line = side;
    if (!side.met_kink) return;
  }
}

/// Leaving out the leaves that do not move costs a GPU a choice in most operations, and matters
/// only where a slope is infinite. So this multiplies by their rate of 0, which then gives a NaN.
/// Returns false if the tape is too short.
template <int Nodes, class Call, class Result>
SPOROS_INLINE bool sweep_as_if_all_move(Call const& call, Result& result) {
  return sweep_locally<Nodes>(ChangedCall<Call, Turn<true>>{{}, call, {1}}, result);
}

template <class T, int Leaves>
SPOROS_INLINE bool has_nan(Derivatives<T, Leaves> const& line) {
  bool found = false;
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < Leaves; ++i) found |= is_nan(line.by[i].tangent(0));
  return found;
}

/// The same term. The compiler cannot see that, so it reads the inputs again, and does not keep
/// them in registers until then.
template <class Mode>
SPOROS_INLINE Term<Mode> afresh(Term<Mode> term) {
  forget_value(term.number, term.direction);
  if constexpr (Mode::listed) forget_value(term.place_in_list);
  return term;
}

} // namespace sporos::detail::ad
