// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/options.hpp>

#include <concepts>

// The options of calls that work along an axis.

namespace sporos {
namespace detail {

struct AxisOption {
  using Kind = AxisOption;
  int value;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::axis makes no sense for this call");
  }
};

/// The kind of the options that cut an axis into runs.
struct Partition;

template <class View>
struct SegmentsOption {
  using Kind = Partition;
  View offsets;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::segments makes no sense for this call");
  }
};

struct Weighting;

template <class View, class Gradient = None, class Input = None>
struct WeightsOption {
  using Kind = Weighting;
  View values;
  Gradient gradient;
  Input input;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::weights makes no sense for this call");
  }
};

/// The option of a kind, by value as kernels need it, or `otherwise`.
template <class Kind, class Default>
KOKKOS_FUNCTION Default option_or(Default const& otherwise) {
  return otherwise;
}

template <class Kind, class Default, class First, class... Rest>
KOKKOS_FUNCTION auto option_or(Default const& otherwise, First const& first, Rest const&... rest) {
  if constexpr (OptionOf<First, Kind>) {
    return first;
  } else {
    return option_or<Kind>(otherwise, rest...);
  }
}

template <class T>
concept IntegerArray = InputArray<T> && std::integral<Element<T>>;

template <class T>
concept RealArray = InputArray<T> && (std::floating_point<Element<T>> || HalfPrecision<Element<T>>);

} // namespace detail

/// The axis to work along. Negative ones count from the end.
KOKKOS_INLINE_FUNCTION constexpr detail::AxisOption axis(int number) {
  return {number};
}

/// Cuts an axis into runs: run `k` is the entries from `offsets(k)` up to `offsets(k + 1)`.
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
