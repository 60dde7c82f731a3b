// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/arithmetic.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Conversions and the exponential, by the GPU's own instructions where it has them.

namespace sporos::detail {

/// Half-precision numbers as plain bits, which unlike Kokkos's types are trivial to copy.
enum class HalfBits : std::uint16_t {};
enum class BrainHalfBits : std::uint16_t {};

/// The type in which a stored `T` is computed.
template <class T>
using Widened = std::conditional_t<std::same_as<T, double>, double, float>;

template <class T>
using KokkosHalf = std::conditional_t<std::same_as<T, HalfBits>, Half, BrainHalf>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Widened<T> widen(T stored) {
  Widened<T> value = 0;
  if constexpr (std::floating_point<T>) {
    value = stored;
  } else if constexpr (std::same_as<T, BrainHalfBits>) {
    std::uint32_t const bits = static_cast<std::uint32_t>(stored) << 16U;
    SPOROS_MEMCPY(&value, &bits, sizeof(bits));
  } else {
    KokkosHalf<T> half;
    SPOROS_MEMCPY(static_cast<void*>(&half), &stored, sizeof(stored));
    value = static_cast<float>(half);
  }
  return value;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T narrow(Widened<T> value) {
  T stored{};
  if constexpr (std::floating_point<T>) {
    stored = value;
  } else {
    auto const half = static_cast<KokkosHalf<T>>(value);
    SPOROS_MEMCPY(&stored, static_cast<void const*>(&half), sizeof(stored));
  }
  return stored;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<Widened<T>, N> widen(Pack<T, N> const pack) {
  Pack<Widened<T>, N> values;
  if constexpr (std::same_as<T, BrainHalfBits> && N > 1) {
    std::uint32_t pairs[N / 2];
    SPOROS_MEMCPY(pairs, &pack, sizeof(pack));
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) {
      std::uint32_t const bits = i % 2 == 0 ? pairs[i / 2] << 16U : pairs[i / 2] & 0xffff0000U;
      SPOROS_MEMCPY(&values.entry[i], &bits, sizeof(bits));
    }
  } else {
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) values.entry[i] = widen(pack.entry[i]);
  }
  return values;
}

/// Rounds two numbers at once. The first goes to the low bits.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t narrow_pair(float first, float second) {
  std::uint32_t pair = 0;
#if SPOROS_CUDA_ARCH >= 800
  if constexpr (std::same_as<T, HalfBits>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
#else
  pair = static_cast<std::uint32_t>(narrow<T>(first)) |
         (static_cast<std::uint32_t>(narrow<T>(second)) << 16U);
#endif
  return pair;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> narrow(Pack<Widened<T>, N> const& values) {
  Pack<T, N> pack;
  if constexpr (sizeof(T) == 2 && N > 1) {
    std::uint32_t pairs[N / 2];
    SPOROS_UNROLL
    for (int i = 0; i < N / 2; ++i) {
      pairs[i] = narrow_pair<T>(values.entry[2 * i], values.entry[(2 * i) + 1]);
    }
    SPOROS_MEMCPY(&pack, pairs, sizeof(pack));
  } else {
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) pack.entry[i] = narrow<T>(values.entry[i]);
  }
  return pack;
}

/// exp(x * gain). In `float` it is one multiplication and one instruction, with a relative error
/// of about (2 + |x * gain|) * 2^-23; results below the least normal number become 0.
struct HardwareExp {
  KOKKOS_FORCEINLINE_FUNCTION static float of_product(float x, float gain) {
    return quick_exp(x, gain);
  }

  KOKKOS_FORCEINLINE_FUNCTION static double of_product(double x, double gain) {
    return Kokkos::exp(x * gain);
  }

  /// Within 3 ulp of the result or of 1, whichever is more. A subnormal number counts as 0.
  KOKKOS_FORCEINLINE_FUNCTION static float log(float x) { return quick_log(x); }

  KOKKOS_FORCEINLINE_FUNCTION static double log(double x) { return Kokkos::log(x); }

  /// Within 1 ulp, and exact for powers of two.
  KOKKOS_FORCEINLINE_FUNCTION static float reciprocal(float sum) { return quick_reciprocal(sum); }

  KOKKOS_FORCEINLINE_FUNCTION static double reciprocal(double sum) { return 1 / sum; }

  /// Within 2 ulp for sums up to 2^126, subnormal ones too.
  KOKKOS_FORCEINLINE_FUNCTION static float quotient(float term, float sum) {
    return quick_quotient(term, sum);
  }

  KOKKOS_FORCEINLINE_FUNCTION static double quotient(double term, double sum) { return term / sum; }
};

} // namespace sporos::detail
