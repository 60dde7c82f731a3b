// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/parallel.hpp"
#include "indexing/batch.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/strategies/tree_kernels.hpp"
#include "indexing/tuning.hpp"

#include <variant>

namespace sporos::detail {
namespace {

/// Whether array `n` of the columns has them in aligned packs, in each of its rows.
template <class T, int P>
bool is_in_packs(void const* data, Grid<1> const& rows, Grid<2> const& columns, int n) {
  bool aligned = has_packed_rows<T, P>(data, columns, n);
  for (int axis = 0; axis < rows.rank; ++axis) {
    aligned = aligned && holds_packs<T, P>(data, rows.stride[axis][0]);
  }
  return aligned;
}

/// Several lanes to a piece exist only in a CUDA warp.
#ifdef KOKKOS_ENABLE_CUDA
constexpr int gpu_lanes = chains;
#else
constexpr int gpu_lanes = 1;
#endif

template <int Lanes, int P, class Op>
void join_values(Context const& context, Op const& op, TreeWork const& work,
                 typename Op::Total* totals) {
  Index const pieces = PiecePlaces(work.segments, 1).size();
  Index const items = pieces + work.segments.count.bound;
  JoinValues<Op, Lanes, P> const kernel{op, work, TreeThread<Lanes, P>::fastest(work, items), pieces,
                                        totals};
  Index const threads = items * (work.columns.size / P) * Lanes;
  if constexpr (Lanes > 1) {
    for_each_on_gpu(context, "join_values", threads, kernel);
  } else {
    for_each(context, "join_values", threads, kernel, P * (1 + (work.segments.updates / items)));
  }
}

template <class Op>
void join_upper_levels(Context& context, Op const& op, TreeWork const& work,
                       typename Op::Total const* below) {
  Segments const& segments = work.segments;
  if (segments.long_count.bound == 0) return;
  for (int level = 2; (segments.longest - 1) >> ((level - 1) * piece_bits) > 0; ++level) {
    Index const places = PiecePlaces(segments, level).size();
    Index const units = places * work.columns.size;
    auto* const totals = context.take<typename Op::Total>(units);
    Divisor const fastest = TreeThread<1, 1>::fastest(work, places);
    if (context.limits().is_gpu) {
      for_each_on_gpu(context, "join_totals", units * gpu_lanes,
                      JoinTotals<Op, gpu_lanes>{op, work, fastest, level, below, totals});
    } else {
      JoinTotals<Op, 1> const kernel{op, work, fastest, level, below, totals};
      for_each_run(context, "join_totals", units, piece_size, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) kernel(i);
      });
    }
    below = totals;
  }
}

template <class Op>
void join_all(Context& context, Op const& op, TreeWork work) {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  Context::Scope const scope(context);
  Segments const& segments = work.segments;
  auto* const totals = context.take<Total>(PiecePlaces(segments, 1).size() * work.columns.size);

  // Products are rare enough to do without the faster variants.
  constexpr int pack = Op::has_atomics ? pack_bytes / std::max<std::size_t>(sizeof(Value), 4) : 1;
  constexpr int lanes = Op::has_atomics ? gpu_lanes : 1;
  bool const segments_are_long = segments.updates >= tuning::lanes_from_length * segments.count.bound;
  if (pack > 1 && is_in_packs<Value, pack>(work.values, work.updates, work.columns, 1)) {
    work.table_packed = is_in_packs<Total, pack>(work.table, work.rows, work.columns, 0);
    join_values<1, pack>(context, op, work, totals);
  } else if (context.limits().is_gpu && segments_are_long &&
             (work.columns.size < 8 || !work.columns_fastest)) {
    join_values<lanes, 1>(context, op, work, totals);
  } else {
    join_values<1, 1>(context, op, work, totals);
  }
  join_upper_levels(context, op, work, totals);
}

} // namespace

void join_segments(Context& context, Transfer const& transfer, Reduction const& reduction,
                   bool undo_regrouping) {
  auto const& [table, map, values] = transfer;
  Grid<2> const columns = columns_of(transfer);
  TreeWork const work{*map.segments,
                      table.data,
                      values.data,
                      {table.shape, row_major_order(table.shape, map.row_axes()), {table.stride}},
                      {values.shape, map.segments->numbering, {values.stride}},
                      columns,
                      undo_regrouping,
                      columns.size <= 4 || is_fastest_along(values, map.column_dims()),
                      false};
  if (work.segments.count.bound == 0) return;
  std::visit([&](auto const& op) { join_all(context, op, work); }, reduction);
}

} // namespace sporos::detail
