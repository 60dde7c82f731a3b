// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"
#include "support/messages.hpp"

#include <cstdlib>
#include <string>

using namespace mpi_test;
using sporos::mpi::make_halo;

namespace mpi_test {

/// Two entries a rank, and an update to each end of them all. The last rank makes the mistakes.
struct Ends {
  bool errs = own_rank() + 1 == rank_count();
  std::string there = rank_count() > 1 ? "; found on rank " + std::to_string(rank_count() - 1) : "";
  ViewOf<Device, double, 1, Kokkos::LayoutRight> A = make_view<Device, double>("A", {1, 2});
  ViewOf<Device, double, 1, Kokkos::LayoutRight> v = make_view<Device, double>("v", {3, 4});
  ViewOf<Device, double, 1, Kokkos::LayoutRight> three = make_view<Device, double>("B", {5, 6, 7});
  Plan plan = plan_to((2 * rank_count()) - 1);

  [[nodiscard]] Plan plan_to(int index, MPI_Comm comm = MPI_COMM_WORLD) const {
    return sporos::mpi::make_plan(comm, Device{}, A, make_view<Device, int>("I", {0, index}));
  }

  /// Nothing was written, and no message is left over.
  void check_unharmed() const {
    BOOST_TEST(contents(A) == (std::vector<double>{1, 2}));
    BOOST_TEST(contents(v) == (std::vector<double>{3, 4}));
    sporos::gather(Device{}, v, A, plan);
    BOOST_TEST(contents(v) == (std::vector<double>{1, 2}));
  }
};

} // namespace mpi_test

BOOST_FIXTURE_TEST_SUITE(mpi_errors, Ends)

BOOST_AUTO_TEST_CASE(a_bad_index_on_one_rank_throws_on_all) {
  std::string const entries = std::to_string(2 * rank_count());
  BOOST_TEST(message_of<sporos::IndexError>([&] { plan = plan_to(errs ? 2 * rank_count() : 0); }) ==
             "sporos::mpi::make_plan: index " + entries +
                 " at position 1 of \"I\" is outside \"A\" (axis 0 has " + entries +
                 " entries; indices start at 0)" + there);
  auto const negative = make_view<Device, int>("I", {errs ? -1 : 0});
  BOOST_CHECK_THROW(plan.rebuild(Device{}, A, negative), sporos::IndexError);
  BOOST_CHECK_THROW(
      plan.rebuild(Device{}, make_view<Device, double>("none", {}), negative, sporos::bounds::wrap),
      sporos::IndexError);
  check_unharmed();
}

BOOST_AUTO_TEST_CASE(a_bad_array_on_one_rank_throws_on_all) {
  BOOST_TEST(message_of<sporos::ShapeError>(
                 [&] { sporos::scatter_add(Device{}, A, plan, errs ? three : v); }) ==
             "sporos::scatter_add: \"B\" has shape (3), but the selection has shape (2)" + there);
  BOOST_CHECK_THROW(sporos::gather(Device{}, v, errs ? three : A, plan), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::gather_adjoint(Device{}, A, plan, errs ? A : v, sporos::overwrite),
                    sporos::AliasError);
  BOOST_CHECK_THROW(sporos::scatter_add(Device{}, A, plan, sporos::lazy(errs ? A : v) * 2),
                    sporos::AliasError);
  auto const order = make_view<Device, int>("order", {0, errs ? 2 : 1});
  auto const taken = sporos::take(sporos::lazy(v), order, sporos::bounds::check);
  BOOST_CHECK_THROW(sporos::scatter_add(Device{}, A, plan, taken), sporos::IndexError);
  BOOST_CHECK_THROW(sporos::scatter_adjoint(Device{}, A, errs ? three : v, sporos::none, plan,
                                            sporos::none, A, sporos::op::last),
                    sporos::ShapeError);
  check_unharmed();
}

