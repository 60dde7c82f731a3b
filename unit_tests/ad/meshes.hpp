// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"
#include "ad/types.hpp"

#include <cmath>
#include <random>
#include <vector>

namespace ad_test {

inline constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// A smooth function of a cell, for any positions: a cell may name a node twice.
struct Bending {
  template <class T, class Scale>
  KOKKOS_FUNCTION T operator()(Vector<Vector<T, 2>, 3> const& x, Scale const& scale) const {
    return scale * sporos::sin(cross(x[1] - x[0], x[2])) +
           sporos::sqrt(1 + squared_norm(x[0] + x[2]));
  }
};

/// Random triangles in the plane. The reference shares no code with `Bending`.
struct Triangles {
  int nodes;
  int count;
  std::vector<int> corners;
  Numbers x;
  Numbers scales;

  Triangles(int nodes, int count, unsigned seed)
      : nodes(nodes), count(count), x(random_numbers(2 * nodes, seed)),
        scales(random_numbers(count, seed + 1)) {
    std::mt19937 random(seed);
    for (int i = 0; i < 3 * count; ++i) corners.push_back(static_cast<int>(random() % nodes));
  }

  [[nodiscard]] Triangles repeated(int times) const {
    Triangles all = *this;
    all.count *= times;
    for (int i = 1; i < times; ++i) {
      all.corners.insert(all.corners.end(), corners.begin(), corners.end());
      all.scales.insert(all.scales.end(), scales.begin(), scales.end());
    }
    return all;
  }

  /// A corner outside the nodes is at the origin.
  [[nodiscard]] double term(Numbers const& at, int k) const {
    auto const p = [&](int j, int c) {
      int const node = corners[(3 * k) + j];
      return node >= 0 && node < nodes ? at[(2 * node) + c] : 0;
    };
    return scales[k] * std::sin((p(1, 0) - p(0, 0)) * p(2, 1) - (p(1, 1) - p(0, 1)) * p(2, 0)) +
           std::hypot(1, p(0, 0) + p(2, 0), p(0, 1) + p(2, 1));
  }

  [[nodiscard]] double energy(Numbers const& at, Numbers const& weights = {}) const {
    double total = 0;
    for (int k = 0; k < count; ++k) total += term(at, k) * (weights.empty() ? 1 : weights[k]);
    return total;
  }

  [[nodiscard]] Numbers gradient(Numbers const& at, Numbers const& weights = {}) const {
    return differences([&](Numbers const& moved) { return energy(moved, weights); }, at);
  }
};

/// The same in Views, with a gradient that starts at 1.
struct TriangleViews {
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> x;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> dx;
  Kokkos::View<int**, Kokkos::LayoutRight, Memory> cells;
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> scales;

  explicit TriangleViews(Triangles const& mesh)
      : x(view_of<double**>("X", mesh.x, mesh.nodes, 2)),
        dx(view_of<double**>("dX", Numbers(mesh.x.size(), 1), mesh.nodes, 2)),
        cells(view_of<int**>("cells", mesh.corners, mesh.count, 3)),
        scales(view_of<double*>("scales", mesh.scales, mesh.count)) {}

  template <class Cells, class... Options>
  [[nodiscard]] double sum(Cells const& indices, Options const&... options) const {
    auto const [energy] = sporos::autodiff_sum(Exec{}, scales.size(), Bending{},
                                               sporos::gathered<3, 2>(x, dx, indices),
                                               sporos::each(scales), options...);
    return energy;
  }
};

} // namespace ad_test
