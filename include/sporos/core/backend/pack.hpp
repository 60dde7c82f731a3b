// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace sporos::detail {

/// The widest load or store of a thread.
inline constexpr std::size_t pack_bytes = 16;

/// Neighbouring elements that move in as few instructions as possible.
template <class T, int N>
struct alignas(N == 1 ? alignof(T)
                      : (N * sizeof(T) < pack_bytes ? N * sizeof(T) : pack_bytes)) Pack {
  T entry[N];
};

/// Whether packs of `N` may be loaded at `data` plus any multiple of `stride`.
template <class T, int N>
bool holds_packs(void const* data, Index stride = 0) {
  constexpr std::size_t alignment = alignof(Pack<T, N>);
  return reinterpret_cast<std::uintptr_t>(data) % alignment == 0 &&
         static_cast<std::size_t>(stride) * sizeof(T) % alignment == 0;
}

#ifdef __CUDA_ARCH__

template <std::size_t Bytes>
using MemoryWord = std::conditional_t<
    Bytes >= 16, uint4,
    std::conditional_t<Bytes == 8, uint2,
                       std::conditional_t<Bytes == 4, unsigned,
                                          std::conditional_t<Bytes == 2, unsigned short, char>>>>;

/// Loads data that is read once, and tells the caches to drop it first.
template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_streaming(T const* from) {
  using Word = MemoryWord<alignof(Pack<T, N>)>;
  constexpr int count = sizeof(Pack<T, N>) / sizeof(Word);
  Word words[count];
  SPOROS_UNROLL
  for (int i = 0; i < count; ++i) words[i] = __ldcs(reinterpret_cast<Word const*>(from) + i);
  Pack<T, N> pack;
  std::memcpy(static_cast<void*>(&pack), words, sizeof(pack));
  return pack;
}

/// Stores data that the kernel does not read again.
template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION void store_streaming(T* to, Pack<T, N> const& pack) {
  using Word = MemoryWord<alignof(Pack<T, N>)>;
  constexpr int count = sizeof(Pack<T, N>) / sizeof(Word);
  Word words[count];
  std::memcpy(words, &pack, sizeof(pack));
  SPOROS_UNROLL
  for (int i = 0; i < count; ++i) __stcs(reinterpret_cast<Word*>(to) + i, words[i]);
}

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load(T const* from) {
  return *reinterpret_cast<Pack<T, N> const*>(from);
}

/// Loads a cell that other threads update atomically. The value may be an old one.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T peek(T const* cell) {
  return __ldca(cell);
}

/// Asks for a line to be brought into the last-level cache, without waiting for it.
KOKKOS_FORCEINLINE_FUNCTION void prefetch(void const* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

#else

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load(T const* from) {
  Pack<T, N> pack;
  std::memcpy(static_cast<void*>(&pack), from, sizeof(pack));
  return pack;
}

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_streaming(T const* from) {
  return load<N>(from);
}

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION void store_streaming(T* to, Pack<T, N> const& pack) {
  std::memcpy(static_cast<void*>(to), &pack, sizeof(pack));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T peek(T const* cell) {
  return Kokkos::atomic_load(const_cast<T*>(cell));
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] void const* address) {
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address);))
}

#endif

template <int N, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_strided(T const* from, Index stride) {
  Pack<T, N> pack;
  SPOROS_UNROLL
  for (int i = 0; i < N; ++i) pack.entry[i] = load_streaming<1>(from + (i * stride)).entry[0];
  return pack;
}

} // namespace sporos::detail
