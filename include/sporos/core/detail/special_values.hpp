// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Tests for NaN, infinity and the sign of zero that hold in a user's file too. Under -ffast-math
// the compiler takes `std::isnan` to be false and -0.0 to be 0.0, so there these read the bits.

namespace sporos::detail {

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
inline constexpr bool assumes_finite_math = true;
#else
inline constexpr bool assumes_finite_math = false;
#endif

template <class T>
concept Binary32Or64 = std::same_as<T, float> || std::same_as<T, double>;

/// `word`, in which the compiler no longer sees a constant or the bits of a real number. nvcc needs
/// no such screen, since its device code keeps special values and the order of sums under any flag.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION Word hidden(Word word) {
#if defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(word));
#elif defined(__SYCL_DEVICE_ONLY__) || (defined(__CUDA_ARCH__) && !defined(__NVCC__))
  Word const volatile kept = word; // Their code is compiled again by the driver.
  word = kept;
#elif defined(__GNUC__) && !defined(__CUDA_ARCH__)
  asm("" : "+r"(word));
#endif
  return word;
}

/// The encoding of a `float` or a `double`.
template <Binary32Or64 T>
struct FloatBits {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Word sign = Word{1} << ((8 * sizeof(T)) - 1);
  static constexpr Word infinity = sign - (Word{1} << (sizeof(T) == 4 ? 23 : 52));

  KOKKOS_FORCEINLINE_FUNCTION static Word of(T x) {
    auto word = Kokkos::bit_cast<Word>(x);
#ifdef __clang__
    // Clang recognises tests on the bits, unless it loses sight of where they came from.
    if constexpr (assumes_finite_math) word = hidden(word);
#endif
    return word;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Word magnitude_of(T x) { return of(x) & ~sign; }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(T x) {
  if constexpr (std::integral<T>) {
    return false;
  } else if constexpr (!Binary32Or64<T>) {
    return is_nan(static_cast<double>(x));
  } else if constexpr (assumes_finite_math) {
    return FloatBits<T>::magnitude_of(x) > FloatBits<T>::infinity;
  } else {
    return Kokkos::isnan(x);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(T x) {
  if constexpr (std::integral<T>) {
    return true;
  } else if constexpr (!Binary32Or64<T>) {
    return is_finite(static_cast<double>(x));
  } else if constexpr (assumes_finite_math) {
    return FloatBits<T>::magnitude_of(x) < FloatBits<T>::infinity;
  } else {
    return Kokkos::isfinite(x);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_infinite(T x) {
  return !is_finite(x) && !is_nan(x);
}

/// Whether the sign bit is set, as it is in -0.0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool has_minus_sign(T x) {
  if constexpr (Binary32Or64<T>) {
    return (FloatBits<T>::of(x) & FloatBits<T>::sign) != 0;
  } else {
    return has_minus_sign(static_cast<double>(x));
  }
}

} // namespace sporos::detail
