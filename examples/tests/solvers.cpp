// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The examples that solve equations with derivatives from an energy or a residual.

#include "tests/run.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

namespace examples::tests {
namespace {

/// Relaxes a unit cube. It narrows evenly, to the width at which its sideways stress is 0.
void check_relaxation(std::initializer_list<std::string> arguments) {
  double width = 1;
  for (int i = 0; i < 20; ++i)
    width -= (width * width - 1 + 4 * std::log(1.5 * width * width)) / (2 * width + 8 / width);
  auto const energy = [](double w) {
    double const log_j = std::log(1.5 * w * w);
    return (1.5 * 1.5 + 2 * w * w - 3) / 2 - log_j + 2 * log_j * log_j;
  };
  check_values(run(RELAX_MESH, arguments),
               {{"stretched energy", energy(1)}, {"relaxed energy", energy(width)}});
}

void check_newton([[maybe_unused]] std::initializer_list<std::string> arguments) {
#ifdef NEWTON
  Outcome const outcome = run(NEWTON, arguments);
  for (std::string const way : {"matrix residual ", "matrix-free residual "}) {
    auto const residual = [&](int step) { return value_of(outcome, way + std::to_string(step)); };
    BOOST_TEST(residual(3) < 1e-5);
    for (int step = 0; step < 3; ++step)
      BOOST_TEST(residual(step + 1) < std::pow(residual(step), 2));
  }
  BOOST_TEST(value_of(outcome, "distance between them") < 1e-10);
#endif
}

#ifdef EULER
void check_euler(std::initializer_list<std::string> arguments) {
  Outcome const outcome = run(EULER, arguments);
  // A thin airfoil has 0.25 by Prandtl and Glauert's rule. A flux of first order loses some.
  BOOST_TEST(std::abs(value_of(outcome, "lift") - 0.22) < 0.06);
  double const slope = value_of(outcome, "bending by differences");
  BOOST_TEST(std::abs(slope) > 1);
  BOOST_TEST(std::abs(value_of(outcome, "bending by the adjoint") / slope - 1) < 1e-4);
}
#endif

} // namespace

BOOST_AUTO_TEST_SUITE(solvers)

BOOST_AUTO_TEST_CASE(relax_mesh_finds_the_known_shape_and_writes_it) {
  check_relaxation({});
  std::ifstream file("relaxed.vtk");
  auto const lines = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  BOOST_TEST(lines == 10 + (7 * 7 * 7) + (3 * 6 * 6 * 6 * 6));
  std::string const triangle = "NDIME= 2\nNELEM= 1\n5 0 1 2\nNPOIN= 3\n0 0\n1 0\n0 1\nNMARK= 0\n";
  check_failure(run(RELAX_MESH, file_with("triangle.su2", triangle)), "this example needs");
}

BOOST_AUTO_TEST_CASE(lennard_jones_conserves_energy_to_second_order) {
  BOOST_TEST(std::abs(value_of(run(LENNARD_JONES), "order") - 2) < 0.05);
}

#ifdef EULER
BOOST_AUTO_TEST_CASE(euler_finds_the_lift_and_its_gradient_and_writes_the_flow) {
  check_euler({});
  std::ifstream file("flow.vtk");
  auto const lines = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  BOOST_TEST(lines == 13 + (2 * 48 * 17) + (4 * 2 * 48 * 16));
  std::string const triangle = "NDIME= 2\nNELEM= 1\n5 0 1 2\nNPOIN= 3\n0 0\n1 0\n0 1\nNMARK= 0\n";
  check_failure(
      run(EULER, file_with("no_body.su2", triangle)),
      "this example needs triangles in the x-y plane around a body, but the mesh has no hole");
}
#endif

#ifdef INVERSE_ELASTICITY
BOOST_AUTO_TEST_CASE(inverse_elasticity_finds_the_lump_and_writes_it) {
  Outcome const outcome = run(INVERSE_ELASTICITY, {"--iterations", "5"});
  BOOST_TEST(value_of(outcome, "share of the misfit left") < 0.01);
  BOOST_TEST(value_of(outcome, "share of the error left") < 0.15);
  std::ifstream file("stiffness.vtk");
  auto const lines = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  BOOST_TEST(lines == 12 + (4 * 4 * 4) + (4 * 6 * 3 * 3 * 3));
  check_failure(run(INVERSE_ELASTICITY, {"--iterations", "many"}), "usage: inverse_elasticity");
}
#endif

#ifdef NEWTON
BOOST_AUTO_TEST_CASE(newton_converges_quadratically_with_and_without_a_matrix) {
  check_newton({});
}

BOOST_AUTO_TEST_CASE(newton_recovers_from_an_inverted_mesh_in_every_material) {
  std::vector<double> energies;
  for (std::string const material : {"hencky", "neo-hookean", "corotated"}) {
    Outcome const outcome = run(NEWTON, {"--inverted", "--material", material});
    BOOST_TEST(value_of(outcome, "inverted cells 0") > 100);
    BOOST_TEST(value_of(outcome, "distance between them") < 1e-10);
    energies.push_back(value_of(outcome, "matrix energy"));
  }
  BOOST_TEST((energies[0] < energies[1] && energies[1] < energies[2])); // as their stiffening goes
  check_failure(run(NEWTON, {"--material", "steel"}), "usage: newton");
}
#endif

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(solvers_on_real_data)

BOOST_AUTO_TEST_CASE(nested_cubes) {
  std::string const mesh = DATA_DIR "/meshes/nested_cubes.msh";
  check_relaxation({mesh});
  check_newton({mesh});
}

#ifdef EULER
BOOST_AUTO_TEST_CASE(naca0012) {
  check_euler({DATA_DIR "/meshes/naca0012.su2"});
}
#endif

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests
