// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdlib>

/// Every number that decides how fast stacks are sampled. None decides a promised result.
/// Times are in ms on an H200, for the large and the small images of docs/stack.md.
namespace sporos::detail::stacks::tuning {

inline int knob(char const* name, int fallback) { // KNOB
  char const* text = std::getenv(name);           // KNOB
  return text ? std::atoi(text) : fallback;       // KNOB
} // KNOB

/// The most points that a GPU thread takes.
inline constexpr int gpu_steps = 8;

/// The points that a CPU thread takes at a time. Not tuned.
inline constexpr int cpu_steps = 1024;

/// Neighbouring lanes on one member, where the points are stored with the members' axis fastest.
inline constexpr int interleaved_span = 4;

/// The members that a team then takes together, if their number divides by it.
inline constexpr int interleaved_members = 8;

/// Channels from which a point has a lane for each. Not tuned.
inline constexpr int channels_for_lanes = 8;

/// What a team fills or drains of one member. Not tuned.
inline constexpr Index elements_per_team = 32768;

/// Teams that may be launched in vain, so that one large member among many small ones gets enough.
inline constexpr Index spare_teams = Index{1} << 15;

} // namespace sporos::detail::stacks::tuning
