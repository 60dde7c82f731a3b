// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/silicon.hpp"

// Interatomic potentials: each as its energy alone, and with its derivatives by hand.

namespace perf::ad {

/// Stillinger and Weber, Phys. Rev. B 31, 5262 (1985).
struct StillingerWeber {
  static constexpr double sigma = 2.0951;
  static constexpr double cutoff = 1.8 * sigma;
  static constexpr double two_body = 2.1683 * 7.049556277 / 2;
  static constexpr double three_body = 2.1683 * 21;
  static constexpr double repulsion = 0.6022245584 * sigma * sigma * sigma * sigma;
  static constexpr double decay = 1.2 * sigma;

  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& ij) const {
    auto const r = norm(ij);
    return +two_body * (+repulsion * sporos::pow(r, -4) - 1) * sporos::exp(+sigma / (r - +cutoff));
  }

  KOKKOS_FUNCTION auto operator()(int /*j*/, int /*k*/, auto const& ij, auto const& ik) const {
    auto const r = norm(ij);
    auto const s = norm(ik);
    auto const bend = dot(ij, ik) / (r * s) + 1.0 / 3;
    return +three_body * bend * bend * sporos::exp(+decay / (r - +cutoff) + +decay / (s - +cutoff));
  }

  KOKKOS_FUNCTION auto operator()(auto const& list) const {
    return sporos::sum_over(list, *this) + sporos::sum_over(sporos::pairs(list), *this);
  }

  KOKKOS_FORCEINLINE_FUNCTION static double by_hand(ShortList& list) {
    double energy = 0;
    for (int j = 0; j < list.size(); ++j) {
      Point const ij = list[j];
      double const r = Kokkos::sqrt(dot(ij, ij));
      double const over_r = 1 / r;
      double const gap = 1 / (r - cutoff);
      double const core = repulsion * over_r * over_r * over_r * over_r;
      double const fade = two_body * Kokkos::exp(sigma * gap);
      energy += (core - 1) * fade;
      double by_r = -fade * ((4 * core * over_r) + ((core - 1) * sigma * gap * gap));
      Point by_ij{};
      for (int k = j + 1; k < list.size(); ++k) {
        Point const ik = list[k];
        double const s = Kokkos::sqrt(dot(ik, ik));
        double const over_s = 1 / s;
        double const far_gap = 1 / (s - cutoff);
        double const cosine = dot(ij, ik) * over_r * over_s;
        double const bend = cosine + (1.0 / 3);
        double const half_slope = three_body * bend * Kokkos::exp(decay * (gap + far_gap));
        double const term = half_slope * bend;
        double const by_dot = 2 * half_slope * over_r * over_s;
        energy += term;
        by_r -= (2 * half_slope * cosine * over_r) + (term * decay * gap * gap);
        double const by_s =
            -(2 * half_slope * cosine * over_s) - (term * decay * far_gap * far_gap);
        by_ij += ik * by_dot;
        list.add(k, (ij * by_dot) + (ik * (by_s * over_s)));
      }
      list.add(j, by_ij + (ij * (by_r * over_r)));
    }
    return energy;
  }
};

/// Tersoff, Phys. Rev. B 38, 9902 (1988).
struct Tersoff {
  static constexpr double cutoff = 3;
  static constexpr double inner = 2.7;
  static constexpr double wave = Kokkos::numbers::pi / (cutoff - inner);
  static constexpr double c2 = 1.0039e5 * 1.0039e5;
  static constexpr double d2 = 16.218 * 16.218;
  static constexpr double h = -0.59826;
  static constexpr double beta = 1.0999e-6;
  static constexpr double n = 0.78734;
  static constexpr double steep = 2.4799;
  static constexpr double gentle = 1.7322;
  static constexpr double repulsion = 1830.8 / 2;
  static constexpr double attraction = 471.18 / 2;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T fade(T const& r) {
    if (r < +inner) return T(1);
    return (1 + sporos::cos(+wave * (r - +inner))) / 2;
  }

  struct Screening {
    template <class V>
    KOKKOS_FUNCTION sporos::Scalar<V> operator()(int k, V const& ik, int j, V const& ij) const {
      if (k == j) return 0;
      auto const r = norm(ij);
      auto const s = norm(ik);
      auto const bend = dot(ij, ik) / (r * s) - +h;
      return fade(s) * (1 + c2 / d2 * bend * bend / (+d2 + bend * bend)) *
             sporos::exp(sporos::pow(+gentle * (r - s), 3));
    }
  };

  KOKKOS_FUNCTION auto operator()(int j, auto const& ij, auto const& list) const {
    auto const r = norm(ij);
    auto const zeta = sporos::sum_over(list, Screening{}, j, ij);
    auto const order = sporos::pow(1 + sporos::pow(+beta * zeta, +n), -0.5 / n);
    return fade(r) *
           (+repulsion * sporos::exp(-steep * r) - +attraction * order * sporos::exp(-gentle * r));
  }

  KOKKOS_FUNCTION auto operator()(auto const& list) const {
    return sporos::sum_over(list, *this, list);
  }

  KOKKOS_FORCEINLINE_FUNCTION static double fade_slope(double r) {
    return r < inner ? 0 : -wave / 2 * Kokkos::sin(wave * (r - inner));
  }

