// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// scatter_add on hex-mesh, on 1, 2, 4, ... and at last all of the ranks that were started.

#include "mpi/counters.hpp"
#include "mpi/hex_mesh.hpp"
#include "mpi/petsc.hpp"

#include <sporos/mpi.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using sporos::Index;
using Doubles = Kokkos::View<double*>;

constexpr char const* usage = "usage: mpiexec -n RANKS sporos_mpi_benchmark [SIDE [ROUNDS]]\n"
                              "The mesh has SIDE^3 cells (200, at most 640), and a time is the "
                              "least of ROUNDS (15).\n";

template <class T>
Kokkos::View<T*> on_device(std::vector<T> const& list) {
  Kokkos::View<T*> const view("list", list.size());
  Kokkos::deep_copy(view, Kokkos::View<T const*, Kokkos::HostSpace>(list.data(), list.size()));
  return view;
}

double over_ranks(MPI_Comm comm, MPI_Op op, double number) {
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_DOUBLE, op, comm);
  return number;
}

/// In ms, until the slowest rank is done.
double time_of(MPI_Comm comm, std::function<void()> const& call) {
  MPI_Barrier(comm);
  double const start = MPI_Wtime();
  call();
  Exec().fence();
  return over_ranks(comm, MPI_MAX, 1e3 * (MPI_Wtime() - start));
}

struct Variant {
  char const* name;
  std::function<void()> call; ///< empty if it cannot run here
  Doubles result{};           ///< the owned nodes, if the call makes the whole sum
  double ms = std::numeric_limits<double>::infinity();
};

void check(HexMesh const& mesh, Variant const& variant) {
  Kokkos::deep_copy(variant.result, 0);
  variant.call();
  auto const sums = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), variant.result);
  for (Index i = 0; i < mesh.owned; ++i) {
    if (sums(i) != mesh.sum_at(mesh.first_node + i))
      throw std::runtime_error(std::string(variant.name) + " gives a wrong sum");
  }
}

/// The variants take turns, so that a disturbance meets them all.
void time_all(MPI_Comm comm, HexMesh const& mesh, std::vector<Variant>& variants, int rounds) {
  std::erase_if(variants, [](Variant const& variant) { return !variant.call; });
  for (Variant const& variant : variants) {
    if (variant.result.is_allocated()) check(mesh, variant);
  }
  for (int round = 0; round < rounds; ++round) {
    for (Variant& variant : variants)
      variant.ms = std::min(variant.ms, time_of(comm, variant.call));
  }
}

