// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/options.hpp>
#include <sporos/indexing/detail/description.hpp>

#include "core/grid.hpp"
#include <sporos/core/detail/function_ref.hpp>

#include <array>
#include <cstdint>

// Every selection, once it has met its array, is a `Region` of that array and an `IndexMap` into
// the region, which the kernels call the table. The selection's own axes are called dims.
//
// Dims that an index array varies along number the *updates*; the others number the *columns*.
// The table's axes split likewise into *rows* and columns, so each call comes down to
// `table(row(update), column)` and `values(update, column)`.

namespace sporos::detail {

struct Segments;

/// A strided box in an array.
struct Region {
  Shape shape;
  PerAxis begin{};
  PerAxis step{};

  static Region whole(Shape const& shape);

  [[nodiscard]] Array of(Array array) const;
};

struct IndexMap {
  /// How a position in the selection gives a position on one axis of the table.
  struct Axis {
    int dim = -1;  ///< the dim whose position it is; -1 if it is indexed, or always 0
    Array indices; ///< if it is indexed; they have the selection's shape
    int origin = 0;
    std::uint32_t mask = ~0U;
  };

  Shape shape;
  int axis_count = 0;
  std::array<Axis, max_axes> axes;
  AxisSet update_dims = 0;
  Bounds bounds = Bounds::skip;
  bool fixed_order = false;           ///< sums follow the tree of a plan
  Segments const* segments = nullptr; ///< the updates sorted by row, if they are at hand

  [[nodiscard]] AxisSet column_dims() const { return ~update_dims; }
  [[nodiscard]] AxisSet row_axes() const;
  [[nodiscard]] Index update_count() const;
  [[nodiscard]] Index width() const;
  [[nodiscard]] Index row_count(Shape const& table) const;

  /// The table's stride along each dim; 0 where it has none.
  [[nodiscard]] PerAxis strides_by_dim(PerAxis const& table_strides) const;

  /// The update dims in the memory order of the first index array.
  [[nodiscard]] AxisOrder index_order() const;

  /// The map into a box of the selection, for the part of the table that `table_part` gives.
  [[nodiscard]] IndexMap part(Region const& box) const;
  [[nodiscard]] Array table_part(Region const& box, Array table) const;

  /// The box of every update's first column.
  [[nodiscard]] Region first_column() const;

  /// The map for the same arrays after `Array::as_reals`, if they are complex.
  [[nodiscard]] IndexMap as_reals() const;
};

/// A table, a map into it, and an array with the map's shape.
struct Transfer {
  Array table;
  IndexMap map;
  Array values;

  [[nodiscard]] Transfer part(Region const& box) const {
    return {map.table_part(box, table), map.part(box), box.of(values)};
  }
};

/// Cuts `shape` into boxes with at most `limit` entries along the dims of `order`, slowest first.
void for_each_box(Shape const& shape, AxisOrder const& order, Index limit,
                  FunctionRef<void(Region const&)> f);

/// Cuts a transfer into parts of at most `width` columns, each with all the updates.
void for_each_panel(Transfer const& transfer, Index width, FunctionRef<void(Transfer const&)> f);

/// The axes of a table in an order that keeps each row together.
AxisOrder order_by_rows(Array const& table, IndexMap const& map);

} // namespace sporos::detail
