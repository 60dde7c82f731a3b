// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What follows from the plans of a communicator sharing one copy of it.

#include "mpi/ranks.hpp"
#include "support/messages.hpp"

#include <functional>
#include <string>
#include <thread>

using namespace mpi_test;

namespace mpi_test {

struct TimesOther {
  template <class X, class Y>
  KOKKOS_FUNCTION auto operator()(X const& x, Y const& y) const {
    return x[0] * y[0];
  }
};

/// Each rank owns its own number, and has a ghost. The last rank makes the mistakes.
struct Shifts {
  using List = ViewOf<Device, double, 1, Kokkos::LayoutRight>;

  bool errs = own_rank() + 1 == rank_count();
  double own = own_rank();
  List A = make_view<Device, double>("A", {own});
  List v = make_view<Device, double>("v", {-1});
  List B = make_view<Device, double>("B", {own, -1});
  Plan ahead = plan_by(1);
  Plan behind = plan_by(-1);

  static int rank_by(int shift) { return (own_rank() + rank_count() + shift) % rank_count(); }
  static auto ids_by(int shift) { return make_view<Device, int>("I", {rank_by(shift)}); }

  [[nodiscard]] Plan plan_by(int shift, MPI_Comm comm = MPI_COMM_WORLD) const {
    return sporos::mpi::make_plan(comm, Device{}, A, ids_by(shift));
  }

  static auto halo_by(int shift) {
    return sporos::mpi::make_halo(MPI_COMM_WORLD, Device{}, ids_by(0), ids_by(shift));
  }

  [[nodiscard]] double gathered_by(Plan const& plan) const {
    List const found = make_view<Device, double>("found", {-1});
    sporos::gather(Device{}, found, A, plan);
    return contents(found)[0];
  }

  void sum(Plan const& first, Plan const& second) const {
    sporos::autodiff_sum(Device{}, 1, TimesOther{}, sporos::gathered<1>(A, v, first),
                         sporos::gathered<1>(A, second));
  }

  using Call = std::function<void()>;

  /// All ranks name the cause, nothing was written, and the plans still serve.
  void check_refused(Call const& usual, Call const& odd, std::string const& cause) const {
    std::string const message = message_of<sporos::ShapeError>(errs ? odd : usual);
    std::string const wanted = "ranks 0 and " + std::to_string(rank_count() - 1) + " " + cause;
    BOOST_TEST(message.find(wanted) != std::string::npos, message);
    BOOST_TEST(contents(A)[0] == own);
    BOOST_TEST(contents(v)[0] == -1);
    BOOST_TEST(contents(B) == (std::vector<double>{own, -1}));
    BOOST_TEST(gathered_by(ahead) == rank_by(1));
    BOOST_TEST(gathered_by(behind) == rank_by(-1));
  }
};

} // namespace mpi_test

BOOST_FIXTURE_TEST_SUITE(mpi_communicators, Shifts)

BOOST_AUTO_TEST_CASE(ranks_that_pass_different_plans_all_throw) {
  if (rank_count() == 1) return;
  std::string const cause = "pass different plans or halos";
  Plan rebuilt = ahead;
  rebuilt.rebuild(Device{}, A, ids_by(-1));
  auto const check = [&](auto const& call) {
    for (Plan const& other : {behind, rebuilt})
      check_refused([&] { call(ahead); }, [&] { call(other); }, cause);
  };
  check([&](Plan const& plan) { sporos::scatter_add(Device{}, A, plan, v); });
  check([&](Plan const& plan) { sporos::gather(Device{}, v, A, plan); });
  check([&](Plan const& plan) {
    sporos::scatter_adjoint(Device{}, sporos::none, v, sporos::none, plan, sporos::none, A,
                            sporos::op::sum);
  });
  check([&](Plan plan) { plan.rebuild(Device{}, A, ids_by(0)); });
  check([&](Plan const& plan) { sum(plan, behind); });
  check([&](Plan const& plan) { sum(behind, plan); });
  check_refused([&] { sum(ahead, behind); }, [&] { sum(behind, ahead); }, cause);

  auto const halo = halo_by(1);
  auto const other = halo_by(-1);
  check_refused([&] { halo.gather(Device{}, B); }, [&] { other.gather(Device{}, B); }, cause);
  check_refused([&] { halo.gather(Device{}, B); }, [&] { sporos::gather(Device{}, v, A, ahead); },
                cause);
}

BOOST_AUTO_TEST_CASE(any_two_different_calls_all_throw) {
  if (rank_count() == 1) return;
  std::vector<Call> const calls{[&] { sporos::scatter_add(Device{}, A, ahead, v); },
                                [&] { sporos::gather_adjoint(Device{}, A, ahead, v); },
                                [&] { sporos::gather(Device{}, v, A, ahead); },
                                [&] { ahead.rebuild(Device{}, A, ids_by(0)); },
                                [&] { ahead = plan_by(0); },
                                [&] { halo_by(0); }};
  for (Call const& usual : calls) {
    for (Call const& odd : calls) {
      if (&odd != &usual) check_refused(usual, odd, "differ in the call");
    }
  }
  check_refused(calls[4], [&] { sum(ahead, ahead); }, "differ in the call");
}

BOOST_AUTO_TEST_CASE(an_unbuilt_plan_beside_a_built_one_throws_on_all) {
  Plan const either = errs ? Plan{} : ahead;
  BOOST_CHECK_THROW(sum(either, behind), sporos::Error);
  BOOST_CHECK_THROW(sum(behind, either), sporos::Error);
  BOOST_TEST(contents(v)[0] == -1);
}

BOOST_AUTO_TEST_CASE(a_plan_outlives_its_communicator) {
  std::vector<Plan> plans;
  for (int round = 0; round < 2; ++round) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    plans.push_back(plan_by(1, comm));
    MPI_Comm_free(&comm);
  }
  BOOST_TEST(gathered_by(plans[0]) == rank_by(1));
  if (rank_count() > 1) {
    check_refused([&] { sum(ahead, plans[0]); }, [&] { sum(ahead, plans[1]); },
                  "pass different plans");
  }
  plans[1].rebuild(Device{}, A, ids_by(-1));
  BOOST_TEST(gathered_by(plans[1]) == rank_by(-1));
}

BOOST_AUTO_TEST_CASE(ranks_may_make_and_drop_plans_of_their_own) {
  if (errs) {
    behind = sporos::mpi::make_plan(MPI_COMM_SELF, Device{}, A, make_view<Device, int>("I", {0}));
    ahead = {};
  }
  BOOST_TEST(gathered_by(plan_by(1)) == rank_by(1));
}

/// It needs `MPI_THREAD_MULTIPLE`, which the program asks for if it is given `-- threads`.
BOOST_AUTO_TEST_CASE(threads_use_their_own_plans_at_once) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) return;
  auto const repeat = [&](Plan const& plan, List const& found) {
    for (int round = 0; round < 20; ++round) sporos::gather(Device{}, found, A, plan);
  };
  List const w = make_view<Device, double>("w", {-1});
  Call const forward = [&] { repeat(ahead, v); };
  Call const back = [&] { repeat(behind, w); };
  std::thread other(errs ? forward : back);
  (errs ? back : forward)();
  other.join();
  BOOST_TEST(contents(v)[0] == rank_by(1));
  BOOST_TEST(contents(w)[0] == rank_by(-1));
}

BOOST_AUTO_TEST_SUITE_END()
