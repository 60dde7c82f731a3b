// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/expr/detail/tiling.hpp>

#include "core/grid.hpp"

namespace sporos::detail::expr {

/// Products `out = a b`, none of which is empty.
template <class T>
struct Products {
  Matrices<T, Index> out;
  Matrices<T, Index> a;
  Matrices<T, Index> b;
  Index rows;
  Index columns;
  Index inner;
  Grid<3> batch; ///< the offsets of a product in `out`, `a` and `b`

  /// Product `number` alone.
  [[nodiscard]] KOKKOS_FUNCTION Kokkos::Array<Matrices<T, Index>, 3>
  operator[](Index number) const {
    auto const offsets = batch(number);
    Kokkos::Array<Matrices<T, Index>, 3> one{{out, a, b}};
    for (int n = 0; n < 3; ++n) one[n].first += offsets[n];
    return one;
  }
};

/// For products too large for a tile: by Kokkos Kernels where the build has it. In the strides of
/// `out`, a column is at least as close together as a row.
template <class T>
void multiply_large(Context& context, Products<T> const& products);

/// By blocks in registers, straight from memory.
template <class T>
void multiply_by_blocks(Context const& context, Products<T> const& products);

} // namespace sporos::detail::expr
