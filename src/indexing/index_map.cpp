// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/index_map.hpp"

#include <algorithm>

namespace sporos::detail {

Region Region::whole(Shape const& shape) {
  Region region{shape};
  region.step.fill(1);
  return region;
}

Array Region::of(Array array) const {
  for (int axis = 0; axis < shape.axes; ++axis) {
    array = array.slice(axis, begin[axis], shape.extent[axis], step[axis]);
  }
  return array;
}

AxisSet IndexMap::row_axes() const {
  AxisSet set = 0;
  for (int axis = 0; axis < axis_count; ++axis) {
    int const dim = axes[axis].dim;
    if (axes[axis].indices || (dim >= 0 && contains(update_dims, dim))) set |= 1U << axis;
  }
  return set;
}

Index IndexMap::update_count() const {
  return size_along(shape, row_major_order(shape, update_dims));
}

Index IndexMap::width() const {
  return size_along(shape, row_major_order(shape, column_dims()));
}

Index IndexMap::row_count(Shape const& table) const {
  return size_along(table, row_major_order(table, row_axes()));
}

PerAxis IndexMap::strides_by_dim(PerAxis const& table_strides) const {
  PerAxis strides{};
  for (int axis = 0; axis < axis_count; ++axis) {
    if (axes[axis].dim >= 0) strides[axes[axis].dim] = table_strides[axis];
  }
  return strides;
}

AxisOrder IndexMap::index_order() const {
  for (Axis const& axis : axes) {
    if (axis.indices) return memory_order(axis.indices, update_dims);
  }
  return {};
}

IndexMap IndexMap::part(Region const& box) const {
  IndexMap result = *this;
  result.shape = box.shape;
  for (Axis& axis : result.axes) {
    if (axis.indices) axis.indices = box.of(axis.indices);
  }
  if (result.update_count() != update_count()) result.segments = nullptr;
  return result;
}

Array IndexMap::table_part(Region const& box, Array table) const {
  for (int axis = 0; axis < axis_count; ++axis) {
    int const dim = axes[axis].dim;
    if (dim >= 0) table = table.slice(axis, box.begin[dim], box.shape.extent[dim]);
  }
  return table;
}

Region IndexMap::first_column() const {
  Region box = Region::whole(shape);
  for (int const dim : row_major_order(shape, column_dims())) box.shape.extent[dim] = 1;
  return box;
}

IndexMap IndexMap::as_reals() const {
  IndexMap result = *this;
  result.shape.extent[shape.rank()] *= 2;
  for (Axis& axis : result.axes) {
    if (axis.indices) axis.indices.shape = result.shape;
  }
  return result;
}

namespace {

void split(Region const& box, AxisOrder order, Index limit, FunctionRef<void(Region const&)> f) {
  if (size_along(box.shape, order) <= limit) {
    f(box);
    return;
  }
  int const dim = order.axis[--order.count];
  Index length = std::max<Index>(limit / size_along(box.shape, order), 1);
  constexpr Index aligned = 32; // entries, so that each box starts as well aligned as the first
  if (length > aligned) length -= length % aligned;
  Region part = box;
  for (Index begin = 0; begin < box.shape.extent[dim]; begin += length) {
    part.begin[dim] = begin;
    part.shape.extent[dim] = std::min(length, box.shape.extent[dim] - begin);
    split(part, order, limit, f);
  }
}

} // namespace

void for_each_box(Shape const& shape, AxisOrder const& order, Index limit,
                  FunctionRef<void(Region const&)> f) {
  split(Region::whole(shape), order, std::max<Index>(limit, 1), f);
}

void for_each_panel(Transfer const& transfer, Index width, FunctionRef<void(Transfer const&)> f) {
  for_each_box(transfer.map.shape, memory_order(transfer.values, transfer.map.column_dims()), width,
               [&](Region const& box) { f(transfer.part(box)); });
}

AxisOrder order_by_rows(Array const& table, IndexMap const& map) {
  return memory_order(table, ~map.row_axes()) + memory_order(table, map.row_axes());
}

} // namespace sporos::detail
