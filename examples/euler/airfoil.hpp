// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A mesh of triangles around a body, as its faces.
#pragma once

#include "common/mesh.hpp"

#include <vector>

namespace examples {

struct Faces {
  std::vector<int> cells; ///< two for each face, or on the boundary one
  std::vector<int> nodes; ///< two for each; the first cell lies to the left of the way between them
};

/// The outer loop of the boundary is the far field, and all others are walls.
struct Airfoil {
  Mesh mesh;
  Faces inner;
  Faces boundary;
  std::vector<int> is_wall;       ///< for each face of the boundary
  std::vector<double> perimeters; ///< of the cells
  double chord = 0;

  /// Throws unless the mesh is plane, in one piece, and has a hole.
  explicit Airfoil(Mesh triangles);
};

/// Rings of triangles around an airfoil of Joukowski's.
Mesh make_airfoil_mesh(int around, int rings);

} // namespace examples
