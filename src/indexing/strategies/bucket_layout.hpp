// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/divisor.hpp>
#include <sporos/core/launch.hpp>

#include <cstdint>

namespace sporos::detail {

/// Updates that a thread sorts at once.
inline constexpr int sorted_per_thread = 16;

/// Neighbouring terms of a run that a thread loads at once.
inline constexpr int terms_per_lane = 4;

/// How the `bucketed` kernels share out a scatter. The rows are cut into *buckets*, each of which
/// fits in a team's scratch, and the updates into *tiles*, each of which does too. The updates of a
/// tile that go to one bucket are a *run*.
struct BucketLayout {
  int buckets = 0;   ///< 0 if the scatter does not suit them
  Divisor rows;      ///< of a bucket, at most 2^16
  int tile = 0;      ///< below 2^16
  int lane_bits = 0; ///< 2^this threads read a run together
  Index batch = 0;   ///< updates that are sorted before they are summed; whole tiles

  [[nodiscard]] int sorting_threads() const { return tile / sorted_per_thread; }

  [[nodiscard]] Index sorting_scratch(Index value_bytes) const {
    return (tile * (value_bytes + 2)) + ((buckets + 1) * Index{8});
  }
};

/// `looks` is that of the reduction.
BucketLayout lay_out_buckets(Index updates, Index rows, Index cell_bytes, bool looks,
                             DeviceLimits const& device);

} // namespace sporos::detail
