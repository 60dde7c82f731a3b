// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/cases.hpp"
#include "ad/checks.hpp"

#include <sporos/ad.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace perf::ad {
namespace {

using Point = sporos::Vector<double, 3>;

/// A lattice on which each atom lists those within the square root of 5 steps: 56 inside.
struct Atoms {
  int side;
  int count;
  Array<double* [3]> x, dx, expected;
  Array<int*> offsets, neighbors;
  Array<double> energy;

  explicit Atoms(int side)
      : side(side), count(side * side * side), x(lattice(side, 1.1)), dx("dX", count),
        expected("expected", count), offsets("offsets", count + 1),
        neighbors("neighbors", 56 * count), energy("energy") {
    Kokkos::parallel_scan("perf::neighbors", Range(0, count), *this);
  }

  KOKKOS_FUNCTION void operator()(int atom, int& edge, bool is_final) const {
    for (int step = 0; step < 125; ++step) {
      sporos::Vector<int, 3> const by{(step / 25) - 2, (step / 5 % 5) - 2, (step % 5) - 2};
      auto const to =
          by + sporos::Vector<int, 3>{atom / side / side, atom / side % side, atom % side};
      bool listed = dot(by, by) > 0 && dot(by, by) <= 5;
      for (int const c : to.entries) listed = listed && c >= 0 && c < side;
      if (listed && is_final) neighbors(edge) = (((to[0] * side) + to[1]) * side) + to[2];
      edge += listed ? 1 : 0;
    }
    if (is_final) offsets(atom + 1) = edge;
  }

  [[nodiscard]] double bytes() const { return (56.0 * 4 + 3 * 24) * count; }
};

struct LennardJones {
  template <class Own, class List>
  KOKKOS_FUNCTION auto operator()(Own const& x, List const& neighbors) const {
    typename Own::value_type energy = 0;
    for (int j = 0; j < neighbors.size(); ++j) {
      auto const s6 = sporos::pow(squared_norm(x - neighbors[j]), -3);
      energy += 2 * s6 * (s6 - 1);
    }
    return energy;
  }
};

/// With `Symmetric` it counts on each pair being listed twice, and so needs no atomics.
template <bool Symmetric>
struct ForcesByHand {
  Atoms atoms;
  Array<double* [3]> gradient;

  void run() const {
    Kokkos::parallel_reduce(
        "perf::by_hand",
        Kokkos::Experimental::require(Range(0, atoms.count),
                                      Kokkos::Experimental::WorkItemProperty::HintLightWeight),
        *this, atoms.energy);
  }

  KOKKOS_FUNCTION void operator()(int atom, double& energy) const {
    auto const at = [&](int i) { return Point{atoms.x(i, 0), atoms.x(i, 1), atoms.x(i, 2)}; };
    Point const own = at(atom);
    Point sum{};
    double pairs = 0;
    for (int edge = atoms.offsets(atom), end = atoms.offsets(atom + 1); edge < end; ++edge) {
      int const other = atoms.neighbors(edge);
      Point const apart = own - at(other);
      double const s2 = 1 / dot(apart, apart);
      double const s6 = s2 * s2 * s2;
      pairs += 2 * s6 * (s6 - 1);
      Point const pull = apart * (12 * s6 * (1 - 2 * s6) * s2);
      sum += pull;
      for (int c = 0; c < 3 && !Symmetric; ++c) Kokkos::atomic_add(&gradient(other, c), -pull[c]);
    }
    for (int c = 0; c < 3; ++c)
      Kokkos::atomic_add(&gradient(atom, c), Symmetric ? 2 * sum[c] : sum[c]);
    energy += pairs;
  }
};

constexpr int features = 24;
constexpr int neurons = 40;

/// One hidden layer. A neuron's last weight is that of its output, which makes 1000 in all.
struct Network {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(sporos::Vector<double, features> const& x,
                                  Weights const& w) const {
    using T = std::remove_cvref_t<decltype(w(0, 0))>;
    T out = 0;
    for (int i = 0; i < neurons; ++i) {
      T sum = 0;
      SPOROS_UNROLL
      for (int j = 0; j < features; ++j) sum += w(i, j) * x[j];
      out += w(i, features) * sporos::tanh(sum);
    }
    return out * out;
  }
};

struct Samples {
  int count;
  Array<double* [features]> x;
  Array<double * [features + 1]> w, dw, expected;
  Array<double*> outputs;
  Array<double> loss;

