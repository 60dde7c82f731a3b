// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/device_limits.hpp>
#include <sporos/core/launch.hpp>

#include "core/devices.hpp"
#include "softmax/choice.hpp"
#include "support/smaller_gpu.hpp"
#include <sporos/core/backend/lane_masks.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <boost/test/unit_test.hpp>

#include <sstream>
#include <tuple>

using namespace devices;
using sporos::Index;
using sporos::LimitedBy;

#ifdef SPOROS_BACKEND_CUDA
/// Keeps `Live` numbers in registers at once.
template <int Live>
struct Juggler {
  static constexpr int most_threads = Live > 32 ? 256 : 1024;
  static constexpr int least_resident = 1;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  float volatile* data;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    float live[Live];
    SPOROS_UNROLL
    for (float& one : live) one = data[team.rank()];
    SPOROS_UNROLL
    for (float const one : live) data[team.rank()] = one;
  }
};
#endif

namespace {

bool holds(sporos::DeviceLimits const& device, sporos::KernelNeeds const& kernel, int teams,
           LimitedBy reason) {
  auto const found = sporos::occupancy(device, kernel);
  return found.teams_per_multiprocessor == teams && found.limited_by == reason;
}

#ifdef SPOROS_BACKEND_CUDA
template <class F>
void compare_with_cuda() {
  sporos::detail::Context const context("test", Kokkos::Cuda());
  sporos::DeviceLimits const& device = context.limits();
  int const registers = sporos::detail::kernel_traits<F>(context).registers_per_thread;
  for (int const team_size : {1, 32, 64, 96, 129, 256, 640, 1024}) {
    for (Index scratch = 0; team_size <= F::most_threads && scratch <= device.scratch_limit();
         scratch += 997) {
      int teams = -1;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&teams, sporos::detail::run_teams<F>, team_size,
                                                    scratch);
      BOOST_TEST_REQUIRE(
          sporos::occupancy(device, {team_size, registers, scratch}).teams_per_multiprocessor ==
              teams,
          team_size << " threads, " << registers << " registers, " << scratch << " bytes");
    }
  }
}

boost::test_tools::assertion_result has_own_limits(boost::unit_test::test_unit_id /*test*/) {
  return support::pretended_gpu().empty();
}
#endif

namespace softmax = sporos::detail::softmax;

/// Whether two teams fit on a multiprocessor, and all on the device if they wait for each other.
bool is_launchable(sporos::DeviceLimits const& device, sporos::detail::KernelTraits const& kernel,
                   softmax::Demand const& demand, sporos::detail::TeamShape const& shape) {
  Index const teams =
      sporos::occupancy(device, {shape.team_size, kernel.registers_per_thread, shape.scratch_bytes})
          .teams_per_multiprocessor;
  return teams >= 2 && shape.team_size % device.warp_size == 0 &&
         shape.scratch_bytes <= demand.budget && shape.cluster_size <= kernel.largest_cluster &&
         (!shape.stays_resident || shape.league_size <= teams * device.multiprocessors);
}

/// Whether a launch is legal, and its groups reach every entry.
bool is_sound(sporos::DeviceLimits const& device, sporos::detail::KernelTraits const& kernel,
              softmax::Demand const& demand, softmax::RowTiling const& tiling) {
  auto const& shape = tiling.shape;
  Index const groups = shape.league_size * shape.team_size / tiling.lanes / tiling.depth;
  Index const units = tiling.tiles * tiling.runs * demand.outer * shape.cluster_size;
  return is_launchable(device, kernel, demand, shape) && tiling.slots >= 1 &&
         groups >= (shape.stays_resident ? tiling.runs : units) &&
         tiling.tiles * tiling.lanes * demand.across >= demand.width &&
         (demand.segments > 0 || tiling.piece * tiling.runs * shape.cluster_size >= demand.length);
}

void check_sizes(sporos::DeviceLimits const& device, sporos::detail::KernelTraits const& kernel,
                 softmax::Demand demand) {
  if (!softmax::can_stage(device, demand.budget)) demand.staged = 0;
  for (demand.length = 1; demand.length < Index{1} << 33;
       demand.length += 1 + (demand.length / 9)) {
    auto const schedule = softmax::choose(device, kernel, demand);
    BOOST_TEST_REQUIRE((schedule.whole || schedule.split));
    for (auto const& tiling : {schedule.whole, schedule.split}) {
      bool const is_fine = !tiling || is_sound(device, kernel, demand, *tiling);
      BOOST_TEST_REQUIRE(is_fine, schedule.name << " at length " << demand.length << ", width "
                                                << demand.width);
    }
  }
}

