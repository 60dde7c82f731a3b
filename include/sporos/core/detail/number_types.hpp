// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace sporos::detail {

using Half = Kokkos::Experimental::half_t;
using BrainHalf = Kokkos::Experimental::bhalf_t;

/// A scalar type as a run-time value, which lets one compiled kernel serve many callers.
enum class Type : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};

/// False for both half-precision types on builds where Kokkos makes them `float`.
template <class T>
concept HalfPrecision = sizeof(T) == 2 && (std::same_as<T, Half> || std::same_as<T, BrainHalf>);

template <class T>
concept Complex =
    std::same_as<T, Kokkos::complex<float>> || std::same_as<T, Kokkos::complex<double>>;

template <class T>
concept LeafNumber = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> ||
                     std::same_as<T, double> || HalfPrecision<T> || Complex<T>;

template <LeafNumber T>
inline constexpr Type type_of =
    std::integral<T>
        ? static_cast<Type>((2 * std::countr_zero(sizeof(T))) + (std::is_unsigned_v<T> ? 1 : 0))
    : std::same_as<T, float>     ? Type::float32
    : std::same_as<T, double>    ? Type::float64
    : std::same_as<T, Half>      ? Type::float16
    : std::same_as<T, BrainHalf> ? Type::bfloat16
    : sizeof(T) == 8             ? Type::complex64
                                 : Type::complex128;

KOKKOS_INLINE_FUNCTION constexpr bool is_integer(Type type) {
  return type <= Type::uint64;
}

KOKKOS_INLINE_FUNCTION constexpr bool is_unsigned(Type type) {
  return is_integer(type) && static_cast<int>(type) % 2 == 1;
}

KOKKOS_INLINE_FUNCTION constexpr bool is_complex(Type type) {
  return type >= Type::complex64;
}

KOKKOS_INLINE_FUNCTION constexpr int size_of(Type type) {
  switch (type) {
  case Type::float16:
  case Type::bfloat16: return 2;
  case Type::float32: return 4;
  case Type::float64:
  case Type::complex64: return 8;
  case Type::complex128: return 16;
  default: return 1 << (static_cast<int>(type) / 2);
  }
}

/// The type in which values are combined before they are stored as `type`.
constexpr Type summing_type(Type type) {
  if (size_of(type) >= 4) return type;
  return is_integer(type) ? Type::int32 : Type::float32;
}

} // namespace sporos::detail
