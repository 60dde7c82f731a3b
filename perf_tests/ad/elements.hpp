// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/energies.hpp"

// Elements with several quadrature points, and their energies as a user writes them.

namespace perf::ad {

/// Bit `d` of a node or of a point says on which side of axis `d` it lies.
struct Hexahedron {
  static constexpr int nodes = 8;
  static constexpr int points = 8;
  static constexpr double weight = 1;

  KOKKOS_FORCEINLINE_FUNCTION static Point shape_gradient(int node, int point) {
    constexpr double gauss = 0.57735026918962576;
    auto const half = [&](int axis) { return ((node >> axis) & 1) != 0 ? 0.5 : -0.5; };
    auto const hat = [&](int axis) {
      return 0.5 + (half(axis) * (((point >> axis) & 1) != 0 ? gauss : -gauss));
    };
    return {half(0) * hat(1) * hat(2), hat(0) * half(1) * hat(2), hat(0) * hat(1) * half(2)};
  }
};

/// The corners, and then the middles of the edges 01, 02, 03, 12, 13 and 23.
struct QuadraticTetrahedron {
  static constexpr int nodes = 10;
  static constexpr int points = 4;
  static constexpr double weight = 1.0 / 24;

  KOKKOS_FORCEINLINE_FUNCTION static int end_of(int node, int which) {
    return ((which == 0 ? 0x2110003210 : 0x3323213210) >> (4 * node)) & 3;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Point shape_gradient(int node, int point) {
    auto const share = [&](int corner) {
      return corner == point ? 0.5854101966249685 : 0.1381966011250105;
    };
    auto const slope = [](int corner) {
      return corner == 0
                 ? Point{-1, -1, -1}
                 : Point{corner == 1 ? 1. : 0., corner == 2 ? 1. : 0., corner == 3 ? 1. : 0.};
    };
    int const a = end_of(node, 0);
    int const b = end_of(node, 1);
    return a == b ? slope(a) * (4 * share(a) - 1) : 4 * (slope(a) * share(b) + slope(b) * share(a));
  }
};

template <class Element, class T>
using Nodes = sporos::Vector<sporos::Vector<T, 3>, Element::nodes>;

/// The gradient of `x` by the element's own coordinates.
template <class Element, class T>
KOKKOS_FORCEINLINE_FUNCTION auto gradient_at(Nodes<Element, T> const& x, int point) {
  return sporos::sum_over(
      x, [&](int a, auto const& node) { return outer(node, Element::shape_gradient(a, point)); });
}

/// What the rest state gives a quadrature point.
struct Frame {
  Tensor inverse;
  double volume;
};

template <class Element>
using Frames = Kokkos::Array<Frame, Element::points>;

template <class Element>
KOKKOS_FORCEINLINE_FUNCTION Frame frame_at(Nodes<Element, double> const& rest, int point) {
  Tensor const jacobian = gradient_at<Element>(rest, point);
  return {inverse(jacobian), Element::weight * Kokkos::abs(det(jacobian))};
}

template <class Element>
KOKKOS_FORCEINLINE_FUNCTION Frame frame_at(Frames<Element> const& stored, int point) {
  return stored[point];
}

/// Neo-Hookean, and `WithIf` stiffer when it is compressed.
template <bool WithIf>
struct Rubber {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Matrix<T, 3, 3> const& f) const {
    T const j = det(f);
    T const log_j = sporos::log(j);
    T energy = (dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j;
    if (WithIf && j < 1) energy += 10 * sporos::pow(1 - j, 3);
    return energy;
  }
};

/// `Apart` has the material differentiated by itself.
template <class Element, class Material, bool Apart>
struct AtPoint {
  template <class T, class Rest>
  KOKKOS_FUNCTION T operator()(int point, Nodes<Element, T> const& x, Rest const& rest) const {
    Frame const frame = frame_at<Element>(rest, point);
    auto const f = gradient_at<Element>(x, point) * frame.inverse;
    if constexpr (Apart) {
      return frame.volume * sporos::preaccumulate(Material{}, f);
    } else {
      return frame.volume * Material{}(f);
    }
  }
};

template <class Element, bool WithIf>
struct ElementEnergy {
  template <class T, class Rest>
  KOKKOS_FUNCTION T operator()(Nodes<Element, T> const& x, Rest const& rest) const {
    return sporos::sum_over(Element::points, AtPoint<Element, Rubber<WithIf>, WithIf>{}, x, rest);
  }
};

template <class Element>
struct PlainLoopEnergy {
  template <class T, class Rest>
  KOKKOS_FUNCTION T operator()(Nodes<Element, T> const& x, Rest const& rest) const {
    T energy = 0;
    for (int point = 0; point < Element::points; ++point)
      energy += AtPoint<Element, Rubber<false>, false>{}(point, x, rest);
    return energy;
  }
};

} // namespace perf::ad
