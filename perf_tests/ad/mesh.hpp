// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/checks.hpp"
#include "ad/energies.hpp"

// The mesh, and the kernels that a user would write for it by hand. Functions with a lambda are
// static, as in checks.hpp.

namespace perf::ad {

struct Mesh {
  int side; ///< in cubes
  int count;
  Array<double* [3]> x, dx, expected, direction;
  Array<int* [4]> cells;
  Array<Tensor*> rest_inverse;
  Array<double> energy;

  explicit Mesh(int side)
      : side(side), count(6 * side * side * side), x(lattice(side + 1, 1)), dx("dX", x.extent(0)),
        expected("expected", x.extent(0)), direction("V", x.extent(0)), cells("cells", count),
        rest_inverse("Dm", count), energy("energy") {
    add_noise(flat(direction), Stream::old_values, 1);
    Kokkos::parallel_for("perf::cells", Range(0, count), *this);
  }

  /// A cube's six cells cross it along the three axes, in each order.
  KOKKOS_FUNCTION void operator()(int cell) const {
    int const strides[] = {(side + 1) * (side + 1), side + 1, 1};
    int const cube = cell / 6;
    int const first = cell % 6 / 2;
    int const second = (first + 1 + (cell % 2)) % 3;
    int const axes[] = {first, second, 3 - first - second};
    cells(cell, 0) =
        (cube / side / side * strides[0]) + (cube / side % side * strides[1]) + (cube % side);
    Tensor edges{};
    for (int step = 0; step < 3; ++step) {
      cells(cell, step + 1) = cells(cell, step) + strides[axes[step]];
      for (int later = step; later < 3; ++later) edges(axes[step], later) = 1;
    }
    rest_inverse(cell) = inverse(edges);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Corners<double> corners(Array<double* [3]> const& of,
                                                                    int cell) const {
    Corners<double> found;
    for (int a = 0; a < 4; ++a) {
      for (int c = 0; c < 3; ++c) found[a][c] = of(cells(cell, a), c);
    }
    return found;
  }

  [[nodiscard]] double bytes() const {
    return (88.0 * count) + (3.0 * 8 * static_cast<double>(x.size()));
  }
};

/// Stages a team's gradients in scratch, so that neighbouring lanes add to one node.
template <class Energy>
struct GradientByHand {
  static constexpr int tile = 128;
  static constexpr int padded = 13;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<tile>>;

  Mesh mesh;
  Array<double* [3]> gradient;
  Array<double*> energies{"energies", 1024}; ///< spread, since one sum would be the bottleneck

  void run() const {
    Policy policy((mesh.count + tile - 1) / tile, on_host ? 1 : tile);
    policy.set_scratch_size(0, Kokkos::PerTeam(tile * padded * sizeof(double)));
    Kokkos::parallel_for("perf::by_hand",
                         Kokkos::Experimental::require(
                             policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                         *this);
  }

  KOKKOS_FUNCTION void operator()(Policy::member_type const& team) const {
    constexpr int lanes = on_host ? 1 : tile;
    auto* const staged =
        static_cast<double*>(team.team_shmem().get_shmem(tile * padded * sizeof(double)));
    int const first = team.league_rank() * tile;
    int const count = Kokkos::min(+tile, mesh.count - first);
    double energy = 0;
    for (int i = team.team_rank(); i < count; i += lanes) {
      Corners<double> g;
      energy += gradient_by_hand<Energy>(mesh.corners(mesh.x, first + i),
                                         mesh.rest_inverse(first + i), g);
      for (int k = 0; k < 12; ++k) staged[(padded * i) + k] = g[k / 3][k % 3];
      if constexpr (!on_host) break;
    }
    team.team_barrier();
    SPOROS_UNROLL_BY_4
    for (int k = team.team_rank(); k < 12 * count; k += lanes)
      Kokkos::atomic_add(&gradient(mesh.cells.data()[(4 * first) + (k / 3)], k % 3),
                         staged[(k / 12 * padded) + (k % 12)]);
    energy = sporos::detail::warp::sum(energy);
    if (team.team_rank() % sporos::detail::warp::size == 0)
      Kokkos::atomic_add(&energies(team.league_rank() % 1024), energy);
  }
};

template <class Energy>
void expect_gradient(Mesh const& mesh) {
  GradientByHand<Energy>{mesh, mesh.expected}.run();
}

static inline void product_by_hand(Mesh const& mesh) {
  Kokkos::parallel_for(
      "perf::product_by_hand", Range(0, mesh.count), KOKKOS_LAMBDA(int cell) {
        Stiffness const stiffness(mesh.corners(mesh.x, cell), mesh.rest_inverse(cell));
        Corners<double> const v = mesh.corners(mesh.direction, cell);
        for (int a = 0; a < 4; ++a) {
          Point sum{};
          for (int k = 0; k < 12; ++k) sum += stiffness.column(a, k / 3, k % 3) * v[k / 3][k % 3];
          for (int c = 0; c < 3; ++c)
            Kokkos::atomic_add(&mesh.expected(mesh.cells(cell, a), c), sum[c]);
        }
      });
}

/// A thread takes one column of a cell's blocks, and searches once for each block.
template <class Matrix>
static void assemble_by_hand(Mesh const& mesh, Matrix const& matrix) {
  Kokkos::parallel_for(
      "perf::assemble_by_hand", Range(0, 12 * mesh.count), KOKKOS_LAMBDA(int work) {
        int const cell = work / 12;
        Stiffness const stiffness(mesh.corners(mesh.x, cell), mesh.rest_inverse(cell));
        int const column = (3 * mesh.cells(cell, work % 12 / 3)) + (work % 3);
        SPOROS_UNROLL
        for (int a = 0; a < 4; ++a) {
          int const begin = static_cast<int>(matrix.graph.row_map(3 * mesh.cells(cell, a)));
          int const length =
              static_cast<int>(matrix.graph.row_map((3 * mesh.cells(cell, a)) + 1)) - begin;
          int at = begin;
          for (int rest = length; rest > 1; rest -= rest / 2)
            at += matrix.graph.entries(at + (rest / 2)) <= column ? rest / 2 : 0;
          Point const strip = stiffness.column(a, work % 12 / 3, work % 3);
          for (int c = 0; c < 3; ++c)
            Kokkos::atomic_add(&matrix.values(at + (c * length)), strip[c]);
        }
      });
}

} // namespace perf::ad
