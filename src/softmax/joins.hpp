// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/reals.hpp>
#include <sporos/core/backend/warp.hpp>
#include <sporos/softmax/detail/rules.hpp>

#include <Kokkos_Core.hpp>

// Joins the sums of parts of one row. Those of `x` have to be restated for a common maximum.

namespace sporos::detail::softmax {

template <bool ReadsOutput, class Real, class Exp>
KOKKOS_FORCEINLINE_FUNCTION void merge(Form form, Rule<Real, Exp> const& rule, Summary<Real>& row,
                                       Summary<Real> part) {
  if (!ReadsOutput && is_logarithmic(form)) return rule.join_excess(row, part);
  Real const max = Kokkos::fmax(row.max, part.max);
  if (!ReadsOutput) {
    rule.raise(row, max);
    rule.raise(part, max);
  }
  row = {max, row.sum + part.sum};
}

/// Every lane gets the sums of the whole warp.
template <bool ReadsOutput, class Real, class Exp>
KOKKOS_FORCEINLINE_FUNCTION void merge_warp(Form form, Rule<Real, Exp> const& rule,
                                            Summary<Real>& row, int thread) {
  if (!ReadsOutput && is_logarithmic(form)) {
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < warp::size; apart *= 2)
      rule.join_excess(row, warp::read_lane(row, thread ^ apart));
    return;
  }
  Real max = row.max;
  SPOROS_UNROLL
  for (int apart = 1; apart < warp::size; apart *= 2)
    max = Kokkos::fmax(max, warp::read_lane(max, thread ^ apart));
  if (!ReadsOutput) rule.raise(row, max);
  row.max = max;
  SPOROS_UNROLL
  for (int apart = 1; apart < warp::size; apart *= 2)
    row.sum += warp::read_lane(row.sum, thread ^ apart);
}

/// A warp's lanes share out the `count` sums, a power of two, that a group has in scratch. A lone
/// lane would have to join them all, so there the group halves them first: `absorb(other)` joins
/// that sum into the one at this thread's `place`. The whole team calls this. Returns what is left.
template <class Team, class Absorb>
KOKKOS_FORCEINLINE_FUNCTION int halve_sums(Team const& team, int place, int count,
                                           Absorb const& absorb) {
  SPOROS_NO_UNROLL
  while (warp::size == 1 && count > 1) {
    count /= 2;
    if (place < count) absorb(place + count);
    team.barrier();
  }
  return count;
}

} // namespace sporos::detail::softmax
