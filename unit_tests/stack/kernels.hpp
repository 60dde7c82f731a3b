// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "stack/stacks.hpp"

#include <numeric>
#include <vector>

// Kernels such as a user would write.

namespace stack_tests {

using support::contents;

template <class Exec>
using Image = Kokkos::View<float**, Kokkos::LayoutRight, typename Exec::memory_space>;

template <class Exec>
using Numbers = Kokkos::View<double*, typename Exec::memory_space>;

/// `first`, `first + 1`, ... in row-major order.
inline Table ramp(Shape const& shape, double first) {
  Table table = filled(shape, 0);
  std::iota(table.data.begin(), table.data.end(), first);
  return table;
}

/// Queues a kernel that writes a member's extents, and then its first pixels, through `device()`.
template <class Exec, class Images>
Numbers<Exec> queue_look(Images const& images, int i, int j, int pixels) {
  Numbers<Exec> const seen("seen", 2 + pixels);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 1), KOKKOS_LAMBDA(int) {
        auto const image = images(i, j);
        seen(0) = image.extent(0);
        seen(1) = image.view().extent(1);
        for (int n = 0; n < pixels; ++n)
          seen(2 + n) = image(n / image.extent(1), n % image.extent(1));
      });
  return seen;
}

template <class Exec, class Images>
support::Verdict holds(Images const& images, int i, int j, Table const& image) {
  Table expected = list({static_cast<double>(image.shape[0]), static_cast<double>(image.shape[1])});
  expected.data.insert(expected.data.end(), image.data.begin(), image.data.end());
  expected.shape = {std::ssize(expected.data)};
  return matches(list(contents(queue_look<Exec>(images, i, j, std::ssize(image.data)))), expected);
}

/// Calls `f(k, p, x)` for each point of a problem with two coordinates, and returns its values.
template <class Exec, class F>
Table at_points(Problem const& problem, F const& f) {
  Array<Exec, int, 2> const picks(problem.which);
  Array<Exec, double, 3> const points(problem.coords);
  Array<Exec, double, 2> const results(problem.d_out);
  auto const which = picks.view();
  auto const x = points.view();
  auto const values = results.view();
  int const columns = which.extent_int(1);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, which.size()), KOKKOS_LAMBDA(int n) {
        int const k = n / columns;
        int const p = n % columns;
        values(k, p) = f(which(k, p), x(k, p, 0), x(k, p, 1), values(k, p));
      });
  return results.table();
}

template <class Images>
struct Interpolating {
  Images images;
  Sampler sampler;

  KOKKOS_FUNCTION double operator()(int slot, double row, double column, double /*q*/) const {
    return sporos::interpolate(images(slot), sampler, row, column);
  }
};

template <class Images>
struct ByStencils {
  Images images;
  Sampler sampler;

  KOKKOS_FUNCTION double operator()(int slot, double row, double column, double /*q*/) const {
    auto const down = sporos::stencil(sampler, row, images(slot).extent(0));
    auto const across = sporos::stencil(sampler, column, images(slot).extent(1));
    double sum = 0;
    for (int r = 0; r < down.count; ++r) {
      for (int c = 0; c < across.count; ++c)
        sum += down.weight[r] * across.weight[c] * images(slot)(down.index[r], across.index[c]);
    }
    return sum;
  }
};

template <class Textures>
struct Fetching {
  Textures textures;

  KOKKOS_FUNCTION double operator()(int slot, double row, double column, double /*q*/) const {
    return textures(slot)(row, column);
  }
};

template <class Accumulator>
struct Depositing {
  Accumulator accumulator;
  Sampler sampler;

  KOKKOS_FUNCTION double operator()(int slot, double row, double column, double q) const {
    sporos::deposit(accumulator.access()(slot), sampler, q, row, column);
    return 0;
  }
};

template <class Exec>
std::vector<double> twenty_textures_at_one_point() {
  sporos::TextureStack<float**, 2, typename Exec::memory_space> const stack(
      "textures", {.coordinates = Coordinates::texel}, 4, 5);
  for (int n = 0; n < 20; ++n)
    stack.set(Exec(), {n / 5, n % 5}, Array<support::Host, int, 2>(ramp({2, 2}, n)).view());
  auto const textures = stack.device();
  Numbers<Exec> const values("values", 20);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 20),
      KOKKOS_LAMBDA(int n) { values(n) = textures(n / 5, n % 5)(1.2, 1.2); });
  return contents(values);
}

template <class Exec>
std::vector<double> line_and_volume() {
  using Space = typename Exec::memory_space;
  sporos::TextureStack<float*, 1, Space> const line("line", {.border = Border::wrap}, 1);
  sporos::TextureStack<float***, 1, Space> const volume("volume", {.border = Border::wrap}, 1);
  line.set(Exec(), 0, Array<Exec, float>(ramp({3}, 1)).view());
  volume.set(Exec(), 0, Array<Exec, float, 3>(ramp({2, 3, 4}, 0), Layout::left).view());
  auto const lines = line.device();
  auto const volumes = volume.device();
  Numbers<Exec> const values("values", 4);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 1), KOKKOS_LAMBDA(int) {
        values(0) = lines(0)(0.25);
        values(1) = lines(0)(2.5);
        values(2) = volumes(0)(0.5, 1.25, 2);
        values(3) = volumes(0)(-1, 2, 3.5);
      });
  return contents(values);
}

/// Deposits two channels on a plain View, and reads them back.
template <class Exec>
std::vector<double> channels_there_and_back() {
  Image<Exec> const image("image", 3, 2);
  Numbers<Exec> const values("values", 2);
  sporos::Accumulator const accumulator(Exec(), image, sporos::strategy::atomic);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 1), KOKKOS_LAMBDA(int) {
        sporos::deposit(accumulator.access(), {}, sporos::Vector<float, 2>{8, 16}, 0.25F);
      });
  accumulator.contribute(Exec());
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 2),
      KOKKOS_LAMBDA(int c) { values(c) = sporos::interpolate(image, {}, 0.5)(c); });
  return contents(values);
}

} // namespace stack_tests
