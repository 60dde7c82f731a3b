// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// The compiler no longer knows how the number was computed.
KOKKOS_FORCEINLINE_FUNCTION void forget_origin(std::uint32_t& /*number*/) {}

/// It no longer knows that the numbers equal their earlier copies.
KOKKOS_FORCEINLINE_FUNCTION void forget_value(Index& /*number*/) {}
KOKKOS_FORCEINLINE_FUNCTION void forget_value(Index& /*number*/, int& /*other*/) {}

/// It reads again what was loaded or stored before.
KOKKOS_FORCEINLINE_FUNCTION void forget_memory() {}

} // namespace sporos::detail
