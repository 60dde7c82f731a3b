// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack_type.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace sporos::detail {

template <std::size_t Bytes>
using MemoryWord = std::conditional_t<
    Bytes >= 16, uint4,
    std::conditional_t<Bytes == 8, uint2,
                       std::conditional_t<Bytes == 4, unsigned,
                                          std::conditional_t<Bytes == 2, unsigned short, char>>>>;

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

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T peek(T const* cell) {
  return __ldca(cell);
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch(void const* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_constant(T const* from) {
  return __ldg(from);
}

} // namespace sporos::detail
