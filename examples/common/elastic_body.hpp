// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// A neo-Hookean body that is pulled along x, for the examples that solve for its shape.

#include "common/mesh.hpp"
#include "common/program.hpp"

#include <sporos/ad.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace examples {

using Field = Kokkos::View<double*>; ///< three numbers for each node

struct RestShape {
  sporos::Matrix<double, 3, 3> inverse;
  double volume;
};

/// The energy of one tetrahedron. Every derivative in the examples comes from this.
struct NeoHookean {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<sporos::Vector<T, 3>, 4> const& x,
                               RestShape const& rest) const {
    auto const f = from_columns(x[1] - x[0], x[2] - x[0], x[3] - x[0]) * rest.inverse;
    T const log_j = sporos::log(det(f));
    return rest.volume * ((dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j);
  }
};

inline auto by_node(Field const& field) {
  return Kokkos::View<double* [3], Kokkos::LayoutRight>(field.data(), field.size() / 3);
}

struct ElasticBody {
  Mesh mesh;
  Field x;
  Field is_free; ///< 0 where the position is held, and 1 elsewhere
  Kokkos::View<RestShape*> rest;
  Kokkos::View<int*> corners;

  /// The two ends are held along x, and if `clamped` across it too.
  ElasticBody(Exec const& exec, Mesh shape, double stretch, bool clamped) : mesh(std::move(shape)) {
    if (mesh.dimension != 3) throw std::runtime_error("this example needs a mesh of tetrahedra");
    auto const [low, high] = std::ranges::minmax(mesh.nodes);
    std::vector<double> start, mask;
    for (auto const& node : mesh.nodes) {
      bool const is_end = std::min(node[0] - low[0], high[0] - node[0]) < 1e-9 * (high[0] - low[0]);
      start.insert(start.end(), {stretch * node[0], node[1], node[2]});
      for (int c = 0; c < 3; ++c) mask.push_back(is_end && (clamped || c == 0) ? 0 : 1);
    }
    std::vector<RestShape> shapes;
    for (std::size_t first = 0; first < mesh.cells.size(); first += 4) {
      auto const at = [&](int corner) {
        auto const& node = mesh.nodes[mesh.cells[first + corner]];
        return sporos::Vector{node[0], node[1], node[2]};
      };
      auto const edges = from_columns(at(1) - at(0), at(2) - at(0), at(3) - at(0));
      if (det(edges) == 0)
        throw std::runtime_error("cell " + std::to_string(first / 4) + " is flat");
      shapes.push_back({inverse(edges), std::abs(det(edges)) / 6});
    }
    x = to_device(exec, "X", start);
    is_free = to_device(exec, "is free", mask);
    rest = to_device(exec, "rest shapes", shapes);
    corners = to_device(exec, "cells", mesh.cells);
  }

  [[nodiscard]] auto cells() const {
    return Kokkos::View<int const* [4], Kokkos::LayoutRight>(corners.data(), rest.size());
  }

  /// `to = a * u + b * v`, where the body is free to move.
  void combine(Exec const& exec, Field const& to, double a, Field const& u, double b,
               Field const& v) const {
    Field const mask = is_free;
    Kokkos::parallel_for(
        "examples::combine", Kokkos::RangePolicy<Exec>(exec, 0, to.size()), KOKKOS_LAMBDA(int i) {
          if (mask(i) != 0) to(i) = a * u(i) + b * v(i);
        });
  }

  /// The scalar product over the same entries.
  [[nodiscard]] double dot(Exec const& exec, Field const& u, Field const& v) const {
    Field const mask = is_free;
    double sum = 0;
    Kokkos::parallel_reduce(
        "examples::dot", Kokkos::RangePolicy<Exec>(exec, 0, u.size()),
        KOKKOS_LAMBDA(int i, double& part) { part += mask(i) * u(i) * v(i); }, sum);
    return sum;
  }
};

} // namespace examples
