// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Bends a cantilever of hexahedra by a load on its tip, and compares it with beam theory.

#include "common/program.hpp"
#include "common/vtk_file.hpp"
#include "hexahedra/beam.hpp"
#include "hexahedra/element.hpp"
#include "hexahedra/stiffness.hpp"

#include <sporos/sparse.hpp>

#include <charconv>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace examples {
namespace {

constexpr char const* usage =
    "usage: hexahedra [--across=N] [FILE]\n"
    "The beam has N x N x 8N cells, with N from 2 to 32 (default: 4).\n"
    "FILE gets the mesh and its displacement, in the legacy format of VTK.\n";

constexpr int length = 8;
constexpr double young = 1000;
constexpr double poisson = 0.3;
constexpr double load = 0.2;
constexpr NeoHookean material{.mu = young / (2 * (1 + poisson)),
                              .lambda = young * poisson / ((1 + poisson) * (1 - 2 * poisson))};

/// The deflection of the tip by Timoshenko's theory, with Cowper's coefficient for a rectangle.
double deflection_in_theory() {
  double const bending_stiffness = young / 12;
  double const shear_stiffness = material.mu * 10 * (1 + poisson) / (12 + 11 * poisson);
  return load * (length * length * length / (3 * bending_stiffness) + length / shear_stiffness);
}

/// The fraction by which a mesh may fall short of that. Trilinear cells shear when they bend, which
/// stiffens the beam by the square of their size. The 2% are for what remains on any mesh: the
/// clamp keeps the section from narrowing, and the theory is linear. With 2, 4 and 8 cells across,
/// the beam falls short by 13.6%, 4.7% and 2.1%.
double tolerance(int across) {
  return 0.02 + 0.5 / (across * across);
}

/// Adds the solution of `H step = force` to `u`, by conjugate gradients. They use up `force`.
void take_step(Exec const& exec, Beam const& beam, Stiffness const& stiffness, Field const& u,
               Field const& force) {
  Field const step("step", u.size()), along("direction", u.size()), turned("product", u.size());
  beam.combine(exec, along, 0, along, 1, force);
  double const first = beam.dot(exec, force, along);
  double left = first;
  for (std::size_t i = 0; i < u.size() && left > 1e-12 * first; ++i) {
    stiffness.multiply(exec, turned, along);
    double const distance = left / beam.dot(exec, along, turned);
    beam.combine(exec, step, 1, step, distance, along);
    beam.combine(exec, force, 1, force, -distance, turned);
    double const before = std::exchange(left, beam.dot(exec, force, force));
    beam.combine(exec, along, 1, force, left / before, along);
  }
  beam.combine(exec, u, 1, u, 1, step);
}

/// The displacement at which the elastic forces balance the loads, by Newton's method.
Field solve(Exec const& exec, Beam const& beam) {
  Field const u("displacement", beam.rest.size()), force("force", beam.rest.size());
  Hexahedron const element{material};
  Stiffness const stiffness(exec, beam);
  for (int step = 0; step < 20; ++step) {
    Kokkos::deep_copy(exec, force, beam.loads);
    auto const [energy] =
        sporos::autodiff_sum(exec, beam.cell_count, element,
                             sporos::gathered<8, 3>(by_node(u), by_node(force), beam.cells()),
                             beam.rest_shapes(), sporos::seed(-1.0));
    double const residual = std::sqrt(beam.dot(exec, force, force)) / load;
    print("residual " + std::to_string(step), residual);
    if (residual < 1e-5) {
      print("elastic energy", energy);
      return u;
    }
    sporos::hessian_sum(exec, stiffness, beam.cell_count, element,
                        sporos::gathered<8, 3>(by_node(u), beam.cells()), beam.rest_shapes(),
                        sporos::overwrite);
    take_step(exec, beam, stiffness, u, force);
  }
  throw std::runtime_error("Newton's method does not converge");
}

void bend(Exec const& exec, int across, std::optional<std::string> const& path) {
  if (path) Draft const trial(*path); // A bad path fails before the work is done.
  Beam const beam(exec, length, across, load);
  print("cells", beam.cell_count);
  Field const u = solve(exec, beam);
  if (path)
    write_vtk(*path, to_host(exec, beam.rest), vtk_hexahedron, to_host(exec, beam.corners),
              {{"displacement", to_host(exec, u)}});

  double const deflection = beam.dot(exec, beam.loads, u) / load; // the mean over the tip
  double const shortfall = 1 - deflection / deflection_in_theory();
  print("tip deflection", deflection);
  print("by beam theory", deflection_in_theory());
  print("shortfall", shortfall);
  print("allowed for this mesh", tolerance(across));
  bool const agrees = shortfall > 0 && shortfall < tolerance(across);
  if (!agrees) throw std::runtime_error("the deflection disagrees with beam theory");
}

bool parse_and_bend(Exec const& exec, std::vector<std::string> const& arguments) {
  constexpr std::string_view option = "--across=";
  int across = 4;
  std::optional<std::string> path;
  for (std::string const& argument : arguments) {
    if (argument.starts_with(option)) {
      char const* const end = argument.data() + argument.size();
      auto const [stop, error] = std::from_chars(argument.data() + option.size(), end, across);
      if (error != std::errc() || stop != end || across < 2 || across > 32) return false;
    } else if (path || argument.empty() || argument.starts_with('-')) {
      return false;
    } else {
      path = argument;
    }
  }
  bend(exec, across, path);
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, examples::usage, examples::parse_and_bend);
}
