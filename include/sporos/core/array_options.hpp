// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/detail/array_option_types.hpp>

namespace sporos {

/// The axis to work along. Negative ones count from the end.
KOKKOS_INLINE_FUNCTION constexpr detail::AxisOption axis(int number) {
  return {number};
}

/// Several axes to reduce, in any order: `axis(0, 2)` of shape (5, 3, 4) leaves (3).
template <std::integral... More>
KOKKOS_INLINE_FUNCTION constexpr detail::AxesOption<2 + sizeof...(More)> axis(int first, int second,
                                                                              More... more) {
  return {{first, second, static_cast<int>(more)...}};
}

/// Keeps each reduced axis, with extent 1, so that the result broadcasts against the source.
SPOROS_TAG detail::KeepDims keepdims;

/// Cuts an axis into runs: run `k` is the entries from `offsets(k)` up to `offsets(k + 1)`. Offsets
/// {0, 2, 2, 3} cut {a, b, c} into {a, b}, {} and {c}.
template <InputArray View>
KOKKOS_FUNCTION detail::SegmentsOption<View> segments(View const& offsets) {
  static_assert(detail::IntegerArray<View> && detail::rank_of<View> == 1,
                "sporos::segments takes a rank-1 View of integers");
  return {offsets};
}

/// Gives each term a weight. A term of weight zero is left out.
template <InputArray View>
KOKKOS_FUNCTION detail::WeightsOption<View> weights(View const& values) {
  return {values, {}, {}};
}

/// For an adjoint that also gives the weights' gradient, which needs the forward call's input.
template <InputArray View, GradientArray Gradient, InputArray Input>
KOKKOS_FUNCTION detail::WeightsOption<View, Gradient, Input>
weights(View const& values, Gradient const& gradient, Input const& input) {
  return {values, gradient, input};
}

} // namespace sporos
