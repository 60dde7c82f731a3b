// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Trains a network on the energies and the forces of a disordered crystal, and tries it on another.

#include "common/crystal.hpp"
#include "neural_potential/potential.hpp"

#include <cmath>

namespace examples {
namespace {

using neural::Weights;
using Numbers = Kokkos::View<double*>;
using Points = Kokkos::View<Position*>;

/// A crystal, with the energies and forces of a Morse potential that ends smoothly at the cut-off.
struct Data {
  int atoms;
  Points x, forces;
  Kokkos::View<int*> neighbors, offsets;
  Numbers energies;

  Data(Exec const& exec, Crystal const& crystal)
      : atoms(crystal.size()), x(to_device(exec, "X", crystal.atoms)),
        neighbors(to_device(exec, "neighbors", crystal.neighbors)),
        offsets(to_device(exec, "offsets", crystal.offsets)) {
    std::vector<double> own(atoms);
    std::vector<Position> pulls(atoms);
    for (int i = 0; i < atoms; ++i) {
      for (int e = crystal.offsets[i]; e < crystal.offsets[i + 1]; ++e) {
        Position const ij = crystal.atoms[crystal.neighbors[e]] - crystal.atoms[i];
        auto const [energy, slope] = sporos::autodiff(
            [](auto const& r) {
              auto const decay = sporos::exp(-2 * (r - 1.1));
              return decay * (decay - 2) * sporos::pow(1 - sporos::pow(r / +neural::cutoff, 4), 2) /
                     4;
            },
            sporos::active(norm(ij)));
        own[i] += energy / 2;
        pulls[i] += ij * (slope / norm(ij));
      }
    }
    energies = to_device(exec, "energies", own);
    forces = to_device(exec, "forces", pulls);
  }

  [[nodiscard]] auto near(auto const& gradient, auto const&... direction) const {
    return sporos::displacements(x, gradient, neighbors, offsets, direction...,
                                 sporos::within(neural::cutoff));
  }
};

/// The loss is the mean over the atoms of the squared errors of their energy and their force.
struct Errors {
  Numbers by_energy; ///< the derivatives of the loss
  Points by_gradient;
  double energy = 0; ///< the root mean squares
  double force = 0;
};

Errors errors_of(Exec const& exec, Data const& data, Weights const& p) {
  Numbers const energies("predicted", data.atoms);
  Points const gradient("gradient", data.atoms);
  sporos::autodiff_sum(exec, data.atoms, neural::Atom{}, data.near(gradient), p.w, p.b, p.v,
                       sporos::terms(energies));
  Errors errors{energies, gradient};
  Kokkos::parallel_reduce(
      "neural_potential::compare", Kokkos::RangePolicy<Exec>(exec, 0, data.atoms),
      KOKKOS_LAMBDA(int i, double& of_energy, double& of_force) {
        double const apart = energies(i) - data.energies(i);
        Position const miss = gradient(i) + data.forces(i);
        of_energy += apart * apart / data.atoms;
        of_force += squared_norm(miss) / data.atoms;
        energies(i) = 2 * apart / data.atoms;
        gradient(i) = miss * (2.0 / data.atoms);
      },
      errors.energy, errors.force);
  errors.energy = std::sqrt(errors.energy);
  errors.force = std::sqrt(errors.force);
  return errors;
}

void find_loss_gradient(Exec const& exec, Data const& data, Errors const& errors, Weights const& p,
                        Weights const& dp) {
  auto const w = sporos::shared(p.w, dp.w);
  auto const b = sporos::shared(p.b, dp.b);
  auto const v = sporos::shared(p.v, dp.v);
  sporos::autodiff_sum(exec, data.atoms, neural::Atom{}, data.near(sporos::none), w, b, v,
                       sporos::seed(errors.by_energy), sporos::overwrite);
  sporos::hvp_sum(exec, data.atoms, neural::Atom{},
                  data.near(sporos::none, sporos::direction(errors.by_gradient)), w, b, v);
}

/// Kingma and Ba's optimiser.
struct Adam {
  Numbers mean{"mean", Weights::count};
  Numbers square{"square", Weights::count};

  void step(Exec const& exec, int number, Numbers const& weights, Numbers const& gradient) const {
    double const rate = 0.03 * std::pow(0.995, number) * std::sqrt(1 - std::pow(0.99, number + 1)) /
                        (1 - std::pow(0.9, number + 1));
    Kokkos::parallel_for(
        "neural_potential::descend", Kokkos::RangePolicy<Exec>(exec, 0, Weights::count),
        KOKKOS_CLASS_LAMBDA(int i) {
          mean(i) += 0.1 * (gradient(i) - mean(i));
          square(i) += 0.01 * ((gradient(i) * gradient(i)) - square(i));
          weights(i) -= rate * mean(i) / (Kokkos::sqrt(square(i)) + 1e-12);
        });
  }
};

bool train(Exec const& exec, std::vector<std::string> const& arguments) {
  if (!arguments.empty()) return false;
  Data const seen(exec, Crystal(5, 1.1, 0.08, neural::cutoff));
  Data const unseen(exec, Crystal(6, 1.1, 0.07, neural::cutoff));
  std::vector<double> start(Weights::count);
  for (int i = 0; i < Weights::count; ++i) start[i] = 0.3 * std::sin(1.7 * i * i);
  Weights const p{to_device(exec, "weights", start)};
  Weights const dp;
  Adam const adam;

  for (int step = 0; step <= 500; ++step) {
    Errors const errors = errors_of(exec, seen, p);
    if (step % 100 == 0) {
      print("energy error after " + std::to_string(step), errors.energy);
      print("force error after " + std::to_string(step), errors.force);
    }
    find_loss_gradient(exec, seen, errors, p, dp);
    adam.step(exec, step, p.all, dp.all);
  }
  Errors const errors = errors_of(exec, unseen, p);
  print("energy error, another crystal", errors.energy);
  print("force error, another crystal", errors.force);
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, "usage: neural_potential\n", examples::train);
}
