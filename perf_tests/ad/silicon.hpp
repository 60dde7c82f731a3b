// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/cases.hpp"
#include "ad/checks.hpp"
#include "ad/energies.hpp"

#include <cstdint>
#include <string>

// A periodic crystal of silicon, and the frame of a kernel by hand for its forces.

namespace perf::ad {

/// A diamond lattice, with each atom moved by up to 0.15 along each axis. It lists its first one,
/// two or three shells: 4, 16 or 28 atoms, which lie 2.35, 3.84 and 4.50 away.
struct Silicon {
  static constexpr double spacing = 5.431;

  int side; ///< in cells of 8 atoms
  int count;
  int listed;
  bool is_shuffled; ///< the numbers of the atoms then say nothing of their places
  Array<double* [3]> x, dx, expected;
  Array<int*> offsets, neighbors, species;
  Array<int**, Kokkos::LayoutLeft> short_lists; ///< for the kernels by hand
  Array<double> energy;
  Array<double[3][3]> virial{"virial"};
  bool is_alone = Exec{}.concurrency() == 1;

  Silicon(int side, int listed, bool is_shuffled)
      : side(side), count(8 * side * side * side), listed(listed), is_shuffled(is_shuffled),
        x("X", count), dx("dX", count), expected("expected", count), offsets("offsets", count + 1),
        neighbors("neighbors", listed * count), species("species", count),
        short_lists("short", count, listed), energy("energy") {
    Kokkos::parallel_for("perf::silicon", Range(0, count), *this);
    add_noise(flat(x), Stream::values, 0.15);
  }

  /// A site is numbered by its coordinates in quarters of a cell, of which all or none are odd.
  KOKKOS_FUNCTION void operator()(int site) const {
    using Site = sporos::Vector<int, 3>;
    int const odd = site % 2;
    Site at{site / 2 / side / (2 * side), site / 2 / side % (2 * side), 2 * (site / 2 % side)};
    at[2] += (at[0] + at[1]) % 2;
    at = (2 * at) + Site{odd, odd, odd};
    int const atom = number_of(at);
    int edge = atom * listed;
    for (int step = 0; step < 7 * 7 * 7; ++step) {
      Site const by{(step / 49) - 3, (step / 7 % 7) - 3, (step % 7) - 3};
      int const reach = listed == 4 ? 3 : listed == 16 ? 8 : 11;
      Site const to = at + by + (Site{4, 4, 4} * side);
      bool const is_site = to[0] % 2 == to[1] % 2 && to[0] % 2 == to[2] % 2 &&
                           ((to[0] / 2) + (to[1] / 2) + (to[2] / 2)) % 2 == 0;
      if (is_site && dot(by, by) > 0 && dot(by, by) <= reach) neighbors(edge++) = number_of(to);
    }
    offsets(atom + 1) = edge;
    species(atom) = odd;
    for (int c = 0; c < 3; ++c) x(atom, c) = at[c] * (spacing / 4);
  }

  [[nodiscard]] KOKKOS_FUNCTION int number_of(sporos::Vector<int, 3> const& at) const {
    auto const half = [&](int c) { return at[c] / 2 % (2 * side); };
    std::int64_t const site =
        (2 * ((((half(0) * 2 * side) + half(1)) * side) + (half(2) / 2))) + (at[0] % 2);
    return static_cast<int>(is_shuffled ? site * 2654435761 % count : site);
  }

  [[nodiscard]] KOKKOS_FUNCTION double length() const { return side * spacing; }
  [[nodiscard]] double bytes() const { return ((listed * 4.0) + (3 * 24)) * count; }

  /// The argument for a sum. `rest` is a direction or further options.
  [[nodiscard]] auto near(auto const& gradient, double cutoff, auto const&... rest) const {
    return sporos::displacements<3>(x, gradient, neighbors, offsets, rest...,
                                    sporos::periodic(Point{length(), length(), length()}),
                                    sporos::within(cutoff));
  }
};

inline Silicon const& silicon_for(Case& run, int side, int listed, bool is_shuffled) {
  std::string const key = "ad/silicon/" + std::to_string(side) + '/' + std::to_string(listed) +
                          (is_shuffled ? "/random" : "");
  return run.cache().get(key, [&] { return Silicon(side, listed, is_shuffled); });
}

/// The neighbours of one atom within the cut-off. As in LAMMPS, they are first written down.
class ShortList {
public:
  KOKKOS_FORCEINLINE_FUNCTION ShortList(Silicon const& atoms, Array<double* [3]> const& gradient,
                                        int atom, double cutoff)
      : atoms_(atoms), gradient_(gradient), atom_(atom), own_(position(atom)) {
    for (int edge = atoms.offsets(atom), end = atoms.offsets(atom + 1); edge < end; ++edge) {
      int const other = atoms.neighbors(edge);
      if (squared_norm(apart(other)) < cutoff * cutoff) atoms.short_lists(atom, size_++) = other;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return size_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int atom() const { return atom_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int index(int j) const {
    return atoms_.short_lists(atom_, j);
  }
  KOKKOS_FORCEINLINE_FUNCTION Point operator[](int j) const { return apart(index(j)); }

  /// Takes the derivative by displacement `j`.
  KOKKOS_FORCEINLINE_FUNCTION void add(int j, Point const& slope) {
    by_own_ -= slope;
    add_to(index(j), slope);
  }

  KOKKOS_FORCEINLINE_FUNCTION void close() const { add_to(atom_, by_own_); }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point position(int i) const {
    return {atoms_.x(i, 0), atoms_.x(i, 1), atoms_.x(i, 2)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point apart(int other) const {
    Point r = position(other) - own_;
    double const length = atoms_.length();
    for (double& c : r.entries) c += c > length / 2 ? -length : c < -length / 2 ? length : 0;
    return r;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_to(int i, Point const& slope) const {
    for (int c = 0; c < 3; ++c) {
      // One thread of a CPU needs no atomics, and Sporos gives it none.
      if (on_host && atoms_.is_alone) {
        gradient_(i, c) += slope[c];
      } else {
        Kokkos::atomic_add(&gradient_(i, c), slope[c]);
      }
    }
  }

  Silicon const& atoms_;
  Array<double* [3]> const& gradient_;
  int atom_;
  int size_ = 0;
  Point own_;
  Point by_own_{};
};

/// `potential.by_hand(list)` returns an atom's energy, and adds its derivatives to the list.
template <class Potential>
struct PotentialByHand {
  Potential potential;
  Silicon atoms;
  Array<double* [3]> gradient;

  void run() const { sum_energies<128>(atoms, *this); }

  KOKKOS_FUNCTION void operator()(int atom, double& energy) const {
    ShortList list(atoms, gradient, atom, Potential::cutoff);
    energy += potential.by_hand(list);
    list.close();
  }
};

/// Checks `forces(options...)` against the kernel by hand, and times it.
template <class Potential>
void run_forces(Case& run, Silicon const& atoms, Potential const& potential, auto const& forces) {
  time_forces(run, atoms, PotentialByHand<Potential>{potential, atoms, atoms.expected}, forces);
}

} // namespace perf::ad
