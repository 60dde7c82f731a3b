// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Copies of the table win where it is small beside the updates: on a CPU they replace the atomics,
// and on a GPU they thin out the collisions.
//
// `ScatterView` is not used here because it allocates for itself, outside the Workspace, always
// makes a copy for every thread, and has its own rules for NaN in `min` and `max`.

#include "core/elementwise.hpp"
#include "indexing/strategies/strategies.hpp"

#include <variant>

namespace sporos::detail {
namespace {

template <class Op>
struct JoinCopies {
  using Total = typename Op::Total;

  Op op;
  Total* table;
  Total const* first_copy;
  Copies copies;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offsets<2> at) const {
    Total total = op.total_of(first_copy[at[1]]);
    for (Index copy = 1; copy < copies.count; ++copy) {
      total = op.join(total, op.total_of(first_copy[at[1] + (copy * copies.size)]));
    }
    op.apply(table[at[0]], total);
  }
};

/// Has `scatter` fill copies of the table, whose axes lie in `order`, and joins them into it.
void through_copies(Context& context, Transfer const& transfer, Combiner combiner,
                    AxisOrder const& order, Index count,
                    FunctionRef<void(Batch const&, Reduction const&, Copies)> scatter) {
  Context::Scope const scope(context);
  Array const& table = transfer.table;
  constexpr Index padding = 32; // cells, so that no two copies share a cache line
  Copies const copies{count, (ceil_div(table.shape.size(), padding) + 1) * padding};
  Array const all = temporary(context, table.type, {1, {copies.count * copies.size}}, {1, {0}});
  Array first = all;
  first.shape = table.shape;
  first.stride = packed_strides(table.shape, order);

  std::visit(
      [&]<class Op>(Op& op) {
        auto empty = op.empty_cell();
        copy(context, all, host_scalar(&empty, table.type));
        if constexpr (ReadsScales<Op>) op.cells = first.as<typename Op::Total>();
      },
      combiner.reduction);
  for_each_batch(context, {first, transfer.map, transfer.values}, combiner.value_type, Flow::reads,
                 [&](Batch const& batch, Flow) { scatter(batch, combiner.reduction, copies); });
  std::visit(
      [&]<class Op>(Op const& op) {
        using Total = typename Op::Total;
        for_each_element(context, "join_copies",
                         JoinCopies<Op>{op, table.as<Total>(), first.as<Total>(), copies}, table,
                         first);
      },
      combiner.reduction);
}

} // namespace

void scatter_duplicated(Context& context, Transfer const& transfer, Combiner const& combiner,
                        Index copy_count) {
  through_copies(context, transfer, combiner, memory_order(transfer.table), copy_count,
                 [&](Batch const& batch, Reduction const& reduction, Copies copies) {
                   auto* const scatter = context.limits().is_gpu ? scatter_atomic : scatter_private;
                   scatter(context, batch, reduction, copies);
                 });
}

void scatter_by_panels(Context& context, Transfer const& transfer, Combiner const& combiner,
                       Index panel_width) {
  for_each_panel(transfer, panel_width, [&](Transfer const& panel) {
    through_copies(context, panel, combiner, order_by_rows(panel.table, panel.map), 1,
                   [&](Batch const& batch, Reduction const& reduction, Copies) {
                     scatter_cached(context, batch, reduction);
                   });
  });
}

} // namespace sporos::detail
