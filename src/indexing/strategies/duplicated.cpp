// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Copies of the table win where it is small beside the updates: on a CPU they replace the atomics,
// and on a GPU they thin out the collisions.
//
// `ScatterView` is not used here because it allocates for itself, outside the Workspace, always
// makes a copy for every thread, and has its own rules for NaN in `min` and `max`.

#include "core/elementwise.hpp"
#include "indexing/strategies/strategies.hpp"

#include <algorithm>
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
    if (!have_same_bits(total, op.total_of(op.empty_cell()))) op.apply(table[at[0]], total);
  }
};

/// Uninitialised copies of a table, and the reduction as it applies to them.
template <class Op>
struct TableCopies {
  using Total = typename Op::Total;

  TableCopies(Context& context, Op const& reduction, Array const& table, AxisOrder const& order,
              Index count)
      : op(reduction) {
    constexpr Index padding = 32; // cells, so that no two copies share a cache line
    copies = {count, (ceil_div(table.shape.size(), padding) + 1) * padding};
    all = temporary(context, table.type, {1, {count * copies.size}}, {1, {0}});
    first = all;
    first.shape = table.shape;
    first.stride = packed_strides(table.shape, order);
    if constexpr (ReadsScales<Op>) op.cells = first.as<Total>();
  }

  Op op;
  Copies copies;
  Array all;
  Array first;
};

/// Has `scatter` fill copies of the table, whose axes lie in `order`, and joins them into it.
template <class Op>
void through_shared_copies(Context& context, Transfer const& transfer, Op const& op,
                           Type value_type, AxisOrder const& order, Index count,
                           FunctionRef<void(Batch const&, Reduction const&, Copies)> scatter) {
  using Total = typename Op::Total;
  Context::Scope const scope(context);
  Array const& table = transfer.table;
  TableCopies<Op> const own(context, op, table, order, count);
  Total empty = op.empty_cell();
  copy(context, own.all, host_scalar(&empty, table.type));
  for_each_batch(context, {own.first, transfer.map, transfer.values}, value_type, Flow::reads,
                 [&](Batch const& batch, Flow) { scatter(batch, own.op, own.copies); });
  for_each_element(
      context, "join_copies",
      JoinCopies<Op>{op, table.as<Total>(), own.first.template as<Total>(), own.copies}, table,
      own.first);
}

/// The cells of a copy that have been cleared. With local indices they are a small part of it.
struct Used {
  Index begin;
  Index end;
};

/// Joins the `wanted` cells of the copies into `totals`, and returns those that any copy has used.
template <class Op, class Total>
Used join_copies(Op const op, Total* totals, Total const* cells, Copies copies, Used const* used,
                 Used wanted) {
  Used all{wanted.end, wanted.begin};
  for (Index copy = 0; copy < copies.count; ++copy) {
    Index const begin = std::max(wanted.begin, used[copy].begin);
    Index const end = std::min(wanted.end, used[copy].end);
    if (begin >= end) continue;
    if (all.begin >= all.end) std::fill_n(totals, wanted.end - wanted.begin, op.identity());
    all = {std::min(all.begin, begin), std::max(all.end, end)};
    Total const* const from = cells + (copy * copies.size);
    at_full_speed<Op>([=] {
      for (Index i = begin; i < end; ++i)
        totals[i - wanted.begin] = op.join(totals[i - wanted.begin], from[i]);
    });
  }
  return all;
}

template <class Op, class Total>
void apply_totals(Op const op, Total* cells, Index stride, Total const* totals, Index count) {
  at_full_speed<Op>([=] {
    for (Index i = 0; i < count; ++i) {
      Total cell = cells[i * stride];
      op.apply(cell, totals[i]);
      // Only a sum leaves every cell that nothing hit as it is, whatever its bits.
      bool const is_left =
          (Op::looks || !Op::has_atomics) && have_same_bits(totals[i], op.identity());
      cells[i * stride] = is_left ? cells[i * stride] : cell;
    }
  });
}

template <class Op>
void through_private_copies(Context& context, Transfer const& transfer, Op const& op,
                            Type value_type, Index count) {
  using Total = typename Op::Total;
  Context::Scope const scope(context);
  Array const& table = transfer.table;
  AxisOrder const order = memory_order(table);
  TableCopies<Op> const own(context, op, table, order, count);
  auto* const cells = own.first.template as<Total>();
  auto* const used = context.take<Used>(count);
  std::fill_n(used, count, Used{});

  for_each_batch(
      context, {own.first, transfer.map, transfer.values}, value_type, Flow::reads,
      [&](Batch const& batch, Flow) {
        Index const origin = static_cast<Total*>(batch.table) - cells;
        scatter_private(context, batch, own.op, own.copies, [&](int copy, Index begin, Index end) {
          Used const before =
              used[copy].begin < used[copy].end ? used[copy] : Used{origin + begin, origin + begin};
          used[copy] = {std::min(before.begin, origin + begin), std::max(before.end, origin + end)};
          Total* const mine = cells + (copy * own.copies.size);
          std::fill(mine + used[copy].begin, mine + before.begin, op.identity());
          std::fill(mine + before.end, mine + used[copy].end, op.identity());
        });
      });

  Grid<2> const grid(table.shape, order, {table.stride, own.first.stride});
  Index const stride = grid.stride[0][0];
  for_each_run(context, "join_copies", grid.size, count, [&](Index begin, Index end) {
    constexpr Index block = 1024;
    Total totals[block];
    for (Index first = begin; first < end; first += block) {
      Used const all =
          join_copies(op, totals, cells, own.copies, used, {first, std::min(first + block, end)});
      Total const* from = totals + (all.begin - first);
      grid.for_each_stretch(all.begin, all.end, [&](Offsets<2> at, Index length) {
        apply_totals(op, table.as<Total>() + at[0], stride, from, length);
        from += length;
      });
    }
  });
}

} // namespace

void scatter_duplicated(Context& context, Transfer const& transfer, Combiner const& combiner,
                        Index copy_count) {
  std::visit(
      [&]<class Op>(Op const& op) {
        if (!context.limits().is_gpu) {
          through_private_copies(context, transfer, op, combiner.value_type, copy_count);
        } else if constexpr (has_gpu && Op::has_atomics) {
          through_shared_copies(context, transfer, op, combiner.value_type,
                                memory_order(transfer.table), copy_count,
                                [&](Batch const& batch, Reduction const& reduction, Copies copies) {
                                  scatter_atomic(context, batch, reduction, copies);
                                });
        }
      },
      combiner.reduction);
}

void scatter_by_panels(Context& context, Transfer const& transfer, Combiner const& combiner,
                       Index panel_width) {
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (has_gpu && Op::has_atomics) {
          for_each_panel(transfer, panel_width, [&](Transfer const& panel) {
            through_shared_copies(context, panel, op, combiner.value_type,
                                  order_by_rows(panel.table, panel.map), 1,
                                  [&](Batch const& batch, Reduction const& reduction, Copies) {
                                    scatter_cached(context, batch, reduction);
                                  });
          });
        }
      },
      combiner.reduction);
}

} // namespace sporos::detail
