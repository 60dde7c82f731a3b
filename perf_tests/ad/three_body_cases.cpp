// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A bond-order potential of Tersoff's form, with the six nearest neighbours on a cubic lattice.

#include "ad/atoms.hpp"
#include "ad/cases.hpp"
#include "ad/checks.hpp"
#include "ad/energies.hpp"

#include <string>

namespace perf::ad {
namespace {

using sporos::active;
using sporos::Vector;

template <bool WithIf, class T>
KOKKOS_FORCEINLINE_FUNCTION T fade(T const& r) {
  if (WithIf && r < 2.8) return T(1);
  return (1 - sporos::sin((sporos::clamp(r, 2.8, 3.2) - 3) * (Kokkos::numbers::pi / 0.4))) / 2;
}

/// What the bond `ik` takes from the order of the bond `ij`.
template <bool WithIf>
struct Screening {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 3> const& ij, Vector<T, 3> const& ik) const {
    T const near = norm(ij);
    T const far = norm(ik);
    T const cosine = dot(ij, ik) / (near * far);
    T const angular = 6.6152 - 23.407 / (4.1685 + cosine * cosine);
    return fade<WithIf>(far) * angular * sporos::exp(sporos::pow(1.3258 * (near - far), 3));
  }
};

template <bool WithIf>
struct BondEnergy {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 3> const& ij, T const& screening) const {
    T const r = norm(ij);
    T const order = sporos::pow(1 + sporos::pow(0.33675 * screening, 22.956), -0.5 / 22.956);
    return fade<WithIf>(r) *
           (1632.35 * sporos::exp(-3.2394 * r) - 47.6865 * order * sporos::exp(-1.3258 * r));
  }
};

struct BySumOver {
  struct Third {
    template <class V>
    KOKKOS_FUNCTION sporos::Scalar<V> operator()(int k, V const& x_k, int j, V const& ij,
                                                 V const& own) const {
      if (k == j) return 0;
      return sporos::preaccumulate(Screening<true>{}, ij, x_k - own);
    }
  };

  struct Bond {
    template <class V, class List>
    KOKKOS_FUNCTION auto operator()(int j, V const& x_j, V const& own, List const& list) const {
      V const ij = x_j - own;
      return BondEnergy<true>{}(ij, sporos::sum_over(list, Third{}, j, ij, own));
    }
  };

  template <class V, class List>
  KOKKOS_FUNCTION auto operator()(V const& own, List const& list) const {
    return sporos::sum_over(list, Bond{}, own, list);
  }
};

struct ByPlainLoops {
  template <class T, class List>
  KOKKOS_FUNCTION T operator()(Vector<T, 3> const& own, List const& list) const {
    T energy = 0;
    for (int j = 0; j < list.size(); ++j) {
      Vector<T, 3> const ij = list[j] - own;
      T screening = 0;
      for (int k = 0; k < list.size(); ++k) {
        if (k != j) screening += Screening<true>{}(ij, list[k] - own);
      }
      energy += BondEnergy<true>{}(ij, screening);
    }
    return energy;
  }
};

/// A user's own kernel, which chains the loops by hand and calls `autodiff` for their bodies.
template <bool WithIf, class... Tape>
struct OwnKernel {
  Atoms crystal;
  Array<double* [3]> gradient;

  void run() const { sum_energies<128>(crystal, *this); }

  KOKKOS_FUNCTION void operator()(int atom, double& energy) const {
    auto const at = [&](int i) { return Point{crystal.x(i, 0), crystal.x(i, 1), crystal.x(i, 2)}; };
    auto const add = [&](int i, Point const& slope) {
      for (int c = 0; c < 3; ++c) Kokkos::atomic_add(&gradient(i, c), slope[c]);
    };
    Point const own = at(atom);
    Point by_own{};
    int const begin = crystal.offsets(atom);
    int const end = crystal.offsets(atom + 1);
    for (int j = begin; j < end; ++j) {
      Point const ij = at(crystal.neighbors(j)) - own;
      double screening = 0;
      for (int k = begin; k < end; ++k)
        screening += k == j ? 0 : Screening<WithIf>{}(ij, at(crystal.neighbors(k)) - own);
      auto [bond, by_ij, weight] =
          sporos::autodiff(BondEnergy<WithIf>{}, active(ij), active(screening), Tape{}...);
      energy += bond;
      for (int k = begin; k < end; ++k) {
        if (k == j) continue;
        auto const [unused, by_first, by_second] = sporos::autodiff(
            Screening<WithIf>{}, active(ij), active(at(crystal.neighbors(k)) - own), Tape{}...);
        by_ij += weight * by_first;
        by_own -= weight * by_second;
        add(crystal.neighbors(k), weight * by_second);
      }
      by_own -= by_ij;
      add(crystal.neighbors(j), by_ij);
    }
    add(atom, by_own);
  }
};

using OnATape = OwnKernel<false, std::remove_const_t<decltype(sporos::tape<128>)>>;

template <class Forces>
void add(Suite& suite, std::string const& variant, Forces const& forces) {
  int const side = lattice_side(suite);
  suite.add("ad/three-body/" + variant, [=](Case& run) {
    Atoms const& crystal = run.cache().get("ad/crystal", [&] { return Atoms(side, 2.7, 1, 6); });
    time_forces(run, crystal, OnATape{crystal, crystal.expected},
                [&](auto const&... options) { forces(crystal, options...); });
  });
}

template <class Energy>
void add_sum(Suite& suite, std::string const& variant) {
  add(suite, variant, [](Atoms const& c, auto const&... options) {
    sporos::autodiff_sum(Exec{}, c.count, Energy{}, sporos::each<3>(c.x, c.dx),
                         sporos::ragged<3>(c.x, c.dx, c.neighbors, c.offsets), options...);
  });
}

} // namespace

void add_three_body_cases(Suite& suite) {
  add_sum<BySumOver>(suite, "sum_over");
  add_sum<ByPlainLoops>(suite, "plain_loops");
  add(suite, "own_kernel", [](Atoms const& c, auto const&...) { OwnKernel<true>{c, c.dx}.run(); });
  add(suite, "own_kernel_without_if",
      [](Atoms const& c, auto const&...) { OnATape{c, c.dx}.run(); });
}

} // namespace perf::ad
