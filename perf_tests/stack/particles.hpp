// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Particles at random places in cubic patches, sorted by cell.

#include "harness/arrays.hpp"

#include <sporos/stack.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace perf::stack {

inline constexpr sporos::Sampler shape{.filter = sporos::Filter::bspline2,
                                       .border = sporos::Border::wrap,
                                       .coordinates = sporos::Coordinates::texel};

struct Particles {
  int side;
  sporos::Stack<float***> patches;
  sporos::Stack<float***> expected;
  Array<int*> which;
  Array<float**> x;
  Array<float*> q;

  /// Each particle draws its cell, so a cell has `per_cell` of them only on average.
  Particles(int patch_count, int cells_a_side, int per_cell)
      : side(cells_a_side), patches("patches", patch_count) {
    Array<float***> const zeros("zeros", side, side, side);
    for (int p = 0; p < patch_count; ++p) patches.set(Exec(), p, zeros);
    expected = sporos::zeros_like(Exec(), patches);
    int const count = patch_count * side * side * side * per_cell;
    which = Array<int*>("which", count);
    x = Array<float**>("x", count, 3);
    q = Array<float*>("q", count);
    draw(per_cell);
    add_by_hand(expected);
  }

  void draw(int per_cell) const {
    int const n = side;
    int const cells = which.extent_int(0) / per_cell;
    Array<int*> const first("first", cells + 1);
    Kokkos::parallel_for(
        "perf::count", Range(0, which.size()), KOKKOS_LAMBDA(int k) {
          Kokkos::atomic_add(&first(random_bits(Stream::indices, k) % cells), 1);
        });
    Kokkos::parallel_scan(
        "perf::offsets", Range(0, cells + 1), KOKKOS_LAMBDA(int cell, int& before, bool is_final) {
          int const own = first(cell);
          if (is_final) first(cell) = before;
          before += own;
        });
    auto const patch = which;
    auto const place = x;
    auto const charge = q;
    Kokkos::parallel_for(
        "perf::place", Range(0, cells), KOKKOS_LAMBDA(int cell) {
          int const corner[] = {cell / n / n % n, cell / n % n, cell % n};
          for (int k = first(cell); k < first(cell + 1); ++k) {
            patch(k) = cell / n / n / n;
            charge(k) = static_cast<float>(random_value(Stream::old_values, k)) / 256;
            for (int d = 0; d < 3; ++d) {
              auto const fraction =
                  static_cast<float>(random_bits(Stream::values, (3 * k) + d) >> 20U);
              place(k, d) = static_cast<float>(corner[d]) + ((fraction + 0.5F) / 4096);
            }
          }
        });
  }

  /// What a Kokkos user writes today: 27 atomic additions a particle.
  void add_by_hand(sporos::Stack<float***> const& to) const {
    int const n = side;
    auto const grids = to.device();
    auto const patch = which;
    auto const place = x;
    auto const charge = q;
    Kokkos::parallel_for(
        "perf::atomic_loop", Range(0, which.size()), KOKKOS_LAMBDA(int k) {
          int index[3][3];
          float weight[3][3];
          for (int d = 0; d < 3; ++d) {
            auto const cell = static_cast<int>(place(k, d));
            float const t = place(k, d) - static_cast<float>(cell);
            index[d][0] = cell == 0 ? n - 1 : cell - 1;
            index[d][1] = cell;
            index[d][2] = cell == n - 1 ? 0 : cell + 1;
            weight[d][0] = 0.5F * (1 - t) * (1 - t);
            weight[d][2] = 0.5F * t * t;
            weight[d][1] = 1 - weight[d][0] - weight[d][2];
          }
          float* const grid = grids(patch(k)).data();
          float const own = charge(k);
          for (int a = 0; a < 3; ++a) {
            for (int b = 0; b < 3; ++b) {
              for (int c = 0; c < 3; ++c) {
                Kokkos::atomic_add(grid + (((index[0][a] * n) + index[1][b]) * n) + index[2][c],
                                   own * weight[0][a] * weight[1][b] * weight[2][c]);
              }
            }
          }
        });
  }

  template <class Accumulator>
  void add_through(Accumulator const& accumulator) const {
    auto const patch = which;
    auto const place = x;
    auto const charge = q;
    Kokkos::parallel_for(
        "perf::accumulate", Range(0, which.size()), KOKKOS_LAMBDA(int k) {
          sporos::deposit(accumulator.access()(patch(k)), shape, charge(k), place(k, 0),
                          place(k, 1), place(k, 2));
        });
    accumulator.contribute(Exec());
  }

  [[nodiscard]] std::int64_t count_wrong() const {
    int const cells = side * side * side;
    auto const got = patches.device();
    auto const wanted = expected.device();
    std::int64_t wrong = 0;
    Kokkos::parallel_reduce(
        "perf::count_wrong", Range(0, patches.size() * cells),
        KOKKOS_LAMBDA(int n, std::int64_t& count) {
          float const error =
              got(n / cells).data()[n % cells] - wanted(n / cells).data()[n % cells];
          count += Kokkos::fabs(error) <= 1e-4F ? 0 : 1;
        },
        wrong);
    return wrong;
  }
};

} // namespace perf::stack
