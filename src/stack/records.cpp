// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/stack/detail/records.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail::stack {

Shape numbering_of(Shape shape) {
  constexpr int kept_bits = 3;
  for (int axis = 1; axis < shape.rank(); ++axis) {
    Index& extent = shape.extent[axis];
    auto const bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent)));
    Index const step = Index{1} << std::max(bits - kept_bits, 0);
    extent = ceil_div(extent, step) * step;
  }
  return shape;
}

Index number_in(Shape const& grid, Shape const& position) {
  Index number = 0;
  for (int axis = 0; axis < grid.rank(); ++axis) {
    if (position.extent[axis] >= grid.extent[axis]) return -1;
    number = (number * grid.extent[axis]) + position.extent[axis];
  }
  return number;
}

Shape position_in(Shape const& grid, Index number) {
  Shape position = grid;
  for (int axis = grid.rank() - 1; axis >= 0; --axis) {
    position.extent[axis] = number % grid.extent[axis];
    number /= grid.extent[axis];
  }
  return position;
}

} // namespace sporos::detail::stack