BOOST_AUTO_TEST_CASE(ranks_that_make_different_calls_all_throw) {
  if (rank_count() == 1) return check_unharmed();
  auto const check = [&](auto const& odd_call, std::string const& function) {
    auto const call = [&] { errs ? odd_call() : sporos::scatter_add(Device{}, A, plan, v); };
    BOOST_TEST(message_of<sporos::ShapeError>(call) ==
               "sporos::" + (errs ? function : "scatter_add") + ": ranks 0 and " +
                   std::to_string(rank_count() - 1) +
                   " differ in the call, its options, or the type or the shape of the rows");
  };
  auto const integers = make_view<Device, std::int64_t>("N", {1, 2});
  Array<Device, double, 2> const wide(filled({2, 3}, 0));
  check([&] { sporos::scatter_add(Device{}, integers, plan, v); }, "scatter_add");
  check([&] { sporos::scatter_add(Device{}, wide.view(), plan, 1); }, "scatter_add");
  check([&] { sporos::scatter_add(Device{}, A, plan, v, sporos::reproducible); }, "scatter_add");
  check([&] { sporos::scatter(Device{}, A, plan, v, sporos::op::max); }, "scatter");
  check([&] { sporos::gather(Device{}, v, A, plan); }, "gather");
  check_unharmed();
}

BOOST_AUTO_TEST_CASE(bad_ids_and_arrays_of_a_halo_throw_on_all) {
  auto const halo_of = [&](std::vector<int> const& owned, std::vector<int> const& ghosts) {
    return make_halo(MPI_COMM_WORLD, Device{}, make_view<Device>("owned", owned),
                     make_view<Device>("ghosts", ghosts));
  };
  BOOST_TEST(message_of<sporos::IndexError>([&] { halo_of({own_rank()}, {0, errs ? -7 : 0}); }) ==
             "sporos::mpi::make_halo: no rank owns id -7 at position 1 of \"ghosts\"" + there);
  BOOST_TEST(
      message_of<sporos::IndexError>([&] { halo_of({own_rank(), errs ? 0 : -1 - own_rank()}, {}); })
          .starts_with("sporos::mpi::make_halo: id 0 of \"owned\" is owned twice, at position "
                       "0 of rank 0 and at position 1 of rank " +
                       std::to_string(rank_count() - 1)));
  auto const halo = halo_of({own_rank()}, {0});
  BOOST_TEST(
      message_of<sporos::ShapeError>([&] { halo.scatter_add(Device{}, errs ? three : A); }) ==
      "sporos::mpi::Halo::scatter_add: the halo was made for 1 owned entries and 1 ghosts, "
      "but \"B\" has shape (3)" +
          there);
  check_unharmed();
}

BOOST_AUTO_TEST_CASE(what_has_no_communicator_throws) {
  BOOST_CHECK_THROW(plan = plan_to(0, MPI_COMM_NULL), sporos::Error);
  BOOST_CHECK_THROW(sporos::scatter_add(Device{}, A, Plan{}, v), sporos::Error);
  BOOST_CHECK_THROW(sporos::mpi::Halo<>{}.gather(Device{}, A), sporos::Error);
  check_unharmed();
}

BOOST_AUTO_TEST_CASE(an_unknown_kind_of_buffers_on_one_rank_throws_on_all) {
  char const* const name = "SPOROS_MPI_BUFFERS";
  char const* const given = std::getenv(name);
  std::string const usual = given != nullptr ? given : "";
  if (errs) setenv(name, "pinned", 1);
  BOOST_TEST(
      message_of<sporos::Error>([&] { plan = plan_to(0); }) ==
      "sporos::mpi::make_plan: SPOROS_MPI_BUFFERS is \"pinned\", but must be direct or staged" +
          there);
  setenv(name, usual.c_str(), 1);
}

/// The program's exit status is the verdict.
BOOST_AUTO_TEST_CASE(a_plan_outlives_mpi_and_kokkos) {
  static Plan const lasting = plan;
  BOOST_TEST(lasting.bytes() > 0U);
}

BOOST_AUTO_TEST_SUITE_END()
