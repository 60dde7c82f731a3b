// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The energy of an atom as a small network on descriptors of its neighbourhood.
#pragma once

#include <sporos/ad.hpp>

namespace examples::neural {

inline constexpr double cutoff = 1.75;
inline constexpr int descriptors = 8;
inline constexpr int neurons = 8;

/// One neighbour's part of each descriptor: bumps at several distances, which fade at the cut-off.
struct Bumps {
  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, V const& ij) const {
    auto const r = norm(ij);
    sporos::Vector<sporos::Scalar<V>, descriptors> exponents;
    for (int m = 0; m < descriptors; ++m) exponents[m] = -20 * sporos::pow(r - (0.8 + 0.12 * m), 2);
    return sporos::exp(exponents) * sporos::pow(1 - sporos::pow(r / +cutoff, 4), 2) / 4;
  }
};

struct Atom {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& w, auto const& b,
                                  auto const& v) const {
    auto const hidden = sporos::tanh(sporos::dense<neurons>(w, b, sporos::sum_over(list, Bumps{})));
    return sporos::dense<1>(v, sporos::none, hidden)[0];
  }
};

/// The weights lie in one array, which suits an optimiser.
struct Weights {
  using Table = Kokkos::View<double**, Kokkos::LayoutRight>;
  static constexpr int count = neurons * (descriptors + 2);

  Kokkos::View<double*> all{"weights", count};
  Table w{all.data(), neurons, descriptors};
  Kokkos::View<double*> b{w.data() + w.size(), neurons};
  Table v{b.data() + neurons, 1, neurons};
};

} // namespace examples::neural
