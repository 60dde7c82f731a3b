// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/launch.hpp>

#include <limits>

namespace sporos {
namespace {

// Hardware hands both resources out in blocks, and splits the registers among its schedulers.
constexpr Index registers_per_block = 8; // a thread
constexpr Index scratch_block_bytes = 128;
constexpr Index schedulers = 4;

Index round_up(Index value, Index block) {
  return detail::ceil_div(value, block) * block;
}

} // namespace

Occupancy occupancy(DeviceLimits const& device, KernelNeeds const& kernel) {
  if (kernel.team_size < 1 || kernel.team_size > device.threads_per_team) {
    return {0, LimitedBy::threads};
  }
  if (kernel.scratch_bytes > device.scratch_per_team) return {0, LimitedBy::shared_memory};

  Occupancy result{std::numeric_limits<int>::max(), LimitedBy::threads};
  auto const limit = [&](Index teams, LimitedBy reason) {
    if (teams < result.teams_per_multiprocessor) result = {static_cast<int>(teams), reason};
  };
  Index const warps = detail::ceil_div(kernel.team_size, device.warp_size);
  limit(device.threads_per_multiprocessor / device.warp_size / warps, LimitedBy::threads);
  limit(device.teams_per_multiprocessor, LimitedBy::blocks);
  if (device.registers_per_multiprocessor > 0 && kernel.registers_per_thread > 0) {
    Index const per_warp =
        round_up(kernel.registers_per_thread, registers_per_block) * device.warp_size;
    limit(device.registers_per_multiprocessor / schedulers / per_warp * schedulers / warps,
          LimitedBy::registers);
  }
  Index const scratch =
      round_up(kernel.scratch_bytes + device.scratch_reserved_per_team, scratch_block_bytes);
  if (scratch > 0) limit(device.scratch_per_multiprocessor / scratch, LimitedBy::shared_memory);
  return result;
}

} // namespace sporos
