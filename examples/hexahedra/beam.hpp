// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The mesh, its supports and loads, and arithmetic on its fields.
#pragma once

#include "common/program.hpp"
#include "hexahedra/element.hpp"

#include <vector>

namespace examples {

using Field = Kokkos::View<double*>; ///< three numbers for each node

inline auto by_node(Field const& field) {
  return Kokkos::View<double* [3], Kokkos::LayoutRight>(field.data(), field.size() / 3);
}

/// A beam along x, with a section of 1 x 1. It is clamped at x = 0, and a load along -z is spread
/// evenly over its other end.
struct Beam {
  int cell_count;
  int clamped; ///< the numbers at the start of a field, which do not move
  Field rest;
  Field loads;
  Kokkos::View<int*> corners;

  Beam(Exec const& exec, int length, int across, double load)
      : cell_count(length * across * across * across), clamped(3 * (across + 1) * (across + 1)) {
    int const along = length * across;
    int const side = across + 1;
    double const h = 1.0 / across;
    auto const width = [&](int i) { return i == 0 || i == across ? h / 2 : h; };
    std::vector<double> places, forces;
    std::vector<int> nodes;
    for (int node = 0; node < (along + 1) * side * side; ++node) {
      int const i = node / (side * side), j = node / side % side, k = node % side;
      places.insert(places.end(), {i * h, j * h, k * h});
      forces.insert(forces.end(), {0, 0, i == along ? -load * width(j) * width(k) : 0});
      if (i == along || j == across || k == across) continue;
      for (int a = 0; a < 8; ++a) {
        Point const step = (corner(a) + Point{1, 1, 1}) / 2;
        nodes.push_back(node + static_cast<int>((step[0] * side + step[1]) * side + step[2]));
      }
    }
    rest = to_device(exec, "rest", places);
    loads = to_device(exec, "loads", forces);
    corners = to_device(exec, "cells", nodes);
  }

  [[nodiscard]] auto cells() const {
    return Kokkos::View<int const* [8], Kokkos::LayoutRight>(corners.data(), cell_count);
  }

  [[nodiscard]] auto rest_shapes() const { return sporos::gathered<8, 3>(by_node(rest), cells()); }

  [[nodiscard]] Kokkos::RangePolicy<Exec> unknowns(Exec const& exec) const {
    return {exec, clamped, rest.size()};
  }

  /// `to = a * u + b * v`, where the beam is free to move.
  void combine(Exec const& exec, Field const& to, double a, Field const& u, double b,
               Field const& v) const {
    Kokkos::parallel_for(
        "hexahedra::combine", unknowns(exec),
        KOKKOS_LAMBDA(int i) { to(i) = a * u(i) + b * v(i); });
  }

  [[nodiscard]] double dot(Exec const& exec, Field const& u, Field const& v) const {
    double sum = 0;
    Kokkos::parallel_reduce(
        "hexahedra::dot", unknowns(exec),
        KOKKOS_LAMBDA(int i, double& part) { part += u(i) * v(i); }, sum);
    return sum;
  }
};

} // namespace examples
