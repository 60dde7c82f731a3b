// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Gives each node of a mesh its share of the area or volume of the cells around it, and takes the
// gradient of the total with respect to the nodes' positions. Cells share nodes, so both steps
// add into repeated indices.

#include "common/mesh.hpp"
#include "common/program.hpp"
#include "lumped_mass/simplex.hpp"

#include <sporos/sporos.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace examples {
namespace {

constexpr char const* usage = "usage: lumped_mass [MESH]\n"
                              "MESH is an ASCII Gmsh or SU2 file of triangles or tetrahedra.\n"
                              "Without it, the example meshes the unit cube.\n";

using Cells = Kokkos::View<int const**, Kokkos::LayoutRight>;

struct NodalValues {
  std::vector<double> lumped;
  std::vector<Point> gradient;
};

NodalValues lump(Exec const& exec, Kokkos::View<Point*> const& X, Cells const& cells) {
  int const cell_count = cells.extent_int(0);
  int const corners = cells.extent_int(1);

  // p(cell, corner) = X(cells(cell, corner))
  Kokkos::View<Point**> const p("corner positions", cell_count, corners);
  sporos::gather(exec, p, X, cells);

  // Each cell works on its own copies, so this kernel needs no atomics.
  Kokkos::View<double**> const share("corner shares", cell_count, corners);
  Kokkos::View<Point**> const dp("corner gradients", cell_count, corners);
  Kokkos::parallel_for(
      "lumped_mass::measure", Kokkos::RangePolicy<Exec>(exec, 0, cell_count),
      KOKKOS_LAMBDA(int cell) {
        auto const cell_p = Kokkos::subview(p, cell, Kokkos::ALL);
        auto const cell_dp = Kokkos::subview(dp, cell, Kokkos::ALL);
        double const measure =
            corners == 3 ? triangle_area(cell_p, cell_dp) : tetrahedron_volume(cell_p, cell_dp);
        for (int corner = 0; corner < corners; ++corner) share(cell, corner) = measure / corners;
      });

  // lumped(cells(cell, corner)) += share(cell, corner)
  Kokkos::View<double*> const lumped("lumped", X.size());
  sporos::scatter_add(exec, lumped, cells, share);

  // Back through the gather: a node's gradient is the sum over all the copies made of it.
  Kokkos::View<Point*> const dX("node gradients", X.size());
  sporos::gather_adjoint(exec, dX, cells, dp);

  return {.lumped = to_host(exec, lumped), .gradient = to_host(exec, dX)};
}

/// Scaling a mesh by s scales its measure by s^dimension, so the gradient's component along the
/// positions must be dimension x measure. A lost or misplaced update on either side breaks that.
void check_by_scaling(int dimension, std::vector<Point> const& nodes, NodalValues const& result) {
  std::vector<double> terms;
  double scale = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Point const arm = difference(nodes[i], nodes[0]);
    Point const& gradient = result.gradient[i];
    terms.push_back(dot(arm, gradient));
    scale += std::sqrt(dot(arm, arm) * dot(gradient, gradient));
  }
  double const measure = total(terms) / dimension;
  print("measure from the gradient", measure);
  if (!std::isfinite(measure) || std::abs(measure - total(result.lumped)) > 1e-10 * scale)
    throw std::runtime_error("the gradient disagrees with the total measure");
}

void print_results(Mesh const& mesh, NodalValues const& result) {
  auto const& lumped = result.lumped;
  auto const largest = std::max_element(lumped.begin(), lumped.end());
  print("dimension", mesh.dimension);
  print("nodes", mesh.nodes.size());
  print("cells", mesh.cell_count());
  print("boundary elements", mesh.boundary_elements);
  print("total measure", total(lumped));
  print("lumped value, node 0", lumped.front());
  if (lumped.size() > 1) print("lumped value, node 1", lumped[1]);
  print("lumped value, last node", lumped.back());
  print("largest lumped value", *largest);
  print("its node", largest - lumped.begin());
  for (int d = 0; d < 3; ++d)
    print(std::string("gradient, node 0, ") + "xyz"[d], result.gradient[0][d]);
}

void run(Exec const& exec, std::optional<std::string> const& file) {
  Mesh const mesh = file ? read_mesh(*file) : make_cube_mesh(16);
  std::vector<Point> nodes;
  nodes.reserve(mesh.nodes.size());
  for (auto const& [x, y, z] : mesh.nodes) nodes.push_back({x, y, z});

  auto const cell_nodes = to_device(exec, "cells", mesh.cells);
  Cells const cells(cell_nodes.data(), mesh.cell_count(), mesh.corners());
  NodalValues const result = lump(exec, to_device(exec, "nodes", nodes), cells);

  print("mesh", file.value_or("the unit cube"));
  print("execution space", Exec::name());
  print_results(mesh, result);
  check_by_scaling(mesh.dimension, nodes, result);
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}
