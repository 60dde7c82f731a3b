// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/launch.hpp>

#include <boost/test/unit_test.hpp>

using sporos::LimitedBy;

namespace {

constexpr sporos::Index kib = 1024;

// The limits of compute capabilities 7.0 and 9.0, with the scratch that a team gets by opting in.
constexpr sporos::DeviceLimits v100{true, 80, 32, 1024, 2048, 32, 65536, 96 * kib, 96 * kib, 0};
constexpr sporos::DeviceLimits h100{true, 132,   32,        1024,      2048,
                                    32,   65536, 227 * kib, 228 * kib, kib};

bool holds(sporos::DeviceLimits const& device, sporos::KernelNeeds const& kernel, int teams,
           LimitedBy reason) {
  auto const found = sporos::occupancy(device, kernel);
  return found.teams_per_multiprocessor == teams && found.limited_by == reason;
}

} // namespace

BOOST_AUTO_TEST_SUITE(launch)

BOOST_AUTO_TEST_CASE(the_scarcest_resource_sets_the_resident_teams) {
  BOOST_TEST(holds(h100, {256, 16, 0}, 8, LimitedBy::threads));
  BOOST_TEST(holds(h100, {32, 16, 0}, 32, LimitedBy::blocks));
  BOOST_TEST(holds(h100, {256, 64, 0}, 4, LimitedBy::registers));
  BOOST_TEST(holds(h100, {256, 32, 48 * kib}, 4, LimitedBy::shared_memory));
}

BOOST_AUTO_TEST_CASE(threads_and_registers_are_handed_out_in_blocks) {
  BOOST_TEST(holds(h100, {257, 16, 0}, 7, LimitedBy::threads));
  BOOST_TEST(holds(h100, {256, 65, 0}, 3, LimitedBy::registers));
  // 51 warps of 40 registers would fit in all, but only 12 in each scheduler's quarter.
  BOOST_TEST(holds(h100, {64, 40, 0}, 24, LimitedBy::registers));
}

BOOST_AUTO_TEST_CASE(the_reserve_of_each_team_counts_against_the_multiprocessor) {
  BOOST_TEST(holds(v100, {128, 32, 48 * kib}, 2, LimitedBy::shared_memory));
  BOOST_TEST(holds(h100, {128, 32, 113 * kib}, 2, LimitedBy::shared_memory));
  BOOST_TEST(holds(h100, {128, 32, 114 * kib}, 1, LimitedBy::shared_memory));
}

BOOST_AUTO_TEST_CASE(a_team_beyond_the_limits_cannot_be_launched) {
  BOOST_TEST(holds(h100, {1025, 16, 0}, 0, LimitedBy::threads));
  BOOST_TEST(holds(h100, {1024, 128, 0}, 0, LimitedBy::registers));
  BOOST_TEST(holds(v100, {32, 16, 97 * kib}, 0, LimitedBy::shared_memory));
}

BOOST_AUTO_TEST_SUITE_END()
