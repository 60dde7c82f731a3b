// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/concepts.hpp>
#include <sporos/core/options.hpp>

// The options of calls that work along an axis.

namespace sporos::detail {

struct AxisOption {
  using Kind = AxisOption;
  int value;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::axis makes no sense for this call");
  }
};

struct SeveralAxes;

template <int Count>
struct AxesOption {
  using Kind = SeveralAxes;
  int values[Count];

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::axis with several numbers makes no sense for this call");
  }
};

struct KeepDims {
  using Kind = KeepDims;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::keepdims makes no sense for this call");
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
concept RealArray =
    InputArray<T> && LeafNumber<Element<T>> && type_rules::is_floating(number_kind<T>);

} // namespace sporos::detail
