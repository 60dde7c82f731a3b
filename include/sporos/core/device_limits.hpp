// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/launch.hpp>

namespace sporos {

/// The limits by which Sporos sizes its launches on the device of `exec`. On an H200,
/// `occupancy(device_limits(exec), {.team_size = 256, .registers_per_thread = 64})` is 4 teams.
template <ExecutionSpace Exec>
DeviceLimits device_limits(Exec const& exec) {
  return detail::Context("device_limits", exec).limits();
}

} // namespace sporos
