// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <algorithm>

namespace sporos::detail::tape {

/// How far to go from a checkpoint before storing the next, to reverse the `steps` that follow it
/// with `checkpoints` in all, that one included. The result is below `steps`, which is at least 2.
///
/// By Griewank and Walther (2000), c checkpoints reverse B(c, r) = C(c + r, c) steps if none is
/// passed more than r times. The steps before the next checkpoint have one pass fewer, and those
/// after it one checkpoint fewer. Of the splits that run the fewest steps, this is the farthest.
inline Index steps_to_next_checkpoint(Index steps, Index checkpoints) {
  Index const c = std::min(checkpoints, steps);
  if (c == 1) return steps - 1;
  Index r = 1;
  Index before = 1; // B(c, r - 1)
  for (; before * (c + r) / r < steps; ++r) before = before * (c + r) / r;
  Index const after = before * c / (c + r - 1); // B(c - 1, r - 1)
  return std::min(before, steps - after);
}

} // namespace sporos::detail::tape
