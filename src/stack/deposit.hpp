// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Adds each point's values to the pixels around it, for any filter and number of axes.
//
// Atomic additions to one address take turns, and sorted particles make many of those. So
// neighbouring lanes with the same taps first sum their terms, and one of them adds the sums.

#include <sporos/core/fixed_point.hpp>

#include "stack/cursor.hpp"

#include <cstdint>

namespace sporos::detail::stacks {

/// The runs of neighbouring lanes that have one key. A negative key matches none.
struct Runs {
  int lane = 0;
  int behind = 0; ///< the lanes after this one in its run
  int reach = 1;  ///< no run of the warp is longer
  bool leads = true;

  Runs() = default;

  KOKKOS_FORCEINLINE_FUNCTION Runs(Index thread, std::int64_t key)
      : lane(static_cast<int>(thread) & (warp::size - 1)) {
    std::int64_t const before = warp::read_lane(key, lane - 1);
    leads = lane == 0 || key < 0 || key != before;
    warp::Mask const later = warp::ballot(leads) >> lane >> 1;
    behind = later != 0 ? Kokkos::Experimental::countr_zero_builtin(later) : warp::size - 1 - lane;
    while (!warp::all(behind < reach)) reach *= 2;
  }

  /// Leaves each run's sums in its first lane.
  template <class Real, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void sum(Real (&terms)[Count]) const {
    SPOROS_NO_UNROLL
    for (int distance = 1; distance < reach; distance *= 2) {
      SPOROS_UNROLL
      for (Real& term : terms) {
        Real const other = warp::read_lane(term, lane + distance);
        if (distance <= behind) term += other;
      }
    }
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_real(Sink::Mode mode, Real* cell, Real term) {
  if (warp::size == 1 && mode == Sink::Mode::exclusive) {
    *cell += term;
  } else {
    add_to_global(cell, term);
  }
}

template <class Real>
[[gnu::noinline]] KOKKOS_FUNCTION void add_in_any_mode(Sink sink, void* cells, Index at,
                                                       Real term) {
  if (sink.mode <= Sink::Mode::exclusive)
    return add_real(sink.mode, static_cast<Real*>(cells) + at, term);
  using Fixed = FixedPoint<Real>;
  std::int32_t* const scale = static_cast<std::int32_t*>(cells) + at;
  if (sink.mode == Sink::Mode::scales) {
    if (peek(scale) < Fixed::scale_of(term)) DeviceAtomics::max(scale, Fixed::scale_of(term));
    return;
  }
  auto const limbs = Fixed::to_limbs(term, *scale);
  for (int i = 0; i < Fixed::limb_count; ++i)
    DeviceAtomics::add(sink.limbs + ((scale - sink.scales) * Fixed::limb_count) + i, limbs.limb[i]);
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

  Job const& job;
  Sink sink;
  Steps steps = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Cursor<F> point(job, job.targets, thread);
    for (int step = 0; step < point.warp_steps(); ++step, job.walk.advance(point.at)) {
      if (!steps.has(step)) continue;
      bool const is_own = step < point.count;
      Real const weight = is_own ? point.weight() : 0;
      // Asked for early, so that it arrives with the coordinates.
      Real const value = is_own && point.lane < job.channels ? point.value(point.lane) : 0;
      point.locate(weight != 0);
      Runs runs;
      if (merges && job.walk.lane_bits == 0) runs = Runs(thread, key_of(point));
      over_channels(point, runs, weight, value);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void over_channels(Cursor<F> const& point, Runs const& runs,
                                                 Real weight, Real first_value) const {
    SPOROS_NO_UNROLL
    for (int first = 0; first < job.channels; first += job.walk.lanes()) {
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
    if (!runs.leads) return;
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
      add_real(sink.mode, static_cast<Real*>(cells) + at, term);
    } else {
      add_in_any_mode(sink, cells, at, term);
    }
  }
};

} // namespace sporos::detail::stacks
