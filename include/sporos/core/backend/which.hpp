// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Macros.hpp>

// Each header of this folder takes its primitives from `cuda/`, `hip/` or `portable/`, by these
// macros. The portable ones need only Kokkos, serve the host too, and say what each primitive
// means.

// The build's GPU. Both passes of the compiler see the same.
#if defined(SPOROS_PORTABLE_GPU)
#elif defined(KOKKOS_ENABLE_CUDA)
#define SPOROS_BACKEND_CUDA
#elif defined(KOKKOS_ENABLE_HIP) &&                                                                \
    (defined(KOKKOS_ARCH_AMD_GFX90A) || defined(KOKKOS_ARCH_AMD_GFX942) ||                         \
     defined(KOKKOS_ARCH_AMD_GFX942_APU))
#define SPOROS_BACKEND_HIP
#endif

/// `__CUDA_ARCH__` in device code that may use CUDA's primitives, and else 0.
#if defined(SPOROS_BACKEND_CUDA) && defined(__CUDA_ARCH__)
#define SPOROS_CUDA_ARCH __CUDA_ARCH__
#else
#define SPOROS_CUDA_ARCH 0
#endif

#if defined(SPOROS_BACKEND_HIP) && defined(__HIP_DEVICE_COMPILE__)
#define SPOROS_HIP_DEVICE
#endif
