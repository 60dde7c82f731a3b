// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Molecular dynamics from the energy alone. Velocity Verlet is of second order, so half the time
// step leaves a quarter of the error in the total energy.

#include "common/crystal.hpp"

#include <sporos/ad.hpp>

#include <algorithm>

namespace examples {
namespace {

/// An atom has half the energy of each of its pairs.
struct HalfPair {
  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, V const& other, V const& own) const {
    auto const s6 = sporos::pow(squared_norm(own - other), -3);
    return 2 * s6 * (s6 - 1);
  }
};

struct LennardJones {
  template <class V, class List>
  KOKKOS_FUNCTION auto operator()(V const& own, List const& neighbors) const {
    return sporos::sum_over(neighbors, HalfPair{}, own);
  }
};

/// `to += factor * from`. Returns half the sum of the squares of `to`.
double advance(Exec const& exec, Kokkos::View<Position*> const& to, double factor,
               Kokkos::View<Position*> const& from) {
  double squares = 0;
  Kokkos::parallel_reduce(
      "lennard_jones::advance", Kokkos::RangePolicy<Exec>(exec, 0, to.size()),
      KOKKOS_LAMBDA(int i, double& part) { part += squared_norm(to(i) += factor * from(i)); },
      squares);
  return squares / 2;
}

/// The largest change of the total energy over one unit of time. The atoms have mass 1.
double energy_error(Exec const& exec, Crystal const& crystal, int steps) {
  auto const x = to_device(exec, "X", crystal.atoms);
  auto const neighbors = to_device(exec, "neighbors", crystal.neighbors);
  auto const offsets = to_device(exec, "offsets", crystal.offsets);
  Kokkos::View<Position*> const velocity("velocity", x.size()), force("force", x.size());
  sporos::Workspace const workspace;

  auto const potential = [&] {
    auto const [energy] =
        sporos::autodiff_sum(exec, x.size(), LennardJones{}, sporos::each(x, force),
                             sporos::ragged(x, force, neighbors, offsets), sporos::seed(-1.0),
                             sporos::overwrite, workspace);
    return energy;
  };

  double const start = potential();
  double const dt = 1.0 / steps;
  double error = 0;
  for (int step = 0; step < steps; ++step) {
    advance(exec, velocity, dt / 2, force);
    advance(exec, x, dt, velocity);
    double const energy = potential();
    error = std::max(error, std::abs(energy + advance(exec, velocity, dt / 2, force) - start));
  }
  return error;
}

bool simulate(Exec const& exec, std::vector<std::string> const& arguments) {
  if (!arguments.empty()) return false;
  Crystal const crystal(6, 1.1, 0.03, 2.5);
  double const coarse = energy_error(exec, crystal, 200);
  double const fine = energy_error(exec, crystal, 400);
  print("atoms", crystal.size());
  print("energy error, 200 steps", coarse);
  print("energy error, 400 steps", fine);
  print("order", std::log2(coarse / fine));
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, "usage: lennard_jones\n", examples::simulate);
}
