// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Finds the zeros of a mask, or of weights, while a GPU's thread waits for its slots. Bytes are too
// narrow for asynchronous copies, so those of many slots are read into registers at once.

namespace sporos::detail::softmax {

/// For an element of a mask or of weights.
template <class U>
KOKKOS_FORCEINLINE_FUNCTION bool leaves_out(U element) {
  if constexpr (std::integral<U>) {
    return element == 0;
  } else {
    return widen(element) == 0;
  }
}

/// Calls `use(k, read(k))` for each slot. A whole batch is read before any of it is used.
template <int Batch, class Read, class Use>
KOKKOS_FORCEINLINE_FUNCTION void in_batches(int from, int to, Read read, Use use) {
  SPOROS_NO_UNROLL
  for (int first = from; first < to; first += Batch) {
    decltype(read(0)) held[Batch];
    SPOROS_UNROLL
    for (int n = 0; n < Batch; ++n) held[n] = read(Kokkos::min(first + n, to - 1));
    wait_for_copies();
    SPOROS_UNROLL
    for (int n = 0; n < Batch; ++n) {
      if (first + n < to) use(first + n, held[n]);
    }
  }
}

/// The elements beside slots of `Size` entries: those of slot `k` lie `stride` apart from
/// `start(k)` on. About `Registers` of them are in flight.
template <int Size, int Registers, class Start>
struct Zeros {
  using Element = std::remove_cvref_t<decltype(*std::declval<Start>()(0))>;

  Start start;
  Index stride;
  bool is_in_step; ///< whether the starts are multiples of `Size` apart

  /// Calls `hide(k, i)` for each entry `i` of a slot `k` that is left out, once that has arrived.
  template <class Hide>
  KOKKOS_FORCEINLINE_FUNCTION void find(int from, int to, Hide hide) const {
    if (from >= to) return;
    if (Size == 1 || stride == 0) return by_slots(from, to, hide);
    if constexpr (sizeof(Element) == 1 && Size > 1) {
      if (stride == 1 && is_in_step && reinterpret_cast<std::uintptr_t>(start(from)) % Size == 0)
        return by_words(from, to, hide);
    }
    by_entries(from, to, hide);
  }

private:
  static constexpr int elements = sizeof(Element) > 4 ? Registers / 2 : Registers;
  /// Of a batch that takes one load a slot. More would be much code for wide slots.
  static constexpr int slots = elements / (Size > 4 ? 4 : 2);

  template <class Hide>
  KOKKOS_FORCEINLINE_FUNCTION void by_slots(int from, int to, Hide hide) const {
    in_batches<slots>(
        from, to, [&](int k) { return *start(k); },
        [&](int k, Element element) {
          if (!leaves_out(element)) return;
          SPOROS_UNROLL
          for (int i = 0; i < Size; ++i) hide(k, i);
        });
  }

  template <class Hide>
  KOKKOS_FORCEINLINE_FUNCTION void by_words(int from, int to, Hide hide) const {
    using Word = std::conditional_t<Size == 8, std::uint64_t,
                                    std::conditional_t<Size == 4, std::uint32_t, std::uint16_t>>;
    in_batches<slots>(
        from, to, [&](int k) { return *reinterpret_cast<Word const*>(start(k)); },
        [&](int k, Word word) {
          SPOROS_UNROLL
          for (int i = 0; i < Size; ++i) {
            if ((word & (Word{0xff} << (8 * i))) == 0) hide(k, i);
          }
        });
  }

  template <class Hide>
  KOKKOS_FORCEINLINE_FUNCTION void by_entries(int from, int to, Hide hide) const {
    using Held = Kokkos::Array<std::conditional_t<sizeof(Element) == 1, unsigned, Element>, Size>;
    auto const read = [&](int k) {
      Held held;
      Element const* element = start(k);
      SPOROS_UNROLL
      for (int i = 0; i < Size; ++i, element += stride) held[i] = *element;
      return held;
    };
    in_batches<elements / Size>(from, to, read, [&](int k, Held const& held) {
      SPOROS_UNROLL
      for (int i = 0; i < Size; ++i) {
        if (leaves_out(held[i])) hide(k, i);
      }
    });
  }
};

} // namespace sporos::detail::softmax
