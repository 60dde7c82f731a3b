// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

namespace sporos::detail {

/// What the compiler and the device have made of a kernel.
struct KernelTraits {
  int registers_per_thread = 0;   ///< 0 where the back end does not tell
  int largest_cluster = 1;        ///< for teams of which two fit on a multiprocessor
  int local_bytes = 0;            ///< what a thread keeps in memory for want of registers
  bool can_stay_resident = false; ///< whether a launch can promise that all its teams run at once
};

struct TeamShape {
  Index league_size = 0;
  int team_size = 1;
  int cluster_size = 1;
  Index scratch_bytes = 0;
  bool stays_resident = false; ///< so that teams may wait for each other
};

/// What a team policy needs beyond a kernel's scratch, to align it.
inline constexpr Index scratch_padding = 16;

} // namespace sporos::detail
