// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>
#include <sporos/sparse.hpp>

namespace manual {
namespace residuals {
namespace {

struct Burgers {
  template <class T>
  KOKKOS_FUNCTION sporos::Vector<T, 2> operator()(sporos::Vector<T, 2> const& u,
                                                  double area) const {
    T const flux = area * (u[0] * u[0] + u[1] * u[1]) / 4;
    return {flux, -flux};
  }
};

void products(Exec const& exec) {
  auto const U = list({1, 2, 4}), areas = list({4, 1}), V = list({1, 0, 1}), dR = list({1, 0, 0});
  auto const R = list({0, 0, 0}), JV = list({0, 0, 0}), dU = list({0, 0, 0});
  auto const faces = make<int**>({0, 1, 1, 2}, 2, 2);
  int const n = 2;

  sporos::assemble(exec, sporos::scattered<2>(R, faces), n, Burgers{},
                   sporos::gathered<2>(U, faces), sporos::each(areas));
  sporos::assemble_tangent(exec, sporos::scattered<2>(JV, faces), n, Burgers{},
                           sporos::gathered<2>(U, faces, sporos::direction(V)),
                           sporos::each(areas));
  sporos::assemble_adjoint(exec, sporos::scattered<2>(dR, faces), n, Burgers{},
                           sporos::gathered<2>(U, dU, faces), sporos::each(areas));
  expect("assemble", R, {5, 0, -5});
  expect("assemble_tangent", JV, {2, 0, -2});
  expect("assemble_adjoint", dU, {2, 4, 0});

#if HAS_KOKKOS_KERNELS
  auto const outputs = sporos::scattered<2>(R, faces);
  auto const unknowns = sporos::gathered<2>(U, faces);
  auto const J = sporos::make_matrix(exec, outputs, unknowns);
  sporos::assemble_jacobian(exec, J, outputs, n, Burgers{}, unknowns, sporos::each(areas));
  expect("assemble_jacobian", J.values, {2, 4, -2, -3, 2, -1, -2});

  auto const& K = J;
  auto const& cells = faces;
  auto const Ke = make<double***>({1, -1, -1, 1}, 2, 2, 2);
  Kokkos::View<bool*> const mask("mask", 3);
  Kokkos::deep_copy(Kokkos::subview(mask, 0), true);
  Kokkos::deep_copy(K.values, 0);
  sporos::add_matrices(exec, K, cells, Ke, sporos::fixed(mask));
  expect("add_matrices", K.values, {1, 0, 0, 2, -1, -1, 1});
#endif
}

#if HAS_KOKKOS_KERNELS
struct Constraint {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 2> const& u, T const& p) const {
    return p * (u[1] - u[0]);
  }
};

void several_fields(Exec const& exec) {
  auto const U = list({1, 2}), p = list({3});
  auto const cells = make<int**>({0, 1}, 1, 2);
  int const n = 1;
  Constraint const f;

  auto const unknowns = sporos::fields(sporos::gathered<2>(U, cells), sporos::each(p));
  auto const K = sporos::make_matrix(exec, unknowns);
  sporos::hessian_sum(exec, K, n, f, unknowns);
  expect("fields", K.values, {0, 0, -1, 0, 0, 1, -1, 1, 0});
}
#endif

} // namespace
} // namespace residuals

void residuals_page(Exec const& exec) {
  residuals::products(exec);
#if HAS_KOKKOS_KERNELS
  residuals::several_fields(exec);
#endif
}

} // namespace manual
