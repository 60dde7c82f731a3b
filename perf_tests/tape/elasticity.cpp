// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A neo-Hookean body with unit masses starts at rest from a disturbed lattice. The loss is the
// product of its last positions with a fixed direction.

#include "tape/elasticity.hpp"

#include "ad/cases.hpp"
#include "ad/mesh.hpp"

#include <sporos/tape.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace perf::tape {
namespace {

using ad::flat;
using sporos::lazy;
using Nodes = Array<double* [3]>;
using Field = Array<double*>;

constexpr double dt = 0.005;
constexpr int checkpoints = 20;

struct Cell {
  KOKKOS_FUNCTION auto operator()(auto const& x, ad::Tensor const& rest_inverse,
                                  auto const& stiffness) const {
    return stiffness * ad::NeoHookean{}(x, rest_inverse);
  }
};

/// `to += dt * rate`
void advance(auto const& on, Nodes const& to, Nodes const& rate) {
  sporos::assign(on, flat(to), lazy(flat(to)) + (dt * lazy(flat(rate))));
}

struct Body {
  ad::Mesh mesh;
  int steps;
  Nodes x{"x", mesh.x.extent(0)};
  Nodes v{"v", x.extent(0)};
  Nodes forces{"forces", x.extent(0)};
  Field stiffness{"stiffness", static_cast<std::size_t>(mesh.count)};
  Field gradient{"gradient", stiffness.size()};
  Field expected{"expected", stiffness.size()};
  std::vector<Nodes> history{};
  bool agrees_with_differences = false;

  Body(int side, int steps) : mesh(side), steps(steps) {
    Kokkos::deep_copy(stiffness, 1);
    ad::add_noise(stiffness, Stream::indices, 0.5);
    for (int k = 0; k < steps; ++k) history.emplace_back("history", x.extent(0));
    reverse_by_hand();
    Kokkos::deep_copy(expected, gradient);

    // Along the gradient itself, so that all entries count.
    double const length = 1e-5 / ad::largest(expected);
    double const slope = dot(expected, expected);
    double const above = loss_after_moving(length);
    double const below = loss_after_moving(-2 * length);
    loss_after_moving(length);
    agrees_with_differences = std::abs(((above - below) / (2 * length)) - slope) < 1e-5 * slope;
  }

  void start() const {
    Kokkos::deep_copy(Exec(), flat(x), flat(mesh.x));
    Kokkos::deep_copy(Exec(), flat(v), 0);
    Kokkos::deep_copy(Exec(), gradient, 0);
  }

  void step(auto const& on) const {
    sporos::autodiff_sum(on, mesh.count, Cell{}, sporos::gathered<4, 3>(x, forces, mesh.cells),
                         sporos::constant(sporos::each(mesh.rest_inverse)), sporos::each(stiffness),
                         sporos::seed(-1.0), sporos::overwrite, sporos::into(mesh.energy),
                         sporos::bounds::skip);
    advance(on, v, forces);
    advance(on, x, v);
  }

  void run() const {
    start();
    for (int k = 0; k < steps; ++k) step(Exec());
  }

  /// It stores the positions of every step.
  void reverse_by_hand() const {
    start();
    for (Nodes const& positions : history) {
      Kokkos::deep_copy(Exec(), flat(positions), flat(x));
      step(Exec());
    }
    Nodes const& dx = mesh.dx;
    Nodes const& dv = mesh.expected;
    Kokkos::deep_copy(Exec(), flat(dx), flat(mesh.direction));
    Kokkos::deep_copy(Exec(), flat(dv), 0);
    for (int k = steps - 1; k >= 0; --k) {
      advance(Exec(), dv, dx);
      sporos::hvp_sum(Exec(), mesh.count, Cell{},
                      sporos::gathered<4, 3>(history[k], dx, mesh.cells, sporos::direction(dv)),
                      sporos::each(mesh.rest_inverse), sporos::each(stiffness, gradient),
                      sporos::bounds::skip, sporos::seed(-dt), sporos::into(mesh.energy));
    }
  }

  void reverse(sporos::Tape const& tape) const {
    start();
    tape.repeat(
        steps, sporos::state(x, v), [this](auto const& on, int) { step(on); },
        sporos::checkpoints(checkpoints));
    tape.backward(x, mesh.direction);
  }

  [[nodiscard]] double bytes() const { return steps * mesh.bytes(); }

private:
  static double dot(Field const& a, Field const& b) {
    return sporos::sum(Exec(), lazy(a) * lazy(b));
  }

  double loss_after_moving(double length) const {
    sporos::assign(Exec(), stiffness, lazy(stiffness) + (length * lazy(expected)));
    run();
    return dot(flat(x), flat(mesh.direction));
  }
};

void check(Case& run, Body const& body) {
  run.check(body.agrees_with_differences ? ad::count_apart(body.gradient, body.expected, 1e-10)
                                         : 1);
}

void time_by_hand(Case& run, std::string const& name, Body const& body) {
  body.reverse_by_hand();
  check(run, body);
  run.label = ad::description(name, body.mesh.side, body.gradient);
  run.label.insert(1, R"("steps": )" + std::to_string(body.steps) + ", ");
  run.report("workspace_bytes", 8.0 * body.steps * static_cast<double>(body.x.size()));
  run.time(body.bytes(), [&] { body.reverse_by_hand(); });
}

void time_tape(Case& run, Body const& body, bool checks, bool declares) {
  sporos::Tape const tape =
      checks ? sporos::Tape(Exec()) : sporos::Tape(Exec(), sporos::bounds::skip);
  tape.watch(body.stiffness, body.gradient);
  if (declares) tape.constant(body.mesh.cells, body.mesh.rest_inverse, body.stiffness);
  body.reverse(tape);
  check(run, body);
  run.report("workspace_bytes", static_cast<double>(tape.bytes()));
  run.time(body.bytes(), [&] { body.reverse(tape); });
}

} // namespace

void add_elasticity_cases(Suite& suite) {
  int const side = ad::lattice_side(suite, 55);
  int const most_steps = std::max(1000 / suite.scale(), 30);
  for (int const steps : {most_steps / 10, most_steps}) {
    std::string const family = "tape/elasticity-" + std::to_string(steps) + "/";
    auto const add = [&](std::string const& way, auto const& measure) {
      suite.add(family + way, [=](Case& run) {
        measure(run, run.cache().get(family, [&] { return Body(side, steps); }));
      });
    };
    add("forward", [](Case& run, Body const& body) {
      run.check(body.agrees_with_differences ? 0 : 1);
      run.time(body.bytes(), [&] { body.run(); });
    });
    add("by_hand",
        [=](Case& run, Body const& body) { time_by_hand(run, family + "by_hand", body); });
    add("promised", [](Case& run, Body const& body) { time_tape(run, body, false, true); });
    add("constants", [](Case& run, Body const& body) { time_tape(run, body, true, true); });
    add("default", [](Case& run, Body const& body) { time_tape(run, body, true, false); });
  }
}

} // namespace perf::tape
