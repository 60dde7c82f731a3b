// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/tape.hpp>

namespace manual {
namespace tapes {
namespace {

using View = Kokkos::View<double*>;

void attention(Exec const& exec) {
  auto const X = list({0, 0, 5});
  auto const I = list<int>({0, 1, 2, 2});
  auto const offsets = list<int>({0, 2, 4});
  View const dX("dX", 3), y("y", 4), a("a", 4);
  Kokkos::View<double> const loss("loss");

  sporos::Tape tape(exec);
  tape.watch(X, dX);
  tape.constant(I, offsets);
  sporos::gather(tape, y, X, I);
  sporos::softmax(tape, a, y, sporos::segments(offsets));
  sporos::reduce(tape, loss, sporos::lazy(a) * sporos::lazy(y));
  tape.backward(loss);
  expect("the loss", loss, {5});
  expect("its gradient", dX, {0.5, 0.5, 1});
}

void own_kernel(Exec const& exec) {
  int const n = 2;
  auto const h = list({2, 3});
  View const B("B", n), gradient("gradient", n);
  sporos::Tape tape(exec);
  tape.watch(h, gradient);

  tape.record(
      sporos::outputs(B), sporos::inputs(h),
      [=] { sporos::map(exec, {n}, KOKKOS_LAMBDA(int i) { B(i) = h(i) * h(i); }); },
      [=](View dh, View h_then, View dB) { // NOLINT(performance-unnecessary-value-param)
        sporos::map(exec, {n}, KOKKOS_LAMBDA(int i) { dh(i) += 2 * h_then(i) * dB(i); });
      });
  tape.backward(B, list({1, 10}));
  expect("the kernel's gradient", gradient, {4, 60});
}

struct Spring {
  KOKKOS_FUNCTION auto operator()(auto const& ends, auto const& stiffness, double length) const {
    return stiffness * (ends[1] - ends[0] - length) * (ends[1] - ends[0] - length) / 2;
  }
};

void forces(Exec const& exec) {
  int const n = 1;
  auto const x = list({0, 3}), stiffness = list({5}), length = list({1});
  auto const springs = make<int**>({0, 1}, n, 2);
  View const force("force", 2), gradient("gradient", n);
  sporos::Tape tape(exec);
  tape.watch(stiffness, gradient);

  sporos::autodiff_sum(tape, n, Spring{}, sporos::gathered<2>(x, force, springs),
                       sporos::each(stiffness), sporos::constant(sporos::each(length)),
                       sporos::seed(-1.0), sporos::overwrite);
  tape.backward(force, list({1, 0}));
  expect("a force by the stiffness", gradient, {2});
}

void decay(Exec const& exec) {
  int const steps = 99;
  auto const u = list({1}), a = list({1}), du_last = list({1e4}), da = list({0});
  sporos::Tape tape(exec);
  tape.watch(a, da);

  auto const step = [=](auto& on, int /*k*/) {
    sporos::assign(on, u, sporos::lazy(u) / (1 + sporos::lazy(a) * sporos::lazy(u)));
  };
  tape.repeat(steps, sporos::state(u), step, sporos::checkpoints(10));
  tape.backward(u, du_last);
  expect("the gradient through the steps", da, {-99});
}

} // namespace
} // namespace tapes

void tape_page(Exec const& exec) {
  tapes::attention(exec);
  tapes::own_kernel(exec);
  tapes::forces(exec);
  tapes::decay(exec);
}

} // namespace manual