void measure(MPI_Comm comm, int rank, int ranks, Index side, int rounds) {
  Exec const exec;
  HexMesh const mesh(side, rank, ranks);
  std::vector<double> terms(mesh.cells.size());
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 1.0 + (k % HexMesh::corners);
  Doubles const v = on_device(std::exchange(terms, {}));
  Doubles const ghosted("ghosted", mesh.owned + mesh.ghosts.size());
  Doubles const A(ghosted, Kokkos::pair<Index, Index>(0, mesh.owned));
  Doubles const ghosts(ghosted, Kokkos::pair<Index, Index>(mesh.owned, ghosted.size()));
  Doubles const dense("dense", mesh.nodes);
  auto const dense_on_host = Kokkos::create_mirror_view(dense);
  std::vector<Index> owned_ids(mesh.owned);
  std::iota(owned_ids.begin(), owned_ids.end(), mesh.first_node);

  auto const cells = on_device(mesh.cells);
  sporos::mpi::Plan<> plan;
  double const set_up = time_of(comm, [&] { plan = sporos::mpi::make_plan(comm, exec, A, cells); });
  auto const halo =
      sporos::mpi::make_halo(comm, exec, on_device(owned_ids), on_device(mesh.ghosts));
  auto const local_plan = sporos::make_plan(exec, ghosted, on_device(mesh.ghosted_cells()));
  auto const dense_plan = sporos::make_plan(exec, dense, cells);
  auto const by_petsc = petsc::ghost_sum(comm, ghosted.data(), mesh.owned, mesh.ghosts);
  sporos::Workspace<> const ws;
  sporos::Workspace<> const other_ws;

  auto const planned = [&] { sporos::scatter_add(exec, A, plan, v, ws); };
  auto const exact = [&] { sporos::scatter_add(exec, A, plan, v, other_ws, sporos::reproducible); };
  auto const local = [&] {
    if (ranks > 1) Kokkos::deep_copy(exec, ghosts, 0);
    sporos::scatter_add(exec, ghosted, local_plan, v, other_ws);
  };
  auto const by_halo = [&] { halo.scatter_add(exec, ghosted, other_ws); };
  auto const by_allreduce = [&] {
    Kokkos::deep_copy(exec, dense, 0);
    sporos::scatter_add(exec, dense, dense_plan, v, other_ws);
    Kokkos::deep_copy(dense_on_host, dense);
    MPI_Allreduce(MPI_IN_PLACE, dense_on_host.data(), static_cast<int>(mesh.nodes), MPI_DOUBLE,
                  MPI_SUM, comm);
    Kokkos::deep_copy(dense, dense_on_host);
  };
  auto const after_local = [&](std::function<void()> const& exchange) -> std::function<void()> {
    if (!exchange) return {};
    return [&local, exchange] {
      local();
      exchange();
    };
  };
  std::vector<Variant> variants{
      {"mpi::Plan", planned, A},
      {"local plan, no exchange", local},
      {"local plan + halo", after_local(by_halo), A},
      {"local plan + VecScatter", after_local(by_petsc), A},
      {"local plan + MPI_Allreduce", by_allreduce,
       Doubles(dense, Kokkos::pair(mesh.first_node, mesh.first_node + mesh.owned))},
      {"mpi::Plan, reproducible", exact, A},
      {"halo alone", by_halo},
      {"VecScatter alone", by_petsc}};
  time_all(comm, mesh, variants, rounds);

  auto const show = [&](char const* name, double number) {
    if (rank == 0) std::printf("  %-44s %12.10g\n", name, number);
  };
  auto const sum = [&](auto own) { return over_ranks(comm, MPI_SUM, static_cast<double>(own)); };
  auto const most = [&](auto own) { return over_ranks(comm, MPI_MAX, static_cast<double>(own)); };
  counters::Traffic const traffic = counters::traffic_of(planned);
  if (rank == 0) std::printf("ranks: %d\n", ranks);
  show("bytes sent, all ranks", sum(traffic.bytes));
  show("the least possible", sum(mesh.ghosts.size() * sizeof(double)));
  show("with reproducible", sum(counters::traffic_of(exact).bytes));
  show("bytes given to MPI_Allreduce instead", sum(dense.size() * sizeof(double)));
  show("messages, most of a rank", most(traffic.messages));
  show("reductions", most(traffic.reductions));
  show("bytes of the Workspace, most of a rank", most(ws.bytes()));
  show("bytes of the plan, most of a rank", most(plan.bytes()));
  if (rank > 0) return;
  std::printf("  ms, %-40s %12.4f\n", "mpi::make_plan, once", set_up);
  for (Variant const& variant : variants)
    std::printf("  ms, %-40s %12.4f\n", variant.name, variant.ms);
  std::fflush(stdout);
}

/// A barrier at which a rank leaves its core to the others.
void sleep_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

int run(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  int rank = 0;
  int all = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all);
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): a word gives 0, which is refused
  int const side = argc > 1 ? std::atoi(argv[1]) : 200;
  int const rounds = argc > 2 ? std::atoi(argv[2]) : 15;
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  if (argc > 3 || side < 1 || side > 640 || rounds < 1) {
    if (rank == 0) std::fputs(usage, stderr);
    return 2;
  }
  for (int ranks = 1;; ranks = std::min(2 * ranks, all)) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : 1, rank, &comm);
    if (rank < ranks) measure(comm, rank, ranks, side, rounds);
    MPI_Comm_free(&comm);
    sleep_until_all_are_here();
    if (ranks == all) return EXIT_SUCCESS;
  }
}

} // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  petsc::start();
  int const status = run(argc, argv);
  petsc::stop();
  MPI_Finalize();
  return status;
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}
