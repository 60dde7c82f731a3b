// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

// How teams that are all resident pass values through global memory. The memory starts out blank,
// so each word tells by itself whether it has arrived, and no fence is needed.

namespace sporos::detail::board {

inline constexpr std::uint64_t blank = ~std::uint64_t{0};

template <class T>
inline constexpr int words_of = static_cast<int>(sizeof(T)) / 8;

/// Posts floating-point numbers. A word that looks blank goes as another NaN.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void post(void* place, T const& value) {
  constexpr int count = words_of<T>;
  std::uint64_t words[count];
  SPOROS_MEMCPY(words, &value, sizeof(T));
  SPOROS_UNROLL
  for (int i = 0; i < count; ++i)
    static_cast<std::uint64_t volatile*>(place)[i] = words[i] == blank ? blank >> 1U : words[i];
}

/// What is posted at `place`. If it `waits`, that is never blank. Values of 16 bytes or more are
/// aligned to 16.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read(void const* place, bool waits) {
  constexpr int count = words_of<T>;
  auto const* const posted = static_cast<std::uint64_t const volatile*>(place);
  std::uint64_t words[count];
  for (bool is_missing = true; is_missing; is_missing = is_missing && waits) {
    SPOROS_UNROLL
    for (int i = 0; i < count; ++i) {
#if SPOROS_CUDA_ARCH
      if constexpr (count % 2 == 0) {
        if (i % 2 == 0) {
          asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                       : "=l"(words[i]), "=l"(words[i + 1])
                       : "l"(posted + i));
        }
        continue;
      }
#endif
      words[i] = posted[i];
    }
    is_missing = false;
    SPOROS_UNROLL
    for (std::uint64_t const word : words) is_missing = is_missing || word == blank;
  }
  T value;
  SPOROS_MEMCPY(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Teams draw their units of work in order, and only when they have nothing left to wait for. So
/// the first units that depend on each other always find teams, if the league has that many.
KOKKOS_FORCEINLINE_FUNCTION Index draw_ticket(std::uint64_t* counter) {
  return static_cast<Index>(Kokkos::atomic_fetch_add(counter, std::uint64_t{1}));
}

/// The counter started out blank, and each team began with the unit of its rank.
KOKKOS_FORCEINLINE_FUNCTION Index unit_of(Index ticket, Index league_size) {
  return league_size + ticket + 1;
}

} // namespace sporos::detail::board
