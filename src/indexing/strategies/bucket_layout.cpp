// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/strategies/bucket_layout.hpp"

#include "indexing/strategies/cached_layout.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <bit>

namespace sporos::detail {

BucketLayout lay_out_buckets(Index updates, Index rows, Index cell_bytes, bool looks,
                             DeviceLimits const& device) {
  Index const bytes = rows * cell_bytes;
  // In the cache, only sums of 4 bytes are held up by the atomic units for longer than sorting
  // takes.
  bool const is_cached = bytes <= device.cache_bytes * tuning::window_percent / 100;
  bool const pays = device.is_gpu && device.scratch_limit() >= tuning::bucket_bytes &&
                    exceeds_scratch(bytes) && updates >= std::max(tuning::least_bucketed, rows) &&
                    (!is_cached || (cell_bytes == 4 && !looks));
  if (!pays) return {};
  Index const waves = ceil_div(bytes, tuning::bucket_bytes * device.multiprocessors);
  Index const bucket_rows = ceil_div(rows, waves * device.multiprocessors);
  Index const buckets = ceil_div(rows, bucket_rows);
  Index tile = Index{tuning::sorting_threads} * sorted_per_thread;
  if (tile / buckets < tuning::long_run) tile *= 2;
  Index const run = tile / buckets;
  if (run < tuning::least_run) return {};
  Index const tile_bytes = (tile * (cell_bytes + 2)) + (buckets * 4);
  Index const batches =
      ceil_div(ceil_div(updates, tile), tuning::bucketed_batch_bytes / tile_bytes);
  return {static_cast<int>(buckets), Divisor(bucket_rows), static_cast<int>(tile),
          static_cast<int>(
              std::bit_width(static_cast<unsigned>(std::min<Index>(run / terms_per_lane, 63)))),
          ceil_div(updates, batches * tile) * tile};
}

} // namespace sporos::detail
