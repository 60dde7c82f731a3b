// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/checks.hpp"

#include <utility>

// Euler's equations on a periodic grid, and the kernels that a user would write for them by hand.

namespace perf::ad {

template <class T>
using Gas = sporos::Vector<T, 4>; ///< density, momentum and energy

template <class T>
using FaceSides = sporos::Vector<Gas<T>, 2>;

using Normal = sporos::Vector<double, 2>; ///< as long as its face

KOKKOS_FORCEINLINE_FUNCTION Gas<double> unit(int c) {
  return {c == 0 ? 1.0 : 0, c == 1 ? 1.0 : 0, c == 2 ? 1.0 : 0, c == 3 ? 1.0 : 0};
}

/// What a state carries through a face, and its fastest wave.
template <class T>
struct Carried {
  Gas<T> flux;
  T speed;
};

struct Rusanov {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Carried<T> carried(Gas<T> const& u, Normal const& n) {
    T const volume = 1 / u[0];
    T const across = ((u[1] * n[0]) + (u[2] * n[1])) * volume;
    T const p = 0.4 * (u[3] - (((u[1] * u[1]) + (u[2] * u[2])) * volume / 2));
    return {{u[0] * across, (u[1] * across) + (p * n[0]), (u[2] * across) + (p * n[1]),
             (u[3] + p) * across},
            sporos::abs(across) + sporos::sqrt(1.4 * dot(n, n) * p * volume)};
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION FaceSides<T> operator()(FaceSides<T> const& u,
                                                      Normal const& n) const {
    Carried<T> const left = carried(u[0], n);
    Carried<T> const right = carried(u[1], n);
    Gas<T> const flux =
        (left.flux + right.flux - ((u[1] - u[0]) * sporos::max(left.speed, right.speed))) * 0.5;
    return {flux, -flux};
  }

  /// The derivative of the first side's flux, as the state on `side` moves at the rate `d`.
  KOKKOS_FORCEINLINE_FUNCTION static Gas<double>
  by_hand(FaceSides<double> const& both, Normal const& n, int side, Gas<double> const& d) {
    Gas<double> const u = where(side == 0, both[0], both[1]);
    double const volume = 1 / u[0];
    double const vx = u[1] * volume;
    double const vy = u[2] * volume;
    double const across = (vx * n[0]) + (vy * n[1]);
    double const p = 0.4 * (u[3] - (((u[1] * vx) + (u[2] * vy)) / 2));
    double const sound = Kokkos::sqrt(1.4 * dot(n, n) * p * volume);
    double const own = Kokkos::abs(across) + sound;
    double const other = carried(where(side == 0, both[1], both[0]), n).speed;

    double const d_across = ((d[1] * n[0]) + (d[2] * n[1]) - (across * d[0])) * volume;
    double const d_p =
        0.4 * (d[3] - (vx * d[1]) - (vy * d[2]) + (((vx * vx) + (vy * vy)) * d[0] / 2));
    double const d_own =
        (across < 0 ? -d_across : d_across) + (sound * ((d_p / p) - (d[0] * volume)) / 2);
    Gas<double> const d_flux =
        (d * across) + (u * d_across) +
        Gas<double>{0, d_p * n[0], d_p * n[1], (d_p * across) + (p * d_across)};
    double const speed = Kokkos::max(own, other);
    return (d_flux + (d * (side == 0 ? speed : -speed)) -
            ((both[1] - both[0]) * (own > other ? d_own : 0))) *
           0.5;
  }
};

/// Each cell has a face to its next neighbour along either axis.
struct Flow {
  int side;
  int count; ///< of faces
  Array<double* [4]> u, result, expected, direction;
  Array<int* [2]> faces;
  Array<double* [2]> normals;

  explicit Flow(int side)
      : side(side), count(2 * side * side), u("U", count / 2), result("R", count / 2),
        expected("expected", count / 2), direction("V", count / 2), faces("faces", count),
        normals("normals", count) {
    Kokkos::parallel_for("perf::faces", Range(0, count), *this);
    add_noise(flat(u), Stream::values, 0.1);
    add_noise(flat(normals), Stream::indices, 0.1);
    add_noise(flat(direction), Stream::old_values, 1);
  }

  KOKKOS_FUNCTION void operator()(int face) const {
    int const cell = face / 2;
    int const axis = face % 2;
    faces(face, 0) = cell;
    faces(face, 1) =
        axis == 0 ? (cell / side * side) + ((cell + 1) % side) : (cell + side) % (side * side);
    normals(face, axis) = 1;
    u(cell, 2 * axis) = axis == 0 ? 1 : 0.4;
    u(cell, (2 * axis) + 1) = axis == 0 ? 0.5 : 2.5;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FaceSides<double> sides(Array<double* [4]> const& of,
                                                                    int face) const {
    FaceSides<double> found;
    for (int a = 0; a < 2; ++a) {
      for (int c = 0; c < 4; ++c) found[a][c] = of(faces(face, a), c);
    }
    return found;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Normal normal(int face) const {
    return {normals(face, 0), normals(face, 1)};
  }

  /// Column `j` of the derivative of the first side's flux.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Gas<double> column(int face, int j) const {
    return Rusanov::by_hand(sides(u, face), normal(face), j / 4, unit(j % 4));
  }

  [[nodiscard]] double bytes() const {
    return (24.0 * count) + (3.0 * 8 * static_cast<double>(u.size()));
  }
};

inline bool has_one_thread() {
  return Kokkos::num_threads() <= 1;
}

/// Adds to `result`, with plain additions where one thread runs.
KOKKOS_FORCEINLINE_FUNCTION void add_to(double& result, double term, bool is_alone) {
  if (on_host && is_alone) {
    result += term;
  } else {
    Kokkos::atomic_add(&result, term);
  }
}

/// On a GPU it stages a team's fluxes in scratch, so that neighbouring lanes add to one cell.
struct ResidualByHand {
  static constexpr int tile = 128;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<tile>>;

