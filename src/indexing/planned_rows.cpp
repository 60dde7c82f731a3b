// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/indexing/detail/planned_rows.hpp>

#include "core/elementwise.hpp"
#include "indexing/bind.hpp"
#include "indexing/operations.hpp"
#include "indexing/plan_data.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/strategies/tree.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail {
namespace {

struct ListPieces {
  Segments segments;
  Index long_pieces;
  RowPiece* pieces;

  KOKKOS_FUNCTION void operator()(Index item) const {
    pieces[item] = lowest_piece(segments, long_pieces, item);
  }
};

struct UndoRegrouping {
  Segments segments;
  std::uint32_t* order;

  KOKKOS_FUNCTION void operator()(Index place) const {
    order[place] = segments.regrouping.source(segments.order[place] & segments.order_mask);
  }
};

template <class T>
struct CopyInOrder {
  T* to;
  T const* from;
  Index stride;
  std::uint32_t const* order;
  std::uint32_t mask;

  KOKKOS_FUNCTION void operator()(Index place) const {
    to[place] = from[(order[place] & mask) * stride];
  }
};

} // namespace

void const* in_planned_order(Context& context, PlannedRows const& rows, void const* from,
                             Index stride, int bytes) {
  void* const copy = context.take<std::byte>(rows.updates * bytes);
  with_size(bytes, [&]<class T>(T) {
    for_each(context, "in_order", rows.updates,
             CopyInOrder<T>{static_cast<T*>(copy), static_cast<T const*>(from), stride, rows.order,
                            rows.order_mask});
  });
  return copy;
}

bool has_planned_rows(char const* function, Array const& target, Selectors const& where,
                      Shape const& values) {
  Selected const selected = bind(function, target, where, Bounds::skip);
  IndexMap const& map = selected.map;
  Selectors const& own = where.plan->selectors;
  return !selected.reaches_nothing && map.segments != nullptr && own.count == 1 && !own.along &&
         own.list[0].indices && own.list[0].indices.shape.rank() == 1 && map.shape == values &&
         map.update_count() > 1 && map.row_axes() == 1 && !has_narrow_rows(target, map);
}

void add_planned_rows(Context& context, Array const& target, Selectors const& where, bool overwrite,
                      FunctionRef<void(PlannedRows const&)> sum_pieces) {
  IndexMap const map = bind(context.function(), target, where, Bounds::skip).map;
  Segments const& segments = *map.segments;
  Index const long_pieces = Pieces(segments, 1).size(segments.long_count.bound);
  context.rehearse_and_run([&] {
    Context::Scope const scope(context);
    Index const count = long_pieces + segments.count.bound;
    auto* const pieces = context.take<RowPiece>(count);
    for_each(context, "list_pieces", count, ListPieces{segments, long_pieces, pieces});

    Shape shape = map.shape;
    shape.extent[0] = long_pieces;
    AxisOrder const order = memory_order(target, map.column_dims()) + row_major_order(shape, 1);
    PlannedRows rows{pieces,
                     count,
                     segments.updates,
                     segments.order,
                     segments.order_mask,
                     temporary(context, target.type, shape, order)};
    if (segments.regrouping.tile_bits > 0) {
      auto* const plain = context.take<std::uint32_t>(segments.updates);
      for_each(context, "undo_regrouping", segments.updates, UndoRegrouping{segments, plain});
      rows.order = plain;
      rows.order_mask = ~0U;
    }
    if (overwrite) fill(context, target, 0);
    sum_pieces(rows);
    join_partials(context, target, map, rows.partials);
  });
}

} // namespace sporos::detail
