// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdlib>

namespace sporos::detail::rowwise::tuning {

inline Index knob(char const* name, Index value) {
  char const* text = std::getenv(name);
  return text != nullptr ? std::atoll(text) : value;
}

inline Index const thread_bytes = knob("thread_bytes", 256);
inline Index const ragged_team = knob("ragged_team", 64);
inline Index const stretch_bytes = knob("stretch_bytes", 128);
inline Index const most_slots = knob("most_slots", 32);
inline Index const small_team = knob("small_team", 128);
inline Index const large_team = knob("large_team", 256);
inline constexpr int largest_team = 256;
inline Index const line_bytes = knob("line_bytes", 128);
inline Index const wanted_teams = knob("wanted_teams", 3);
inline Index const fewest_teams = knob("fewest_teams", 3);
inline Index const most_cluster = knob("most_cluster", 16);
inline Index const most_rounds = knob("most_rounds", 2);
inline Index const ragged_percent = knob("ragged_percent", 200);
inline Index const ragged_rounds = knob("ragged_rounds", 16);
inline Index const most_pieces = knob("most_pieces", 2048);
inline Index const register_team = knob("register_team", 128);
inline Index const host_scratch = knob("host_scratch", 16 << 10);
inline Index const host_lanes = knob("host_lanes", 64);
inline Index const host_short_row = knob("host_short_row", 48);

} // namespace sporos::detail::rowwise::tuning