  KOKKOS_FORCEINLINE_FUNCTION static double by_hand(ShortList& list) {
    double energy = 0;
    for (int j = 0; j < list.size(); ++j) {
      Point const ij = list[j];
      double const r = Kokkos::sqrt(dot(ij, ij));
      double zeta = 0;
      for (int k = 0; k < list.size(); ++k) zeta += k == j ? 0 : Screening{}(k, list[k], j, ij);
      double const power = Kokkos::pow(beta * zeta, +n);
      double const push = repulsion * Kokkos::exp(-steep * r);
      double const pull = attraction * Kokkos::pow(1 + power, -0.5 / n) * Kokkos::exp(-gentle * r);
      energy += fade(r) * (push - pull);
      double by_r =
          (fade_slope(r) * (push - pull)) + (fade(r) * ((gentle * pull) - (steep * push)));
      double const by_zeta = zeta > 0 ? fade(r) * pull * power / (2 * zeta * (1 + power)) : 0;
      Point by_ij{};
      for (int k = 0; k < list.size(); ++k) {
        if (k == j) continue;
        Point const ik = list[k];
        double const s = Kokkos::sqrt(dot(ik, ik));
        double const over_both = 1 / (r * s);
        double const cosine = dot(ij, ik) * over_both;
        double const bend = cosine - h;
        double const over_width = 1 / (d2 + (bend * bend));
        double const angular = 1 + (c2 / d2 * bend * bend * over_width);
        double const lead = gentle * (r - s);
        double const factor = by_zeta * Kokkos::exp(lead * lead * lead);
        double const by_cosine = factor * fade(s) * 2 * c2 * bend * over_width * over_width;
        double const by_lead = factor * fade(s) * angular * 3 * gentle * lead * lead;
        by_r += by_lead - (by_cosine * cosine * s * over_both);
        double const by_s =
            (factor * fade_slope(s) * angular) - by_lead - (by_cosine * cosine * r * over_both);
        by_ij += ik * (by_cosine * over_both);
        list.add(k, (ij * (by_cosine * over_both)) + (ik * (by_s * r * over_both)));
      }
      list.add(j, by_ij + (ij * (by_r / r)));
    }
    return energy;
  }
};

struct PairPotential {
  static constexpr double cutoff = 5;

  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& ij) const {
    auto const s6 = sporos::pow(4 / squared_norm(ij), 3);
    return 2 * s6 * (s6 - 1);
  }

  KOKKOS_FUNCTION auto operator()(auto const& list) const { return sporos::sum_over(list, *this); }

  KOKKOS_FORCEINLINE_FUNCTION static double by_hand(ShortList& list) {
    double energy = 0;
    for (int j = 0; j < list.size(); ++j) {
      Point const ij = list[j];
      double const s2 = 4 / dot(ij, ij);
      double const s6 = s2 * s2 * s2;
      energy += 2 * s6 * (s6 - 1);
      list.add(j, ij * (3 * s6 * (1 - (2 * s6)) * s2));
    }
    return energy;
  }
};

/// An embedded-atom potential of two species, from tables of cubics.
struct EmbeddedAtom {
  static constexpr double cutoff = 5;
  static constexpr int knots = 2000;
  static constexpr double most_density = 40;

  /// The densities of two species, their embedding energies, and the energies of three pairs.
  Array<double** [4]> tables{"tables", 7, knots};
  Array<int*> species;

  explicit EmbeddedAtom(Silicon const& atoms) : species(atoms.species) {
    auto const mirror = Kokkos::create_mirror_view(tables);
    for (int table = 0; table < 7; ++table) {
      double const rate = (2.0 + table) / knots;
      for (int knot = 0; knot < knots; ++knot) {
        double term = std::exp(-rate * knot);
        for (int power = 0; power < 4; term *= -rate / ++power) mirror(table, knot, power) = term;
      }
    }
    Kokkos::deep_copy(tables, mirror);
  }

  /// The value at `x`, in knots, and its slope.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION sporos::Vector<T, 2> look_up(int table,
                                                                         T const& x) const {
    int const knot = Kokkos::min(static_cast<int>(x), knots - 1);
    double const* const c = &tables(table, knot, 0);
    T const t = x - knot;
    return {c[0] + t * (c[1] + t * (c[2] + t * c[3])), c[1] + t * (2 * c[2] + t * (3 * c[3]))};
  }

  KOKKOS_FUNCTION auto operator()(auto const& list, sporos::Index atom) const {
    int const own = species(atom);
    auto const sums = sporos::sum_over(list, [&](int j, auto const& ij) {
      int const other = species(list.index(j));
      auto const x = norm(ij) * (knots / cutoff);
      return sporos::Vector{look_up(other, x)[0], look_up(4 + own + other, x)[0]};
    });
    return look_up(2 + own, sums[0] * (knots / most_density))[0] + sums[1] / 2;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double by_hand(ShortList& list) const {
    int const own = species(list.atom());
    double density = 0;
    for (int j = 0; j < list.size(); ++j)
      density += look_up(species(list.index(j)),
                         Kokkos::sqrt(squared_norm(list[j])) * (knots / cutoff))[0];
    auto const embedding = look_up(2 + own, density * (knots / most_density));
    double energy = embedding[0];
    for (int j = 0; j < list.size(); ++j) {
      int const other = species(list.index(j));
      Point const ij = list[j];
      double const r = Kokkos::sqrt(dot(ij, ij));
      auto const pair = look_up(4 + own + other, r * (knots / cutoff));
      double const by_density = look_up(other, r * (knots / cutoff))[1] * (knots / most_density);
      energy += pair[0] / 2;
      list.add(j, ij * (((embedding[1] * by_density) + (pair[1] / 2)) * (knots / cutoff) / r));
    }
    return energy;
  }
};

} // namespace perf::ad
