// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/potentials.hpp"

#include <string>
#include <type_traits>

namespace perf::ad {
namespace {

template <class Potential>
Potential potential_for([[maybe_unused]] Silicon const& atoms) {
  if constexpr (std::is_empty_v<Potential>) {
    return {};
  } else {
    return Potential(atoms);
  }
}

/// Times `forces(atoms, potential, options...)` on atoms in order, and in random order.
template <class Potential>
void add(Suite& suite, std::string const& name, std::string const& variant, int listed,
         auto const& forces) {
  int const side = lattice_side(suite, 50);
  for (bool const is_shuffled : {false, true}) {
    std::string const family = "ad/" + name + (is_shuffled ? "-random/" : "/");
    suite.add(family + variant, [=](Case& run) {
      Silicon const& atoms = silicon_for(run, side, listed, is_shuffled);
      auto const potential = potential_for<Potential>(atoms);
      run_forces(run, atoms, potential,
                 [&](auto const&... options) { forces(atoms, potential, options...); });
    });
  }
}

template <class Potential>
void add_both(Suite& suite, std::string const& name, int listed, auto const&... arguments) {
  add<Potential>(suite, name, "gradient", listed,
                 [=](Silicon const& atoms, Potential const& potential, auto const&... options) {
                   sporos::autodiff_sum(Exec{}, atoms.count, potential,
                                        atoms.near(atoms.dx, Potential::cutoff), arguments...,
                                        options...);
                 });
  add<Potential>(suite, name, "by_hand", listed,
                 [](Silicon const& atoms, Potential const& potential, auto const&...) {
                   PotentialByHand<Potential>{potential, atoms, atoms.dx}.run();
                 });
}

} // namespace

void add_potential_cases(Suite& suite) {
  add_both<StillingerWeber>(suite, "stillinger-weber", 28);
  add_both<Tersoff>(suite, "tersoff", 16);
  add_both<Tersoff>(suite, "tersoff-4", 4);
  add_both<EmbeddedAtom>(suite, "embedded-atom", 28, sporos::term_index);
  add_both<PairPotential>(suite, "pairs", 28);
  add<PairPotential>(
      suite, "pairs", "virial", 28,
      [](Silicon const& atoms, PairPotential const& potential, auto const&... options) {
        sporos::autodiff_sum(
            Exec{}, atoms.count, potential,
            atoms.near(atoms.dx, PairPotential::cutoff, sporos::virial(atoms.virial)), options...);
      });
}

} // namespace perf::ad
