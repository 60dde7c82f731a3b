// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"

#include <array>
#include <thread>
#include <vector>

using namespace support;

namespace {

constexpr int rounds = 20;

/// A sum of its own, by a strategy that keeps all its state in temporaries.
template <class Exec>
struct Summer {
  Summer(Exec instance, int seed)
      : exec(std::move(instance)), indices(Random(seed).indices(Pattern::uniform, 20000, 300)),
        i(indices), a(filled({300}, 0)), v(filled({20000}, seed)) {}

  void add(sporos::Workspace<typename Exec::memory_space> const& ws) const {
    sporos::scatter_add(exec, a.view(), i.view(), v.view(), sporos::strategy::sorted,
                        sporos::bounds::skip, ws);
  }

  [[nodiscard]] Verdict is_right() const {
    Table expected = filled({300}, 0);
    for (int round = 0; round < rounds; ++round)
      expected = reference::scatter(expected, reference::index({300}, indices), v.table());
    return matches(a.table(), expected);
  }

  Exec exec;
  Table indices;
  Array<Exec, int> i;
  Array<Exec, double> a, v;
};

template <class Exec>
std::array<Summer<Exec>, 2> two_summers() {
  auto const instance = [] {
    return Kokkos::Experimental::partition_space(Exec{}, std::vector<int>{1})[0];
  };
  return {Summer<Exec>(instance(), 1), Summer<Exec>(instance(), 2)};
}

} // namespace

BOOST_AUTO_TEST_SUITE(shared_workspace)

BOOST_AUTO_TEST_CASE_TEMPLATE(two_instances_may_take_turns_without_waiting, Exec, Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  auto const summers = two_summers<Exec>();
  for (int round = 0; round < rounds; ++round) {
    for (auto const& summer : summers) summer.add(ws);
  }
  for (auto const& summer : summers) BOOST_CHECK(summer.is_right());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(two_threads_may_use_it_at_once, Exec, Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  auto const summers = two_summers<Exec>();
  auto const run = [&](int which) {
    for (int round = 0; round < rounds; ++round) summers[which].add(ws);
  };
  std::thread other(run, 1);
  run(0);
  other.join();
  for (auto const& summer : summers) BOOST_CHECK(summer.is_right());
}

BOOST_AUTO_TEST_CASE(a_call_in_progress_keeps_its_temporaries_to_itself) {
  sporos::Workspace<Kokkos::HostSpace> const ws;
  void const* held = nullptr;
  {
    sporos::detail::Context first("first", Host{}, ws);
    sporos::detail::Context second("second", Host{}, ws);
    held = first.take<int>(8);
    BOOST_TEST(second.take<int>(8) != held);
  }
  BOOST_TEST(sporos::detail::Context("third", Host{}, ws).take<int>(8) == held);
}

BOOST_AUTO_TEST_SUITE_END()
