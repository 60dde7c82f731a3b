// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A ring on any number of ranks. Each has two nodes, and two edges, of which one leaves the rank.
#include "manual.hpp"

#include <sporos/mpi.hpp>

#include <iostream>

namespace manual {
namespace {

struct Stretch {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 2> const& ends) const {
    return (ends[1] - ends[0]) * (ends[1] - ends[0]);
  }
};

void mpi_page(MPI_Comm comm, Exec const& exec) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  int const first = 2 * rank;
  int const next = (first + 2) % (2 * ranks);
  auto const cells = make<int**>({first, first + 1, first + 1, next}, 2, 2);
  auto const A = list({0, 0});
  auto const v = make<double**>({1, 2, 3, 7}, 2, 2);
  auto const y = make<double**>({0}, 2, 2);

  auto const plan = sporos::mpi::make_plan(comm, exec, A, cells);
  sporos::scatter_add(exec, A, plan, v);
  sporos::gather(exec, y, A, plan);
  expect("gather", y, {8, 5, 5, 8});

  auto const owned_ids = list<int>({first + 1, first});
  auto const ghost_ids = list<int>({next});
  auto const B = list({1, 2, 0});
  auto const halo = sporos::mpi::make_halo(comm, exec, owned_ids, ghost_ids);
  halo.gather(exec, B);
  halo.scatter_add(exec, B);
  expect("halo", B, {1, 4, 2});

  auto const work_on_owned_rows = [&] { Kokkos::deep_copy(Kokkos::subview(B, 0), 5); };
  auto pending = halo.start_gather(exec, B);
  work_on_owned_rows();
  pending.finish();
  expect("start_gather", B, {5, 4, 4});

  int const n = 2;
  Stretch const f;
  auto const X = list({0, 3});
  auto const dX = list({0, 0});
  auto const [energy] = sporos::autodiff_sum(exec, n, f, sporos::gathered<2>(X, dX, plan));
  expect("energy", energy, 18.0 * ranks);
  expect("gradient", dX, {-12, 12});
}

} // namespace
} // namespace manual

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    manual::mpi_page(MPI_COMM_WORLD, manual::Exec());
  }
  MPI_Finalize();
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
