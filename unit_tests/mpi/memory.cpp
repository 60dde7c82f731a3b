// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Each allocation of each call fails in turn, on one rank.

#include "mpi/communicator.hpp"
#include "mpi/failing_new.hpp"
#include "mpi/ranks.hpp"
#include "support/failing_allocations.hpp"

#include <functional>
#include <optional>
#include <utility>

using namespace mpi_test;

namespace mpi_test {

struct Spring {
  template <class X, class K, class W, class Y>
  KOKKOS_FUNCTION auto operator()(X const& x, K const& k, W const& w, Y const& y) const {
    return k * w(0) * x[0] * x[0] * y;
  }
};

/// Its tape is as long as an entry says, which may be a ghost. The weights keep it in memory.
struct Repeated {
  template <class X, class Rounds, class W>
  KOKKOS_FUNCTION auto operator()(X const& x, Rounds const& rounds, W const& w) const {
    auto sum = x[0] * w(0);
    for (int i = 0; i < 120 * rounds[0]; ++i) sum = (sum * x[0]) + x[0];
    return sum;
  }
};

/// Each rank owns 600 rows, and hits those of its own and of the next rank, some of them twice.
struct Scarce {
  using List = ViewOf<Device, double, 1, Kokkos::LayoutRight>;
  using Call = std::function<void()>;
  static constexpr int rows = 600;
  static constexpr int updates = 1500;

  List A = list_of(rows);
  List dA = list_of(rows);
  List v = list_of(updates);
  List dv = list_of(updates);
  List B = list_of(rows + updates);
  List dW = list_of(1);
  ViewOf<Device, int, 1, Kokkos::LayoutRight> ids = rows_from_first(rows);
  ViewOf<Device, int, 1, Kokkos::LayoutRight> indices = rows_from_first(updates);
  Plan plan;
  sporos::mpi::Halo<Device::memory_space> halo;

  static List list_of(int size) { return make_view<Device>("list", std::vector<double>(size)); }

  static ViewOf<Device, int, 1, Kokkos::LayoutRight> rows_from_first(int count, int step = 1) {
    std::vector<int> numbers(count);
    for (int k = 0; k < count; ++k)
      numbers[k] = ((rows * own_rank()) + (k * step % 1000)) % (rows * rank_count());
    return make_view<Device>("I", numbers);
  }

  void make_plan() { plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, A, indices); }
  void make_halo() { halo = sporos::mpi::make_halo(MPI_COMM_WORLD, Device{}, ids, indices); }

  /// The plan and the halo have not yet taken what they keep, such as their staging buffers.
  void reset() {
    for (List const& list : {A, dA, v, dv, B, dW}) Kokkos::deep_copy(list, 1);
    auto& buffers = sporos::detail::mpi::default_transport().buffers;
    auto const usual = std::exchange(buffers, sporos::detail::mpi::Buffers::staged);
    halo.is_built() ? make_halo() : make_plan();
    buffers = usual;
  }

  [[nodiscard]] auto state() const {
    return std::vector{contents(A),  contents(dA), contents(v),
                       contents(dv), contents(B),  contents(dW)};
  }

  /// Every rank must get a `MemoryError` and write nothing, and a second try must then be right.
  template <class Failing = FailingAllocation>
  void check_failures(Call const& call) {
    reset();
    auto const before = state();
    call();
    auto const after = state();
    int const poor = rank_count() / 2;
    for (int which = 0;; ++which) {
      reset();
      std::optional<Failing> failing;
      if (own_rank() == poor) failing.emplace(which);
      bool threw = false;
      try {
        call();
      } catch (sporos::MemoryError const&) {
        threw = true;
      }
      int has_failed = failing && Failing::has_failed() ? 1 : 0;
      failing.reset();
      MPI_Bcast(&has_failed, 1, MPI_INT, poor, MPI_COMM_WORLD);
      BOOST_TEST(threw == (has_failed != 0), "allocation " << which);
      if (threw) {
        BOOST_TEST((state() == before), "a write came before allocation " << which);
        call();
      }
      BOOST_TEST((state() == after), "after allocation " << which);
      if (has_failed != 0) continue;
      if (rank_count() > 1) BOOST_TEST(which > 0);
      return;
    }
  }
};

} // namespace mpi_test

