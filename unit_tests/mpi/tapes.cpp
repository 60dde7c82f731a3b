// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program across ranks on a tape, against differences of the same program in plain loops.

#include "mpi/ranks.hpp"
#include "support/messages.hpp"
#include "tape/support.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace tape_tests {
namespace {

using mpi_test::own_rank;
using mpi_test::rank_count;

struct Cubed {
  KOKKOS_FUNCTION auto operator()(auto const& ends) const { return ends[0] * ends[0] * ends[1]; }
};

struct Split {
  KOKKOS_FUNCTION auto operator()(auto const& ends) const {
    return sporos::Vector{ends[0] * ends[1] / 9, ends[0] / 9};
  }
};

/// A ring of 6 entries, each of which reads the next. From three ranks on, some own nothing.
struct Ring {
  static constexpr int size = 6;
  int first = begin_of(own_rank());
  int count = begin_of(own_rank() + 1) - first;

  static int begin_of(int rank) { return rank == rank_count() ? size : std::min(size, rank * 4); }

  /// The ids that lie `offsets` after each of this rank's.
  [[nodiscard]] Whole ids(std::vector<int> const& offsets) const {
    std::vector<int> all;
    for (int i = 0; i < count; ++i) {
      for (int const offset : offsets) all.push_back((first + i + offset) % size);
    }
    return whole("ids", all);
  }

  [[nodiscard]] Values own(Values const& all) const {
    return {all.begin() + first, all.begin() + first + count};
  }
};

Values step_by_hand(Values const& u) {
  auto const next = [](int i) { return (i + 1) % Ring::size; };
  Values a(Ring::size);
  for (int i = 0; i < Ring::size; ++i) a[i] = u[i] * u[next(i)];
  Values b = a;
  for (int i = 0; i < Ring::size; ++i) b[next(i)] += a[next(i)];
  Values c = b;
  for (int i = 0; i < Ring::size; ++i) c[next(i)] = std::max(b[next(i)], a[i]);
  Values result(Ring::size);
  for (int i = 0; i < Ring::size; ++i) {
    result[i] += a[i] * a[next(i)] / 9;
    result[next(i)] += a[i] / 9;
  }
  for (int i = 0; i < Ring::size; ++i) {
    result[i] += 2 * c[i] * c[next(i)];
    result[next(i)] += c[i] * c[i];
  }
  return result;
}

} // namespace

BOOST_AUTO_TEST_SUITE(mpi_tapes)

BOOST_AUTO_TEST_CASE(plans_halos_and_sums_are_reversed_though_one_rank_alone_watches) {
  Device const exec;
  Ring const ring;
  Values const start{0.7, 0.3, 0.9, 0.5, 0.4, 0.8};
  Values const weights{1, -2, 3, 4, -5, 6};
  Line const both("both", 2 * ring.count);
  Line const owned = Kokkos::subview(both, std::pair(0, ring.count));
  Line const read("read", ring.count);
  auto const next = sporos::mpi::make_plan(MPI_COMM_WORLD, exec, owned, ring.ids({1}));
  Whole const ends = ring.ids({0, 1});
  auto const edges = sporos::mpi::make_plan(
      MPI_COMM_WORLD, exec, owned,
      Kokkos::View<int**, Kokkos::LayoutRight, Device::memory_space>(ends.data(), ring.count, 2));
  auto const halo = sporos::mpi::make_halo(MPI_COMM_WORLD, exec, ring.ids({0}), ring.ids({1}));

  for (int const steps : {1, 3}) {
    Tape const tape = make_tape(steps == 1);
    Line const u = line("u", ring.own(start));
    Line const du("du", ring.count);
    if (own_rank() == 0) tape.watch(u, du);
    auto const step = [&](Tape const& on, int) {
      sporos::gather(on, read, u, next);
      sporos::assign(on, owned, lazy(u) * lazy(read));
      sporos::assign(on, read, owned);
      halo.gather(on, both);
      halo.scatter_add(on, both);
      sporos::scatter(on, owned, next, read, sporos::op::max);
      sporos::autodiff_sum(on, ring.count, Cubed{}, sporos::gathered<2>(owned, u, edges),
                           sporos::overwrite);
      sporos::assemble(on, sporos::scattered<2>(u, edges), ring.count, Split{},
                       sporos::gathered<2>(read, edges));
    };
    steps == 1 ? step(tape, 0) : tape.repeat(steps, sporos::state(u), step, sporos::checkpoints(2));
    tape.backward(u, line("weights", ring.own(weights)));
    auto const loss = [&](Values values) {
      for (int k = 0; k < steps; ++k) values = step_by_hand(values);
      return dot(values, weights);
    };
    BOOST_TEST(near(contents(du),
                    own_rank() == 0 ? ring.own(differences(loss, start)) : Values(ring.count),
                    1e-6));
  }
}

BOOST_AUTO_TEST_CASE(an_unrecorded_change_on_one_rank_is_an_error_on_all) {
  Ring const ring;
  Tape const tape = make_tape(true);
  Line const u = line("u", Values(ring.count, 1));
  Line const du("du", ring.count);
  Line const read("read", ring.count);
  auto const next = sporos::mpi::make_plan(MPI_COMM_WORLD, Device(), u, ring.ids({1}));
  tape.watch(u, du);
  sporos::gather(tape, read, u, next);
  if (own_rank() == 0) set(u, Values{2});
  sporos::gather(tape, read, u, next);
  std::string const text = support::message_of<sporos::Error>([&] { tape.backward(read, u); });
  BOOST_TEST(text.find(own_rank() == 0 ? "\"u\"" : "on another rank") != std::string::npos, text);
  BOOST_TEST(contents(du) == Values(ring.count));
}

BOOST_AUTO_TEST_CASE(a_loss_must_be_recorded_on_one_rank_at_least) {
  Ring const ring;
  Tape const tape = make_tape(true);
  Line const u = line("u", Values(ring.count, 1));
  Line const du("du", ring.count);
  Line const read("read", ring.count);
  Line const loss("loss", ring.count);
  auto const next = sporos::mpi::make_plan(MPI_COMM_WORLD, Device(), u, ring.ids({1}));
  tape.watch(u, du);
  sporos::gather(tape, read, u, next);
  std::string const text = support::message_of<sporos::Error>([&] { tape.backward(loss, u); });
  BOOST_TEST(text.find("no recorded call has computed") != std::string::npos, text);

  if (own_rank() == 0) sporos::assign(tape, loss, read);
  tape.backward(loss, u);
  Values expected(Ring::size);
  for (int i = 0; i < Ring::begin_of(1); ++i) expected[(i + 1) % Ring::size] = 1;
  BOOST_TEST(contents(du) == ring.own(expected));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
