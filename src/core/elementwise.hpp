// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include "core/grid.hpp"
#include "core/scalars.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// The offsets of one position in each of several arrays.
template <int N>
using Offsets = Kokkos::Array<Index, N>;

/// A thread takes a few positions, a team's width apart, to spread the cost of starting it.
template <int N, class F>
struct OverGrid {
  static constexpr int steps = 4;

  Grid<N> grid;
  F f;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Index i = ((thread & ~Index{gpu_team_size - 1}) * steps) + (thread & (gpu_team_size - 1));
    SPOROS_NO_UNROLL
    for (int step = 0; step < steps && i < grid.size; ++step, i += gpu_team_size) f(grid(i));
  }
};

/// Calls `f(offsets)` at each position of `first`, in its memory order. The other arrays are
/// broadcast to its shape.
template <class F, class... Others>
void for_each_element(Context const& context, char const* step, F const& f, Array const& first,
                      Others const&... others) {
  constexpr int count = 1 + sizeof...(Others);
  if (first.shape.size() == 0) return;
  Grid<count> const grid(first.shape, memory_order(first),
                         {first.stride, others.broadcast(first.shape).stride...});
  if (context.limits().is_gpu) {
    using Kernel = OverGrid<count, F>;
    for_each_on_gpu(context, step,
                    ceil_div(grid.size, Kernel::steps * gpu_team_size) * gpu_team_size,
                    Kernel{grid, f});
    return;
  }
  for_each_run(context, step, grid.size, 1, [&](Index begin, Index end) {
    F const own = f;
    Offsets<count> const stride = grid.stride[0];
    grid.for_each_stretch(begin, end, [&](Offsets<count> at, Index length) {
      for (Index i = 0; i < length; ++i) {
        own(at);
        for (int n = 0; n < count; ++n) at[n] += stride[n];
      }
    });
  });
}

/// An uninitialised temporary with the axes of `order` packed. It has stride 0 on the others.
Array temporary(Context& context, Type type, Shape const& shape, AxisOrder const& order);

/// An uninitialised, packed temporary with the shape and the axis order of `model`.
Array temporary_like(Context& context, Type type, Array const& model);

/// A temporary that holds `from`, converted to `type`.
Array converted(Context& context, Type type, Array const& from);

/// `array` itself, or a temporary copy if it is `on_host`.
Array in_reach(Context& context, Array const& array);

/// `to = from`, converting and broadcasting. `from` may be a scalar argument.
void copy(Context const& context, Array const& to, Array const& from);

/// `to += from`, converting and broadcasting.
void add(Context const& context, Array const& to, Array const& from);

/// Sets each entry of an integer array to `first` plus its offset under `strides`.
void fill_with_offsets(Context const& context, Array const& to, PerAxis const& strides,
                       Index first = 0);

template <LeafNumber T>
void fill(Context const& context, Array const& to, T value) {
  copy(context, to, describe<void>(value));
}

} // namespace sporos::detail
