// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The example lumped_mass, on many ranks. Each owns a block of the nodes and works on a block of
// the cells, whose corners may be anyone's. One plan stands for those corners in all three calls,
// and `reproducible` makes the output the same for any number of ranks.

#include "common/mesh.hpp"
#include "common/program.hpp"
#include "lumped_mass/simplex.hpp"

#include <sporos/mpi.hpp>

#include <mpi.h>

#include <algorithm>

namespace examples {
namespace {

constexpr char const* usage = "usage: mpiexec -n RANKS lumped_mass_mpi [MESH]\n"
                              "MESH is an ASCII Gmsh or SU2 file of triangles or tetrahedra.\n"
                              "Without it, the example meshes the unit cube.\n";

using Cells = Kokkos::View<int const**, Kokkos::LayoutRight>;

struct OwnedValues {
  std::vector<double> lumped;
  std::vector<Point> gradient;
};

/// `X` has this rank's nodes, and `cells` global node numbers.
OwnedValues lump_block(Exec const& exec, Kokkos::View<Point*> const& X, Cells const& cells) {
  auto const plan = sporos::mpi::make_plan(MPI_COMM_WORLD, exec, X, cells);

  int const corners = cells.extent_int(1);
  Kokkos::View<Point**> const p("corner positions", cells.extent(0), corners);
  Kokkos::View<Point**> const dp("corner gradients", cells.extent(0), corners);
  Kokkos::View<double**> const share("corner shares", cells.extent(0), corners);
  sporos::gather(exec, p, X, plan);
  Kokkos::parallel_for(
      "lumped_mass_mpi::measure", Kokkos::RangePolicy<Exec>(exec, 0, cells.extent(0)),
      KOKKOS_LAMBDA(int cell) {
        auto const at = Kokkos::subview(p, cell, Kokkos::ALL);
        auto const by = Kokkos::subview(dp, cell, Kokkos::ALL);
        double const measure = corners == 3 ? triangle_area(at, by) : tetrahedron_volume(at, by);
        for (int corner = 0; corner < corners; ++corner) share(cell, corner) = measure / corners;
      });

  Kokkos::View<double*> const lumped("lumped", X.size());
  Kokkos::View<Point*> const dX("node gradients", X.size());
  sporos::scatter_add(exec, lumped, plan, share, sporos::reproducible);
  sporos::gather_adjoint(exec, dX, plan, dp, sporos::reproducible);
  return {.lumped = to_host(exec, lumped), .gradient = to_host(exec, dX)};
}

/// Nearly equal blocks of `size` things, one for each rank.
struct Blocks {
  int rank = 0;
  std::vector<int> firsts;
  std::vector<int> counts;

  explicit Blocks(std::size_t size) {
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int r = 0; r < ranks; ++r) {
      firsts.push_back(static_cast<int>(size * r / ranks));
      counts.push_back(static_cast<int>(size * (r + 1) / ranks) - firsts.back());
    }
  }

  [[nodiscard]] int first() const { return firsts[rank]; }
  [[nodiscard]] int count() const { return counts[rank]; }

  /// The numbers of all blocks, on rank 0.
  [[nodiscard]] std::vector<double> collect(std::vector<double> const& own) const {
    std::vector<double> all(rank == 0 ? firsts.back() + counts.back() : 0);
    MPI_Gatherv(own.data(), count(), MPI_DOUBLE, all.data(), counts.data(), firsts.data(),
                MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return all;
  }
};

void run(Exec const& exec, std::optional<std::string> const& file) {
  // The meshes are small, so every rank reads the whole and keeps its part.
  Mesh const mesh = file ? read_mesh(*file) : make_cube_mesh(16);
  Blocks const nodes(mesh.nodes.size());
  Blocks const cells(mesh.cell_count());
  auto const point = [&](int node) {
    auto const& [x, y, z] = mesh.nodes[node];
    return Point{x, y, z};
  };
  std::vector<Point> positions(nodes.count());
  for (int i = 0; i < nodes.count(); ++i) positions[i] = point(nodes.first() + i);
  auto const first_corner = mesh.cells.begin() + (cells.first() * mesh.corners());
  auto const corners = to_device(
      exec, "cells", std::vector(first_corner, first_corner + (cells.count() * mesh.corners())));

  OwnedValues const own = lump_block(exec, to_device(exec, "nodes", positions),
                                     Cells(corners.data(), cells.count(), mesh.corners()));

  // The gradient's component along the positions is dimension x measure.
  std::vector<double> along(nodes.count());
  for (int i = 0; i < nodes.count(); ++i)
    along[i] = dot(difference(positions[i], point(0)), own.gradient[i]) / mesh.dimension;
  along = nodes.collect(along);
  std::vector<double> const lumped = nodes.collect(own.lumped);
  if (nodes.rank > 0) return;

  auto const largest = std::max_element(lumped.begin(), lumped.end());
  print("ranks", nodes.counts.size());
  print("nodes", mesh.nodes.size());
  print("cells", mesh.cell_count());
  print("total measure", total(lumped));
  print("measure from the gradient", total(along));
  print("lumped value, node 0", lumped.front());
  if (lumped.size() > 1) print("lumped value, node 1", lumped[1]);
  print("lumped value, last node", lumped.back());
  print("largest lumped value", *largest);
  print("its node", largest - lumped.begin());
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int const status = examples::run_main(argc, argv, examples::usage, examples::run);
  if (status == EXIT_FAILURE) MPI_Abort(MPI_COMM_WORLD, status); // the others may be waiting
  MPI_Finalize();
  return status;
}
