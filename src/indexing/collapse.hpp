// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/detail/erased_call.hpp>

#include "core/elementwise.hpp"

// A reduction along whole axes, as a scatter.

namespace sporos::detail {

/// The selection that sends all of `shape` along each of `axes` to position 0.
inline Selectors collapsing(Context& context, Shape const& shape, AxisSet axes) {
  Array const zero = temporary(context, Type::int32, {2, {1, 1}}, {});
  fill(context, zero, 0);
  Selectors where;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (contains(axes, axis)) {
      where.add(Selector::Kind::indices).indices = zero.broadcast({2, {shape.extent[axis], 1}});
    } else {
      where.add(Selector::Kind::whole);
    }
  }
  return where;
}

/// `array` with extent 1 on `axes`, which it lacks unless it has `rank` already.
inline Array with_collapsed_axes(Array const& array, int rank, AxisSet axes) {
  if (array.shape.rank() == rank) return array;
  Array full = array;
  full.shape.axes = rank + 1;
  for (int axis = 0, own = 0; axis <= rank; ++axis) {
    bool const is_new = axis < rank && contains(axes, axis);
    full.shape.extent[axis] = is_new ? 1 : array.shape.extent[own];
    full.stride[axis] = is_new ? 0 : array.stride[own++];
  }
  return full;
}

} // namespace sporos::detail
