// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/opaque.hpp>
#include <sporos/core/config.hpp>

#include <cstdint>

namespace sporos::detail {

/// An offset that was computed in 32 bits. Left to itself, nvcc would do that arithmetic in 64.
KOKKOS_FORCEINLINE_FUNCTION Index from_narrow(std::uint32_t offset) {
  forget_origin(offset);
  return offset;
}

} // namespace sporos::detail