void check_flat_sizes(sporos::DeviceLimits const& device,
                      sporos::detail::KernelTraits const& kernel, softmax::Demand demand) {
  int found = 0;
  for (demand.length = 1; demand.length < Index{1} << 26;
       demand.length += 1 + (demand.length / 9)) {
    if (auto const packed = softmax::choose_packed(device, demand)) {
      Index const bytes = packed->room * demand.width * demand.entry_bytes * demand.staged;
      BOOST_TEST_REQUIRE((packed->stretch > 0 && bytes < packed->shape.scratch_bytes &&
                          packed->shape.scratch_bytes <= demand.budget),
                         "packed at length " << demand.length);
      ++found;
    }
    auto const schedule = softmax::choose_long(device, kernel, demand);
    if (!schedule) continue;
    softmax::RowTiling const tiling = schedule->whole.value_or(softmax::RowTiling{});
    auto const& shape = tiling.shape;
    Index const together = shape.stays_resident ? shape.league_size : shape.cluster_size;
    BOOST_TEST_REQUIRE((is_launchable(device, kernel, demand, shape) && together >= tiling.runs &&
                        tiling.runs * tiling.piece >= demand.length / demand.along),
                       schedule->name << " at length " << demand.length);
    ++found;
  }
  BOOST_TEST(found > 0);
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

BOOST_AUTO_TEST_CASE(each_device_has_its_own_limits) {
  BOOST_TEST(holds(a100, {256, 32, 81 * kib}, 2, LimitedBy::shared_memory));
  BOOST_TEST(holds(a100, {256, 32, 163 * kib}, 1, LimitedBy::shared_memory));
  BOOST_TEST(holds(a100, {256, 32, 164 * kib}, 0, LimitedBy::shared_memory));
  BOOST_TEST(holds(mi250x, {256, 64, 0}, 8, LimitedBy::threads));
  BOOST_TEST(holds(mi250x, {256, 128, 0}, 4, LimitedBy::registers));
  BOOST_TEST(holds(mi250x, {256, 32, (16 * kib) + 1}, 3, LimitedBy::shared_memory));
  BOOST_TEST(holds(mi250x, {256, 32, 65 * kib}, 0, LimitedBy::shared_memory));
}

BOOST_AUTO_TEST_CASE(an_instance_tells_the_limits_of_its_device) {
  Kokkos::DefaultHostExecutionSpace const cpu;
  sporos::DeviceLimits const host = sporos::device_limits(cpu);
  BOOST_TEST(!host.is_gpu);
  BOOST_TEST(host.multiprocessors == cpu.concurrency());
  BOOST_TEST(holds(host, {1, 0, 0}, 1, LimitedBy::threads));

  sporos::DeviceLimits const device = sporos::device_limits(Kokkos::DefaultExecutionSpace());
  BOOST_TEST(device.is_gpu == sporos::detail::has_gpu);
  BOOST_TEST(device.warp_size == sporos::detail::warp::gpu_size);
  BOOST_TEST(holds(device, {1, 0, device.scratch_limit() + 1}, 0, LimitedBy::shared_memory));
}

BOOST_AUTO_TEST_CASE(a_share_is_the_most_scratch_that_keeps_its_teams_resident) {
  for (auto const& device : {v100, a100, h100, mi250x}) {
    for (int teams = 1; teams <= 8; ++teams) {
      Index const share = sporos::scratch_share(device, teams);
      BOOST_TEST(sporos::occupancy(device, {64, 16, share}).teams_per_multiprocessor == teams);
      BOOST_TEST(sporos::occupancy(device, {64, 16, share + 1}).teams_per_multiprocessor < teams);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_report_names_the_three_limits_and_the_reason) {
  sporos::LaunchReport needs;
  needs.strategy = "scratch";
  needs.league_size = 10;
  needs.team_size = 32;
  needs.vector_length = 8;
  needs.scratch_bytes = 60000;
  std::ostringstream text;
  text << sporos::with_limits(a100, needs);
  BOOST_TEST(text.str() ==
             "strategy:        scratch\n"
             "league:          10 teams\n"
             "team:            32 x 8 threads\n"
             "scratch a team:  60000 bytes (at most 49152 by default, 166912 by opting in)\n"
             "multiprocessor:  167936 bytes of scratch, less 1024 for each team\n"
             "resident teams:  2, limited by shared memory\n");
}

BOOST_AUTO_TEST_CASE(every_softmax_fits_every_device_with_two_teams_resident) {
  for (auto const& device : {t4, v100, l40s, a100, h100, mi250x}) {
    sporos::detail::KernelTraits const kernel{
        .registers_per_thread = 80,
        .largest_cluster = device.multiprocessors == h100.multiprocessors ? 16 : 1,
        .can_stay_resident = device.warp_size == 32};
    for (Index const budget : {Index{0}, 33 * kib, mib}) {
      for (Index const outer : {1, 1000}) {
        for (Index const segments : {0, 50}) {
          check_sizes(device, kernel,
                      {.outer = outer,
                       .segments = segments,
                       .along = 4,
                       .slack = 3,
                       .staged = 1,
                       .budget = budget});
          check_sizes(
              device, kernel,
              {.width = 7, .outer = outer, .segments = segments, .staged = 2, .budget = budget});
          check_sizes(device, kernel,
                      {.width = 4096,
                       .outer = outer,
                       .segments = segments,
                       .across = 8,
                       .entry_bytes = 2,
                       .staged = 3,
                       .summary_bytes = 64,
                       .budget = budget});
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(packed_and_long_rows_fit_every_device) {
  for (auto const& device : {t4, v100, l40s, a100, h100, mi250x}) {
    sporos::detail::KernelTraits const kernel{
        .registers_per_thread = 120,
        .largest_cluster = device.multiprocessors == h100.multiprocessors ? 16 : 1,
        .can_stay_resident = device.warp_size == 32};
    for (auto const& [budget, outer, segments] :
         {std::tuple{32 * kib, 1, 0}, {32 * kib, 3, 5000}, {mib, 1, 50}, {mib, 1000, 0}}) {
      for (int const bytes : {2, 4, 8}) {
        for (int const staged : {1, 2, 3}) {
          check_flat_sizes(device, kernel,
                           {.outer = outer,
                            .segments = segments,
                            .along = 16 / bytes,
                            .entry_bytes = bytes,
                            .staged = staged,
                            .budget = budget});
        }
      }
    }
  }
}

#ifdef SPOROS_BACKEND_CUDA
BOOST_AUTO_TEST_CASE(the_occupancy_is_what_cuda_says,
                     *boost::unit_test::precondition(has_own_limits)) {
  compare_with_cuda<Juggler<1>>();
  compare_with_cuda<Juggler<30>>();
  compare_with_cuda<Juggler<70>>();
  compare_with_cuda<Juggler<150>>();
}
#endif

BOOST_AUTO_TEST_SUITE_END()
