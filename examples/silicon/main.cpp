// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Molecular dynamics of a sheared crystal of silicon at constant energy. The forces and the
// pressure come from the energy alone.

#include "common/draft.hpp"
#include "common/program.hpp"
#include "silicon/tersoff.hpp"
#include "silicon/xyz_file.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace examples {
namespace {

using Point = sporos::Vector<double, 3>;
using Points = Kokkos::View<Point*>;

constexpr int side = 3; ///< in cells of 8 atoms
constexpr int atoms = 8 * side * side * side;
constexpr int steps = 500;
constexpr int steps_a_frame = 100;
constexpr double skin = 1;

// The units are eV, angstroms and femtoseconds.
constexpr double time_step = 1;
constexpr double mass = 28.085 * 103.6427;
constexpr double boltzmann = 8.617333e-5;
constexpr double gigapascals = 160.21766;

/// The sites of a diamond lattice, in fractions of the box.
std::vector<Point> diamond() {
  std::vector<Point> sites;
  for (int k = 0; k < 8 * side * side * side; ++k) {
    sporos::Vector const at{k / (4 * side * side), k / (2 * side) % (2 * side), k % (2 * side)};
    if (sum(at) % 2 != 0) continue;
    sites.push_back(at / (2.0 * side));
    sites.push_back(sites.back() + (Point{1, 1, 1} / (4 * side)));
  }
  return sites;
}

/// A list with a skin, of all pairs. An atom of a solid stays within half a skin of its site.
struct Neighbors {
  std::vector<int> offsets{0};
  std::vector<int> indices;

  Neighbors(std::vector<Point> const& sites, Square const& cell) {
    for (int i = 0; i < atoms; ++i) {
      for (int j = 0; j < atoms; ++j) {
        Point const apart = sites[j] - sites[i];
        if (j != i && norm((apart - sporos::round(apart)) * cell) < tersoff::cutoff + skin)
          indices.push_back(j);
      }
      offsets.push_back(static_cast<int>(indices.size()));
    }
  }
};

std::vector<Point> velocities_at(double kelvins) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, std::sqrt(boltzmann * kelvins / mass));
  std::vector<Point> velocities(atoms);
  for (Point& v : velocities) v = {normal(random), normal(random), normal(random)};
  Point const drift = std::accumulate(velocities.begin(), velocities.end(), Point{}) / +atoms;
  for (Point& v : velocities) v -= drift;
  return velocities;
}

/// `to += factor * from`. Returns the sum of the squares of `to`.
double advance(Exec const& exec, Points const& to, double factor, Points const& from) {
  double squares = 0;
  Kokkos::parallel_reduce(
      "silicon::advance", Kokkos::RangePolicy<Exec>(exec, 0, atoms),
      KOKKOS_LAMBDA(int i, double& part) { part += squared_norm(to(i) += factor * from(i)); },
      squares);
  return squares;
}

void simulate(Exec const& exec, std::optional<std::string> const& path) {
  Draft file(path.value_or("silicon.xyz"));
  Square const cell = Square{1, 0, 0, 0.02, 1, 0, 0, 0.01, 1} * (side * 5.432);
  double const volume = det(cell);
  std::vector<Point> sites = diamond();
  Neighbors const list(sites, cell);
  for (Point& site : sites) site = site * cell;

  Points const x = to_device(exec, "X", sites);
  Points const velocity = to_device(exec, "velocity", velocities_at(1000));
  Points const force("force", atoms);
  Kokkos::View<Square> const virial("virial");
  auto const near =
      sporos::displacements(x, force, to_device(exec, "neighbors", list.indices),
                            to_device(exec, "offsets", list.offsets), sporos::periodic(cell),
                            sporos::within(tersoff::cutoff), sporos::virial(virial));

  std::cout << "    fs    kelvins        GPa   eV an atom\n";
  double start = 0;
  double drift = 0;
  double pressure = 0;
  for (int step = 0; step <= steps; ++step) {
    auto const [potential] = sporos::autodiff_sum(exec, atoms, tersoff::Atom{}, near,
                                                  sporos::seed(-1.0), sporos::overwrite);
    double const half_kick = time_step / (2 * mass);
    double const kinetic = mass / 2 * advance(exec, velocity, step > 0 ? half_kick : 0, force);
    double const energy = (potential + kinetic) / atoms;
    if (step == 0) start = energy;
    drift = std::max(drift, std::abs(energy - start));

    if (step % steps_a_frame == 0) {
      Square sums;
      Kokkos::deep_copy(sums, virial);
      pressure = gigapascals * ((2 * kinetic) + trace(sums)) / (3 * volume);
      std::cout << std::fixed << std::setprecision(0) << std::setw(6) << step * time_step
                << std::setw(11) << kinetic / (1.5 * atoms * boltzmann) << std::setprecision(3)
                << std::setw(11) << pressure << std::setprecision(6) << std::setw(13) << energy
                << std::defaultfloat << '\n';
      write_frame(file.stream(), cell, potential, -sums / volume, to_host(exec, x),
                  to_host(exec, force));
    }
    advance(exec, velocity, half_kick, force);
    advance(exec, x, time_step, velocity);
  }
  file.finish();
  print("energy drift, eV an atom", drift);
  print("pressure, GPa", pressure);
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(
      argc, argv,
      "usage: silicon [FILE]\n"
      "Writes every 100th step to FILE, or to silicon.xyz, as extended XYZ.\n",
      examples::simulate);
}
