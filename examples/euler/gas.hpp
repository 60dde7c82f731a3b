// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Euler's equations for air, as the terms of a finite-volume residual. The free stream has density
// and speed of sound 1.
#pragma once

#include <sporos/ad.hpp>

namespace examples {

using sporos::Vector;

inline constexpr double heat_ratio = 1.4;

/// Density, momentum and energy.
template <class T>
using Gas = Vector<T, 4>;

/// The two nodes of a face. Its first cell lies to the left of the way from one to the other.
template <class T>
using Face = Vector<Vector<T, 2>, 2>;

/// It points out of the first cell, and is as long as the face.
template <class X>
KOKKOS_FUNCTION Vector<X, 2> normal_of(Face<X> const& face) {
  return {face[1][1] - face[0][1], face[0][0] - face[1][0]};
}

template <class T>
KOKKOS_FUNCTION T pressure_of(Gas<T> const& u) {
  return (heat_ratio - 1) * (u[3] - (((u[1] * u[1]) + (u[2] * u[2])) / (2 * u[0])));
}

/// What the gas carries through a face, and its fastest wave there.
template <class T>
struct Carried {
  Gas<T> flux;
  T speed;
};

template <class T, class X>
KOKKOS_FUNCTION Carried<sporos::Scalar<T, X>> carried(Gas<T> const& u, Vector<X, 2> const& n) {
  T const p = pressure_of(u);
  auto const across = ((u[1] * n[0]) + (u[2] * n[1])) / u[0];
  return {{u[0] * across, (u[1] * across) + (p * n[0]), (u[2] * across) + (p * n[1]),
           (u[3] + p) * across},
          sporos::abs(across) + sporos::sqrt(+heat_ratio * dot(n, n) * p / u[0])};
}

template <class A, class B, class X>
KOKKOS_FUNCTION auto rusanov(Gas<A> const& inside, Gas<B> const& outside, Face<X> const& face) {
  auto const a = carried(inside, normal_of(face));
  auto const b = carried(outside, normal_of(face));
  return (a.flux + b.flux - ((outside - inside) * sporos::max(a.speed, b.speed))) / 2;
}

struct BetweenCells {
  template <class T, class X>
  KOKKOS_FUNCTION auto operator()(Vector<Gas<T>, 2> const& u, Face<X> const& face) const {
    auto const flux = rusanov(u[0], u[1], face);
    return Vector<std::remove_const_t<decltype(flux)>, 2>{flux, -flux};
  }
};

struct AtBoundary {
  Gas<double> free_stream;

  /// Only the pressure acts on a wall.
  template <class T, class X>
  KOKKOS_FUNCTION Vector<Gas<sporos::Scalar<T, X>>, 1>
  operator()(Vector<Gas<T>, 1> const& u, Face<X> const& face, bool is_wall) const {
    if (!is_wall) return {rusanov(u[0], free_stream, face)};
    auto const force = normal_of(face) * pressure_of(u[0]);
    return {{{0, force[0], force[1], 0}}};
  }
};

/// The part of the lift's coefficient that a face of the boundary has.
struct Lift {
  Vector<double, 2> up; ///< across the free stream, over its dynamic pressure and the chord

  template <class T, class X>
  KOKKOS_FUNCTION sporos::Scalar<T, X> operator()(Vector<Gas<T>, 1> const& u, Face<X> const& face,
                                                  bool is_wall) const {
    if (!is_wall) return 0;
    return dot(normal_of(face), up) * pressure_of(u[0]);
  }
};

/// The backward Euler step of a cell, at a Courant number of 1.
struct Inertia {
  template <class T>
  KOKKOS_FUNCTION Gas<T> operator()(Gas<T> const& u, Gas<double> const& before,
                                    double perimeter) const {
    return (u - before) * perimeter;
  }
};

} // namespace examples
