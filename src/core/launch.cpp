// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/launch.hpp>

#include <algorithm>
#include <limits>
#include <ostream>

namespace sporos {
namespace {

// Hardware hands registers out in blocks, and splits them among its schedulers.
constexpr Index registers_per_block = 8; // a thread
constexpr Index schedulers = 4;

Index round_up(Index value, Index block) {
  return detail::ceil_div(value, block) * block;
}

} // namespace

Occupancy occupancy(DeviceLimits const& device, KernelNeeds const& kernel) {
  if (kernel.team_size < 1 || kernel.team_size > device.threads_per_team) {
    return {0, LimitedBy::threads};
  }
  if (kernel.scratch_bytes > device.scratch_limit()) return {0, LimitedBy::shared_memory};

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
      round_up(kernel.scratch_bytes + device.scratch_reserved_per_team, device.scratch_block_bytes);
  if (scratch > 0) limit(device.scratch_per_multiprocessor / scratch, LimitedBy::shared_memory);
  return result;
}

Index scratch_share(DeviceLimits const& device, int teams) {
  Index const blocks =
      device.scratch_per_multiprocessor / std::max(teams, 1) / device.scratch_block_bytes;
  return std::clamp<Index>((blocks * device.scratch_block_bytes) - device.scratch_reserved_per_team,
                           0, device.scratch_limit());
}

LaunchReport with_limits(DeviceLimits const& device, LaunchReport report) {
  Occupancy const found = occupancy(device, {report.team_size * report.vector_length,
                                             report.registers_per_thread, report.scratch_bytes});
  report.scratch_default = device.scratch_per_team;
  report.scratch_limit = device.scratch_limit();
  report.scratch_per_multiprocessor = device.scratch_per_multiprocessor;
  report.scratch_reserved = device.scratch_reserved_per_team;
  report.teams_per_multiprocessor = found.teams_per_multiprocessor;
  report.limited_by = found.limited_by;
  return report;
}

std::ostream& operator<<(std::ostream& out, LimitedBy reason) {
  switch (reason) {
  case LimitedBy::threads: return out << "threads";
  case LimitedBy::blocks: return out << "blocks";
  case LimitedBy::registers: return out << "registers";
  default: return out << "shared memory";
  }
}

std::ostream& operator<<(std::ostream& out, LaunchReport const& report) {
  out << "strategy:        " << report.strategy << '\n';
  out << "league:          " << report.league_size << " teams";
  if (report.teams_per_cluster > 1) out << ", in clusters of " << report.teams_per_cluster;
  out << "\nteam:            " << report.team_size << " x " << report.vector_length << " threads";
  if (report.registers_per_thread > 0)
    out << ", " << report.registers_per_thread << " registers each";
  out << "\nscratch a team:  " << report.scratch_bytes << " bytes (at most "
      << report.scratch_default << " by default, " << report.scratch_limit << " by opting in)\n";
  out << "multiprocessor:  " << report.scratch_per_multiprocessor << " bytes of scratch, less "
      << report.scratch_reserved << " for each team\n";
  return out << "resident teams:  " << report.teams_per_multiprocessor << ", limited by "
             << report.limited_by << '\n';
}

} // namespace sporos