  explicit Samples(int count)
      : count(count), x("x", count), w("W", neurons), dw("dW", neurons),
        expected("expected", neurons), outputs("outputs", count), loss("loss") {
    add_noise(flat(x), Stream::values, 1);
    add_noise(flat(w), Stream::old_values, 0.25);
  }

  [[nodiscard]] KOKKOS_FUNCTION double hidden(int k, int i) const {
    double sum = 0;
    for (int j = 0; j < features; ++j) sum += w(i, j) * x(k, j);
    return Kokkos::tanh(sum);
  }

  /// The reference: the outputs, and then a team for each weight.
  KOKKOS_FUNCTION void operator()(int k) const {
    outputs(k) = 0;
    for (int i = 0; i < neurons; ++i) outputs(k) += w(i, features) * hidden(k, i);
  }

  KOKKOS_FUNCTION void operator()(Kokkos::TeamPolicy<Exec>::member_type const& team) const {
    int const i = team.league_rank() / (features + 1);
    int const j = team.league_rank() % (features + 1);
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, count),
        [&](int k, double& part) {
          double const h = hidden(k, i);
          part += 2 * outputs(k) * (j == features ? h : w(i, features) * (1 - h * h) * x(k, j));
        },
        sum);
    if (team.team_rank() == 0) expected(i, j) = sum;
  }
};

void measure(Case& run, sporos::SumReport const& launch, sporos::Workspace<Memory> const& workspace,
             double bytes, Case::Call const& call) {
  run.report("workspace_bytes", static_cast<double>(workspace.bytes()));
  run.report("local_bytes", launch.local_bytes);
  run.report("registers", launch.registers_per_thread);
  run.time(bytes, call);
}

template <class Forces>
void add_forces(Suite& suite, std::string const& name, Forces const& forces) {
  int const side = std::max(static_cast<int>(std::lround(100 / std::cbrt(suite.scale()))), 2);
  suite.add(name, [=](Case& run) {
    Atoms const& atoms = run.cache().get("ad/atoms", [&] { return Atoms(side); });
    Kokkos::deep_copy(atoms.dx, 0);
    Kokkos::deep_copy(atoms.expected, 0);
    ForcesByHand<true>{atoms, atoms.expected}.run();
    sporos::Workspace<Memory> const workspace;
    sporos::SumReport launch;
    auto const call = [&] {
      forces(atoms, sporos::into(atoms.energy), sporos::bounds::skip, workspace,
             sporos::report(launch));
    };
    call();
    run.check(count_apart(flat(atoms.dx), flat(atoms.expected)));
    run.label = description(name, side, flat(atoms.dx));
    measure(run, launch, workspace, atoms.bytes(), call);
  });
}

void run_network(Case& run, std::string const& name, int count, bool with_gradient) {
  Samples const& s = run.cache().get("ad/samples", [&] { return Samples(count); });
  Kokkos::parallel_for("perf::outputs", Range(0, count), s);
  sporos::Workspace<Memory> const workspace;
  sporos::SumReport launch;
  auto const sum = [&](auto const& weights) {
    sporos::autodiff_sum(Exec{}, count, Network{}, sporos::each<features>(s.x), weights,
                         sporos::into(s.loss), sporos::overwrite, workspace,
                         sporos::report(launch));
  };
  auto const call = [&] {
    with_gradient ? sum(sporos::shared(s.w, s.dw)) : sum(sporos::shared(s.w));
  };
  call();
  if (with_gradient) {
    Kokkos::parallel_for("perf::reference",
                         Kokkos::TeamPolicy<Exec>(static_cast<int>(s.w.size()), Kokkos::AUTO), s);
    run.check(count_apart(flat(s.dw), flat(s.expected)));
    run.label = description(name, count, flat(s.dw));
  } else {
    auto const outputs = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, s.outputs);
    double loss = 0;
    Kokkos::deep_copy(loss, s.loss);
    long double expected = 0;
    for (int k = 0; k < count; ++k) expected += outputs(k) * outputs(k);
    run.check(std::abs(loss - expected) <= 1e-11 * expected ? 0 : 1);
  }
  measure(run, launch, workspace, 8.0 * features * count, call);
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

  int const count = std::max((1 << 20) / suite.scale(), 1);
  for (bool const with_gradient : {false, true}) {
    std::string const name = with_gradient ? "ad/weights/gradient" : "ad/weights/value";
    suite.add(name, [=](Case& run) { run_network(run, name, count, with_gradient); });
  }
}

} // namespace perf::ad
