// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstdint>

namespace sporos::detail {

/// An offset that was computed in 32 bits. Left to itself, nvcc would do that arithmetic in 64.
KOKKOS_FORCEINLINE_FUNCTION Index from_narrow(std::uint32_t offset) {
#ifdef __CUDA_ARCH__
  asm("" : "+r"(offset));
#endif
  return offset;
}

} // namespace sporos::detail
