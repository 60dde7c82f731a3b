// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/fast_math_guards.hpp>
#include <sporos/core/lift.hpp>
#include <sporos/stack/detail/filters.hpp>
#include <sporos/stack/sampler.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>
#include <concepts>
#include <limits>

// From a coordinate to the pixels that it touches. Every kernel of this part goes through here, so
// values and gradients follow one rule at every edge.

namespace sporos::detail::stack {

template <class Real>
inline constexpr Real largest = std::numeric_limits<Real>::max();

/// Extents stay below this, so that an `Int` holds two periods of a border.
template <class Int>
inline constexpr Int extent_limit = Int{1} << ((8 * sizeof(Int)) - 2);

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real x) {
  if constexpr (assumes_finite_math) return detail::is_finite(x);
  return Kokkos::fabs(x) <= largest<Real>; // a form that vectorises
}

/// The largest number of its sign stands in for an infinity or NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real made_finite(Real x) {
  if (is_finite(x)) return x;
  return has_minus_sign(x) ? -largest<Real> : largest<Real>;
}

/// `weight * x`, except that a weight of zero leaves out whatever `x` holds.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real weighted(Real weight, Real x) {
  return weight != 0 ? weight * x : Real{0};
}

/// A coordinate `x` is at `scale * x + shift` in pixels.
template <class Real>
struct PixelMap {
  Real scale;
  Real shift;
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION PixelMap<Real> pixel_map(Coordinates coordinates, Real extent) {
  constexpr Real half = 0.5;
  if (coordinates >= Coordinates::edges) {
    Real const middle = half * (extent - 1);
    return {coordinates == Coordinates::edges ? half * extent : middle, middle};
  }
  return {coordinates == Coordinates::unit ? extent : 1,
          coordinates == Coordinates::pixel ? 0 : -half};
}

/// A whole number of any size, modulo `period`. It is exact, and rare enough to stay out of line.
/// Unless GCC knows that it writes nothing, it does not fold a constant sampler.
[[gnu::noinline, gnu::const]] KOKKOS_INLINE_FUNCTION Index far_remainder(double whole,
                                                                         Index period) {
  return static_cast<Index>(Kokkos::fmod(made_finite(whole), static_cast<double>(period)));
}

/// The pixels that a coordinate touches along one axis.
template <int Taps, class T, class Int>
struct AxisTaps {
  using Real = Primal<T>;

  Int index[Taps];  ///< -1 outside a zero border
  T weight[Taps];   ///< 0 there, and beyond the filter's own taps
  Real slope[Taps]; ///< the weight's derivative by the coordinate
  bool interior;    ///< the taps are consecutive pixels
  bool reaches;     ///< some tap is a pixel

  /// `x` may be anything, but the taps mean something only if it is finite and `extent` positive.
  KOKKOS_FORCEINLINE_FUNCTION void place(Sampler const& sampler, PixelMap<Real> map, T const& x,
                                         Int extent) {
    T const position = as_written<T>(x * map.scale + map.shift);
    // Under fast math, NaN may pass any of the comparisons below.
    Real const at = assumes_finite_math ? made_finite(primal(position)) : primal(position);
    using std::rint; // as Kokkos does from version 5 on
    Real anchor = rint(at);
    // Not a branch, which a CPU would mispredict half the time.
    if (!is_centred(sampler.filter)) anchor -= static_cast<Real>(static_cast<int>(anchor > at));
    T const t = is_finite(primal(position)) ? as_written<T>(position - anchor) : T(Real{0});

    SPOROS_UNROLL
    for (int i = 0; i < Taps; ++i) {
      weight[i] = T(Real{0});
      slope[i] = 0;
    }
    auto const a = static_cast<Real>(sampler.cubic_a);
    filter_weights(sampler.filter, a, t, weight);
    filter_slopes(sampler.filter, a, primal(t), slope);

    constexpr auto far = Real{1.5} * static_cast<Real>(extent_limit<Int>);
    bool const is_near = Kokkos::fabs(anchor) < far;
    int const lead = leading_taps<Taps>(sampler.filter);
    Int const first = static_cast<Int>(is_near ? anchor : Kokkos::copysign(far, anchor)) - lead;
    SPOROS_UNROLL
    for (int i = 0; i < Taps; ++i) {
      index[i] = first + i;
      slope[i] *= map.scale;
    }
    reaches = true;
    interior = first >= 0 && first <= extent - Taps;
    if (interior) [[likely]] {
      return;
    }
    if (sampler.border <= Border::zero) {
      cut(sampler, extent);
    } else {
      Int const period = period_of(sampler.border, extent);
      Int const near = is_near ? first : static_cast<Int>(far_remainder(anchor, period)) - lead;
      fold(sampler.border, near % period, period, extent);
    }
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static Int period_of(Border border, Int extent) {
    if (extent <= 1) return 1;
    return border == Border::wrap ? extent : 2 * (border == Border::reflect ? extent - 1 : extent);
  }

  KOKKOS_FORCEINLINE_FUNCTION void cut(Sampler const& sampler, Int extent) {
    bool const clamps = sampler.border == Border::clamp;
    reaches = clamps || (index[0] > -tap_count(sampler.filter) && index[0] < extent);
    SPOROS_UNROLL
    for (int i = 0; i < Taps; ++i) {
      if (index[i] >= 0 && index[i] < extent) continue;
      if (clamps) {
        index[i] = index[i] < 0 ? 0 : extent - 1;
      } else {
        index[i] = -1;
        weight[i] = T(Real{0});
        slope[i] = 0;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void fold(Border border, Int phase, Int period, Int extent) {
    Int const mirror = border == Border::symmetric ? period - 1 : period;
    if (phase < 0) phase += period;
    SPOROS_UNROLL
    for (int i = 0; i < Taps; ++i) {
      index[i] = phase < extent ? phase : mirror - phase;
      phase = phase + 1 == period ? 0 : phase + 1;
    }
  }
};

/// The weighted sum of `read(offset)` over the taps from axis `Axis` on. A pixel of weight zero is
/// not read, and nor is any unless the point is `live`.
template <int Axis = 0, int Dims, int Taps, std::floating_point Real, class Int, class Read>
KOKKOS_FORCEINLINE_FUNCTION Real blend(AxisTaps<Taps, Real, Int> const (&axes)[Dims],
                                       Int const (&stride)[Dims], Read const& read, bool live,
                                       Int offset = 0) {
  Real sum = 0;
  SPOROS_UNROLL
  for (int i = 0; i < Taps; ++i) {
    Real const weight = axes[Axis].weight[i];
    bool const counts = live && !equals_zero(weight);
    Int const at = offset + (axes[Axis].index[i] * stride[Axis]);
    if constexpr (Axis + 1 == Dims) {
      sum += weight * (counts ? read(at) : Real{0});
    } else if (Taps == 2 ||
               counts) { // Without a branch, a GPU has all the loads under way at once.
      sum += weight * blend<Axis + 1>(axes, stride, read, counts, at);
    }
  }
  return sum;
}

} // namespace sporos::detail::stack
