// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/checks.hpp"
#include "ad/energies.hpp"

// Atoms with lists of neighbours, and the kernel that a user would write for their forces.

namespace perf::ad {

/// A cubic lattice on which each atom lists those within the square root of `reach` steps: inside,
/// 56 for a `reach` of 5 and 6 for one of 1.
struct Atoms {
  int side;
  int count;
  int reach;
  int listed; ///< at most
  Array<double* [3]> x, dx, expected;
  Array<int*> offsets, neighbors;
  Array<double> energy;

  explicit Atoms(int side, double spacing = 1.1, int reach = 5, int listed = 56)
      : side(side), count(side * side * side), reach(reach), listed(listed),
        x(lattice(side, spacing)), dx("dX", count), expected("expected", count),
        offsets("offsets", count + 1), neighbors("neighbors", listed * count), energy("energy") {
    Kokkos::parallel_scan("perf::neighbors", Range(0, count), *this);
  }

  KOKKOS_FUNCTION void operator()(int atom, int& edge, bool is_final) const {
    for (int step = 0; step < 125; ++step) {
      sporos::Vector<int, 3> const by{(step / 25) - 2, (step / 5 % 5) - 2, (step % 5) - 2};
      auto const to =
          by + sporos::Vector<int, 3>{atom / side / side, atom / side % side, atom % side};
      bool is_near = dot(by, by) > 0 && dot(by, by) <= reach;
      for (int const c : to.entries) is_near = is_near && c >= 0 && c < side;
      if (is_near && is_final) neighbors(edge) = (((to[0] * side) + to[1]) * side) + to[2];
      edge += is_near ? 1 : 0;
    }
    if (is_final) offsets(atom + 1) = edge;
  }

  [[nodiscard]] double bytes() const { return ((listed * 4.0) + (3 * 24)) * count; }
};

struct LennardJones {
  template <class U, class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, U const& other, V const& own) const {
    auto const s6 = sporos::pow(squared_norm(own - other), -3);
    return 2 * s6 * (s6 - 1);
  }

  template <class V, class List>
  KOKKOS_FUNCTION auto operator()(V const& own, List const& neighbors) const {
    return sporos::sum_over(neighbors, *this, own);
  }
};

/// With `Symmetric` it counts on each pair being listed twice, and so needs no atomics.
template <bool Symmetric>
struct ForcesByHand {
  Atoms atoms;
  Array<double* [3]> gradient;

  void run() const { sum_energies<0>(atoms, *this); }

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

} // namespace perf::ad
