// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/small/vector.hpp>

#include <concepts>

// `W x + b` in any scalars. `species` is nothing, or the subscript before those of `W` and `b`.

namespace sporos::detail::ad {

/// One row of the product, by ordinary arithmetic.
template <class Weights, class Bias, class X, int Columns>
SPOROS_INLINE auto dense_row(Weights const& weights, [[maybe_unused]] Bias const& bias,
                             Vector<X, Columns> const& x, int i, auto... species) {
  auto sum = weights(species..., i, 0) * x[0];
  SPOROS_UNROLL
  for (int j = 1; j < Columns; ++j) sum += weights(species..., i, j) * x[j];
  if constexpr (std::same_as<Bias, None>) {
    return sum;
  } else {
    return sum + bias(species..., i);
  }
}

/// Whether the product's code is short enough to be unrolled. A GPU otherwise waits for
/// instructions more than for anything else.
KOKKOS_INLINE_FUNCTION constexpr bool is_short(int rows, int columns) {
  return rows <= 4 || rows * columns <= 128;
}

/// On a GPU, only a loop that is `Unrolled` keeps its results in registers. Scalars with many
/// derivatives would not fit anyway.
template <int Rows, bool Unrolled, class Weights, class Bias, class X>
SPOROS_INLINE auto dense_by_arithmetic(Weights const& weights, Bias const& bias, X const& x,
                                       auto... species) {
  using Y = decltype(dense_row(weights, bias, x, 0, species...));
  Vector<Y, Rows> y;
  // NOLINTBEGIN(bugprone-branch-clone): they differ on a GPU
  if constexpr (!Unrolled && !AdScalar<Y>) {
    SPOROS_UNROLL_BY_4
    for (int i = 0; i < Rows; ++i) y[i] = dense_row(weights, bias, x, i, species...);
  } else if constexpr (!Unrolled) {
    SPOROS_NO_UNROLL
    for (int i = 0; i < Rows; ++i) y[i] = dense_row(weights, bias, x, i, species...);
  } else {
    SPOROS_UNROLL
    for (int i = 0; i < Rows; ++i) y[i] = dense_row(weights, bias, x, i, species...);
  }
  // NOLINTEND(bugprone-branch-clone)
  return y;
}

} // namespace sporos::detail::ad
