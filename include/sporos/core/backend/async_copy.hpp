// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/opaque.hpp>
#include <sporos/core/backend/which.hpp>

// Copies from global memory to team scratch that need no registers, so that a thread can have any
// number in flight. Where the hardware has none, they are ordinary loads and stores.

#if SPOROS_CUDA_ARCH >= 800
#include <sporos/core/backend/cuda/async_copy.hpp>
#else
#include <sporos/core/backend/portable/async_copy.hpp>
#endif

namespace sporos::detail {

/// Keeps the compiler from moving earlier reads of scratch past the copies that replace it.
KOKKOS_FORCEINLINE_FUNCTION void begin_copies() {
  forget_memory();
}

} // namespace sporos::detail
