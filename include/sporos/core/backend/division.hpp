// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// `n / divisor`, which is also the high half of `n * reciprocal`, shifted.
KOKKOS_FORCEINLINE_FUNCTION Index divide(Index n, [[maybe_unused]] Index divisor,
                                         [[maybe_unused]] std::uint64_t reciprocal,
                                         [[maybe_unused]] int shift) {
#if SPOROS_CUDA_ARCH || defined(SPOROS_HIP_DEVICE)
  return static_cast<Index>(__umul64hi(n, reciprocal) >> shift);
#else
  return n / divisor;
#endif
}

} // namespace sporos::detail
