// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"

#include <algorithm>
#include <cstdint>

using namespace mpi_test;

namespace {

/// Ids that are negative, far apart or close, and in no order.
std::vector<std::int64_t> ids_of(Table const& rows) {
  std::vector<std::int64_t> ids;
  for (double const row : rows.data) {
    auto const number = static_cast<std::int64_t>(row) * 37 % 101;
    ids.push_back(number % 2 == 0 ? number : -number * 1'000'000'007);
  }
  return ids;
}

Table stacked(Table top, Table const& bottom) {
  top.shape[0] += bottom.shape[0];
  top.data.insert(top.data.end(), bottom.data.begin(), bottom.data.end());
  return top;
}

} // namespace

namespace {

struct Stretch {
  KOKKOS_FUNCTION auto operator()(auto const& list) const { return squared_norm(list[0]); }
};

} // namespace

BOOST_AUTO_TEST_SUITE(mpi_halos)

BOOST_AUTO_TEST_CASE(ghosts_meet_their_owners_in_any_numbering) {
  for (int seed = 0; seed < 12; ++seed) {
    Random random(seed);
    Size const entries = random.between(1, 100);
    Size const ghosts = seed == 5 ? 0 : random.between(1, 80);
    // Ghosts repeat, and some are their own rank's. In the usual halo neither happens.
    bool const is_usual = seed % 3 == 0;
    Table const owners =
        is_usual ? random.permutation(entries) : random.indices(Pattern::uniform, ghosts, entries);
    Cut cut = any_cut(random, entries, owners.shape[0]);
    if (is_usual) std::fill(cut.rows.starts.begin() + 1, cut.rows.starts.end(), entries);
    auto const halo = sporos::mpi::make_halo(
        MPI_COMM_WORLD, Device{},
        make_view<Host>("owned", ids_of(cut.rows.of(reference::steps(0, entries)))),
        make_view<Device>("ghosts", ids_of(cut.updates.of(owners))));

    Problem const p = make_problem(random, reference::index({entries, 2}, owners));
    auto const check = [&](Table const& owned, Table const& copies, auto const& call) {
      Array<Device, double, 2> const A(stacked(cut.rows.of(p.target), cut.updates.of(p.values)),
                                       any_layout(random));
      call(A.view());
      BOOST_TEST(matches(A.table(), stacked(cut.rows.of(owned), cut.updates.of(copies))));
    };
    Table const sums = reference::scatter(p.target, p.places, p.values);
    check(p.target, reference::gather(p.target, p.places),
          [&](auto const& A) { halo.gather(Device{}, A); });
    check(sums, p.values, [&](auto const& A) { halo.scatter_add(Device{}, A); });
    check(sums, p.values,
          [&](auto const& A) { halo.scatter_add(Device{}, A, sporos::reproducible); });
    check(reference::scatter(p.target, p.places, p.values, {reference::Op::max}), p.values,
          [&](auto const& A) { halo.scatter(Device{}, A, sporos::op::max); });
  }
}

// Each rank owns one atom of a periodic chain, whose next is its ghost.
BOOST_AUTO_TEST_CASE(forces_on_ghost_atoms_return_to_their_owners) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  auto const halo =
      sporos::mpi::make_halo(MPI_COMM_WORLD, Device{}, make_view<Host>("owned", std::vector{rank}),
                             make_view<Host>("ghosts", std::vector{(rank + 1) % ranks}));
  // The first atom is a quarter off its site.
  Array<Device, double, 2> const X(Table{{2, 1}, {rank == 0 ? 0.25 : rank, 0}}),
      F(filled({2, 1}, 0));
  halo.gather(Device{}, X.view());
  sporos::autodiff_sum(Device{}, 1, Stretch{},
                       sporos::displacements<1>(
                           X.view(), F.view(), make_view<Device>("J", std::vector{1}),
                           make_view<Device>("offsets", std::vector{0, 1}),
                           sporos::periodic(sporos::Vector{ranks}),
                           sporos::shifts(make_view<Device>("S", std::vector{(rank + 1) / ranks}))),
                       sporos::seed(-1.0));
  halo.scatter_add(Device{}, F.view());
  int const pushes =
      (rank == 1 % ranks ? 1 : 0) + (rank == ranks - 1 ? 1 : 0) - (rank == 0 ? 2 : 0);
  BOOST_TEST(F.table().data[0] == 0.5 * pushes);
}

BOOST_AUTO_TEST_SUITE_END()
