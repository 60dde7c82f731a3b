// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The area of a triangle and the volume of a tetrahedron, with their gradients.
#pragma once

#include <sporos/sporos.hpp>

namespace examples {

using Point = sporos::Vector<double, 3>;

KOKKOS_INLINE_FUNCTION Point difference(Point const& a, Point const& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

KOKKOS_INLINE_FUNCTION Point scaled(double s, Point const& a) {
  return {s * a[0], s * a[1], s * a[2]};
}

KOKKOS_INLINE_FUNCTION double dot(Point const& a, Point const& b) {
  return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
}

KOKKOS_INLINE_FUNCTION Point cross(Point const& a, Point const& b) {
  return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]),
          (a[0] * b[1]) - (a[1] * b[0])};
}

/// Returns the area of corners p(0) to p(2), and stores its gradient in dp (0 if it is flat).
template <class Corners>
KOKKOS_FUNCTION double triangle_area(Corners const& p, Corners const& dp) {
  Point const normal = cross(difference(p(1), p(0)), difference(p(2), p(0)));
  double const length = Kokkos::sqrt(dot(normal, normal));
  Point const half_unit_normal = scaled(length > 0 ? 0.5 / length : 0, normal);
  for (int i = 0; i < 3; ++i)
    dp(i) = cross(half_unit_normal, difference(p((i + 2) % 3), p((i + 1) % 3)));
  return length / 2;
}

/// Returns the volume of corners p(0) to p(3), and stores its gradient in dp (0 if it is flat).
template <class Corners>
KOKKOS_FUNCTION double tetrahedron_volume(Corners const& p, Corners const& dp) {
  Point const a = difference(p(1), p(0));
  Point const b = difference(p(2), p(0));
  Point const c = difference(p(3), p(0));
  double const determinant = dot(a, cross(b, c));
  double const factor = determinant == 0 ? 0 : Kokkos::copysign(1.0 / 6, determinant);
  dp(0) = scaled(factor, cross(difference(c, a), difference(b, a)));
  dp(1) = scaled(factor, cross(b, c));
  dp(2) = scaled(factor, cross(c, a));
  dp(3) = scaled(factor, cross(a, b));
  return Kokkos::abs(determinant) / 6;
}

} // namespace examples
