// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/expr.hpp>
#include <sporos/indexing.hpp>

namespace manual {
namespace expressions {
namespace {

void overview(Exec const& exec) {
  auto const A = make<double**>({1}, 10, 20), B = make<double**>({2}, 20, 20);
  Kokkos::View<double**> const C("C", 10, 20), tmp("tmp", 10, 20), dA("dA", 10, 20);
  auto const src = list<int>({0, 0}), dst = list<int>({0, 0}), I = list<int>({0, 0});
  auto const w = make<double**>({2, 3}, 2, 1), dy = make<double**>({1}, 2, 20);

  auto a = sporos::lazy(A);
  auto b = sporos::lazy(B);
  sporos::assign(exec, C, (a + a) * (a + a));
  sporos::map(
      exec, {10, 20}, KOKKOS_LAMBDA(int i, int j) {
        auto x = (a + a)(i, j);
        tmp(i, j) = x * x + sporos::matmul(a, b)(i, j);
      });
  sporos::scatter_add(exec, C, dst, sporos::take(a, src) * w);
  sporos::backward(exec, sporos::take(sporos::lazy(A, dA), I) * w, dy);
  expect("map", tmp, {44});
  expect("assign and a fused scatter", C, {9});
  expect("backward", dA, {5});
}

struct Twice {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    return 2 * x;
  }
};

void nodes(Exec const& exec) {
  auto const a = sporos::lazy(make<double**>({1, 2, 3, 4}, 2, 2));
  auto const b = sporos::transpose(a);
  auto const& c = a;
  Kokkos::View<double**> const D("D", 2, 2);
  sporos::assign(exec, D, sporos::matmul(a, b) + c);
  expect("matmul", D, {6, 13, 14, 29});
  sporos::assign(exec, D, sporos::where(a > 2, a, b));
  expect("where", D, {1, 3, 3, 4});

  auto const rows = sporos::generate({2, D.extent(1)}, KOKKOS_LAMBDA(int i, int) { return i; });
  sporos::assign(exec, D,
                 sporos::cast<double>(rows) + sporos::apply(Twice{}, sporos::sqrt(a * a)) +
                     sporos::sum(a, sporos::axis(0)));
  expect("the other nodes", D, {6, 10, 11, 15});
  sporos::map(exec, {sporos::range(1, 2), 2}, KOKKOS_LAMBDA(int i, int j) { D(i, j) = 0; });
  expect("a range in a map", D, {6, 10, 0, 0});

  double s = sporos::sum(exec, a * a);
  expect("sum", s, 30);
  auto const out = list({0, 0});
  sporos::reduce(exec, out, a * a, sporos::op::max, sporos::axis(1));
  expect("reduce", out, {4, 16});
  auto const v = list({1, 2, 4});
  auto const offsets = list<int>({0, 1, 3});
  sporos::reduce(exec, out, v, sporos::op::sum, sporos::segments(offsets));
  expect("segments", out, {1, 6});
}

void guards(Exec const& exec) {
  auto const a = sporos::lazy(list({10, 20, 30}));
  auto const i = sporos::lazy(list<int>({-1, 1, 3}));
  auto const out = list({0, 0, 0});
  sporos::assign(exec, out, sporos::take(a, i, sporos::bounds::skip));
  expect("skipped indices", out, {0, 20, 0});
  sporos::assign(exec, out, sporos::where(i >= 0 && i < 3, sporos::take(a, i), -5));
  expect("guarded indices", out, {-5, 20, -5});
}

void in_a_kernel(Exec const& exec) {
  auto const A_k = make<double**>({1, 2, 3, 4}, 2, 2), B_k = make<double**>({0, 1, 1, 0}, 2, 2);
  Kokkos::View<double**> const D_k("D", 2, 2), E_k("E", 2, 2);
  Kokkos::parallel_for(
      Kokkos::TeamPolicy<Exec>(exec, 1, 1), KOKKOS_LAMBDA(Member const& team) {
        sporos::assign(team, D_k, sporos::matmul(sporos::lazy(A_k), sporos::lazy(B_k)));
        sporos::assign(E_k, sporos::matmul(A_k, B_k));
      });
  for (auto const& product : {D_k, E_k}) expect("in a kernel", product, {2, 1, 4, 3});
}

} // namespace
} // namespace expressions

void expr_page(Exec const& exec) {
  using namespace expressions;
  for (auto* const section : {overview, nodes, guards, in_a_kernel}) section(exec);
}

} // namespace manual
