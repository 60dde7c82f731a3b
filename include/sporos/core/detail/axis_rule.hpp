// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>

namespace sporos::detail {

/// Turns an index into a position on an axis, or into -1 if it is skipped.
struct AxisRule {
  Index extent = 0;
  int origin = 0;
  Bounds bounds = Bounds::skip;
  bool is_uint64 = false; ///< so that an index which looks negative is a very large one

  AxisRule() = default;

  KOKKOS_FUNCTION AxisRule(Index entries, int first, Bounds outside = Bounds::skip,
                           Type index_type = Type::int64)
      : extent(entries), origin(first), bounds(outside), is_uint64(index_type == Type::uint64) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_inside(std::int64_t index) const {
    return static_cast<std::uint64_t>(index) - origin < static_cast<std::uint64_t>(extent);
  }

  /// For an option and a type of index that the compiler knows. False if the index is skipped.
  template <Bounds Outside, std::integral Integer>
  KOKKOS_FORCEINLINE_FUNCTION bool locate(Integer given, Index& position) const {
    auto const index = static_cast<std::int64_t>(given);
    if constexpr (Outside > Bounds::skip) {
      constexpr bool is_huge = std::unsigned_integral<Integer> && sizeof(Integer) == 8;
      position = AxisRule(extent, origin, Outside, is_huge ? Type::uint64 : Type::int64)(index);
      return true;
    } else {
      position = static_cast<Index>(static_cast<std::uint64_t>(index) - origin);
      return is_inside(index);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(std::int64_t index) const {
    if (is_inside(index)) [[likely]] {
      return index - origin;
    }
    if (bounds <= Bounds::skip) return -1;
    bool const negative = index < 0 && !is_uint64;
    if (bounds == Bounds::clamp) return negative || index == 0 ? 0 : extent - 1;
    auto const bits = static_cast<std::uint64_t>(index);
    auto const rest = static_cast<Index>((negative ? ~bits : bits) % extent);
    Index const position = (negative ? extent - 1 - rest : rest) - origin;
    return position < 0 ? position + extent : position;
  }
};

} // namespace sporos::detail