BOOST_FIXTURE_TEST_SUITE(mpi_memory, Scarce)

BOOST_AUTO_TEST_CASE(making_plans_and_halos_fails_on_all_ranks) {
  for (Call const& call :
       {Call([&] { make_plan(); }), Call([&] { plan.rebuild(Device{}, A, indices); }),
        Call([&] { make_halo(); })}) {
    check_failures(call);
    check_failures<FailingNew>(call);
  }
}

BOOST_AUTO_TEST_CASE(scatters_and_their_adjoints_fail_on_all_ranks) {
  auto const check = [&](auto... options) {
    check_failures([&] { sporos::scatter(Device{}, A, plan, v, options...); });
    check_failures([&] {
      sporos::scatter_adjoint(Device{}, dA, dv, A, plan, v, A, sporos::overwrite, options...);
    });
  };
  check(sporos::op::sum, sporos::exclude_old);
  check(sporos::op::mean, sporos::include_old, sporos::reproducible);
  check(sporos::op::prod);
  check(sporos::op::max);
  check(sporos::op::last);
  check_failures([&] { sporos::scatter_add(Device{}, A, plan, sporos::lazy(v) * 2); });
}

BOOST_AUTO_TEST_CASE(gather_and_its_adjoint_fail_on_all_ranks) {
  check_failures([&] { sporos::gather(Device{}, v, A, plan); });
  check_failures([&] { sporos::gather_adjoint(Device{}, dA, plan, dv, sporos::overwrite); });
  check_failures([&] {
    sporos::gather_adjoint(Device{}, dA, plan, dv, sporos::overwrite, sporos::reproducible);
  });
}

BOOST_AUTO_TEST_CASE(a_halo_fails_on_all_ranks) {
  make_halo();
  check_failures([&] { halo.gather(Device{}, B); });
  check_failures([&] { halo.scatter_add(Device{}, B, sporos::reproducible); });
}

BOOST_AUTO_TEST_CASE(sums_fail_on_all_ranks) {
  List const W = make_view<Device, double>("W", {2});
  auto const sum = [&](auto... options) {
    sporos::autodiff_sum(Device{}, updates, Spring{}, sporos::gathered<1>(A, dA, plan),
                         sporos::active(3.0), sporos::shared(W, dW), sporos::each(v, dv),
                         options...);
  };
  check_failures([&] { sum(sporos::overwrite); });
  check_failures([&] { sum(sporos::reproducible); });
  check_failures([&] {
    sporos::hvp_sum(Device{}, updates, Spring{},
                    sporos::gathered<1>(A, dA, plan, sporos::direction(A)), 3.0, sporos::shared(W),
                    2.0, sporos::overwrite);
  });
}

BOOST_AUTO_TEST_CASE(tapes_that_grow_or_are_measured_fail_on_all_ranks) {
  List const W = make_view<Device, double>("W", {2});
  int terms = 20;
  indices = rows_from_first(terms, 50);
  auto const check = [&](auto... options) {
    Call const call = [&] {
      sporos::autodiff_sum(Device{}, terms, Repeated{}, sporos::gathered<1>(A, dA, plan),
                           sporos::gathered<1>(A, plan), sporos::shared(W, dW), options...);
    };
    check_failures(call);
    // Only a CPU's tapes come from `new`.
    if (std::is_same_v<Device, support::Host>) check_failures<FailingNew>(call);
  };
  check(sporos::overwrite);
  check(sporos::reproducible);

  // With so few terms, a rank makes a trial run, where the others keep a copy of their outputs.
  if (own_rank() == 0) {
    terms = 2;
    indices = rows_from_first(terms, 900);
  }
  check(sporos::overwrite);
}

BOOST_AUTO_TEST_SUITE_END()
