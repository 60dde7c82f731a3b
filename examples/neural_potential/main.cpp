// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Fits a small potential with attention over the neighbours to the energies of a Morse crystal, and
// compares its forces with finite differences.

#include "common/crystal.hpp"

#include <sporos/ad.hpp>

#include <algorithm>

namespace examples {
namespace {

constexpr int features = 6;
using Weights = Kokkos::View<double* [features], Kokkos::LayoutRight>;

/// The rows of the weights give a neighbour's score, its message, and its pair energy.
struct Attention {
  template <class Own, class List, class W>
  KOKKOS_FUNCTION auto operator()(Own const& x, List const& neighbors, W const& w) const {
    using T = decltype(x[0] * w(0, 0));
    T attended = 0, total = 1, pairs = 0;
    for (int j = 0; j < neighbors.size(); ++j) {
      auto const r = norm(x - neighbors[j]);
      sporos::Vector<T, 3> layer{};
      for (int k = 0; k < features; ++k) {
        auto const feature = sporos::exp(-8 * sporos::pow(r - 0.8 - 0.2 * k, 2));
        for (int row = 0; row < 3; ++row) layer[row] += w(row, k) * feature;
      }
      T const attention = sporos::exp(layer[0]);
      attended += attention * sporos::tanh(layer[1]);
      total += attention;
      pairs += layer[2];
    }
    return attended / total + pairs / 4;
  }
};

std::vector<double> morse_energies(Crystal const& crystal) {
  std::vector<double> energies(crystal.size());
  for (int i = 0; i < crystal.size(); ++i) {
    for (int e = crystal.offsets[i]; e < crystal.offsets[i + 1]; ++e) {
      double const decay =
          std::exp(-2 * (norm(crystal.atoms[i] - crystal.atoms[crystal.neighbors[e]]) - 1.1));
      energies[i] += decay * (decay - 2) / 8;
    }
  }
  return energies;
}

/// Turns energies into the derivatives of their mean squared error, and returns its root.
double compare(Exec const& exec, Kokkos::View<double*> const& energies,
               Kokkos::View<double*> const& wanted) {
  double const count = energies.extent_int(0);
  double squares = 0;
  Kokkos::parallel_reduce(
      "neural_potential::compare", Kokkos::RangePolicy<Exec>(exec, 0, energies.size()),
      KOKKOS_LAMBDA(int i, double& part) {
        part += Kokkos::pow(energies(i) - wanted(i), 2) / count;
        energies(i) = 2 * (energies(i) - wanted(i)) / count;
      },
      squares);
  return std::sqrt(squares);
}

/// Gradient descent with momentum.
void descend(Exec const& exec, Weights const& w, Weights const& speed, Weights const& dw) {
  Kokkos::parallel_for(
      "neural_potential::descend", Kokkos::RangePolicy<Exec>(exec, 0, w.size()),
      KOKKOS_LAMBDA(int i) {
        speed.data()[i] = 0.95 * speed.data()[i] - 0.05 * dw.data()[i];
        w.data()[i] += speed.data()[i];
      });
}

bool fit(Exec const& exec, std::vector<std::string> const& arguments) {
  if (!arguments.empty()) return false;
  Crystal const crystal(5, 1.1, 0.08, 1.7);
  int const n = crystal.size();
  auto const x = to_device(exec, "X", crystal.atoms);
  auto const neighbors = to_device(exec, "neighbors", crystal.neighbors);
  auto const offsets = to_device(exec, "offsets", crystal.offsets);
  auto const wanted = to_device(exec, "wanted", morse_energies(crystal));
  Kokkos::View<double*> const energies("energies", n);
  Weights const w("W", 3), dw("dW", 3), speed("speed", 3);
  sporos::Workspace const workspace;

  auto const energy_at = [&](Kokkos::View<Position*> const& at) {
    return sporos::get<0>(sporos::autodiff_sum(
        exec, n, Attention{}, sporos::each(at), sporos::ragged(at, neighbors, offsets),
        sporos::shared(w), sporos::terms(energies), workspace));
  };
  for (int step = 0; step <= 300; ++step) {
    energy_at(x);
    double const error = compare(exec, energies, wanted);
    if (step % 100 == 0) print("error after " + std::to_string(step), error);
    // The seeds chain each atom's energy to the loss.
    sporos::autodiff_sum(exec, n, Attention{}, sporos::each(x),
                         sporos::ragged(x, neighbors, offsets), sporos::shared(w, dw),
                         sporos::seed(energies), sporos::overwrite, workspace);
    descend(exec, w, speed, dw);
  }

  Kokkos::View<Position*> const force("force", n);
  sporos::autodiff_sum(exec, n, Attention{}, sporos::each(x, force),
                       sporos::ragged(x, force, neighbors, offsets), sporos::shared(w),
                       sporos::seed(-1.0));
  auto const forces = to_host(exec, force);
  double largest = 0;
  double mismatch = 0;
  for (int k = 0; k < 3 * n; k += 7) {
    auto const moved = [&](double by) {
      auto atoms = crystal.atoms;
      atoms[k / 3][k % 3] += by;
      return energy_at(to_device(exec, "moved", atoms));
    };
    largest = std::max(largest, std::abs(forces[k / 3][k % 3]));
    mismatch =
        std::max(mismatch, std::abs(forces[k / 3][k % 3] + ((moved(1e-5) - moved(-1e-5)) / 2e-5)));
  }
  print("largest force", largest);
  print("finite differences are off by", mismatch);
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, "usage: neural_potential\n", examples::fit);
}
