// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/division.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <bit>
#include <cstdint>

namespace sporos::detail {

/// Divides numbers from 0 to 2^63 by a fixed one. A GPU multiplies by its reciprocal instead.
class Divisor {
public:
  Divisor() = default;

  explicit Divisor(Index value) : value_(value) {
    if (value < 2) return;
    __extension__ using Wide = unsigned __int128;
    shift_ = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value - 1))) - 1;
    reciprocal_ = static_cast<std::uint64_t>((Wide{1} << (64 + shift_)) / value) + 1;
    narrow_shift_ = shift_ + 1;
    narrow_reciprocal_ = static_cast<std::uint32_t>(reciprocal_ >> 32U) + 1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index value() const { return value_; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index quotient(Index n) const {
    if (reciprocal_ == 0) return n;
    return divide(n, value_, reciprocal_, shift_);
  }

  /// Divides `n` and returns the remainder, in four instructions. Both are below 2^31.
  KOKKOS_FORCEINLINE_FUNCTION int split(int& n) const {
    std::uint32_t const twice = 2 * static_cast<std::uint32_t>(n);
    auto const high =
        static_cast<std::uint32_t>((std::uint64_t{twice} * narrow_reciprocal_) >> 32U);
    auto const quotient = static_cast<int>(high >> narrow_shift_);
    int const remainder = n - (quotient * static_cast<int>(value_));
    n = quotient;
    return remainder;
  }

private:
  Index value_ = 1;
  std::uint64_t reciprocal_ = 0;
  int shift_ = 0;
  std::uint32_t narrow_reciprocal_ = 1U << 31U;
  int narrow_shift_ = 0;
};

} // namespace sporos::detail
