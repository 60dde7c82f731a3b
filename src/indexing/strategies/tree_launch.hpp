// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/widest_vectors.hpp"
#include "indexing/batch.hpp"
#include "indexing/strategies/tree_host.hpp"
#include "indexing/strategies/tree_kernels.hpp"
#include "indexing/tuning.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <cstddef>

namespace sporos::detail {

template <class T, int P>
bool values_are_in_packs(TreeWork const& work) {
  return has_packed_rows<T, P>(work.values, work.columns, 1) &&
         holds_packs<T, P>(work.values, work.value_stride);
}

template <class T, int P>
bool table_is_in_packs(TreeWork const& work) {
  bool packed = !work.long_only && has_packed_rows<T, P>(work.table, work.columns, 0);
  for (int axis = 0; axis < work.rows.rank; ++axis) {
    packed = packed && holds_packs<T, P>(work.table, work.rows.stride[axis][0]);
  }
  return packed;
}

/// Several lanes to a piece need a warp. The tree is the same without.
inline constexpr int gpu_lanes = warp::gpu_size >= chains ? chains : 1;

/// A CPU's threads take small blocks in turn, since the long segments lie together.
template <class Kernel>
void for_each_in_turns(Context const& context, char const* step, Index units, Index cost,
                       Kernel const& kernel) {
  constexpr Index block = 256;
  Index const threads = std::clamp<Index>(units * cost / tuning::cpu_updates_per_thread, 1,
                                          context.limits().multiprocessors);
  for_each_task(context, step, static_cast<int>(threads), [&](int thread) {
    for (Index first = thread * block; first < units; first += threads * block) {
      for (Index i = first; i < std::min(first + block, units); ++i) kernel(i);
    }
  });
}

template <int Lanes, int Resident = tuning::tree_resident_teams, class Kernel>
void launch_tree(Context const& context, char const* step, TreeWork const& work, Index units,
                 Kernel const& kernel) {
  if (context.limits().is_gpu) {
    for_each_on_gpu<tuning::tree_team_size, Resident>(context, step, units * Lanes, kernel);
  } else if constexpr (Lanes == 1) {
    for_each_in_turns(context, step, units,
                      ceil_div(work.segments.updates * work.columns.size, units), kernel);
  }
}

template <int Lanes, int P, bool Spread = false, class Op>
void join_values(Context const& context, Op const& op, TreeWork const& work,
                 typename Op::Total* totals) {
  Index const pieces = Pieces(work.segments, 1).size(work.segments.long_count.bound);
  Index const items = pieces + (work.long_only ? 0 : work.segments.count.bound);
  if (items == 0) return;
  JoinValues<Op, Lanes, P, Spread> const kernel{
      op, work, TreeThread<Lanes, P>::fastest(work, items), pieces, totals};
  launch_tree<Lanes, Spread ? tuning::spread_resident_teams : tuning::tree_resident_teams>(
      context, "join_values", work, items * ceil_div(work.columns.size, P), kernel);
}

template <class Op>
void join_upper_levels(Context& context, Op const& op, TreeWork const& work,
                       typename Op::Total const* below) {
  Segments const& segments = work.segments;
  if (segments.long_count.bound == 0) return;
  for (int level = 2; (segments.longest - 1) >> ((level - 1) * piece_bits) > 0; ++level) {
    Index const width = work.columns.size;
    Index const places = Pieces(segments, level).size(segments.long_count.bound);
    auto* const totals = context.take<typename Op::Total>(places * width);
    // The bound may be far above the number of long segments, so the threads take items in turn.
    Index const items = std::min(places, ceil_div(tuning::upper_threads, width * gpu_lanes));
    Divisor const fastest = TreeThread<1, 1>::fastest(work, items);
    if (context.limits().is_gpu) {
      for_each_on_gpu(context, "join_totals", items * width * gpu_lanes,
                      JoinTotals<Op, gpu_lanes>{op, work, fastest, items, level, below, totals});
    } else {
      for_each_in_turns(context, "join_totals", items * width, piece_size,
                        JoinTotals<Op, 1>{op, work, fastest, items, level, below, totals});
    }
    below = totals;
  }
}

template <class Op>
void join_on_host(Context const& context, Op const& op, TreeWork const& work,
                  typename Op::Total* totals) {
  Index const pieces = Pieces(work.segments, 1).size(work.segments.long_count.bound);
  Index const terms = work.segments.updates * work.columns.size;
  Index const threads = std::clamp<Index>(terms / tuning::cpu_updates_per_thread, 1,
                                          context.limits().multiprocessors);
  JoinOnHost<Op> const kernel{op, work, pieces, totals};
  for_each_task(context, "join_values", static_cast<int>(threads), [&](int thread) {
    Index const items = pieces + work.segments.count();
    Index const block = std::clamp<Index>(items / (16 * threads), 1, 256);
    with_unfused_vectors([&] {
      for (Index first = thread * block; first < items; first += threads * block)
        kernel(first, std::min(first + block, items));
    });
  });
}

template <class Op>
void join_all(Context& context, Op const& op, TreeWork work) {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  Context::Scope const scope(context);
  Segments const& segments = work.segments;
  auto* const totals =
      context.take<Total>(Pieces(segments, 1).size(segments.long_count.bound) * work.columns.size);

  // Products are rare enough to do without the faster variants.
  constexpr int pack = Op::has_atomics ? pack_bytes / std::max<std::size_t>(sizeof(Value), 4) : 1;
  constexpr int lanes = Op::has_atomics ? gpu_lanes : 1;
  constexpr bool spreads = Op::has_atomics && Op::rounds; // the sums of reals
  if constexpr (spreads) {
    if (!context.limits().is_gpu && JoinOnHost<Op>::serves(work)) {
      join_on_host(context, op, work, totals);
      return join_upper_levels(context, op, work, totals);
    }
  }
  bool const segments_are_long =
      segments.updates >= tuning::lanes_from_length * segments.count.bound;
  if (pack > 1 && values_are_in_packs<Value, pack>(work)) {
    work.table_packed = table_is_in_packs<Total, pack>(work);
    join_values<1, pack>(context, op, work, totals);
  } else if (spreads && work.columns_fastest && work.columns.rank == 1 &&
             work.columns.size >= tuning::spread_width) {
    join_values<1, spreads ? pack : 1, spreads>(context, op, work, totals);
  } else if (context.limits().is_gpu && segments_are_long &&
             (work.columns.size < 8 || !work.columns_fastest)) {
    join_values<lanes, 1>(context, op, work, totals);
  } else {
    join_values<1, 1>(context, op, work, totals);
  }
  join_upper_levels(context, op, work, totals);
}

/// The reproducible sum of real values of `type`.
void sum_segments_exactly(Context& context, TreeWork const& work, Type type);

} // namespace sporos::detail
