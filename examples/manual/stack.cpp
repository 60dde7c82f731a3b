// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/stack.hpp>

namespace manual {
namespace stack {
namespace {

void tiles(Exec const& exec) {
  auto const image = make<float**>({3}, 4, 4);
  auto const y = list<float>({0, 0}), out = list<float>({0}), dout = list<float>({1});
  auto const which = make<int**>({1, 2}, 1, 2);
  auto const coords = make<float**>({1, 2}, 1, 2), dcoords = make<float**>({0}, 1, 2);
  Kokkos::RangePolicy<Exec> const policy(exec, 0, 1);

  sporos::Stack<float**, 2> stack("tiles", 4, 5);
  stack.set(exec, {1, 2}, image);

  auto images = stack.device();
  sporos::Sampler sampler{.filter = sporos::Filter::cubic, .border = sporos::Border::zero};
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(int k) {
        y(k) = images(1, 2)(0, k) + sporos::interpolate(images(1, 2), sampler, 1.3, 0.5 * k);
      });

  sporos::sample(exec, out, stack, which, coords, sampler);
  auto dstack = sporos::zeros_like(exec, stack);
  sporos::sample_adjoint(exec, dstack, dcoords, stack, which, coords, dout, sampler);
  expect("interpolate", y, {6});
  expect("sample", out, {3});
  expect("sample_adjoint", dstack.get({1, 2}), {0, 0, 0, 0, 0, 0, 1, 0});

  stack.adopt(exec, {0, 0}, image);
  stack.clear(exec, {1, 2});
  stack.resize(exec, 6, 5);
  stack.reclaim(exec);
  sporos::fill(exec, stack, 7);
  expect("an adopted View", image, {7});
  auto const resized = stack.device();
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(int) {
        y(0) = resized.extent(0);
        y(1) = resized(1, 2).extent(1);
      });
  expect("extents", y, {6, 0});
}

void samplers(Exec const& exec) {
  using sporos::Border, sporos::Coordinates, sporos::Filter;
  auto const image = list({10, 20, 40}), out = list({0});
  struct Case {
    sporos::Sampler sampler;
    double x, value;
  };
  for (auto const& [sampler, x, value] :
       {Case{{Filter::linear, Border::clamp, Coordinates::pixel}, 0.5, 15},
        Case{{Filter::nearest, Border::wrap, Coordinates::texel}, -0.4, 40},
        Case{{Filter::cubic, Border::zero, Coordinates::unit, -0.5}, 0.5, 20},
        Case{{Filter::bspline2, Border::reflect, Coordinates::edges}, 0, 21.25},
        Case{{Filter::bspline3, Border::symmetric, Coordinates::centers}, -1, 70.0 / 6}}) {
    sporos::sample(exec, out, image, make<double**>({x}, 1, 1), sampler);
    expect("samplers", out, {value});
  }
}

void batches(Exec const& exec) {
  sporos::Stack<float**> stack("images", 1);
  stack.set(exec, 0, make<float**>({0, 1, 2, 3}, 2, 2));
  auto const coords = make<float***>({0, 0.5, 1, 0.5}, 1, 2, 2);
  auto const out = make<float**>({0}, 1, 2);
  sporos::Sampler const sampler{.border = sporos::Border::zero};
  sporos::sample(exec, out, stack, coords, sampler);
  expect("a batch", out, {0.5, 2.5});

  auto const w = make<float**>({2, 4}, 1, 2);
  auto const sums = list<float>({0});
  sporos::sample(exec, sums, stack, list<int>({0}), coords, sampler, sporos::weights(w));
  expect("weights", sums, {11});

  auto const origin = make<float**>({-2, 0.5}, 1, 2), spacing = make<float**>({4}, 1, 2);
  sporos::sample(exec, out, stack, coords, sampler, sporos::frames(origin, spacing));
  expect("frames", out, {1, 1.5});
}

void particles(Exec const& exec) {
  sporos::Stack<double***> patches("patches", 1);
  patches.set(exec, {0}, make<double***>({0}, 1, 1, 2));
  auto const patch = list<int>({0});
  auto const q = list({4}), x = list({0}), y = list({0}), z = list({0.25});
  sporos::Sampler const sampler;
  Kokkos::RangePolicy<Exec> const policy(exec, 0, 1);

  sporos::Accumulator acc(exec, patches);
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(int k) {
        sporos::deposit(acc.access()(patch(k)), sampler, q(k), x(k), y(k), z(k));
      });
  acc.contribute(exec);
  sporos::deposit(exec, patches, patch, make<double**>({0, 0, 1}, 1, 3), q, sampler);
  expect("deposit", patches.get(0), {3, 5});

  auto const taps = sporos::stencil(sampler, 0.25, 2);
  expect("stencil", taps.count == 2 && taps.index[1] == 1 && taps.weight[1] == 0.25);
}

void textures(Exec const& exec) {
  auto const image = make<float**>({0, 1, 2, 3}, 2, 2);
  auto const y = list<float>({0});
  sporos::Sampler const sampler;
  int const k = 3;

  sporos::TextureStack<float**> stack("textures", sampler, 20);
  stack.set(exec, k, image);
  auto textures = stack.device();
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, 1),
      KOKKOS_LAMBDA(int) { y(0) = textures(k)(0.5F, 0.5F); });
  stack.clear(exec, k);
  stack.resize(exec, 2);
  expect("textures", y, {1.5});
}

} // namespace
} // namespace stack

void stack_page(Exec const& exec) {
  using namespace stack;
  for (auto* const section : {tiles, samplers, batches, particles, textures}) section(exec);
}

} // namespace manual
