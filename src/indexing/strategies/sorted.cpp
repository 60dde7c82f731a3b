// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sorting gives each row to one owner, who reads its values and writes it once. It wins for wide
// rows, where the sort is cheap beside the values, and is all that is left to do with a plan.

#include "core/elementwise.hpp"
#include "indexing/regroup.hpp"
#include "indexing/segments.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>

namespace sporos::detail {
namespace {

/// Joins values that lie by rows. Each cell of a table that does not is in a sector of its own, so
/// if most rows are hit, that is transposed too.
void join_by_rows(Context& context, Transfer transfer, Combiner const& combiner,
                  bool undo_regrouping) {
  Array const table = transfer.table;
  bool const transposes = context.limits().is_gpu &&
                          is_fastest_along(table, transfer.map.row_axes()) &&
                          table.shape.size() <= transfer.values.shape.size() / 2 &&
                          table.shape.size() * size_of(table.type) <= copies_budget;
  if (transposes) {
    transfer.table =
        temporary(context, table.type, table.shape, order_by_rows(table, transfer.map));
    copy(context, transfer.table, table);
  }
  join_segments(context, transfer, combiner, undo_regrouping);
  if (transposes) copy(context, table, transfer.table);
}

/// Brings the values into a type and an arrangement that can be read row by row at full speed.
void arrange_and_join(Context& context, Transfer transfer, Combiner const& combiner) {
  Context::Scope const scope(context);
  Array& values = transfer.values;
  IndexMap const& map = transfer.map;
  Segments const& segments = *map.segments;
  bool const is_regrouped = segments.regrouping.tile_bits > 0;

  if (values.on_host) {
    values.shape = {1, {1}};
    values = converted(context, combiner.value_type, values).broadcast(map.shape);
    join_segments(context, transfer, combiner, false);
    return;
  }
  if (!same_bits(values.type, combiner.value_type) || !update_stride(values, segments.numbering)) {
    AxisOrder const columns = memory_order(values, map.column_dims());
    Array const spaced =
        temporary(context, combiner.value_type, values.shape, columns + segments.numbering);
    copy(context, spaced, values);
    values = spaced;
  }

  Index const value_bytes = size_of(values.type);
  if (map.width() * value_bytes < tuning::sector_bytes) {
    if (is_regrouped) values = regroup(context, values, map.column_dims(), segments);
    join_segments(context, transfer, combiner, false);
  } else if (segments.order == nullptr || is_fastest_along(values, map.column_dims())) {
    join_segments(context, transfer, combiner, is_regrouped);
  } else {
    Index const least = tuning::sector_bytes / value_bytes;
    Index const fitting = tuning::transposed_bytes / value_bytes / segments.updates;
    for_each_panel(transfer, std::max(least, fitting - (fitting % least)), [&](Transfer panel) {
      Context::Scope const inner(context);
      Array const by_rows =
          temporary(context, values.type, panel.values.shape,
                    memory_order(panel.values, map.column_dims()) + segments.numbering);
      copy(context, by_rows, panel.values);
      panel.values = by_rows;
      join_by_rows(context, panel, combiner, is_regrouped);
    });
  }
}

} // namespace

void scatter_sorted(Context& context, Transfer const& transfer, Combiner const& combiner) {
  if (transfer.map.segments != nullptr) {
    arrange_and_join(context, transfer, combiner);
    return;
  }
  AxisOrder const updates = row_major_order(transfer.map.shape, transfer.map.update_dims);
  for_each_box(transfer.map.shape, updates, most_sorted, [&](Region const& box) {
    Context::Scope const scope(context);
    Transfer part = transfer.part(box);
    Segments const segments = sort_updates(context, part.table.shape, part.map,
                                           row_keys(context, part.table.shape, part.map));
    part.map.segments = &segments;
    arrange_and_join(context, part, combiner);
  });
}

} // namespace sporos::detail
