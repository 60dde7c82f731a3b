// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/array.hpp>

#include <cstddef>

namespace sporos::detail {

Array Array::slice(int axis, Index begin, Index count, Index step) const {
  Array part = *this;
  if (data != nullptr) part.data = as<std::byte>() + (begin * stride[axis] * size_of(type));
  part.shape.extent[axis] = count;
  part.stride[axis] *= step;
  return part;
}

Array Array::broadcast(Shape const& to) const {
  Array wide = *this;
  wide.shape = to;
  for (int axis = 0; axis < to.axes; ++axis) {
    int const own = axis - (to.axes - shape.axes);
    wide.stride[axis] = own >= 0 && shape.extent[own] == to.extent[axis] ? stride[own] : 0;
  }
  return wide;
}

Array Array::as_reals() const {
  if (!is_complex(type)) return *this;
  Array reals = *this;
  reals.type = type == Type::complex64 ? Type::float32 : Type::float64;
  for (int axis = 0; axis < shape.rank(); ++axis) reals.stride[axis] *= 2;
  reals.stride[shape.rank()] = 1;
  reals.shape.extent[shape.rank()] *= 2;
  return reals;
}

} // namespace sporos::detail
