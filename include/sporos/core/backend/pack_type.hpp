// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace sporos::detail {

/// The widest load or store of a thread.
inline constexpr std::size_t pack_bytes = 16;

/// Neighbouring elements that move in as few instructions as possible.
template <class T, int N>
struct alignas(N == 1 ? alignof(T)
                      : (N * sizeof(T) < pack_bytes ? N * sizeof(T) : pack_bytes)) Pack {
  T entry[N];
};

// For casts between packs. Under HIP, Kokkos's would keep each byte in a register of its own.
#ifdef __HIP_DEVICE_COMPILE__
using std::bit_cast;
#else
using Kokkos::bit_cast;
#endif

/// Whether packs of `N` may be loaded at `data` plus any multiple of `stride`.
template <class T, int N>
bool holds_packs(void const* data, Index stride = 0) {
  constexpr std::size_t alignment = alignof(Pack<T, N>);
  return reinterpret_cast<std::uintptr_t>(data) % alignment == 0 &&
         static_cast<std::size_t>(stride) * sizeof(T) % alignment == 0;
}

} // namespace sporos::detail
