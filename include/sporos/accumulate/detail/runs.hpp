// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// The bits of the multiples of `stride` within a warp, but for 0.
KOKKOS_FORCEINLINE_FUNCTION constexpr warp::Mask multiples_of(int stride, int warp_size) {
  warp::Mask bits = 0;
  for (int lane = stride; lane < warp_size; lane += stride) bits |= warp::Mask{1} << lane;
  return bits;
}

/// How many lanes on the run of `lane` ends. `followers` are the lanes that go on with a run.
KOKKOS_FORCEINLINE_FUNCTION int reach_of_run(warp::Mask followers, warp::Mask multiples, int lane,
                                             int warp_size) {
  warp::Mask const stops = (~followers >> lane) & multiples;
  return Kokkos::min(Kokkos::Experimental::countr_zero_builtin(stops), warp_size - lane);
}

/// Finds the lanes of a warp that follow each other, `stride` apart, with one key. Atomics on one
/// cell take turns, so such a run joins its terms first, and its first lane writes the total.
/// With keys {7, 7, 3, 7} and terms {1, 2, 3, 4}, lanes 0, 2 and 3 lead, with 3, 3 and 4.
/// The whole warp makes each call.
class Runs {
public:
  Runs() = default;

  /// A lane that does not `count` is in no run. `multiples` is `multiples_of(stride)`.
  template <class Key>
  KOKKOS_FORCEINLINE_FUNCTION Runs(int lane, Key key, bool counts, int stride = 1,
                                   warp::Mask multiples = ~warp::Mask{1})
      : lane_(lane), stride_(stride), multiples_(multiples) {
    Key const before = warp::read_lane(key, lane - stride);
    leads_ = lane < stride || key != before || !counts;
    followers_ = warp::ballot(!leads_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return leads_; }

  /// Gives a leading lane the total of its run.
  template <class Op, class Total>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total joined(Op const& op, Total total) const {
    if (followers_ == 0) return total;
    int const end = reach();
    SPOROS_UNROLL
    for (int times = 1; times < warp::size; times *= 2) {
      if (times * stride_ >= warp::size) break;
      Total const other = warp::read_lane(total, lane_ + (times * stride_));
      if (times * stride_ < end) total = op.join(total, other);
    }
    return total;
  }

  /// The same for several sums at once, in only as many steps as the longest run needs.
  template <class Real, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void sum(Real (&terms)[Count]) const {
    if (followers_ == 0) return;
    int const end = reach();
    SPOROS_NO_UNROLL
    for (int distance = stride_; warp::ballot(distance < end) != 0; distance *= 2) {
      SPOROS_UNROLL
      for (Real& term : terms) {
        Real const other = warp::read_lane(term, lane_ + distance);
        if (distance < end) term += other;
      }
    }
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int reach() const {
    return reach_of_run(followers_, multiples_, lane_, warp::size);
  }

  int lane_ = 0;
  int stride_ = 1;
  warp::Mask multiples_ = 0;
  warp::Mask followers_ = 0;
  bool leads_ = true;
};

} // namespace sporos::detail
