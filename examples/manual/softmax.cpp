// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/softmax.hpp>

#include <iostream>

namespace manual {
namespace softmax {
namespace {

void channels(Exec const& exec) {
  int const batch = 1, channels = 4, height = 1, width = 1;
  auto const dx = make<float****>({0}, 1, 4, 1, 1), dy = make<float****>({1, 0, 0, 0}, 1, 4, 1, 1);

  Kokkos::View<float****> x("x", batch, channels, height, width),
      y("y", batch, channels, height, width);
  sporos::softmax(exec, y, x, sporos::axis(1));
  sporos::softmax_adjoint(exec, dx, y, dy, sporos::axis(1));
  expect("softmax_adjoint", dx, {3.0 / 16, -1.0 / 16});

  std::cout << sporos::softmax_launch(exec, y, x);
  sporos::LaunchReport const r = sporos::softmax_launch(exec, y, x, sporos::scratch_budget(0));
  expect("a budget of 0", r.scratch_bytes == 0 && r.scratch_limit <= r.scratch_per_multiprocessor);
  expect("a launch", !r.strategy.empty() && r.league_size * r.team_size * r.vector_length > 0);
  std::cout << r.teams_per_multiprocessor << " teams, limited by " << r.limited_by << '\n';
}

void forms(Exec const& exec) {
  double const ln3 = std::log(3.0);
  auto const x = make<double**>({0, ln3}, 1, 2), dy = make<double**>({1, 0}, 1, 2);
  Kokkos::View<double**> const y("y", 1, 2), dx("dx", 1, 2);
  auto const s = list({0}), ds = list({4});

  sporos::log_softmax(exec, y, x);
  sporos::log_softmax_adjoint(exec, dx, y, dy);
  expect("log_softmax_adjoint", dx, {0.75, -0.75});
  sporos::logsumexp(exec, s, x);
  sporos::logsumexp_adjoint(exec, dx, x, s, ds, sporos::overwrite);
  expect("logsumexp", s, {std::log(4.0)});
  expect("logsumexp_adjoint", dx, {1, 3});

  sporos::softmax(exec, y, x, sporos::scale(2));
  expect("scale", y, {0.1, 0.9});
  auto const keep = list<int>({1, 0});
  sporos::softmax(exec, y, x, sporos::mask(keep));
  expect("mask", y, {1, 0});
  auto const w = list({3, 1}), dw = list({0, 0});
  sporos::softmax(exec, y, x, sporos::weights(w));
  sporos::softmax_adjoint(exec, dx, y, dy, sporos::weights(w, dw, x));
  expect("the gradient of weights", dw, {1.0 / 12, -0.25});
}

void ragged_rows(Exec const& exec) {
  auto const x = list({0, 0, 0}), y = list({0, 0, 0});
  auto const offsets = list<int>({0, 2, 3}), I = list<int>({1, 0, 1});
  int const count = 2;
  sporos::softmax(exec, y, x, sporos::segments(offsets));
  expect("segments", y, {0.5, 0.5, 1});
  sporos::softmax(exec, y, x, sporos::groups(I, count));
  expect("groups", y, {0.5, 1, 0.5});
  auto const s = list({0, 0});
  sporos::logsumexp(exec, s, x, sporos::groups(sporos::make_plan(exec, s, I)));
  expect("groups of a plan", s, {0, std::log(2.0)});
}

void in_a_team(Exec const& exec) {
  auto const scores = make<double**>({0, 8 * std::log(3.0)}, 2, 2);
  Kokkos::TeamPolicy<Exec> const policy(exec, 2, Kokkos::AUTO);

  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(Member const& team) {
        auto const row = Kokkos::subview(scores, team.league_rank(), Kokkos::ALL);
        sporos::softmax(team, row, row, sporos::scale(0.125));
      });
  expect("a team's softmax", scores, {0.25, 0.75, 0.25, 0.75});
}

} // namespace
} // namespace softmax

void softmax_page(Exec const& exec) {
  using namespace softmax;
  for (auto* const section : {channels, forms, ragged_rows, in_a_team}) section(exec);
}

} // namespace manual
