// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/detail/axes.hpp>

#include <Kokkos_Core.hpp>

// The divided difference (g(b) - g(a)) / (b - a) of a function that is known only by its code.
//
// The quotient loses its digits where a and b are close, and a quadrature of g' is wrong where they
// are not. What is close depends on g: for log(x) it is relative to x, and for log(1 + x) at 1e-12
// it is not. So both are worked out. If rounding in g can explain their difference, the quadrature
// is the better, and otherwise the quotient is.

namespace sporos::detail::ad {

template <class Real>
struct Chord {
  Real rise;  ///< g(b) - g(a)
  Real run;   ///< b - a
  Real ends;  ///< the mean of g' at the ends
  Real steep; ///< the size of g' there
  Real size;  ///< that of the numbers which were rounded on the way to `rise`
  Real doubt; ///< the same, if g adds its argument to a larger constant
  Real tie;   ///< a `run` up to this leaves `ends` right

  [[nodiscard]] SPOROS_INLINE bool is_point() const { return Kokkos::abs(run) <= tie; }

  /// Whether the quotient is right to two thirds of the digits.
  [[nodiscard]] SPOROS_INLINE bool is_long() const {
    constexpr Real share = sizeof(Real) == 4 ? 0x1p-8 : 0x1p-18;
    return doubt * share <= Kokkos::fmax(Kokkos::abs(rise), steep * Kokkos::abs(run));
  }

  /// In other units, such a constant is about as large as the length over which g' changes. That
  /// is `turn` along this chord, and tells something only if the chord is short beside its `reach`.
  SPOROS_INLINE void doubt_in_any_units(Real turn, Real reach) {
    constexpr Real farthest = sizeof(Real) == 4 ? 0x1p13 : 0x1p32;
    Real const length = Kokkos::abs(run);
    if (16 * length > reach || is_within_rounding(ends)) return;
    doubt += steep * Kokkos::fmin(steep / turn * length, farthest * reach) / 16;
  }

  [[nodiscard]] SPOROS_INLINE bool is_within_rounding(Real slope) const {
    return Kokkos::abs(rise - (slope * run)) <= 2 * small::rounding<Real> * size;
  }

  /// Whether `quadrature`, for which g' at the centre is `middle`, beats the quotient.
  [[nodiscard]] SPOROS_INLINE bool is_better(Real quadrature, Real middle) const {
    constexpr Real flat = sizeof(Real) == 4 ? 0x1p-9 : 0x1p-20;
    constexpr Real rounding = small::rounding<Real>;
    if (!is_finite(quadrature)) return false;
    if (is_within_rounding(quadrature)) return true;
    Real const apart = Kokkos::abs(rise - (quadrature * run));
    // Rounding that cannot be seen is blamed only if g' bends too little to be the cause.
    Real const bend = Kokkos::abs(middle - ends);
    return apart <= 1024 * rounding * doubt &&
           (bend <= flat * steep || 16 * bend * Kokkos::abs(run) <= apart);
  }

  /// The divided difference, with the `size` and `doubt` that it brings to a higher one.
  struct Slope {
    Real value;
    Real size;
    Real doubt;
  };

  /// `weight` is that of the centre: 2/3 for Simpson's rule.
  [[nodiscard]] SPOROS_INLINE Slope slope(Real middle, Real weight = Real(2) / 3) const {
    if (is_point()) return {ends, steep, steep};
    Real const quadrature = ends + (weight * (middle - ends));
    if (is_better(quadrature, middle)) return {quadrature, steep, steep};
    Real const inverse = 1 / Kokkos::abs(run);
    return {rise / run, size * inverse, doubt * inverse};
  }
};

/// The square root of a rounding. Over that share of its argument, g' is a straight line.
template <class Real>
inline constexpr Real half_digits = sizeof(Real) == 4 ? 0x1p-12 : 0x1p-26;

/// The chord of a function that has the `values` and `slopes` at `a` and `b`.
template <class Real>
SPOROS_INLINE Chord<Real> chord_between(Real a, Real b, Vector<Real, 2> const& values,
                                        Vector<Real, 2> const& slopes) {
  Real const steep = Kokkos::fmax(Kokkos::abs(slopes[0]), Kokkos::abs(slopes[1]));
  Real const reach = Kokkos::fmax(Kokkos::abs(a), Kokkos::abs(b));
  Real const size = Kokkos::abs(values[0]) + Kokkos::abs(values[1]) + (steep * reach);
  // g' may be small here, as that of cos(x) - 1 is, and g'' then tells the size of g's parts.
  Real const changes = Kokkos::abs(values[1] - values[0]) + Kokkos::abs(slopes[1] - slopes[0]);
  Real const hidden = steep + (a == b ? 0 : changes / Kokkos::abs(b - a));
  Chord<Real> chord{.rise = values[1] - values[0],
                    .run = b - a,
                    .ends = (slopes[0] / 2) + (slopes[1] / 2),
                    .steep = steep,
                    .size = size,
                    .doubt = size + (reach < 1 ? hidden : 0),
                    .tie = half_digits<Real> * reach};
  chord.doubt_in_any_units(Kokkos::abs(slopes[1] - slopes[0]), reach);
  return chord;
}

} // namespace sporos::detail::ad
