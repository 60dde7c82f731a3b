// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The values at the points, for any filter and number of axes.

#include "stack/cursor.hpp"

namespace sporos::detail::stack {

template <class F, class Steps = EveryStep>
struct Sample {
  using Real = typename F::Real;
  SampleJob const& job;
  Steps steps = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Cursor<F> point(job, job.images, thread);
    auto const read = [&](typename F::Int at) { return point.image.read(job.images, at); };
    int const lanes = job.schedule.lanes();
    Real sum = 0; // of the lane's first channel; the others are summed where they are stored
    for (int step = 0; step < point.count; ++step, job.schedule.advance(point.at)) {
      if (!steps.has(step)) continue;
      Real const weight = point.weight();
      point.locate(weight != 0);
      SPOROS_NO_UNROLL
      for (int c = point.lane; c < job.channels; c += lanes) {
        Real value = point.is_nan ? not_a_number<Real>() : 0;
        if (point.live) {
          value = weight * blend(point.axes, point.image.stride, read, true,
                                 point.image.channel(job.images, c));
        }
        if (job.summed && step > 0) value += c == point.lane ? sum : point.value(c);
        if (c == point.lane) sum = value;
        point.value(c) = value;
      }
    }
  }
};

} // namespace sporos::detail::stack
