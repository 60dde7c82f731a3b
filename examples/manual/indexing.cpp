// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/indexing.hpp>

#include <sporos/expr.hpp>
#include <sporos/small.hpp>

namespace manual {
namespace indexing {
namespace {

void calls(Exec const& exec) {
  auto const A = list({10, 20, 30, 40}), A_before = list({-55, 20, 35, 40});
  auto const I = list<int>({0, 2, 0, 2});
  auto const v = list({-5, 2, -60, 3}), dy = list({1, 2, 3, 4});
  Kokkos::View<double*> const y("y", 4), dA("dA", 4), dv("dv", 4);

  sporos::scatter_add(exec, A, I, v);
  sporos::scatter(exec, A, I, v, sporos::op::max);
  sporos::gather(exec, y, A, I);
  sporos::gather_adjoint(exec, dA, I, dy);
  sporos::scatter_adjoint(exec, dA, dv, A_before, I, v, dy, sporos::op::max);
  expect("gather", y, {-5, 35, -5, 35});
  expect("both adjoints", dA, {4, 2, 9, 4});
  expect("the winner's gradient", dv, {1, 0, 0, 0});

  sporos::gather_adjoint(exec, dA, I, dy, sporos::overwrite);
  expect("overwrite", dA, {4, 0, 6, 0});
  sporos::scatter_adjoint(exec, sporos::none, dv, sporos::none, I, sporos::none, dy,
                          sporos::op::sum);
  expect("none", dv, {2, 3, 1, 3});
}

void operations(Exec const& exec) {
  auto const A = list({1, 1, 1}), v = list({2, 3, 4});
  auto const I = list<int>({0, 2, 0});
  sporos::scatter(exec, A, I, v, sporos::op::prod);
  expect("prod", A, {8, 1, 3});
  sporos::scatter(exec, A, I, v, sporos::op::min, sporos::include_old);
  expect("min", A, {2, 1, 3});
  sporos::scatter(exec, A, I, v, sporos::op::mean, sporos::exclude_old);
  expect("mean", A, {3, 1, 3});
  sporos::scatter(exec, A, I, v, sporos::op::last);
  expect("last", A, {4, 1, 3});

  sporos::scatter_add(exec, A, I, v, sporos::reproducible);
  sporos::scatter_add(exec, A, I, v, sporos::strategy::automatic, sporos::bounds::check);
  sporos::scatter_add(exec, A, I, v, sporos::strategy::atomic);
  sporos::scatter_add(exec, A, I, v, sporos::strategy::cached);
  sporos::scatter_add(exec, A, I, v, sporos::strategy::duplicated);
  sporos::scatter_add(exec, A, I, v, sporos::strategy::sorted);
  expect("strategies", A, {40, 1, 21});

  sporos::Workspace<MemorySpace> ws;
  sporos::scatter_add(exec, A, I, v, ws, sporos::bounds::skip);
  expect("Workspace", A, {46, 1, 24});

  Kokkos::View<int*> const counts("counts", 3);
  sporos::scatter_add(exec, counts, I, 1);
  expect("counts", counts, {2, 0, 1});
}

void bounds(Exec const& exec) {
  auto const A = list({10, 20, 30}), y = list({0, 0});
  auto const I = list<int>({-1, 3});
  sporos::gather(exec, y, A, I, sporos::bounds::wrap);
  expect("wrap", y, {30, 10});
  sporos::gather(exec, y, A, I, sporos::bounds::clamp);
  expect("clamp", y, {10, 30});
  try {
    sporos::gather(exec, y, A, I);
    expect("an IndexError", false);
  } catch (sporos::IndexError const&) {
    expect("nothing written", y, {10, 30});
  }
  static_assert(std::derived_from<sporos::ShapeError, sporos::Error> &&
                std::derived_from<sporos::AliasError, sporos::Error> &&
                std::derived_from<sporos::LimitError, sporos::Error> &&
                std::derived_from<sporos::Error, std::runtime_error>);
}

void selections(Exec const& exec) {
  auto const A = make<double**>({1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3);
  auto const I = list<int>({2, 1}), J = list<int>({0, 2});
  {
    Kokkos::View<double*> const y("y", 2);
    sporos::gather(exec, y, A, sporos::points(I, J));
    expect("points", y, {7, 6});
    sporos::gather(exec, y, A, list<sporos::Vector<int, 2>>({{0, 1}, {2, 2}}));
    expect("points as Vectors", y, {2, 9});
    sporos::gather(exec, y, A, sporos::at(1, sporos::one_based(I)));
    expect("one_based", y, {5, 4});
    sporos::gather(exec, y, A, sporos::at(sporos::lazy(I) - 1, 0));
    expect("lazy indices", y, {4, 1});
  }
  {
    Kokkos::View<double**> const y("y", 2, 2);
    sporos::gather(exec, y, A, sporos::at(I, J));
    expect("at", y, {7, 9, 4, 6});
    sporos::gather(exec, y, A, sporos::at(sporos::range(0, 3, 2), Kokkos::pair(1, 3)));
    expect("ranges", y, {2, 3, 8, 9});
  }
  auto const v = make<double**>({10, 20}, 3, 2);
  sporos::scatter_add(exec, A, sporos::at(Kokkos::ALL, I), v);
  expect("columns", A, {1, 22, 13, 4, 25, 16});
}

void along_an_axis(Exec const& exec) {
  auto const A = make<double**>({1, 2, 3, 4, 5, 6}, 2, 3);
  auto const I = make<int**>({2, 2, 0, 1}, 2, 2);
  auto const v = make<double**>({10}, 2, 2), y = make<double**>({0}, 2, 2);
  sporos::scatter_add(exec, A, sporos::along(1, I), v);
  sporos::gather(exec, y, A, sporos::along(1, I));
  expect("along", y, {23, 23, 14, 15});
}

void plans(Exec const& exec) {
  auto const A = list({0, 0, 0}), v = list({1, 2, 4});
  auto const I = list<int>({0, 2, 0}), new_I = list<int>({1, 1, 1});
  sporos::Workspace<MemorySpace> ws;

  sporos::Plan<MemorySpace> plan = sporos::make_plan(exec, A, I);
  sporos::scatter_add(exec, A, plan, v, ws);
  plan.rebuild(exec, A, new_I);
  sporos::scatter_add(exec, A, plan, v);
  expect("plans", A, {5, 7, 2});
}

void accumulators(Exec const& exec) {
  Kokkos::View<double**> const A("A", 2, 2), B("B", 3, 3);
  Kokkos::RangePolicy<Exec> const policy(exec, 0, 5);
  int const i = 0, j = 1;
  double const x = 0.5;

  sporos::Accumulator acc(exec, A);
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(int e) {
        auto a = acc.access();
        a(i, j) += x * e;
      });
  acc.contribute(exec);
  acc.rebind(exec, B);
  expect("Accumulator", A, {0, 5, 0, 0});
}

void accumulator_options(Exec const& exec) {
  Kokkos::View<double*> const A("A", 1), B("B", 1), C("C", 1);
  sporos::Accumulator atomic(exec, A, sporos::strategy::atomic);
  sporos::Accumulator copies(exec, B, sporos::strategy::duplicated);
  sporos::Accumulator exact(exec, C, sporos::reproducible, sporos::bound(4.0));
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, 4), KOKKOS_LAMBDA(int e) {
        atomic.access()(0) += e;
        copies.access()(0) += e;
        exact.access()(0) += e;
      });
  atomic.contribute(exec);
  copies.contribute(exec);
  exact.contribute(exec);
  for (auto const& sum : {A, B, C}) expect("Accumulator's options", sum, {6});
}

} // namespace
} // namespace indexing

void indexing_page(Exec const& exec) {
  using namespace indexing;
  for (auto* const section : {calls, operations, bounds, selections, along_an_axis, plans,
                              accumulators, accumulator_options})
    section(exec);
}

} // namespace manual
