// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdlib>

/// Every number that decides how fast indexing runs, and none that decides its result.
namespace sporos::detail::tuning {

inline Index knob(char const* name, Index value) {
  char const* text = std::getenv(name);
  return text != nullptr ? std::atoll(text) : value;
}

inline Index const gpu_batch = knob("gpu_batch", 1 << 24);
inline Index const cpu_batch = knob("cpu_batch", 1 << 20);
inline Index const copies_budget = knob("copies_budget", 256 << 20);
inline Index const gpu_copies = knob("gpu_copies", 256);
inline constexpr int resident_teams = 4;
inline constexpr int tree_team_size = 64;
inline constexpr int tree_resident_teams = 16;
inline Index const cache_bytes = knob("cache_bytes", 32 << 10);
inline Index const force_sweep = knob("force_sweep", 0);
inline Index const most_scratch_windows = knob("most_scratch_windows", 3);
inline Index const few_windows = knob("few_windows", 4);
inline Index const wide_window_percent = knob("wide_window_percent", 55);
inline Index const least_tiles = knob("least_tiles", 16);
inline Index const upper_threads = knob("upper_threads", 1 << 18);
inline Index const window_percent = knob("window_percent", 40);
inline Index const most_windows = knob("most_windows", 12);
inline Index const panel_percent = knob("panel_percent", 30);
inline Index const strided_lanes = knob("strided_lanes", 8);
inline Index const sorted_row_bytes = knob("sorted_row_bytes", 256);
inline Index const sorted_least_bytes = knob("sorted_least_bytes", 64 << 20);
inline Index const sorted_updates_per_row = knob("sorted_updates_per_row", 8);
inline Index const sorted_least_table = knob("sorted_least_table", 8 << 10);
inline Index const sparse_ratio = knob("sparse_ratio", 8);
inline Index const cpu_updates_per_thread = knob("cpu_updates_per_thread", 4096);
inline Index const cpu_updates_per_copied = knob("cpu_updates_per_copied", 2);
inline Index const cpu_most_owners = knob("cpu_most_owners", 32);
inline Index const lanes_from_length = knob("lanes_from_length", 12);
inline Index const regroup_tile_bits = knob("regroup_tile_bits", 12);
inline Index const transposed_bytes = knob("transposed_bytes", 512 << 20);

/// The unit in which a GPU's memory moves.
inline constexpr Index sector_bytes = 32;

} // namespace sporos::detail::tuning
