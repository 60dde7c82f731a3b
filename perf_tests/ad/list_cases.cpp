// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/atoms.hpp"
#include "ad/cases.hpp"
#include "ad/network.hpp"

#include <sporos/ad.hpp>

#include <cmath>
#include <string>

namespace perf::ad {
namespace {

template <class Forces>
void add_forces(Suite& suite, std::string const& name, Forces const& forces) {
  int const side = lattice_side(suite);
  suite.add(name, [=](Case& run) {
    Atoms const& atoms = run.cache().get("ad/atoms", [&] { return Atoms(side); });
    time_forces(
        run, atoms, ForcesByHand<true>{atoms, atoms.expected},
        [&](auto const&... options) { forces(atoms, options...); },
        [&] { run.label = description(name, side, flat(atoms.dx)); });
  });
}

template <class F, bool WithGradient>
void run_network(Case& run, std::string const& name, int count) {
  Samples const& s = run.cache().get("ad/samples", [&] { return Samples(count); });
  sporos::Workspace<Memory> const workspace;
  sporos::SumReport launch;
  auto const sum = [&](auto const&... weights) {
    sporos::autodiff_sum(Exec{}, count, F{}, sporos::each<features>(s.x), weights...,
                         sporos::into(s.loss), sporos::overwrite, workspace,
                         sporos::report(launch));
  };
  auto const call = [&] {
    if constexpr (WithGradient) {
      sum(sporos::shared(s.w, s.dw), sporos::shared(s.v, s.dv));
    } else {
      sum(s.w, s.v);
    }
  };
  call();
  if (WithGradient) {
    s.expect_gradient();
    run.check(count_apart(flat(s.dw), flat(s.expected)) +
              count_apart(flat(s.dv), flat(s.expected_v)));
    run.label = description(name, count, flat(s.dw));
  } else {
    s.expect_outputs();
    auto const outputs = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, s.outputs);
    double loss = 0;
    Kokkos::deep_copy(loss, s.loss);
    long double expected = 0;
    for (int k = 0; k < count; ++k) expected += outputs(k) * outputs(k);
    run.check(std::abs(loss - expected) <= 1e-11 * expected ? 0 : 1);
  }
  time_sum(run, workspace, launch, s.bytes(), call);
}

} // namespace

void add_list_cases(Suite& suite) {
  using sporos::each;
  using sporos::ragged;
  add_forces(suite, "ad/lennard-jones/gradient", [](Atoms const& a, auto const&... options) {
    sporos::autodiff_sum(Exec{}, a.count, LennardJones{}, each<3>(a.x, a.dx),
                         ragged<3>(a.x, a.dx, a.neighbors, a.offsets), options...);
  });
  add_forces(suite, "ad/lennard-jones/by_hand",
             [](Atoms const& a, auto const&...) { ForcesByHand<false>{a, a.dx}.run(); });
  add_forces(
      suite, "ad/lennard-jones-symmetric/gradient", [](Atoms const& a, auto const&... options) {
        sporos::autodiff_sum(Exec{}, a.count, LennardJones{}, each<3>(a.x, a.dx),
                             ragged<3>(a.x, a.neighbors, a.offsets), sporos::seed(2.0), options...);
      });
  add_forces(suite, "ad/lennard-jones-symmetric/by_hand",
             [](Atoms const& a, auto const&...) { ForcesByHand<true>{a, a.dx}.run(); });

  int const count = sample_count(suite);
  auto const add_network = [&](std::string const& name, auto run_it) {
    suite.add(name, [=](Case& run) { run_it(run, name, count); });
  };
  add_network("ad/weights/value", run_network<Network, false>);
  add_network("ad/weights/gradient", run_network<Network, true>);
  add_network("ad/weights/subscripts", run_network<NetworkBySubscripts, true>);
}

} // namespace perf::ad
