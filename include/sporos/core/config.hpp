// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

/// Unrolls the next loop in device code, where an array stays in registers only if every
/// subscript is a constant.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_UNROLL _Pragma("unroll")
#define SPOROS_NO_UNROLL _Pragma("unroll 1")
#define SPOROS_UNROLL_BY_2 _Pragma("unroll 2")
#define SPOROS_UNROLL_BY_4 _Pragma("unroll 4")
#else
#define SPOROS_UNROLL
#define SPOROS_NO_UNROLL
#define SPOROS_UNROLL_BY_2
#define SPOROS_UNROLL_BY_4
#endif

/// For the small functions of which a derivative is made. A tape stays in a GPU's registers only if
/// all of them are inlined; on the host, forcing that would only slow unoptimised builds down.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_INLINE KOKKOS_FORCEINLINE_FUNCTION
#else
#define SPOROS_INLINE KOKKOS_INLINE_FUNCTION
#endif

namespace sporos {

/// The type of every extent, position and offset.
using Index = std::int64_t;

/// The largest rank of an array or of a selection.
inline constexpr int max_rank = 6;

namespace detail {

KOKKOS_FORCEINLINE_FUNCTION constexpr Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

} // namespace detail
} // namespace sporos
