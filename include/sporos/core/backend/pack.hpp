// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack_type.hpp>
#include <sporos/core/backend/which.hpp>

// Loads and stores of a `Pack`, with hints for the caches.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/pack.hpp>
#else
#include <sporos/core/backend/portable/pack.hpp>
#endif

namespace sporos::detail {

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_strided(T const* from, Index stride) {
  Pack<T, N> pack;
  SPOROS_UNROLL
  for (int i = 0; i < N; ++i) pack.entry[i] = load_streaming<1>(from + (i * stride)).entry[0];
  return pack;
}

} // namespace sporos::detail
