// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/stack/sampler.hpp>

#include <Kokkos_Core.hpp>

// The filters' polynomials in `t`, a point's distance from its anchor pixel. `Taps` is the room for
// weights, which is at least the filter's own count. The rest stay as they are.

namespace sporos::detail::stack {

inline constexpr int most_taps = 4;

KOKKOS_FORCEINLINE_FUNCTION constexpr int tap_count(Filter filter) {
  if (filter <= Filter::nearest) return filter == Filter::linear ? 2 : 1;
  return filter == Filter::bspline2 ? 3 : 4;
}

/// Whether the anchor is the nearest pixel. Otherwise it is the one at or below the point.
KOKKOS_FORCEINLINE_FUNCTION constexpr bool is_centred(Filter filter) {
  return filter == Filter::nearest || filter == Filter::bspline2;
}

/// The taps before the anchor.
template <int Taps>
KOKKOS_FORCEINLINE_FUNCTION constexpr int leading_taps(Filter filter) {
  return Taps > 2 && filter > Filter::nearest ? 1 : 0;
}

/// They are factored so that a weight which vanishes at t = 0 is exactly zero there.
template <int Taps, class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void filter_weights(Filter filter, Real a, T const& t, T (&w)[Taps]) {
  constexpr Real one = 1;
  constexpr Real half = 0.5;
  if (Taps == 2 || filter <= Filter::nearest) {
    w[1] = filter == Filter::linear ? t : T(Real{0});
    w[0] = one - w[1];
  } else if (Taps == 3 || filter == Filter::bspline2) {
    if constexpr (Taps >= 3) {
      w[0] = half * (half - t) * (half - t);
      w[1] = Real{0.75} - t * t;
      w[2] = half * (half + t) * (half + t);
    }
  } else if constexpr (Taps == 4) {
    T const s = one - t;
    if (filter == Filter::cubic) {
      w[0] = a * t * s * s;
      w[1] = s * (one + t - (a + 2) * t * t);
      w[2] = t * (one + s - (a + 2) * s * s);
      w[3] = a * t * t * s;
    } else {
      w[0] = (one / 6) * s * s * s;
      w[1] = (one * 2 / 3) - t * t * (one - half * t);
      w[2] = (one * 2 / 3) - s * s * (one - half * s);
      w[3] = (one / 6) * t * t * t;
    }
  }
}

/// The weights' derivatives by `t`.
template <int Taps, class Real>
KOKKOS_FORCEINLINE_FUNCTION void filter_slopes(Filter filter, Real a, Real t, Real (&slope)[Taps]) {
  constexpr Real half = 0.5;
  if (Taps == 2 || filter <= Filter::nearest) {
    slope[1] = filter == Filter::linear ? 1 : 0;
    slope[0] = -slope[1];
  } else if (Taps == 3 || filter == Filter::bspline2) {
    if constexpr (Taps >= 3) {
      slope[0] = t - half;
      slope[1] = -2 * t;
      slope[2] = t + half;
    }
  } else if constexpr (Taps == 4) {
    Real const s = 1 - t;
    if (filter == Filter::cubic) {
      slope[0] = a * s * (1 - 3 * t);
      slope[1] = t * (a - 3 * (a + 2) * s);
      slope[2] = s * (3 * (a + 2) * t - a);
      slope[3] = a * t * (3 * s - 1);
    } else {
      slope[0] = -half * s * s;
      slope[1] = t * (3 * half * t - 2);
      slope[2] = s * (2 - 3 * half * s);
      slope[3] = half * t * t;
    }
  }
}

} // namespace sporos::detail::stack
