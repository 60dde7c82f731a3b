// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/chains.hpp"
#include "support/failing_allocations.hpp"
#include "support/messages.hpp"

#include <sporos/sparse.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <tuple>
#include <vector>

using namespace ad_test;
using sporos::each;
using sporos::gathered;
using sporos::overwrite;
using sporos::reproducible;
using support::survived_failures;

namespace {

/// With so many rows that no term touches, a trial run is cheaper than a copy of the gradient.
constexpr int many_spare_rows = 20000;

/// While it lives, the process may map only 64 MiB more.
class LittleMemory {
public:
  /// Sanitizers end the process when they get no memory, and a GPU's driver maps its own.
  static bool is_possible() {
    constexpr rlim_t shadow_memory = rlim_t{1} << 40;
    return on_host && mapped_bytes() > 0 && mapped_bytes() < shadow_memory;
  }

  LittleMemory() {
    getrlimit(RLIMIT_AS, &before_);
    rlimit const little{mapped_bytes() + (64 << 20), before_.rlim_max};
    setrlimit(RLIMIT_AS, &little);
  }
  LittleMemory(LittleMemory const&) = delete;
  LittleMemory& operator=(LittleMemory const&) = delete;
  ~LittleMemory() { setrlimit(RLIMIT_AS, &before_); }

private:
  static rlim_t mapped_bytes() {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * sysconf(_SC_PAGESIZE);
  }

  rlimit before_{};
};

/// Its tape takes 256 MiB or more.
constexpr int too_long = 1 << 23;

template <class... Options>
void assemble(Chains const& chains, Options const&... options) {
  sporos::hessian_sum(Exec{}, sporos::diagonal(chains.dx), chains.count, Chain{},
                      gathered<2>(chains.x, chains.cells), each(chains.steps), options...);
}

Numbers first_two(Chains const& chains) {
  Numbers numbers = numbers_of(chains.dx);
  numbers.resize(2);
  return numbers;
}

} // namespace

BOOST_AUTO_TEST_SUITE(sum_memory)

// The terms are (x + 3 y)^2 and (x + 200 y)^2.
BOOST_AUTO_TEST_CASE(a_failed_allocation_leaves_gradients_and_outputs_whole) {
  for (int const spare_rows : {0, many_spare_rows}) {
    Chains const chains({3, 200}, spare_rows);
    auto const values = view_of<double*>("values", Numbers(2, 7), 2);
    auto const total = view_of<double>("total", Numbers{7});
    auto const state = [&] {
      return std::tuple(numbers_of(chains.dx), numbers_of(values), numbers_of(total));
    };
    auto const check = [&](auto const& call, Numbers const& expected) {
      Kokkos::deep_copy(chains.dx, 7);
      Kokkos::deep_copy(values, 7);
      BOOST_TEST(survived_failures(call, state) > 0);
      BOOST_CHECK(close(first_two(chains), expected, 1e-15));
    };
    check([&] { chains.product(overwrite, sporos::terms(values), sporos::into(total)); },
          {410, 80424});
    BOOST_CHECK(close(numbers_of(values), {16, 40401}, 0));
    BOOST_CHECK(close(numbers_of(total), {40417}, 0));
    check([&] { chains.product(overwrite, sporos::terms(values), reproducible); }, {410, 80424});
    check([&] { assemble(chains, overwrite); }, {4, 80018});
    check([&] { assemble(chains, overwrite, sporos::project_positive); }, {4, 80018});
    check([&] { assemble(chains, overwrite, reproducible); }, {4, 80018});
  }
}

BOOST_AUTO_TEST_CASE(a_plan_takes_its_last_temporaries_before_the_first_write) {
  TriangleViews const v(Triangles(2, 70000, 1));
  auto const plan = sporos::make_plan(Exec{}, v.x, v.cells);
  auto const dx = view_of<float**>("dX", Numbers(4, 7), 2, 2);
  auto const call = [&] {
    sporos::autodiff_sum(Exec{}, 70000, Bending{}, gathered<3, 2>(v.x, dx, plan), each(v.scales),
                         overwrite);
  };
  call(); // which completes the plan
  Kokkos::deep_copy(dx, 7);
  BOOST_TEST(survived_failures(call, [&] { return numbers_of(dx); }) > 0);
}

