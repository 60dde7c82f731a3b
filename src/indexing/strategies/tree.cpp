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

template <int Lanes, class Kernel>
void launch(Context const& context, char const* step, TreeWork const& work, Index units, Kernel const& kernel) {
  if (context.limits().is_gpu) {
    for_each_on_gpu<Kokkos::LaunchBounds<tuning::tree_team_size, tuning::tree_resident_teams>>(context, step, units * Lanes, kernel);
  } else if constexpr (Lanes == 1) {
    Index const cost = ceil_div(work.segments.updates * work.columns.size, units);
    for_each_run(context, step, units, cost, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) kernel(i);
    });
  }
}

template <int Lanes, int P, class Op>
void join_values(Context const& context, Op const& op, TreeWork const& work,
                 typename Op::Total* totals) {
  Index const pieces = PiecePlaces(work.segments, 1).size(work.segments.long_count.bound);
  Index const items = pieces + (work.long_only ? 0 : work.segments.count.bound);
  JoinValues<Op, Lanes, P> const kernel{op, work, TreeThread<Lanes, P>::fastest(work, items), pieces,
                                        totals};
  launch<Lanes>(context, "join_values", work, items * (work.columns.size / P), kernel);
}

template <class Op>
void join_upper_levels(Context& context, Op const& op, TreeWork const& work,
                       typename Op::Total const* below) {
  Segments const& segments = work.segments;
  if (segments.long_count.bound == 0) return;
  for (int level = 2; (segments.longest - 1) >> ((level - 1) * piece_bits) > 0; ++level) {
    Index const width = work.columns.size;
    Index const places = PiecePlaces(segments, level).size(segments.long_count.bound);
    auto* const totals = context.take<typename Op::Total>(places * width);
    // The bound may be far above the number of long segments, so the threads take places in turn.
    Index const items = std::min(places, ceil_div(tuning::upper_threads, width * gpu_lanes));
    Divisor const fastest = TreeThread<1, 1>::fastest(work, items);
    if (context.limits().is_gpu) {
      for_each_on_gpu(context, "join_totals", items * width * gpu_lanes,
                      JoinTotals<Op, gpu_lanes>{op, work, fastest, items, level, below, totals});
    } else {
      JoinTotals<Op, 1> const kernel{op, work, fastest, items, level, below, totals};
      for_each_run(context, "join_totals", items * width, piece_size, [&](Index begin, Index end) {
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
  auto* const totals = context.take<Total>(PiecePlaces(segments, 1).size(segments.long_count.bound) * work.columns.size);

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

/// Long segments are shared among threads, so each of their two sweeps is a tree of its own.
template <class T>
void sum_long_segments_exactly(Context& context, TreeWork const& work) {
  using Limbs = typename FixedPoint<T>::Limbs;
  Context::Scope const scope(context);
  Divisor const width(work.columns.size);
  Index const cells = work.segments.long_count.bound * width.value();
  auto* const scales = context.take<std::int32_t>(cells);
  auto* const sums = context.take<Limbs>(cells);
  for_each(context, "clear_long_rows", cells, KOKKOS_LAMBDA(Index i) {
    scales[i] = FixedPoint<T>::empty_scale;
    sums[i] = {};
  });
  TreeWork sweep = work;
  sweep.long_only = true;
  sweep.table = scales;
  join_all(context, LargestScale<T>{}, sweep);
  sweep.table = sums;
  join_all(context, FixedSum<T>{{}, scales, sums}, sweep);
  for_each(context, "round_long_rows", cells, KOKKOS_LAMBDA(Index i) {
    Index const rank = width.quotient(i);
    if (rank >= work.segments.long_count()) return;
    Index const column = work.columns(i - (rank * width.value()))[0];
    T& cell = static_cast<T*>(work.table)[work.cell(work.segments.long_ones[rank], 0, 0, column)];
    cell = FixedPoint<T>::add_to(cell, sums[i], scales[i]);
  });
}

template <class T>
void sum_exactly(Context& context, TreeWork const& work) {
  Index const items = work.segments.count.bound;
  auto const sum_short = [&]<int P>() {
    launch<1>(context, "sum_exactly", work, items * (work.columns.size / P),
              SumShortSegmentsExactly<T, P>{work, TreeThread<1, P>::fastest(work, items)});
  };
  constexpr int pack = pack_bytes / sizeof(T);
  if (is_in_packs<T, pack>(work.values, work.updates, work.columns, 1)) {
    sum_short.template operator()<pack>();
  } else {
    sum_short.template operator()<1>();
  }
  if (work.segments.long_count.bound > 0) sum_long_segments_exactly<T>(context, work);
}

} // namespace

void join_segments(Context& context, Transfer const& transfer, Combiner const& combiner,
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
                      false, false};
  if (work.segments.count.bound == 0) return;
  if (combiner.exact) {
    (table.type == Type::float32 ? sum_exactly<float> : sum_exactly<double>)(context, work);
  } else {
    std::visit([&](auto const& op) { join_all(context, op, work); }, combiner.reduction);
  }
}

} // namespace sporos::detail
