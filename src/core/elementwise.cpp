// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/elementwise.hpp"

#include <sporos/core/backend/pack.hpp>

#include "core/transpose.hpp"

#include <algorithm>
#include <cstddef>

namespace sporos::detail {
namespace {

template <class T>
void fill_bits(Context const& context, Array const& to, T value) {
  constexpr int width = pack_bytes / sizeof(T);
  T* const data = to.as<T>();
  Grid<1> const grid(to.shape, memory_order(to), {to.stride});
  if (grid.rank == 1 && grid.stride[0][0] == 1 && holds_packs<T, width>(data)) {
    Index const size = grid.size;
    Pack<T, width> pack;
    std::fill_n(pack.entry, width, value);
    for_each(
        context, "fill", ceil_div(size, width), KOKKOS_LAMBDA(Index i) {
          if ((i + 1) * width <= size) {
            reinterpret_cast<Pack<T, width>*>(data)[i] = pack;
          } else {
            for (Index j = i * width; j < size; ++j) data[j] = value;
          }
        });
    return;
  }
  for_each_element(context, "fill", KOKKOS_LAMBDA(Offsets<1> at) { data[at[0]] = value; }, to);
}

/// Spreads a scalar argument, whose bits travel as a kernel argument, one leaf at a time.
void fill_from_host(Context const& context, Array const& to, Array const& from) {
  int const leaf_axis = to.shape.rank();
  Index const leaf_stride = from.broadcast(to.shape).stride[leaf_axis];
  Index const leaves = leaf_stride == 0 ? 1 : to.shape.extent[leaf_axis];
  for (Index leaf = 0; leaf < leaves; ++leaf) {
    with_size(size_of(to.type), [&]<class T>(T) {
      fill_bits(context, leaves == 1 ? to : to.slice(leaf_axis, leaf, 1),
                bits_as<T>(to.type, from, leaf * leaf_stride));
    });
  }
}

template <class T>
void copy_bits(Context const& context, Array const& to, Array const& from) {
  T* const out = to.as<T>();
  T const* const in = from.as<T>();
  for_each_element(
      context, "copy", KOKKOS_LAMBDA(Offsets<2> at) { out[at[0]] = in[at[1]]; }, to, from);
}

} // namespace

Array temporary(Context& context, Type type, Shape const& shape, AxisOrder const& order) {
  Array array;
  array.data = context.take<std::byte>(size_along(shape, order) * size_of(type));
  array.type = type;
  array.shape = shape;
  array.stride = packed_strides(shape, order);
  return array;
}

Array temporary_like(Context& context, Type type, Array const& model) {
  return temporary(context, type, model.shape, memory_order(model));
}

Array converted(Context& context, Type type, Array const& from) {
  Array const to = temporary_like(context, type, from);
  copy(context, to, from);
  return to;
}

Array in_reach(Context& context, Array const& array) {
  if (!array.on_host) return array;
  if (array.shape.rank() == 0) return converted(context, array.type, array);
  Index span = array.shape.size() > 0 ? 1 : 0;
  for (int axis = 0; span > 0 && axis < array.shape.axes; ++axis) {
    span += (array.shape.extent[axis] - 1) * array.stride[axis];
  }
  Array moved = array;
  moved.data = context.take<std::byte>(span * size_of(array.type));
  moved.on_host = false;
  context.upload(moved.data, array.data, span * size_of(array.type));
  return moved;
}

void copy(Context const& context, Array const& to, Array const& from) {
  if (to.shape.size() == 0) return;
  if (from.on_host) {
    fill_from_host(context, to, from);
  } else if (!same_bits(to.type, from.type)) {
    Scalars const out(to);
    Scalars const in(from);
    for_each_element(
        context, "convert", KOKKOS_LAMBDA(Offsets<2> at) { out.assign(at[0], in, at[1]); }, to,
        from);
  } else if (!try_transpose(context, to, from)) {
    with_size(size_of(to.type), [&]<class T>(T) { copy_bits<T>(context, to, from); });
  }
}

namespace {

template <class Real>
void add_alike(Context const& context, Array const& to, Array const& from) {
  Real* const out = to.as<Real>();
  Real const* const in = from.as<Real const>();
  for_each_element(
      context, "add", KOKKOS_LAMBDA(Offsets<2> at) { out[at[0]] += in[at[1]]; }, to, from);
}

} // namespace

void add(Context const& context, Array const& to, Array const& from) {
  if (to.type == from.type && to.type == Type::float32) return add_alike<float>(context, to, from);
  if (to.type == from.type && to.type == Type::float64) return add_alike<double>(context, to, from);
  Scalars const out(to);
  Scalars const in(from);
  for_each_element(
      context, "add", KOKKOS_LAMBDA(Offsets<2> at) { out.add(at[0], in, at[1]); }, to, from);
}

void fill_with_offsets(Context const& context, Array const& to, PerAxis const& strides,
                       Index first) {
  Scalars const out(to);
  Array offsets = to;
  offsets.stride = strides;
  for_each_element(
      context, "number", KOKKOS_LAMBDA(Offsets<2> at) { out.set_integer(at[0], first + at[1]); },
      to, offsets);
}

} // namespace sporos::detail
