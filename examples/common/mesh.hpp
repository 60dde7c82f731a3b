// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <array>
#include <cstddef>
#include <istream>
#include <string>
#include <vector>

namespace examples {

/// A mesh of triangles (dimension 2; they may lie on a surface in space) or tetrahedra (3).
struct Mesh {
  int dimension = 0;
  std::vector<std::array<double, 3>> nodes; ///< In the order of the file.
  std::vector<int> cells;                   ///< `corners()` positions in `nodes` for each cell.
  std::size_t boundary_elements = 0;        ///< Counted, but not kept.
  std::string note{}; ///< Says so if the file shows that it holds only a part of its model.

  std::size_t corners() const { return static_cast<std::size_t>(dimension) + 1; }
  std::size_t cell_count() const { return cells.size() / corners(); }
};

/// Reads a Gmsh (ASCII 4.1 or 2.2) or an SU2 mesh, told apart by content. Throws InputError.
Mesh read_mesh(std::istream& input, std::string const& name);
/// The same, and prints the note to standard error.
Mesh read_mesh(std::string const& path);

/// The unit cube as n x n x n small cubes of six tetrahedra each.
Mesh make_cube_mesh(int n);

} // namespace examples
