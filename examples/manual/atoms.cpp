// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>

namespace manual {
namespace atoms {
namespace {

struct Springs {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list) const {
    return sporos::sum_over(list, [](int /*j*/, auto const& r) { return squared_norm(r) / 4; });
  }
};

struct Network {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& W, auto const& b,
                                  auto const& V) const {
    auto const descriptors = sporos::sum_over(list, [](int /*j*/, auto const& r) {
      return sporos::exp(-squared_norm(r) * sporos::Vector{0.25, 0.5, 1.0});
    });
    auto const hidden = sporos::tanh(sporos::dense<16>(W, b, descriptors));
    return sporos::dense<1>(V, sporos::none, hidden)[0];
  }
};

void springs(Exec const& exec) {
  auto const X = make<double**>({1, 0, 0, 9, 0, 0}, 2, 3), F = make<double**>({0}, 2, 3);
  auto const neighbors = list<int>({1, 0}), offsets = list<int>({0, 1, 2});
  auto const virial = make<double**>({0}, 3, 3);
  sporos::Vector const box{10.0, 10.0, 10.0};
  int const n = 2;

  auto const near = sporos::displacements<3>(X, F, neighbors, offsets, sporos::periodic(box),
                                             sporos::within(3.0), sporos::virial(virial));
  auto [energy] = sporos::autodiff_sum(exec, n, Springs{}, near, sporos::seed(-1.0));
  expect("the energy", energy, 2);
  expect("the forces", F, {-2, 0, 0, 2});
  expect("the virial", virial, {-4, 0});
}

void lammps(Exec const& exec) {
  auto const x = make<double**>({0, 0, 0, 2, 0, 0}, 2, 3), f = make<double**>({0}, 2, 3);
  struct {
    int inum;
    Kokkos::View<int*> d_ilist, d_numneigh;
    Kokkos::View<int**> d_neighbors;
  } const own{1, list<int>({0}), list<int>({1}), make<int**>({1 + (1 << 30)}, 1, 4)};
  auto const* const k_list = &own;
  constexpr int NEIGHMASK = 0x1FFFFFFF;
  double const cutoff = 3;

  auto const near =
      sporos::displacements<3>(x, f, k_list->d_neighbors, sporos::counts(k_list->d_numneigh),
                               sporos::index_mask(NEIGHMASK), sporos::within(cutoff));
  sporos::autodiff_sum(exec, k_list->inum, Springs{}, near, sporos::over(k_list->d_ilist),
                       sporos::seed(-1.0));
  expect("the forces of LAMMPS", f, {1, 0, 0, -1});
}

void training(Exec const& exec) {
  auto const X = make<double**>({0, 0, 0, 2, 0, 0}, 2, 3),
             R = make<double**>({0, 0, 0, 1, 0, 0}, 2, 3);
  auto const neighbors = list<int>({1}), offsets = list<int>({0, 1, 1});
  auto const W = make<double**>({0}, 16, 3), dW = make<double**>({0}, 16, 3);
  auto const b = make<double*>({0}, 16), db = make<double*>({0}, 16);
  auto const V = make<double**>({1}, 1, 16), dV = make<double**>({0}, 1, 16);
  int const n = 2;

  sporos::hvp_sum(
      exec, n, Network{}, sporos::displacements<3>(X, neighbors, offsets, sporos::direction(R)),
      sporos::shared(W, dW), sporos::shared(b, db), sporos::shared(V, dV), sporos::seed(-1.0));
  expect("the gradient of a force loss", dW, {std::exp(-1), 2 * std::exp(-2), 4 * std::exp(-4)});
}

} // namespace
} // namespace atoms

void atoms_page(Exec const& exec) {
  atoms::springs(exec);
  atoms::lammps(exec);
  atoms::training(exec);
}

} // namespace manual
