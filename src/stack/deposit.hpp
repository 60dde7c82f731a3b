// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Adds each point's values to the pixels around it, for any filter and number of axes.
//
// Atomic additions to one address take turns, and sorted particles make many of those. So
// neighbouring lanes with the same taps first sum their terms, and one of them adds the sums.

#include <sporos/accumulate/detail/runs.hpp>

#include "stack/cursor.hpp"

#include <cstdint>

namespace sporos::detail::stack {

template <class Real>
[[gnu::noinline]] KOKKOS_FUNCTION void add_in_any_mode(MemberWriter const& to, void* member,
                                                       Index at, Real term) {
  to.add<true>(member, at, term);
}

template <class F, class Steps = EveryStep>
struct Deposit {
  using Real = typename F::Real;
  using Int = typename F::Int;
  static constexpr int dims = F::dims;
  static constexpr int taps = F::taps;
  static constexpr int planes = dims == 3 ? taps : 1;
  static constexpr int rows = dims >= 2 ? taps : 1;
  static constexpr bool merges = F::direct && warp::size > 1 && std::same_as<Steps, EveryStep>;

  SampleJob const& job;
  MemberWriter to;
  Steps steps = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Cursor<F> point(job, job.targets, thread);
    for (int step = 0; step < point.warp_steps(); ++step, job.schedule.advance(point.at)) {
      if (!steps.has(step)) continue;
      bool const is_own = step < point.count;
      Real const weight = is_own ? point.weight() : 0;
      // Asked for early, so that it arrives with the coordinates.
      Real const value = is_own && point.lane < job.channels ? point.value(point.lane) : 0;
      point.locate(weight != 0);
      Runs runs;
      if (merges && job.schedule.lane_bits == 0) {
        std::int64_t const key = key_of(point);
        runs = Runs(warp::lane(), key, key >= 0);
      }
      over_channels(point, runs, weight, value);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void over_channels(Cursor<F> const& point, Runs const& runs,
                                                 Real weight, Real first_value) const {
    SPOROS_NO_UNROLL
    for (int first = 0; first < job.channels; first += job.schedule.lanes()) {
      int const c = first + point.lane;
      bool const counts = point.live && c < job.channels;
      Real const value = counts && first > 0 ? point.value(c) : first_value;
      if (merges || counts)
        spread(point, runs, point.image.channel(job.targets, c), counts ? weight * value : 0);
    }
  }

  /// Points with one key have the same taps.
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t key_of(Cursor<F> const& point) {
    bool interior = point.live;
    Int first = 0;
    SPOROS_UNROLL
    for (int d = 0; d < dims; ++d) {
      interior = interior && point.axes[d].interior;
      first += point.axes[d].index[0] * point.image.stride[d];
    }
    return interior ? (std::int64_t{point.slot} << 32) | first : -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void spread(Cursor<F> const& point, Runs const& runs, Int channel,
                                          Real value) const {
    SPOROS_UNROLL
    for (int p = 0; p < planes; ++p) {
      Real const share = dims == 3 ? weighted(point.axes[0].weight[p], value) : value;
      Int const plane = dims == 3 ? point.axes[0].index[p] * point.image.stride[0] : 0;
      if (merges || share != 0) spread_in_plane(point, runs, channel + plane, share);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void spread_in_plane(Cursor<F> const& point, Runs const& runs,
                                                   Int plane, Real share) const {
    constexpr int row_axis = dims >= 2 ? dims - 2 : 0;
    auto const& across = point.axes[dims - 1];
    auto const& down = point.axes[row_axis];
    Int const* const stride = point.image.stride;
    Real terms[rows * taps];
    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      Real const of_row = dims >= 2 ? weighted(down.weight[r], share) : share;
      SPOROS_UNROLL
      for (int i = 0; i < taps; ++i) terms[(r * taps) + i] = weighted(across.weight[i], of_row);
    }
    if constexpr (merges) runs.sum(terms);
    if (!runs.leads()) return;
    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      Int const row = plane + (dims >= 2 ? down.index[r] * stride[row_axis] : 0);
      SPOROS_UNROLL
      for (int i = 0; i < taps; ++i)
        add(point.image.data, row + (across.index[i] * stride[dims - 1]), terms[(r * taps) + i]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(void* cells, Int at, Real term) const {
    if (term == 0) return;
    if constexpr (F::direct) {
      to.add<false>(cells, at, term);
    } else {
      add_in_any_mode(to, cells, at, term);
    }
  }
};

} // namespace sporos::detail::stack
