// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdint>
#include <iosfwd>
#include <string>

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
  Index scratch_opt_in = 0;             ///< what a team may ask for by opting in; 0 if it cannot
  Index scratch_block_bytes = 128;      ///< scratch is handed out in multiples of this

  /// The most scratch with which a launch is legal.
  [[nodiscard]] constexpr Index scratch_limit() const {
    return scratch_opt_in > scratch_per_team ? scratch_opt_in : scratch_per_team;
  }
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

/// The most scratch that each team may take if `teams` of them are to share a multiprocessor.
Index scratch_share(DeviceLimits const& device, int teams);

/// What a call launches, and why. A team has `team_size * vector_length` threads.
struct LaunchReport {
  std::string strategy;
  Index league_size = 0;
  int team_size = 1;
  int vector_length = 1;
  int teams_per_cluster = 1;
  int registers_per_thread = 0; ///< 0 where the back end does not tell
  Index scratch_bytes = 0;      ///< what each team asks for
  Index scratch_default = 0;    ///< the most it could ask for without opting in
  Index scratch_limit = 0;      ///< the most it could ask for at all
  Index scratch_per_multiprocessor = 0;
  Index scratch_reserved = 0; ///< what the system adds to each team's request
  int teams_per_multiprocessor = 0;
  LimitedBy limited_by = LimitedBy::threads;
};

/// Completes a report of the kernel's needs with the device's limits and the occupancy.
LaunchReport with_limits(DeviceLimits const& device, LaunchReport report);

std::ostream& operator<<(std::ostream& out, LimitedBy reason);
std::ostream& operator<<(std::ostream& out, LaunchReport const& report);

} // namespace sporos
