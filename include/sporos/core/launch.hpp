// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdint>

namespace sporos {

/// What a device offers. A CPU counts as one multiprocessor a thread, each running one team of one.
struct DeviceLimits {
  bool is_gpu = false;
  int multiprocessors = 1;
  int warp_size = 1;
  int threads_per_team = 1;
  int threads_per_multiprocessor = 1;
  int teams_per_multiprocessor = 1;
  int registers_per_multiprocessor = 0; ///< 0 where registers set no limit
  Index scratch_per_team = 0;           ///< what a team may ask for without opting in to more
  Index scratch_per_multiprocessor = 0; ///< shared by the resident teams
  Index scratch_reserved_per_team = 0;  ///< taken by the system on top of a team's request
  Index cache_bytes = 0;                ///< the last level
};

/// What one team of a kernel takes.
struct KernelNeeds {
  int team_size = 1;
  int registers_per_thread = 0;
  Index scratch_bytes = 0;
};

enum class LimitedBy : std::uint8_t { threads, blocks, registers, shared_memory };

struct Occupancy {
  int teams_per_multiprocessor; ///< 0 if the kernel cannot be launched
  LimitedBy limited_by;
};

/// How many teams of a kernel a multiprocessor runs at once, and why no more.
Occupancy occupancy(DeviceLimits const& device, KernelNeeds const& kernel);

} // namespace sporos
