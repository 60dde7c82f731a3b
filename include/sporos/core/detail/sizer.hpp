// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/team_shape.hpp>
#include <sporos/core/launch.hpp>

#include <algorithm>

// How large a launch is, as plain functions of the device's limits and the kernel's needs.

namespace sporos::detail {

inline constexpr int gpu_team_size = 256;

/// The scratch of a CPU's team, which lies on its thread's stack and in its first cache.
inline constexpr Index host_scratch_bytes = 32 << 10;

/// The usual size of a team.
inline int team_size(DeviceLimits const& device) {
  return device.is_gpu ? gpu_team_size : 1;
}

/// The teams that the whole device runs at once. On a CPU that is one a thread.
inline Index resident_teams(DeviceLimits const& device, KernelNeeds const& kernel) {
  return Index{device.multiprocessors} *
         std::max(occupancy(device, kernel).teams_per_multiprocessor, 1);
}

inline Index resident_threads(DeviceLimits const& device, KernelNeeds const& kernel) {
  return resident_teams(device, kernel) * kernel.team_size;
}

/// How many of `items` each thread takes: up to `most`, while that leaves none of the device idle.
inline Index steps_per_thread(DeviceLimits const& device, KernelNeeds const& kernel, Index items,
                              Index most) {
  return std::clamp<Index>(items / resident_threads(device, kernel), 1, most);
}

/// The needs of a kernel that was compiled to keep `resident` teams on a multiprocessor.
inline KernelNeeds needs_for(DeviceLimits const& device, int resident, Index scratch_bytes = 0) {
  int const threads = team_size(device);
  return {threads, device.registers_per_multiprocessor / (resident * threads) / 8 * 8,
          scratch_bytes};
}

/// The most scratch with which `resident` teams share a multiprocessor, without opting in to more.
inline Index resident_team_scratch(DeviceLimits const& device, int resident) {
  if (!device.is_gpu) return device.scratch_per_team;
  return std::min(scratch_share(device, resident), device.scratch_per_team - scratch_padding);
}

} // namespace sporos::detail
