// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/special_values.hpp>

#include <Kokkos_Core.hpp>

// Arithmetic for header code that a user may build with -ffast-math, where the compiler regroups
// sums, and drops code in which it can see a NaN or an infinity. Without it these cost nothing.

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) ||                                     \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define SPOROS_HIDES_VALUES
#elif defined(__SYCL_DEVICE_ONLY__)
// icpx regroups by default, and only this macro tells. Not every SYCL device knows its fence.
#ifdef __NO_MATH_ERRNO__
#define SPOROS_HIDES_VALUES
#endif
#elif defined(__clang__) && defined(__x86_64__) && !defined(__NVCC__) &&                           \
    !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_FENCES_VALUES // Clang may regroup without a macro to tell so.
#endif

namespace sporos::detail {

template <Binary32Or64 T>
KOKKOS_FORCEINLINE_FUNCTION T from_hidden_bits(typename FloatBits<T>::Word word) {
#ifdef SPOROS_HIDES_VALUES
  word = hidden(word);
#endif
  return Kokkos::bit_cast<T>(word);
}

/// `x`, rounded by itself: the compiler cannot merge the steps before this with those after it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T as_written(T const& x) {
#if defined(SPOROS_HIDES_VALUES)
  if constexpr (Binary32Or64<T>) return from_hidden_bits<T>(FloatBits<T>::of(x));
#elif defined(SPOROS_FENCES_VALUES)
  if constexpr (Binary32Or64<T>) return __arithmetic_fence(x);
#endif
  return x;
}

template <Binary32Or64 T>
KOKKOS_FORCEINLINE_FUNCTION T minus_infinity() {
  return from_hidden_bits<T>(FloatBits<T>::sign | FloatBits<T>::infinity);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T not_a_number() {
  return static_cast<T>(from_hidden_bits<float>(FloatBits<float>::infinity | (1U << 22U)));
}

template <Binary32Or64 T>
KOKKOS_FORCEINLINE_FUNCTION bool is_minus_infinity(T x) {
  if constexpr (assumes_finite_math) {
    return FloatBits<T>::of(x) == (FloatBits<T>::sign | FloatBits<T>::infinity);
  } else {
    return x == minus_infinity<T>();
  }
}

/// False for NaN. A product with `x` that this test guards stays guarded.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool equals_zero(T x) {
  if constexpr (assumes_finite_math) {
    return as_written(x) == 0 && !is_nan(x);
  } else {
    return x == 0;
  }
}

} // namespace sporos::detail

#undef SPOROS_HIDES_VALUES
#undef SPOROS_FENCES_VALUES
