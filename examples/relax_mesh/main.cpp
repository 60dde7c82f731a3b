// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Stretches a body by half and lets it relax sideways, knowing only the energy of a tetrahedron.

#include "common/elastic_body.hpp"
#include "common/vtk_file.hpp"

#include <sporos/indexing.hpp>

#include <cmath>

namespace examples {
namespace {

constexpr char const* usage = "usage: relax_mesh [MESH]\n"
                              "MESH is an ASCII Gmsh or SU2 file of tetrahedra; the default is a "
                              "cube.\nThe result goes to relaxed.vtk.\n";

void relax(Exec const& exec, std::optional<std::string> const& path) {
  ElasticBody const body(exec, path ? read_mesh(*path) : make_cube_mesh(6), 1.5, false);
  Field const gradient("gradient", body.x.size());
  Field const before("gradient before", body.x.size());
  Kokkos::View<double*> const energies("energies", body.rest.size());
  auto const plan = sporos::make_plan(exec, by_node(body.x), body.cells());
  sporos::Workspace const workspace;

  auto const evaluate = [&] {
    auto const [energy] = sporos::autodiff_sum(
        exec, body.rest.size(), NeoHookean{},
        sporos::gathered<4, 3>(by_node(body.x), by_node(gradient), plan), sporos::each(body.rest),
        sporos::terms(energies), sporos::overwrite, workspace);
    return energy;
  };
  double const start = evaluate();
  double const first_slope = body.dot(exec, gradient, gradient);

  // Gradient descent with the steps of Barzilai and Borwein. One that overshoots is halved.
  double energy = start;
  double step = 1;
  int steps = 0;
  for (double slope = first_slope; slope > 1e-20 * first_slope; ++steps) {
    if (steps == 100000) throw std::runtime_error("the body does not come to rest");
    Kokkos::deep_copy(exec, before, gradient);
    body.combine(exec, body.x, 1, body.x, -step, before);
    while (!((energy = evaluate()) <= start) && step > 0)
      body.combine(exec, body.x, 1, body.x, step /= 2, before);
    step *= slope / std::abs(slope - body.dot(exec, gradient, before));
    slope = body.dot(exec, gradient, gradient);
  }

  write_vtk("relaxed.vtk", to_host(exec, body.x), vtk_tetrahedron, body.mesh.cells, {},
            {{"energy", to_host(exec, energies)}});
  print("cells", body.rest.size());
  print("stretched energy", start);
  print("relaxed energy", energy);
  print("steps", steps);
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::relax);
}
