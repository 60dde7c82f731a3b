// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The gradients of the coordinates and of the weights, for any filter and number of axes.

#include "stack/cursor.hpp"

namespace sporos::detail::stack {

/// A value and its derivative along each axis.
template <class Real, int Dims>
struct Jet {
  Real value = 0;
  Real slope[Dims] = {};
};

/// `blend` with its derivatives. A pixel is left out of each sum in which its weight is zero.
template <int Axis = 0, int Dims, int Taps, class Real, class Int, class Read>
KOKKOS_FORCEINLINE_FUNCTION Jet<Real, Dims> blend_jet(AxisTaps<Taps, Real, Int> const (&axes)[Dims],
                                                      Int const (&stride)[Dims], Read const& read,
                                                      bool live, Int offset) {
  Jet<Real, Dims> sum;
  SPOROS_UNROLL
  for (int i = 0; i < Taps; ++i) {
    Real const weight = axes[Axis].weight[i];
    Real const slope = axes[Axis].slope[i];
    bool const counts = live && (weight != 0 || slope != 0);
    Int const at = offset + (axes[Axis].index[i] * stride[Axis]);
    Jet<Real, Dims> inner;
    if constexpr (Axis + 1 == Dims) {
      if (counts) inner.value = read(at);
    } else {
      if (Taps > 2 && !counts) continue;
      inner = blend_jet<Axis + 1>(axes, stride, read, counts, at);
    }
    sum.value += weighted(weight, inner.value);
    sum.slope[Axis] += weighted(slope, inner.value);
    SPOROS_UNROLL
    for (int d = Axis + 1; d < Dims; ++d) sum.slope[d] += weighted(weight, inner.slope[d]);
  }
  return sum;
}

template <class F, class Steps = EveryStep>
struct Slopes {
  using Real = typename F::Real;
  using Sums = Jet<Real, F::dims>;
  SampleJob const& job;
  Steps steps = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Cursor<F> point(job, job.images, thread);
    int const lanes = job.schedule.lanes();
    for (int step = 0; step < point.warp_steps(); ++step, job.schedule.advance(point.at)) {
      if (!steps.has(step)) continue;
      bool const is_own = step < point.count;
      Real const weight = is_own ? point.weight() : 0;
      point.locate(is_own && (weight != 0 || job.d_weights != nullptr));
      Sums sums = point.live ? over_channels(point) : Sums{};
      for (int distance = 1; distance < lanes; distance *= 2)
        add(sums, 1, warp::read_lane(sums, static_cast<int>(thread) ^ distance));
      if (is_own && point.lane == 0) store(point, weight, sums);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add(Sums& sums, Real factor, Sums const& term) {
    sums.value += factor * term.value;
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d) sums.slope[d] += factor * term.slope[d];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sums over_channels(Cursor<F> const& point) const {
    auto const read = [&](typename F::Int at) { return point.image.read(job.images, at); };
    Sums sums;
    SPOROS_NO_UNROLL
    for (int c = point.lane; c < job.channels; c += job.schedule.lanes()) {
      add(sums, point.value(c),
          blend_jet(point.axes, point.image.stride, read, true,
                    point.image.channel(job.images, c)));
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Cursor<F> const& point, Real weight,
                                         Sums const& sums) const {
    auto const put = [&](void* array, Index at, Real term) {
      Real& cell = static_cast<Real*>(array)[at];
      cell = job.overwrite ? term : cell + term;
    };
    if (job.d_weights != nullptr)
      put(job.d_weights, point.at[at_d_weights], point.is_nan ? not_a_number<Real>() : sums.value);
    if (job.d_coords == nullptr) return;
    bool const moves = point.live && job.sampler.filter != Filter::nearest;
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d) {
      if (point.axis_of(d) < 0) continue;
      Real const slope = job.framed ? sums.slope[d] / point.spacing[d] : sums.slope[d];
      put(job.d_coords, point.at[at_d_coords] + (point.axis_of(d) * job.d_coord_stride),
          moves || point.is_nan ? weighted(weight, moves ? slope : not_a_number<Real>()) : 0);
    }
  }
};

} // namespace sporos::detail::stack
