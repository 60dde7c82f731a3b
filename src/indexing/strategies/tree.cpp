// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/strategies/strategies.hpp"
#include "indexing/strategies/tree_launch.hpp"

#include <variant>

namespace sporos::detail {
namespace {

TreeWork work_of(Transfer const& transfer, bool undo_regrouping) {
  auto const& [table, map, values] = transfer;
  Grid<2> const columns = columns_of(transfer);
  return {*map.segments,
          table.data,
          values.data,
          {table.shape, row_major_order(table.shape, map.row_axes()), {table.stride}},
          update_stride(values, map.segments->numbering).value_or(0),
          columns,
          undo_regrouping,
          columns.size <= 4 || is_fastest_along(values, map.column_dims()),
          false,
          false};
}

} // namespace

void join_partials(Context& context, Array const& table, IndexMap const& map,
                   Array const& partials) {
  if (partials.shape.size() == 0) return;
  Array values = partials;
  values.shape = map.shape;
  TreeWork const work = work_of({table, map, values}, false);
  if (table.type == Type::float32) {
    join_upper_levels(context, Sum<float>{}, work, partials.as<float>());
  } else {
    join_upper_levels(context, Sum<double>{}, work, partials.as<double>());
  }
}

void join_segments(Context& context, Transfer const& transfer, Combiner const& combiner,
                   bool undo_regrouping) {
  TreeWork const work = work_of(transfer, undo_regrouping);
  if (work.segments.count.bound == 0) return;
  if (combiner.exact) {
    sum_segments_exactly(context, work, transfer.table.type);
  } else {
    std::visit(
        [&]<class Op>(Op const& op) {
          if constexpr (!Op::is_exact_pass) join_all(context, op, work);
        },
        combiner.reduction);
  }
}

} // namespace sporos::detail