  Flow flow;
  Array<double* [4]> residual;
  bool is_alone = has_one_thread();

  void run() const {
    if (on_host) return Kokkos::parallel_for("perf::by_hand", Range(0, flow.count), *this);
    Policy policy((flow.count + tile - 1) / tile, tile);
    Kokkos::parallel_for("perf::by_hand",
                         policy.set_scratch_size(0, Kokkos::PerTeam(5 * tile * sizeof(double))),
                         *this);
  }

  KOKKOS_FUNCTION void operator()(int face) const {
    auto const flux = Rusanov{}(flow.sides(flow.u, face), flow.normal(face));
    for (int j = 0; j < 8; ++j)
      add_to(residual(flow.faces(face, j / 4), j % 4), flux[j / 4][j % 4], is_alone);
  }

  KOKKOS_FUNCTION void operator()(Policy::member_type const& team) const {
    auto* const staged =
        static_cast<double*>(team.team_shmem().get_shmem(5 * tile * sizeof(double)));
    int const first = team.league_rank() * tile;
    if (int const face = first + team.team_rank(); face < flow.count) {
      auto const flux = Rusanov{}(flow.sides(flow.u, face), flow.normal(face));
      for (int c = 0; c < 4; ++c) staged[(5 * team.team_rank()) + c] = flux[0][c];
    }
    team.team_barrier();
    for (int i = team.team_rank(); i < 8 * tile && first + (i / 8) < flow.count; i += tile) {
      double const flux = staged[(5 * (i / 8)) + (i % 4)];
      Kokkos::atomic_add(&residual(flow.faces(first + (i / 8), i / 4 % 2), i % 4),
                         i % 8 < 4 ? flux : -flux);
    }
  }
};

/// The reference for the product with `direction`, or with its transpose.
static inline void expect_product(Flow const& flow, bool is_transposed) {
  Kokkos::parallel_for(
      "perf::product", Range(0, flow.count), KOKKOS_LAMBDA(int face) {
        auto const v = flow.sides(flow.direction, face);
        for (int j = 0; j < 8; ++j) {
          Gas<double> const column = flow.column(face, j);
          if (is_transposed)
            Kokkos::atomic_add(&flow.expected(flow.faces(face, j / 4), j % 4),
                               dot(column, v[0] - v[1]));
          for (int i = 0; i < 8 && !is_transposed; ++i)
            Kokkos::atomic_add(&flow.expected(flow.faces(face, i / 4), i % 4),
                               (i < 4 ? 1 : -1) * column[i % 4] * v[j / 4][j % 4]);
        }
      });
}

/// It knows the places of its blocks. On a GPU a thread takes a column, so that neighbouring lanes
/// add to neighbouring entries; on a CPU it takes a face, whose `Columns::of` it may ask for.
template <class Matrix, class Columns>
struct JacobianByHand {
  static constexpr int lanes = on_host ? 1 : 8;

  Flow flow;
  Matrix matrix;
  Array<int* [2][2]> places;
  bool is_alone = has_one_thread();

  struct Find {};

  JacobianByHand(Flow const& flow, Matrix matrix)
      : flow(flow), matrix(std::move(matrix)), places("places", flow.count) {
    Kokkos::parallel_for("perf::places", Kokkos::RangePolicy<Exec, Find>(0, 4 * flow.count), *this);
  }

  void run() const { Kokkos::parallel_for("perf::by_hand", Range(0, lanes * flow.count), *this); }

  KOKKOS_FUNCTION void operator()(Find /*tag*/, int i) const {
    auto const begin = matrix.graph.row_map(4 * flow.faces(i / 4, i / 2 % 2));
    int& place = places(i / 4, i / 2 % 2, i % 2);
    while (matrix.graph.entries(begin + place) != 4 * flow.faces(i / 4, i % 2)) ++place;
  }

  KOKKOS_FUNCTION void operator()(int thread) const {
    int const face = thread / lanes;
    int const first = thread % lanes;
    auto const u = flow.sides(flow.u, face);
    sporos::Vector<Gas<double>, 8 / lanes> columns;
    Gas<double> const flux = Columns::of(u, flow.normal(face), first, columns);
    for (int a = 0; a < 2; ++a) {
      int const cell = flow.faces(face, a);
      double const sign = a == 0 ? 1 : -1;
      auto const begin = matrix.graph.row_map(4 * cell);
      auto const length = matrix.graph.row_map((4 * cell) + 1) - begin;
      for (int k = 0; k < 8 / lanes; ++k) {
        int const j = first + k;
        double* const entries = &matrix.values(begin + places(face, a, j / 4) + (j % 4));
        for (int c = 0; c < 4; ++c) add_to(entries[c * length], sign * columns[k][c], is_alone);
        if (j / 4 == a) add_to(flow.result(cell, j % 4), sign * pick(flux, j % 4), is_alone);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static double pick(Gas<double> const& x, int c) {
    return c < 2 ? (c == 0 ? x[0] : x[1]) : (c == 2 ? x[2] : x[3]);
  }
};

struct ColumnsByHand {
  /// Returns the flux.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION static Gas<double> of(FaceSides<double> const& u, Normal const& n,
                                                    int first,
                                                    sporos::Vector<Gas<double>, N>& columns) {
    SPOROS_UNROLL
    for (int k = 0; k < N; ++k) {
      columns[k] = Rusanov::by_hand(u, n, (first + k) / 4, unit((first + k) % 4));
    }
    return Rusanov{}(u, n)[0];
  }
};

} // namespace perf::ad
