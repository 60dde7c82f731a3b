// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>
#include <sporos/sparse.hpp>

namespace manual {
namespace sums {
namespace {

/// A spring of stiffness `k` between the first two corners of a cell.
struct Edge {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<sporos::Vector<T, 3>, 4> const& x, double k) const {
    return k * squared_norm(x[1] - x[0]) / 2;
  }
};

struct Scaled {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, T const& y) const {
    return x * x * y;
  }
};

struct WithState {
  template <class T, class Weights>
  KOKKOS_FUNCTION auto operator()(T const& x, T const& y, Weights const& W, sporos::Index k) const {
    return Kokkos::pair<T, T>(x * y * W(0, k), x + y);
  }
};

/// Springs from an atom to its neighbours, or along edges that are given.
struct Pairs {
  template <class T, class List>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& x, List const& near) const {
    T energy = 0;
    for (int j = 0; j < near.size(); ++j) energy += squared_norm(near[j] - x) / 2;
    return energy;
  }
};

void cells_of_vectors(Exec const& exec) {
  using Point = sporos::Vector<double, 3>;
  auto const X = list<Point>({{0, 0, 0}, {3, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  Kokkos::View<Point*> const dX("dX", 4);
  auto const cells = make<int**>({0, 1, 2, 3}, 1, 4);
  auto const Dm = list({2});
  int const n = 1;
  Edge const f;

  auto [energy] =
      sporos::autodiff_sum(exec, n, f, sporos::gathered<4>(X, dX, cells), sporos::each(Dm));
  expect("gathered", energy, 9);
  expect("its gradient", flat<MemorySpace>(reinterpret_cast<double*>(dX.data()), 12),
         {-6, 0, 0, 6});
}

void each_term(Exec const& exec) {
  auto const x = list({1, 2}), dx = list({0, 0});
  int const n = 2;
  Scaled const f;
  auto [value, dy] = sporos::autodiff_sum(exec, n, f, sporos::each(x, dx), sporos::active(2.0));
  expect("each", value == 10 && dy == 5);
  expect("its gradient", dx, {4, 8});
}

void options(Exec const& exec) {
  auto const x = list({1, 2}), values = list({0, 0}), states = list({0, 0});
  auto const W = make<double**>({3, 5}, 1, 2), dW = make<double**>({0}, 1, 2);
  auto const dx = list({0, 0});
  Kokkos::View<double> const total("total"), dy("dy");
  sporos::Workspace<MemorySpace> ws;
  sporos::autodiff_sum(exec, 2, WithState{}, sporos::each(x, dx), sporos::active(2.0, dy),
                       sporos::shared(W, dW), sporos::term_index, sporos::into(total),
                       sporos::seed(list({1, -1})), sporos::terms(values), sporos::output(states),
                       sporos::tape_space(ws, 64));
  expect("into", total, {26});
  expect("active", dy, {-7});
  expect("shared", dW, {2, -4});
  expect("terms", values, {6, 20});
  expect("output", states, {3, 4});
}

void neighbour_lists(Exec const& exec) {
  auto const X = make<double**>({0, 0, 0, 2, 0, 0}, 2, 3), dX = make<double**>({0}, 2, 3);
  auto const R = make<double**>({1, 0, 0}, 1, 3), dR = make<double**>({0}, 1, 3);
  auto const neighbors = list<int>({1}), offsets = list<int>({0, 1, 1}), n = list<int>({1, 0});
  auto const neighbors_2d = make<int**>({1, -1}, 2, 1);
  auto const atom = sporos::each<3>(X, dX);
  sporos::autodiff_sum(exec, 2, Pairs{}, atom, sporos::ragged<3>(X, dX, neighbors, offsets));
  sporos::autodiff_sum(exec, 2, Pairs{}, atom,
                       sporos::ragged<3>(X, dX, neighbors_2d, sporos::counts(n)));
  sporos::autodiff_sum(exec, 2, Pairs{}, atom, sporos::ragged<3>(R, dR, offsets));
  expect("lists", dX, {-5, 0, 0, 4});
  expect("edges", dR, {1});
}

void second_derivatives(Exec const& exec) {
  auto const X = make<double**>({0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 1}, 4, 3);
  auto const& V = X;
  auto const HV = make<double**>({0}, 4, 3);
  auto const cells = make<int**>({0, 1, 2, 3}, 1, 4);
  auto const Dm = list({2}), D = make<double*>({0}, 12);
  int const n = 1;
  Edge const f;

  sporos::hessian_sum(exec, sporos::diagonal(D), n, f, sporos::gathered<4, 3>(X, cells),
                      sporos::each(Dm), sporos::project_positive);
  expect("diagonal", D, {2, 2, 2, 2, 2, 2, 0});

  sporos::hvp_sum(exec, n, f, sporos::gathered<4, 3>(X, HV, cells, sporos::direction(V)),
                  sporos::each(Dm));
#if HAS_KOKKOS_KERNELS
  auto K = sporos::make_matrix<3>(exec, X, cells);
  sporos::hessian_sum(exec, K, n, f, sporos::gathered<4, 3>(X, cells), sporos::each(Dm));
  expect("hessian_sum", K.values, {2, 0, 0, -2});
#endif
  expect("hvp_sum", HV, {-6, 0, 0, 6});
}

} // namespace
} // namespace sums

void sums_page(Exec const& exec) {
  using namespace sums;
  for (auto* const section :
       {cells_of_vectors, each_term, options, neighbour_lists, second_derivatives})
    section(exec);
}

} // namespace manual
