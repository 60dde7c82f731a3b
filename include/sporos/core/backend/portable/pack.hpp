// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack_type.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// On a GPU, `from` and `to` have the alignment of their pack.
template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load(T const* from) {
  Pack<T, N> pack;
  if constexpr (on_device)
    from = static_cast<T const*>(__builtin_assume_aligned(from, alignof(Pack<T, N>)));
  SPOROS_MEMCPY(static_cast<void*>(&pack), from, sizeof(pack));
  return pack;
}

/// Loads data that is read once, which the caches may drop first.
template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_streaming(T const* from) {
  return load<N>(from);
}

/// Stores data that the kernel does not read again.
template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION void store_streaming(T* to, Pack<T, N> const& pack) {
  if constexpr (on_device) to = static_cast<T*>(__builtin_assume_aligned(to, alignof(Pack<T, N>)));
  SPOROS_MEMCPY(static_cast<void*>(to), &pack, sizeof(pack));
}

/// Loads a cell that other threads update atomically. The value may be an old one.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T peek(T const* cell) {
  return Kokkos::atomic_load(const_cast<T*>(cell));
}

/// Asks for a line to be brought into the last-level cache, without waiting for it.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] void const* address) {
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address);))
}

/// Loads data in global memory that no thread of the kernel writes.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_constant(T const* from) {
  return *from;
}

} // namespace sporos::detail
