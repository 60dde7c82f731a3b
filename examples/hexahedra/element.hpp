// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The energy of one hexahedron. Every force and stiffness in this example comes from it.
#pragma once

#include <sporos/ad.hpp>

namespace examples {

using Point = sporos::Vector<double, 3>;

/// A vector at each of the eight nodes.
template <class T>
using Nodal = sporos::Vector<sporos::Vector<T, 3>, 8>;

/// A corner of the cube from -1 to 1, in the order of VTK.
KOKKOS_INLINE_FUNCTION Point corner(int a) {
  return {a % 4 == 1 || a % 4 == 2 ? 1.0 : -1.0, a % 4 >= 2 ? 1.0 : -1.0, a >= 4 ? 1.0 : -1.0};
}

/// The gradient of the shape function of node `a`, at a point of that cube.
KOKKOS_INLINE_FUNCTION Point shape_gradient(int a, Point const& at) {
  Point const c = corner(a);
  Point const f = Point{1, 1, 1} + hadamard(c, at);
  return hadamard(c, Point{f[1] * f[2], f[0] * f[2], f[0] * f[1]}) / 8;
}

/// The energy in a unit of volume at the deformation gradient `f`, with Lamé's constants.
struct NeoHookean {
  double mu;
  double lambda;

  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Matrix<T, 3, 3> const& f) const {
    T const log_j = sporos::log(det(f));
    return mu * ((dot(f, f) - 3) / 2 - log_j) + lambda / 2 * log_j * log_j;
  }
};

/// The share of Gauss point `q`, from the nodes' displacements and their places at rest.
struct GaussPoint {
  NeoHookean material;

  template <class T>
  KOKKOS_FUNCTION T operator()(int q, Nodal<T> const& u, Nodal<double> const& rest) const {
    constexpr double abscissa = Kokkos::numbers::inv_sqrt3;
    Point const at = corner(q) * abscissa;
    auto const share = [&](int a, auto const& node) { return outer(node, shape_gradient(a, at)); };
    auto const jacobian = sporos::sum_over(rest, share);
    auto const f = (jacobian + sporos::sum_over(u, share)) * inverse(jacobian);
    return det(jacobian) * sporos::preaccumulate(material, f);
  }
};

struct Hexahedron {
  NeoHookean material;

  template <class T>
  KOKKOS_FUNCTION T operator()(Nodal<T> const& u, Nodal<double> const& rest) const {
    return sporos::sum_over(8, GaussPoint{material}, u, rest);
  }
};

} // namespace examples
