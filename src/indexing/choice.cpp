// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/choice.hpp"

#include <sporos/core/detail/sizer.hpp>

#include "indexing/strategies/bucket_layout.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>

namespace sporos::detail {
namespace {

ScatterMethod automatic_on_gpu(ScatterProblem const& problem, DeviceLimits const& device) {
  if (problem.width == 1 && !problem.is_sorted &&
      lay_out_buckets(problem.updates, problem.rows, problem.cell_bytes, false, device).buckets > 0)
    return ScatterMethod::bucketed;
  if (problem.is_sorted && problem.values_by_rows && problem.row_bytes() >= tuning::sector_bytes) {
    return ScatterMethod::sorted;
  }
  // Sorting costs by the update and atomics by the byte, so it pays for wide rows alone.
  bool const sorting_pays =
      problem.sorts_quickly && problem.values_by_rows && problem.table_by_rows &&
      problem.row_bytes() >= tuning::sorted_row_bytes &&
      problem.updates >= tuning::sorted_updates_per_row * problem.rows &&
      problem.updates * problem.row_bytes() >=
          std::max(tuning::sorted_least_bytes, tuning::sorted_bytes_per_row * problem.rows) &&
      problem.table_bytes() > tuning::sorted_least_table;
  return sorting_pays ? ScatterMethod::sorted : ScatterMethod::cached;
}

ScatterMethod automatic_on_cpu(ScatterProblem const& problem, DeviceLimits const& device) {
  Index const threads = busy_threads(problem, device);
  if (threads == 1) {
    bool const copy_pays = problem.ranks_cells && copy_count(problem, device) == 1 &&
                           problem.updates >= tuning::cpu_ranked_updates_per_row * problem.rows;
    return copy_pays ? ScatterMethod::duplicated : ScatterMethod::owned;
  }
  if (!problem.values_by_rows && problem.width >= threads) return ScatterMethod::owned;
  // Wide rows cost more to copy than to share out, unless there are few of them.
  Index const worthwhile = problem.row_bytes() < tuning::cpu_owned_row_bytes
                               ? problem.updates * tuning::cpu_copied_per_update
                               : problem.updates / tuning::cpu_copied_per_update;
  bool const copies_pay =
      copy_count(problem, device) == threads && threads * problem.rows <= worthwhile;
  if (copies_pay) return ScatterMethod::duplicated;
  // Every owner reads every index, which many threads can afford only for wide rows.
  bool const owners_pay = threads <= tuning::cpu_most_owners * problem.width;
  return owners_pay || !problem.has_atomics ? ScatterMethod::owned : ScatterMethod::cached;
}

} // namespace

ScatterMethod choose_method(ScatterProblem const& problem, DeviceLimits const& device,
                            Strategy strategy) {
  if (problem.rows > most_keyed_rows || problem.width > most_cached_columns)
    return problem.has_atomics ? ScatterMethod::atomic : ScatterMethod::sorted;
  if (strategy == Strategy::sorted) return ScatterMethod::sorted;
  if (!problem.has_atomics && device.is_gpu) return ScatterMethod::sorted;
  if (strategy == Strategy::duplicated && copy_count(problem, device) > 1)
    return ScatterMethod::duplicated;
  if (strategy == Strategy::atomic && problem.has_atomics) return ScatterMethod::atomic;
  if (strategy == Strategy::cached && problem.has_atomics) return ScatterMethod::cached;
  return device.is_gpu ? automatic_on_gpu(problem, device) : automatic_on_cpu(problem, device);
}

bool would_drift(Index updates, Index cells, Index width, ScatterMethod method,
                 DeviceLimits const& device) {
  if (method == ScatterMethod::sorted || method == ScatterMethod::atomic) return false;
  if (!device.is_gpu || method != ScatterMethod::cached) return updates > tuning::short_scatter;
  // Each team has copies of the table in scratch. Terms for one row alone are merged before that.
  KernelNeeds const needs = cached_needs(device);
  Index const groups = std::max<Index>(lanes_abreast(device.is_gpu, device.warp_size) / width, 1);
  Index const copies = std::min(needs.scratch_bytes / Index{sizeof(float)} / cells, groups);
  Index const slots = 2 * std::max<Index>(copies, 1) * resident_teams(device, needs);
  return updates > (copies > 0 ? slots * tuning::longest_float_sum : tuning::short_scatter);
}

Index busy_threads(ScatterProblem const& problem, DeviceLimits const& device) {
  return std::clamp<Index>(problem.updates * problem.width / tuning::cpu_updates_per_thread, 1,
                           device.multiprocessors);
}

Index copy_count(ScatterProblem const& problem, DeviceLimits const& device) {
  Index const wanted = device.is_gpu ? tuning::gpu_copies : busy_threads(problem, device);
  return std::min(wanted, copies_budget / problem.table_bytes());
}

Index panel_width(ScatterProblem const& problem, DeviceLimits const& device) {
  if (!device.is_gpu || problem.table_by_rows || problem.row_bytes() < tuning::sector_bytes)
    return 0;
  Index const column_bytes = problem.rows * problem.cell_bytes;
  Index const least = tuning::sector_bytes / problem.cell_bytes;
  // A column that fits in scratch is cheap to reach at random, and a panel must be moved twice.
  if (column_bytes <= tuning::cache_bytes || problem.updates < 2 * problem.rows ||
      least * column_bytes > copies_budget) {
    return 0;
  }
  Index const fitting = device.cache_bytes * tuning::panel_percent / 100 / column_bytes;
  return std::max(least, fitting - (fitting % least));
}

} // namespace sporos::detail
