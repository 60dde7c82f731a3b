// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <sporos/core/config.hpp>
#include <sporos/core/lift.hpp>
#include <sporos/small/vector.hpp>
#include <sporos/stack/detail/taps.hpp>

// The sum over a point's taps, where the weights or the pixels may be AD scalars.

namespace sporos::detail::stack {

/// The order of the highest derivative that a `T` carries.
template <class T>
inline constexpr int derivative_order = 0;

template <AdScalar T>
inline constexpr int derivative_order<T> = 1 + derivative_order<typename T::Inner>;

/// How many of a tap's weight and its derivatives are zero in a row, as far as they are known.
template <int Taps, class T>
KOKKOS_FORCEINLINE_FUNCTION int vanishing_order(AxisTaps<Taps, T, Index> const& axis, int tap) {
  if (!equals_zero(primal(axis.weight[tap]))) return 0;
  return equals_zero(axis.slope[tap]) ? 2 : 1;
}

/// `sum += weight * x`, number by number. A weight of zero may still have a derivative, so it is
/// left out only where its product would spoil the value.
template <class Sum, class T, class X>
KOKKOS_FORCEINLINE_FUNCTION void add_weighted(Sum& sum, T const& weight, X const& x) {
  if constexpr (SmallArray<X>) {
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < X::entry_count; ++i) add_weighted(sum.entries[i], weight, x.entries[i]);
  } else {
    if (!equals_zero(primal(weight)) || detail::is_finite(primal(x))) sum += weight * x;
  }
}

/// A number or a small array that has `x` everywhere.
template <class Sum, class T>
KOKKOS_FORCEINLINE_FUNCTION Sum filled_with(T const& x) {
  if constexpr (SmallArray<Sum>) {
    Sum result{};
    for (auto& entry : result.entries) entry = filled_with<typename Sum::value_type>(x);
    return result;
  } else {
    return Sum(x);
  }
}

/// The weighted sum of `read(at..., further subscripts...)` over the first `taps` taps of the
/// remaining axes. It reads a pixel once for each tap that reaches the value or one of its first
/// `order` derivatives by the point.
template <class Sum, int Dims, int Taps, class T, class Read, class... I>
KOKKOS_FORCEINLINE_FUNCTION Sum blend_active(AxisTaps<Taps, T, Index> const (&axes)[Dims],
                                             Read const& read, int taps, int order, I... at) {
  auto const& axis = axes[sizeof...(I)];
  Sum sum{};
  SPOROS_UNROLL
  for (int i = 0; i < Taps; ++i) {
    if (i >= taps || axis.index[i] < 0) continue;
    int const order_left = order - vanishing_order(axis, i);
    if (order_left < 0) continue;
    if constexpr (sizeof...(I) + 1 == Dims) {
      add_weighted(sum, axis.weight[i], read(at..., axis.index[i]));
    } else {
      add_weighted(sum, axis.weight[i],
                   blend_active<Sum>(axes, read, taps, order_left, at..., axis.index[i]));
    }
  }
  return sum;
}

} // namespace sporos::detail::stack
