// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/divisor.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace sporos::detail {

/// Some axes of a shape, from the one that varies fastest to the slowest.
struct AxisOrder {
  int count = 0;
  std::array<int, max_axes> axis{};

  void push_back(int next) { axis[count++] = next; }
  [[nodiscard]] int const* begin() const { return axis.data(); }
  [[nodiscard]] int const* end() const { return axis.data() + count; }
  friend bool operator==(AxisOrder const&, AxisOrder const&) = default;
};

/// One bit an axis.
using AxisSet = unsigned;
inline constexpr AxisSet all_axes = ~0U;

constexpr bool contains(AxisSet set, int axis) {
  return ((set >> axis) & 1U) != 0;
}

/// The axes of `among` that are longer than 1, last first.
AxisOrder row_major_order(Shape const& shape, AxisSet among = all_axes);

/// The same axes by growing stride; those of stride 0 come last.
AxisOrder memory_order(Array const& array, AxisSet among = all_axes);

AxisOrder operator+(AxisOrder faster, AxisOrder const& slower);

/// The number of entries that the axes span.
Index size_along(Shape const& shape, AxisOrder const& order);

/// Strides that pack the axes in this order, and are 0 on the others.
PerAxis packed_strides(Shape const& shape, AxisOrder const& order);

/// Numbers the entries of some axes, and maps a number to its offset in each of `N` arrays.
/// Axes that all the arrays walk as one are merged.
template <int N>
struct Grid {
  using Offsets = Kokkos::Array<Index, N>;

  int rank = 1;
  Index size = 1;
  Divisor extent[max_axes + 1];
  Offsets stride[max_axes + 1] = {};

  Grid() = default;

  Grid(Shape const& shape, AxisOrder const& order, std::array<PerAxis, N> const& strides) {
    for (int const axis : order) {
      Offsets step{};
      for (int n = 0; n < N; ++n) step[n] = strides[n][axis];
      append(shape.extent[axis], step);
    }
  }

  /// Adds a slowest axis.
  void append(Index length, Offsets const& step) {
    if (length == 1) return;
    bool continues = true;
    for (int n = 0; n < N; ++n) {
      continues = continues && step[n] == stride[rank - 1][n] * extent[rank - 1].value();
    }
    if (size == 1) {
      stride[0] = step;
    } else if (!continues) {
      stride[rank++] = step;
    }
    extent[rank - 1] = Divisor(extent[rank - 1].value() * length);
    size *= length;
  }

  KOKKOS_FORCEINLINE_FUNCTION Offsets operator()(Index number) const {
    Offsets offset{};
    if (rank == 1) {
      for (int n = 0; n < N; ++n) offset[n] = number * stride[0][n];
      return offset;
    }
    int const last = rank - 1;
    SPOROS_NO_UNROLL
    for (int axis = 0; axis < last; ++axis) {
      Index const rest = extent[axis].quotient(number);
      Index const position = number - (rest * extent[axis].value());
      for (int n = 0; n < N; ++n) offset[n] += position * stride[axis][n];
      number = rest;
    }
    for (int n = 0; n < N; ++n) offset[n] += number * stride[last][n];
    return offset;
  }

  /// Replaces each number with its offset in the first array. The one test of the rank keeps the
  /// loads that follow together.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void map_all(Index (&numbers)[Count]) const {
    if (rank == 1) {
      SPOROS_UNROLL
      for (Index& number : numbers) number *= stride[0][0];
    } else {
      SPOROS_UNROLL
      for (Index& number : numbers) number = (*this)(number)[0];
    }
  }

  /// Calls `f(first offsets, count)` for each stretch of [begin, end) along the fastest axis.
  template <class F>
  void for_each_stretch(Index begin, Index end, F const& f) const {
    Index const length = extent[0].value();
    for (Index room = begin == 0 ? length : length - (begin % length); begin < end; room = length) {
      Index const count = std::min(room, end - begin);
      f((*this)(begin), count);
      begin += count;
    }
  }
};

} // namespace sporos::detail
