// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace sporos::detail {

AxisOrder row_major_order(Shape const& shape, AxisSet among) {
  AxisOrder order;
  for (int axis = shape.axes - 1; axis >= 0; --axis) {
    if (contains(among, axis) && shape.extent[axis] != 1) order.push_back(axis);
  }
  return order;
}

AxisOrder memory_order(Array const& array, AxisSet among) {
  auto const step = [&](int axis) {
    return array.stride[axis] == 0 ? std::numeric_limits<Index>::max()
                                   : std::abs(array.stride[axis]);
  };
  AxisOrder order = row_major_order(array.shape, among);
  int* const first = order.axis.data();
  // An insertion sort: stable, and unlike std::stable_sort it does not allocate.
  for (int* next = first; next != first + order.count; ++next) {
    std::rotate(
        std::upper_bound(first, next, *next, [&](int a, int b) { return step(a) < step(b); }), next,
        next + 1);
  }
  return order;
}

AxisOrder operator+(AxisOrder faster, AxisOrder const& slower) {
  for (int const axis : slower) faster.push_back(axis);
  return faster;
}

Index size_along(Shape const& shape, AxisOrder const& order) {
  Index size = 1;
  for (int const axis : order) size *= shape.extent[axis];
  return size;
}

PerAxis packed_strides(Shape const& shape, AxisOrder const& order) {
  PerAxis strides{};
  Index size = 1;
  for (int const axis : order) {
    strides[axis] = size;
    size *= shape.extent[axis];
  }
  return strides;
}

} // namespace sporos::detail
