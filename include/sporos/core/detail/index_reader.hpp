// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/config.hpp>
#include <sporos/core/detail/axis_rule.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// Consecutive updates that a thread loads at once.
inline constexpr int updates_per_load = 4;

/// Gives each update its row, or -1, from indices in memory. A kernel that is compiled once
/// reads a strided run of 32- or 64-bit ones. One that knows their type reads any, `column_stride`
/// apart within an update.
struct IndexReader {
  void const* data = nullptr;
  Index count = 0;
  Index stride = 0;
  Index column_stride = 0;
  Type type = Type::int32;
  bool wide = false;
  bool packed = false;
  std::int32_t mask = -1;
  AxisRule rule;

  IndexReader() = default;

  IndexReader(void const* indices, Type index_type, Index length, Index step, AxisRule const& axis,
              std::uint32_t bits = ~0U)
      : data(indices), count(length), stride(step), type(index_type),
        wide(size_of(index_type) == 8),
        packed(step == 1 && holds_packs<std::int32_t, updates_per_load>(indices)),
        mask(static_cast<std::int32_t>(bits)), rule(axis) {}

  /// Whether it can read indices of `type`. A `uint32` from 2^31 on would pass for negative.
  static bool can_read(Type type, AxisRule const& rule) {
    return type == Type::int32 || size_of(type) == 8 ||
           (type == Type::uint32 && rule.bounds <= Bounds::skip && rule.extent < INT32_MAX);
  }

  /// Whether the indices are consecutive 32-bit rows, and any other value is one to skip.
  [[nodiscard]] bool is_plain() const {
    return !wide && stride == 1 && mask == -1 && rule.origin == 0 && rule.bounds <= Bounds::skip &&
           rule.extent <= INT32_MAX;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t raw(Index k) const {
    return wide ? static_cast<std::int64_t const*>(data)[k * stride]
                : static_cast<std::int32_t const*>(data)[k * stride] & mask;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index k) const { return rule(raw(k)); }

  template <class Integer>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Integer const* address(Index k, Index column) const {
    return static_cast<Integer const*>(data) + (k * stride) + (column * column_stride);
  }

  /// The row of an index at such an address. Only a plan's indices are `Masked`.
  template <Bounds Outside, bool Masked, class Integer>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index row_of(Integer index) const {
    if constexpr (Masked) {
      auto const row = static_cast<std::uint32_t>(index & mask);
      return row < static_cast<std::uint32_t>(rule.extent) ? Index{row} : -1;
    } else {
      Index row = 0;
      return rule.locate<Outside>(index, row) ? row : -1;
    }
  }

  /// The rows of the updates `k`, `k + step`, ...; -1 past the end. With a step of 1, `k` is a
  /// multiple of `updates_per_load`.
  KOKKOS_FORCEINLINE_FUNCTION void load_rows(Index k, Index step,
                                             Index (&row)[updates_per_load]) const {
    bool const whole = k + ((updates_per_load - 1) * step) < count;
    if (whole && wide && packed && step == 1) {
      auto const pack =
          load_streaming<updates_per_load>(static_cast<std::int64_t const*>(data) + k);
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j) row[j] = pack.entry[j];
    } else if (whole && packed && step == 1) {
      auto const pack =
          load_streaming<updates_per_load>(static_cast<std::int32_t const*>(data) + k);
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j) row[j] = pack.entry[j] & mask;
    } else {
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j)
        row[j] = raw(Kokkos::min(k + (j * step), count - 1));
    }
    bool usual = whole;
    SPOROS_UNROLL
    for (Index const index : row) usual = usual && rule.is_inside(index);
    if (usual) {
      SPOROS_UNROLL
      for (Index& index : row) index -= rule.origin;
    } else {
      SPOROS_UNROLL
      for (int j = 0; j < updates_per_load; ++j)
        row[j] = k + (j * step) < count ? rule(row[j]) : -1;
    }
  }
};

} // namespace sporos::detail
