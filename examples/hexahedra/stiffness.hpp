// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A sparse matrix for the beam's Hessian. With Kokkos Kernels, `sporos::make_matrix` gives one.
#pragma once

#include "hexahedra/beam.hpp"

#include <set>
#include <vector>

namespace examples {

/// It has the members of a `KokkosSparse::CrsMatrix` that `hessian_sum` uses.
struct Stiffness {
  struct {
    Kokkos::View<int*> row_map;
    Kokkos::View<int*> entries;
  } graph;
  Field values;

  Stiffness(Exec const& exec, Beam const& beam) {
    std::vector<int> const corners = to_host(exec, beam.corners);
    std::vector<std::set<int>> neighbors(beam.rest.size() / 3);
    for (auto cell = corners.begin(); cell != corners.end(); cell += 8) {
      for (int a = 0; a < 8; ++a) neighbors[cell[a]].insert(cell, cell + 8);
    }
    std::vector<int> ends{0};
    std::vector<int> columns;
    for (std::size_t row = 0; row < beam.rest.size(); ++row) {
      for (int const node : neighbors[row / 3])
        columns.insert(columns.end(), {3 * node, (3 * node) + 1, (3 * node) + 2});
      ends.push_back(static_cast<int>(columns.size()));
    }
    graph = {to_device(exec, "row_map", ends), to_device(exec, "entries", columns)};
    values = Field("stiffness", columns.size());
  }

  // NOLINTBEGIN(readability-identifier-naming)
  [[nodiscard]] int numRows() const { return graph.row_map.extent_int(0) - 1; }
  [[nodiscard]] int numCols() const { return numRows(); }
  // NOLINTEND(readability-identifier-naming)

  /// `to = H v`
  void multiply(Exec const& exec, Field const& to, Field const& v) const {
    Kokkos::parallel_for(
        "hexahedra::multiply", Kokkos::RangePolicy<Exec>(exec, 0, numRows()),
        KOKKOS_CLASS_LAMBDA(int row) {
          double sum = 0;
          for (int at = graph.row_map(row); at < graph.row_map(row + 1); ++at)
            sum += values(at) * v(graph.entries(at));
          to(row) = sum;
        });
  }
};

} // namespace examples
