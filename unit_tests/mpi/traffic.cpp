// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/communicator.hpp"
#include "mpi/counters.hpp"
#include "mpi/ranks.hpp"
#include "support/events.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

using namespace mpi_test;
using counters::traffic_of;

namespace mpi_test {

/// Each rank owns 10 rows of 3, and hits its own and the first 4 of the next rank 50 times each.
struct Ring {
  Size crossing = rank_count() > 1 ? 4 : 0;
  Array<Device, double, 2> A{filled({10, 3}, 0)};
  Array<Device, double, 2> v{filled({700, 3}, 1)};
  Plan plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, A.view(), indices());
  sporos::Workspace<> ws;

  static ViewOf<Device, int, 1, Kokkos::LayoutRight> indices() {
    std::vector<int> rows(700);
    for (int k = 0; k < 700; ++k) rows[k] = ((10 * own_rank()) + (k % 14)) % (10 * rank_count());
    return make_view<Device>("I", rows);
  }

  template <class... Options>
  void scatter(Options const&... options) const {
    sporos::scatter(Device{}, A.view(), plan, v.view(), ws, options...);
  }
};

} // namespace mpi_test

BOOST_FIXTURE_TEST_SUITE(mpi_traffic, Ring)

BOOST_AUTO_TEST_CASE(one_value_for_each_remote_target_goes_to_its_owner_alone) {
  for_each_rule([&](auto operation, auto old) {
    auto const traffic = traffic_of([&] { scatter(operation, old); });
    BOOST_TEST(traffic.bytes == crossing * 3 * 8);
    BOOST_TEST(traffic.messages == crossing / 4);
    BOOST_TEST(traffic.reductions == crossing / 4);
    BOOST_TEST(traffic.destinations.contains((own_rank() + 1) % rank_count()) == (crossing > 0));
  });
  BOOST_TEST(traffic_of([&] { sporos::gather(Device{}, v.view(), A.view(), plan); }).bytes ==
             crossing * 3 * 8);
  BOOST_TEST(traffic_of([&] { scatter(sporos::op::sum, sporos::reproducible); }).bytes ==
             crossing * 3 * (4 + 4 + 16));
  BOOST_TEST(traffic_of([&] { scatter(sporos::op::sum, sporos::bounds::skip); }).reductions == 0);
}

BOOST_AUTO_TEST_CASE(a_warm_call_allocates_nothing) {
  auto const calls = [&] {
    scatter(sporos::op::last);
    scatter(sporos::op::mean, sporos::include_old, sporos::reproducible);
    sporos::gather(Device{}, v.view(), A.view(), plan, ws);
  };
  calls();
  Events const events = events_of(calls);
  BOOST_TEST(events.allocations.empty(), events.costs());
}

BOOST_AUTO_TEST_CASE(staging_goes_through_memory_that_the_plan_keeps) {
  auto& buffers = sporos::detail::mpi::default_transport().buffers;
  auto const usual = std::exchange(buffers, sporos::detail::mpi::Buffers::staged);
  plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, A.view(), indices());
  buffers = usual;
  char const* const asked = std::getenv("SPOROS_MPI_BUFFERS");
  bool const stages = asked == nullptr || asked != std::string_view("direct");
  auto const before = static_cast<Size>(plan.bytes());
  scatter(sporos::op::sum);
  BOOST_TEST(static_cast<Size>(plan.bytes()) - before == (stages ? 2 * crossing * 3 * 8 : 0));
  BOOST_TEST(A.table().data.front() == 100);
}

BOOST_AUTO_TEST_CASE(a_long_message_goes_in_pieces) {
  auto& piece_bytes = sporos::detail::mpi::default_transport().piece_bytes;
  auto const usual = std::exchange(piece_bytes, 13);
  Random random(4);
  Table const rows = random.indices(Pattern::uniform, 200, 30);
  Across<double, 2> const across{Cut{Blocks(30), Blocks(200)}.with_plan(rows)};
  piece_bytes = usual;
  Problem const p = make_problem(random, reference::index({30, 3}, rows));
  auto const traffic = traffic_of([&] {
    BOOST_TEST(across.scatter_is_right(p, sporos::op::sum));
    BOOST_TEST(across.gather_is_right(p));
  });
  BOOST_TEST(traffic.longest == (rank_count() > 1 ? 13 : 0));
}

BOOST_AUTO_TEST_CASE(the_users_own_messages_are_left_alone) {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  scatter(sporos::op::sum);
  int const sent = 7;
  MPI_Send(&sent, 1, MPI_INT, own_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  BOOST_TEST(received == sent);
  BOOST_TEST(A.table().data.front() == 100);
}

/// It takes two ranks and about 6 GB, so it runs only when asked for by name.
BOOST_AUTO_TEST_CASE(a_message_may_pass_2_gib, *boost::unit_test::disabled()) {
  Size const width = (Size{1} << 28) + 3;
  bool const owns = own_rank() == 0;
  bool const sends = own_rank() == 1;
  Kokkos::View<double**, Kokkos::LayoutRight> const wide("A", owns ? 1 : 0, width);
  plan.rebuild(Device{}, wide, make_view<Device>("I", std::vector<int>(sends ? 1 : 0, 0)));
  auto const traffic = traffic_of([&] { sporos::scatter_add(Device{}, wide, plan, 2.0); });
  BOOST_TEST(traffic.bytes == (sends ? 8 * width : 0));
  BOOST_TEST(sporos::sum(Device{}, sporos::lazy(wide)) == (owns ? 2.0 * width : 0));
}

BOOST_AUTO_TEST_SUITE_END()
