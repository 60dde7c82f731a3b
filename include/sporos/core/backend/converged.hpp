// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>

namespace sporos::detail::warp {

/// The sum over a whole warp, in every lane.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T sum(T value) {
  SPOROS_UNROLL
  for (int distance = size / 2; distance > 0; distance /= 2) value += read_across(value, distance);
  return value;
}

} // namespace sporos::detail::warp
