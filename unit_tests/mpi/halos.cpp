// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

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

    // A second call is pending meanwhile, and a third runs whole. The first is dropped.
    check(p.target, reference::gather(p.target, p.places), [&](auto const& A) {
      auto const dropped = halo.start_gather(Device{}, A);
      check(sums, p.values, [&](auto const& B) {
        auto pending = halo.start_scatter_add(Device{}, B);
        check(sums, p.values, [&](auto const& C) {
          halo.start_scatter_add(Device{}, C, sporos::reproducible).finish();
        });
        pending.finish();
        pending.finish();
      });
    });
  }
}

// Each rank's ghosts are the first rows of the next, so messages may lie in the array itself.
BOOST_AUTO_TEST_CASE(a_split_call_reads_as_it_starts_and_a_whole_one_takes_runs_of_rows) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  constexpr int count = 20'000; // too long for MPI to copy at once
  int const next = (rank + 1) % ranks;
  std::vector<int> owned(count + 1), ghosts(count);
  std::iota(owned.begin(), owned.end(), rank * (count + 1));
  std::iota(ghosts.begin(), ghosts.end(), next * (count + 1));
  auto const halo = sporos::mpi::make_halo(
      MPI_COMM_WORLD, Device{}, make_view<Host>("owned", owned), make_view<Host>("ghosts", ghosts));
  Kokkos::View<double*, Device::memory_space> const A("A", (2 * count) + 1);
  auto const fill = [&](int begin, int end, double value) {
    Kokkos::deep_copy(Kokkos::subview(A, std::pair(begin, end)), value);
  };
  auto const has = [&](double shared, double last, double ghost) {
    auto const found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, A);
    return std::count(&found(0), &found(count), shared) == count && found(count) == last &&
           std::count(&found(count + 1), found.data() + found.size(), ghost) == count;
  };

  fill(0, count + 1, rank + 1);
  auto pending = halo.start_gather(Device{}, A);
  fill(0, count + 1, -1);
  pending.finish();
  BOOST_TEST(has(-1, -1, next + 1));
  pending = halo.start_scatter_add(Device{}, A);
  fill(count + 1, (2 * count) + 1, 7);
  pending = {};
  BOOST_TEST(has(rank, -1, 7));
  halo.scatter_add(Device{}, A);
  BOOST_TEST(has(rank + 7, -1, 7));
  halo.gather(Device{}, A);
  BOOST_TEST(has(rank + 7, -1, next + 7));
  BOOST_CHECK_THROW(
      halo.start_gather(Device{}, decltype(A)("short", rank == 0 ? 1 : A.size())).finish(),
      sporos::ShapeError);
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
