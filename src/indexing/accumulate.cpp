// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/accumulate.hpp"

#include "core/elementwise.hpp"
#include "core/sort.hpp"
#include "indexing/batch.hpp"
#include "indexing/strategies/strategies.hpp"

#include <numeric>
#include <variant>

namespace sporos::detail {
namespace {

/// The first column of the table as a temporary that can count the updates, and the map into it.
Transfer per_row(Context& context, Array const& table, IndexMap const& map) {
  Region const box = map.first_column();
  Type const type = map.update_count() <= INT32_MAX ? Type::int32 : Type::int64;
  return {temporary_like(context, type, map.table_part(box, table)), map.part(box), {}};
}

ScatterMethod method_for(Context const& context, Transfer const& transfer,
                         Reduction const& reduction, Strategy strategy) {
  ScatterProblem problem = problem_of(transfer, size_of(transfer.table.type));
  return std::visit(
      [&]<class Op>(Op const&) {
        if (Op::rounds && transfer.map.fixed_order) return ScatterMethod::sorted;
        problem.has_atomics = Op::has_atomics;
        problem.ranks_cells = RanksCells<Op> && (problem.width <= 4 || !problem.values_by_rows);

        // A plan outranks a strategy, and where the order cannot show, the fastest way serves it.
        return choose_method(problem, context.limits(),
                             transfer.map.fixed_order ? Strategy::automatic : strategy);
      },
      reduction);
}

bool sums_in_double(Transfer const& transfer, Operation operation, ScatterMethod method,
                    DeviceLimits const& device) {
  return operation == Operation::sum && transfer.table.type == Type::float32 &&
         transfer.table.shape.size() <=
             small_table * transfer.table.shape.extent[transfer.table.shape.rank()] &&
         would_drift(transfer.map.update_count(), transfer.table.shape.size(), transfer.map.width(),
                     method, device);
}

} // namespace

ScatterProblem problem_of(Transfer const& transfer, int cell_bytes) {
  auto const& [table, map, values] = transfer;
  bool const narrow = map.width() == 1;
  bool const table_by_rows = narrow || !is_fastest_along(table, map.row_axes());
  bool const values_by_rows =
      values.on_host ? table_by_rows : narrow || is_fastest_along(values, map.column_dims());
  return {map.update_count(),
          addressable_rows(table, map),
          map.width(),
          cell_bytes,
          table_by_rows,
          values_by_rows,
          true,
          map.segments != nullptr,
          has_cub};
}

void accumulate(Context& context, Transfer const& transfer, Combiner const& combiner,
                ScatterMethod method) {
  ScatterProblem const problem = problem_of(transfer, size_of(transfer.table.type));
  DeviceLimits const& device = context.limits();
  if (method == ScatterMethod::sorted) {
    scatter_sorted(context, transfer, combiner);
  } else if (method == ScatterMethod::duplicated) {
    scatter_duplicated(context, transfer, combiner, copy_count(problem, device));
  } else if (Index const width = panel_width(problem, device);
             width > 0 && method == ScatterMethod::cached) {
    scatter_by_panels(context, transfer, combiner, width);
  } else {
    for_each_batch(
        context, transfer, combiner.value_type, Flow::reads, [&](Batch const& batch, Flow) {
          if (method == ScatterMethod::atomic) scatter_atomic(context, batch, combiner.reduction);
          if (method == ScatterMethod::cached) scatter_cached(context, batch, combiner.reduction);
          if (method == ScatterMethod::bucketed)
            scatter_bucketed(context, batch, combiner.reduction);
          if (method == ScatterMethod::owned) {
            scatter_owned(context, batch, combiner.reduction, busy_threads(problem, device));
          }
        });
  }
}

void accumulate(Context& context, Transfer const& transfer, Operation operation,
                Strategy strategy) {
  Combiner const combiner = make_combiner(operation, transfer.table.type, transfer.values.type);
  ScatterMethod const method = method_for(context, transfer, combiner.reduction, strategy);
  if (!sums_in_double(transfer, operation, method, context.limits())) {
    accumulate(context, transfer, combiner, method);
    return;
  }
  Context::Scope const scope(context);
  Array const sums = temporary_like(context, Type::float64, transfer.table);
  fill(context, sums, -0.0);
  accumulate(context, {sums, transfer.map, transfer.values}, {Sum<double, float>{}, Type::float32},
             method);
  add(context, transfer.table, sums);
}

Array count_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy) {
  Transfer counts = per_row(context, table, map);
  fill(context, counts.table, 0);
  int const one = 1;
  counts.values = describe<void>(one).broadcast(counts.map.shape);
  accumulate(context, counts, Operation::sum, strategy);
  return counts.table.broadcast(table.shape);
}

Array find_last_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy) {
  Transfer const last = per_row(context, table, map);
  fill(context, last.table, -1);
  Shape const& shape = last.map.shape;
  PerAxis const numbers = packed_strides(shape, row_major_order(shape));
  AxisOrder const order = last.map.index_order();
  for_each_box(shape, order, batch_limit(context.limits()), [&](Region const& box) {
    Context::Scope const scope(context);
    Array const own = temporary(context, last.table.type, box.shape, order);
    fill_with_offsets(
        context, own, numbers,
        std::inner_product(numbers.begin(), numbers.end(), box.begin.begin(), Index{0}));
    accumulate(context, {last.map.table_part(box, last.table), last.map.part(box), own},
               Operation::max, strategy);
  });
  return last.table.broadcast(table.shape);
}

} // namespace sporos::detail
