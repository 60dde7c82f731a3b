// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/mesh.hpp"

#include "common/mesh_formats.hpp"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

namespace examples {

std::vector<int> without_repeats(std::vector<int> const& simplices, std::size_t corners) {
  std::set<std::array<int, 4>> seen;
  std::vector<int> kept;
  for (std::size_t first = 0; first < simplices.size(); first += corners) {
    std::array<int, 4> sorted{};
    std::copy_n(&simplices[first], corners, sorted.begin());
    std::sort(sorted.begin(), sorted.end());
    if (seen.insert(sorted).second)
      std::copy_n(&simplices[first], corners, std::back_inserter(kept));
  }
  return kept;
}

Mesh read_mesh(std::istream& input, std::string const& name) {
  TextReader text(input, name);
  text.set_comment_marks("%#");
  if (text.next()) {
    std::string const& first = text.word(0);
    if (first.starts_with('$')) return read_gmsh(text);
    if (first == "NDIME" || first == "NZONE") return read_su2(text);
  }
  text.fail_expecting("$MeshFormat (a Gmsh mesh) or NDIME= (an SU2 mesh)");
}

Mesh read_mesh(std::string const& path) {
  std::ifstream file = open_file(path);
  Mesh mesh = read_mesh(file, path);
  if (!mesh.note.empty()) std::cerr << path + ": note: " + mesh.note + "\n";
  return mesh;
}

Mesh make_cube_mesh(int n) {
  Mesh mesh;
  mesh.dimension = 3;
  mesh.boundary_elements = std::size_t{12} * n * n;
  double const size = n;
  // A tetrahedron is a walk between opposite corners of a cube, one for each order of the axes.
  std::array steps{1, n + 1, (n + 1) * (n + 1)};
  for (int z = 0; z <= n; ++z)
    for (int y = 0; y <= n; ++y)
      for (int x = 0; x <= n; ++x) {
        auto const node = static_cast<int>(mesh.nodes.size());
        mesh.nodes.push_back({x / size, y / size, z / size});
        if (std::max({x, y, z}) == n) continue;
        do {
          mesh.cells.push_back(node);
          for (int const step : steps) mesh.cells.push_back(mesh.cells.back() + step);
        } while (std::next_permutation(steps.begin(), steps.end()));
      }
  return mesh;
}

} // namespace examples
