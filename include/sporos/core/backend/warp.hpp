// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/config.hpp>

// Exchanges between the lanes of a warp, which has 32 under CUDA, 64 under HIP, and else one.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/warp.hpp>
#elif defined(SPOROS_HIP_DEVICE)
#include <sporos/core/backend/hip/warp.hpp>
#else
#include <sporos/core/backend/portable/warp.hpp>
#endif

namespace sporos::detail::warp {

KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) {
  return ballot(!vote) == 0;
}

} // namespace sporos::detail::warp
