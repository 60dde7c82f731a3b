// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Tersoff's energy of silicon in eV, for lengths in angstroms: Phys. Rev. B 38, 9902 (1988).
#pragma once

#include <sporos/ad.hpp>

namespace examples::tersoff {

inline constexpr double cutoff = 3.0;

/// Falls from 1 to 0 over the last 0.3 before the cut-off.
template <class T>
KOKKOS_FUNCTION T fade(T const& r) {
  if (r < cutoff - 0.3) return 1;
  return (1 - sporos::cos((r - +cutoff) * (Kokkos::numbers::pi / 0.3))) / 2;
}

/// How much the bond `ik` weakens the bond `ij`.
struct Screening {
  template <class V>
  KOKKOS_FUNCTION sporos::Scalar<V> operator()(int k, V const& ik, int j, V const& ij) const {
    if (k == j) return 0;
    double const c = 1.0039e5;
    double const d = 16.218;
    auto const r = norm(ij);
    auto const s = norm(ik);
    auto const bend = sporos::pow(dot(ij, ik) / (r * s) + 0.59826, 2);
    auto const angular = 1 + (c * c) / (d * d) * bend / (d * d + bend);
    return fade(s) * angular * sporos::exp(sporos::pow(1.7322 * (r - s), 3));
  }
};

/// Each of its atoms has half of a bond.
struct HalfBond {
  KOKKOS_FUNCTION auto operator()(int j, auto const& ij, auto const& list) const {
    double const n = 0.78734;
    auto const r = norm(ij);
    auto const screening = sporos::sum_over(list, Screening{}, j, ij);
    auto const order = sporos::pow(1 + sporos::pow(1.0999e-6 * screening, n), -0.5 / n);
    return fade(r) *
           (1830.8 * sporos::exp(-2.4799 * r) - 471.18 * order * sporos::exp(-1.7322 * r)) / 2;
  }
};

struct Atom {
  KOKKOS_FUNCTION auto operator()(auto const& list) const {
    return sporos::sum_over(list, HalfBond{}, list);
  }
};

} // namespace examples::tersoff