BOOST_AUTO_TEST_CASE(lists_that_need_tapes_leave_the_gradient_whole) {
  for (int const spare_rows : {0, many_spare_rows}) {
    ThreeLists const lists({0, 1, 0}, spare_rows);
    BOOST_TEST(survived_failures([&] { lists.gradient(); }, [&] { return numbers_of(lists.dx); }) >
               0);
    Numbers expected{8, 8, 23, 23, 23, 23, 23, 8, 8, 8};
    expected.resize(10 + spare_rows, 7);
    BOOST_CHECK(close(numbers_of(lists.dx), expected, 0));
  }
}

#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
BOOST_AUTO_TEST_CASE(make_matrix_throws_a_memory_error) {
  TriangleViews const v(Triangles(12, 9, 5));
  BOOST_TEST(survived_failures([&] { sporos::make_matrix<2>(Exec{}, v.x, v.cells); },
                               [] { return 0; }) > 3);
}
#endif

BOOST_AUTO_TEST_CASE(a_tape_that_cannot_grow_throws_with_nothing_written) {
  if (!LittleMemory::is_possible()) return;
  std::vector<int> lengths(300, 3);
  lengths.back() = too_long;
  for (int const spare_rows : {0, 10 * many_spare_rows}) {
    Chains const chains(lengths, spare_rows);
    auto const values = view_of<double*>("values", Numbers(300, 7), 300);
    auto const total = view_of<double>("total", Numbers{7});
    LittleMemory const little;
    BOOST_CHECK_THROW(chains.product(overwrite, sporos::terms(values), sporos::into(total)),
                      sporos::MemoryError);
    if (spare_rows == 0) {
      BOOST_CHECK_THROW(chains.product(overwrite, sporos::terms(values), reproducible),
                        sporos::MemoryError);
      BOOST_CHECK_THROW(assemble(chains, overwrite, sporos::project_positive), sporos::MemoryError);
    }
    BOOST_CHECK(close(numbers_of(chains.dx), Numbers(2 + spare_rows, 7), 0));
    BOOST_CHECK(close(numbers_of(values), Numbers(300, 7), 0));
    BOOST_CHECK(close(numbers_of(total), {7}, 0));
  }

  Vector<double, 2> dx{7, 7};
  LittleMemory const little;
  BOOST_TEST(support::message_of<sporos::MemoryError>([&] {
               sporos::autodiff(Chain{}, sporos::duplicated(Vector{1.0, 1.0}, dx), too_long,
                                sporos::tape<8>);
             }) == "sporos::autodiff, for a tape: there is no memory for 268435520 more bytes");
  BOOST_CHECK(close(numbers_of(dx), {7, 7}, 0));
}

BOOST_AUTO_TEST_CASE(threads_may_share_the_workspaces_of_tapes_and_temporaries) {
  constexpr int rounds = 20;
  sporos::Workspace<Memory> const tapes, temporaries;
  std::vector<Chains> const all{Chains(std::vector(500, 3)), Chains(std::vector(900, 40))};
  auto const work = [&](Chains const& chains) {
    for (int round = 0; round < rounds; ++round)
      chains.gradient(sporos::tape_space(tapes, 50), round % 2 == 0 ? tapes : temporaries);
  };
  std::thread other(work, all[0]);
  work(all[1]);
  other.join();
  BOOST_CHECK(close(first_two(all[0]), scaled({8, 24}, 500 * rounds, 7), 0));
  BOOST_CHECK(close(first_two(all[1]), scaled({82, 3280}, 900 * rounds, 7), 0));
}

BOOST_AUTO_TEST_SUITE_END()
