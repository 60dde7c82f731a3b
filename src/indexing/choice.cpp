// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/choice.hpp"

#include "indexing/tuning.hpp"

#include <algorithm>

namespace sporos::detail {
namespace {

Method automatic_on_gpu(Problem const& problem) {
  if (problem.is_sorted && problem.values_by_rows && problem.row_bytes() >= tuning::sector_bytes) {
    return Method::sorted;
  }
  // Sorting costs by the update and atomics by the byte, so it pays for wide rows alone.
  bool const sorting_pays =
      problem.values_by_rows && problem.table_by_rows &&
      problem.row_bytes() >= tuning::sorted_row_bytes &&
      problem.updates >= tuning::sorted_updates_per_row * problem.rows &&
      problem.updates * problem.row_bytes() >=
          std::max(tuning::sorted_least_bytes, tuning::sorted_bytes_per_row * problem.rows) &&
      problem.table_bytes() > tuning::sorted_least_table;
  return sorting_pays ? Method::sorted : Method::cached;
}

Method automatic_on_cpu(Problem const& problem, DeviceLimits const& device) {
  Index const threads = busy_threads(problem, device);
  if (threads == 1) return Method::owned;
  if (!problem.values_by_rows && problem.width >= threads) return Method::owned;
  // Wide rows cost more to copy than to share out, unless there are few of them.
  Index const worthwhile = problem.row_bytes() < tuning::cpu_owned_row_bytes
                               ? problem.updates * tuning::cpu_copied_per_update
                               : problem.updates / tuning::cpu_copied_per_update;
  bool const copies_pay =
      copy_count(problem, device) == threads && threads * problem.rows <= worthwhile;
  if (copies_pay) return Method::duplicated;
  // Every owner reads every index, which many threads can afford only for wide rows.
  bool const owners_pay = threads <= tuning::cpu_most_owners * problem.width;
  return owners_pay || !problem.has_atomics ? Method::owned : Method::cached;
}

} // namespace

Method choose_method(Problem const& problem, DeviceLimits const& device, Strategy strategy) {
  if (problem.rows > most_keyed_rows || problem.width > most_cached_columns)
    return problem.has_atomics ? Method::atomic : Method::sorted;
  if (strategy == Strategy::sorted) return Method::sorted;
  if (!problem.has_atomics && device.is_gpu) return Method::sorted;
  if (strategy == Strategy::duplicated && copy_count(problem, device) > 1)
    return Method::duplicated;
  if (strategy == Strategy::atomic && problem.has_atomics) return Method::atomic;
  if (strategy == Strategy::cached && problem.has_atomics) return Method::cached;
  return device.is_gpu ? automatic_on_gpu(problem) : automatic_on_cpu(problem, device);
}

Index busy_threads(Problem const& problem, DeviceLimits const& device) {
  return std::clamp<Index>(problem.updates * problem.width / tuning::cpu_updates_per_thread, 1,
                           device.multiprocessors);
}

Index copy_count(Problem const& problem, DeviceLimits const& device) {
  Index const wanted = device.is_gpu ? tuning::gpu_copies : busy_threads(problem, device);
  return std::min(wanted, tuning::copies_budget / problem.table_bytes());
}

Index panel_width(Problem const& problem, DeviceLimits const& device) {
  if (!device.is_gpu || problem.table_by_rows || problem.row_bytes() < tuning::sector_bytes)
    return 0;
  Index const column_bytes = problem.rows * problem.cell_bytes;
  Index const least = tuning::sector_bytes / problem.cell_bytes;
  // A column that fits in scratch is cheap to reach at random, and a panel must be moved twice.
  if (column_bytes <= tuning::cache_bytes || problem.updates < 2 * problem.rows ||
      least * column_bytes > tuning::copies_budget) {
    return 0;
  }
  Index const fitting = device.cache_bytes * tuning::panel_percent / 100 / column_bytes;
  return std::max(least, fitting - (fitting % least));
}

} // namespace sporos::detail
