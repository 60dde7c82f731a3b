// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/version.h>

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <cstring>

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

/// Unrolls a loop over a small array on the host too, where that lets g++ drop the derivatives that
/// are known to be absent. nvcc does not hand this pragma on to the host compiler.
#if defined(__CUDACC__) || defined(__HIP_DEVICE_COMPILE__) || !defined(__GNUC__)
#define SPOROS_UNROLL_SMALL SPOROS_UNROLL
#else
#define SPOROS_UNROLL_SMALL _Pragma("GCC unroll 16")
#endif

/// For the small functions of which a derivative is made. A tape stays in a GPU's registers only if
/// all of them are inlined. On the host, forcing that would only slow unoptimised builds down, and
/// an unoptimised HIP kernel would outgrow its 128 KiB of stack.
#if defined(__CUDA_ARCH__) || (defined(__HIP_DEVICE_COMPILE__) && defined(__OPTIMIZE__))
#define SPOROS_INLINE KOKKOS_FORCEINLINE_FUNCTION
#else
#define SPOROS_INLINE KOKKOS_INLINE_FUNCTION
#endif

/// For a long function that stays a call even under `SPOROS_FLATTEN`.
#ifdef __CUDA_ARCH__
#define SPOROS_OUT_OF_LINE KOKKOS_FUNCTION __noinline__
#elif defined(__GNUC__)
#define SPOROS_OUT_OF_LINE __attribute__((noinline)) KOKKOS_FUNCTION
#else
#define SPOROS_OUT_OF_LINE KOKKOS_FUNCTION
#endif

/// For a step that many functions share. A call would cost a GPU's kernel local memory.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_APART_ON_HOST SPOROS_INLINE
#else
#define SPOROS_APART_ON_HOST SPOROS_OUT_OF_LINE
#endif

/// The same for a short one that is seldom taken.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_SELDOM SPOROS_INLINE
#elif defined(__GNUC__)
#define SPOROS_SELDOM __attribute__((cold)) SPOROS_OUT_OF_LINE
#else
#define SPOROS_SELDOM SPOROS_OUT_OF_LINE
#endif

/// Inlines all that a function calls on the host, a user's code too.
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define SPOROS_FLATTEN __attribute__((flatten))
#else
#define SPOROS_FLATTEN
#endif

/// `std::memcpy` for kernels. HIP's is a loop over bytes, which clang 21 fails to compile at `-O1`
/// where it reads a kernel's argument.
#ifdef __HIP_DEVICE_COMPILE__
#define SPOROS_MEMCPY __builtin_memcpy
#else
#define SPOROS_MEMCPY std::memcpy
#endif

/// Declares an option that a kernel may pass by reference.
#ifdef __CUDA_ARCH__
#define SPOROS_TAG __device__ constexpr
#else
#define SPOROS_TAG inline constexpr
#endif

/// Lets the next template call host functions, in instances that only the host runs.
#ifdef __NVCC__
#define SPOROS_MAY_CALL_HOST _Pragma("nv_exec_check_disable")
#else
#define SPOROS_MAY_CALL_HOST
#endif

namespace sporos {

/// The type of every extent, position and offset.
using Index = std::int64_t;

/// The largest rank of an array or of a selection.
inline constexpr int max_rank = 6;

namespace detail {

/// Whether this pass of the compiler makes code for a GPU.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

KOKKOS_FORCEINLINE_FUNCTION constexpr Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

} // namespace detail
} // namespace sporos
