// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>

#include "softmax/kernel.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail::softmax {

/// Moves one thread's share of a tile between memory and scratch of its own, a round at a time.
/// What lies outside the piece or is masked arrives as an entry that counts for nothing.
template <class T, Packing How, bool ReadsOutput>
class ScratchSlots {
public:
  static constexpr int size = How == Packing::none ? 1 : pack_bytes / sizeof(T);
  static constexpr int along = How == Packing::along ? size : 1;
  using Slot = Pack<T, size>;
  using Real = Widened<T>;

  int count;

  KOKKOS_FORCEINLINE_FUNCTION ScratchSlots(SoftmaxJob const& job, Piece const& piece, int level,
                                           std::byte* scratch, int thread)
      : problem_(job.problem), piece_(piece), slots_(reinterpret_cast<Slot*>(scratch) + thread),
        pitch_(job.tiling.shape.team_size), plane_(job.tiling.slots * pitch_),
        step_(along << job.depth_bits), start_(piece.begin + (Index{level} * along)) {
    if constexpr (How == Packing::along) {
      auto const address =
          reinterpret_cast<std::uintptr_t>(address_of(operand::first, piece.begin));
      start_ -= static_cast<Index>(address % pack_bytes / sizeof(T));
    }
    Index const left = piece.begin < piece.end ? piece.end - start_ : 0;
    count = left > 0 ? static_cast<int>(((left - 1) / along) >> job.depth_bits) + 1 : 0;
    whole_from_ = start_ < piece.begin ? 1 : 0;
    whole_to_ = count > 0 && entry(count - 1) + along > piece.end ? count - 1 : count;
  }

  /// `for_results` also brings the old results, if the call adds to them.
  KOKKOS_FORCEINLINE_FUNCTION void load(int round, int slots, bool for_results) const {
    if (slots == 0) return;
    bool const with_old = for_results && problem_.adds;
    int const from = first_whole(round);
    int const to = end_of_whole(round, slots);
    begin_copies();
    copy(operand::first, slots_, round, from, to);
    if (ReadsOutput) copy(operand::second, slots_ + plane_, round, from, to);
    if (with_old) copy(operand::result, old(), round, from, to);
    if constexpr (along > 1) {
      SPOROS_NO_UNROLL
      for (int k = from > 0 ? 0 : to; k < slots; k = Kokkos::max(k + 1, to))
        load_edge(round, k, with_old);
    }
    if (is_weighted()) copy_weights(round, slots);
  }

  KOKKOS_FORCEINLINE_FUNCTION void await(int round, int slots) const {
    wait_for_copies();
    if (piece_.is_left_out) {
      SPOROS_NO_UNROLL
      for (int n = 0; n < slots * size; ++n) hide(n / size, n % size);
    } else if (problem_.has(operand::keep)) {
      apply_mask(round, slots);
    }
  }

  /// A slot of x or y, of dy or the weights, and of the old results.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& a(int k) const { return slots_[k * pitch_]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& b(int k) const {
    return slots_[plane_ + (k * pitch_)];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& before(int k) const { return old()[k * pitch_]; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_weighted() const {
    return !ReadsOutput && problem_.has(operand::weights);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T& per_row(int column) const {
    constexpr int which = operand::per_row;
    return problem_.array<T>(which)[piece_.at[which] + (column * problem_.across[which])];
  }

  template <class Results>
  KOKKOS_FORCEINLINE_FUNCTION void store_all(int round, int slots, Results results) const {
    Index const stride = step_ * (along > 1 ? 1 : problem_.along[operand::result]);
    bool const is_reordered = along == 1 && problem_.ragged.order != nullptr;
    T* target = address_of(operand::result, entry(round));
    SPOROS_NO_UNROLL
    for (int k = 0; k < slots; ++k, target += stride) {
      if (is_reordered) target = address_of(operand::result, entry(round + k));
      store(target, round + k, narrow<T>(results(k)));
    }
  }

  /// A NaN has spread to every entry of its row, but masked ones are not part of the row.
  KOKKOS_FORCEINLINE_FUNCTION void restore_masked(int round, int slots) const {
    SPOROS_NO_UNROLL
    for (int n = 0; n < slots * size; ++n) {
      int const slot = round + (n / size);
      if (is_inside(entry(slot) + (n % size)) &&
          *beside<std::uint8_t>(operand::keep, slot, n % size) == 0)
        address_of(operand::result, entry(slot))[n % size] =
            narrow<T>(Rule<Real>::nothing(problem_.form));
    }
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index entry(int slot) const {
    return start_ + (Index{slot} * step_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* address_of(int which, Index entry) const {
    Index const offset = along > 1 ? entry : problem_.position(entry) * problem_.along[which];
    return problem_.array<T>(which) + piece_.at[which] + offset;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot* old() const {
    return slots_ + ((ReadsOutput ? 2 : 1) * plane_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_inside(Index entry) const {
    return along == 1 || (entry >= piece_.begin && entry < piece_.end);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_whole(int round) const {
    return along > 1 ? Kokkos::max(whole_from_ - round, 0) : 0;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int end_of_whole(int round, int slots) const {
    return along > 1 ? Kokkos::min(whole_to_ - round, slots) : slots;
  }

  /// Where element `i` of a slot lies in the mask or the weights, which may have any strides.
  template <class U>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U const* beside(int which, int slot, int i) const {
    Index const stride = problem_.along[which];
    Index const place = along > 1 ? entry(slot) : problem_.position(entry(slot));
    return problem_.array<U>(which) + piece_.at[which] + (place * stride) +
           (i * (along > 1 ? stride : problem_.across[which]));
  }

  /// Calls `f(k, i)` for the row's elements in the slots that reach past its ends.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_at_edges(int round, int slots, F f) const {
    if constexpr (along > 1) {
      int const to = end_of_whole(round, slots);
      SPOROS_NO_UNROLL
      for (int k = first_whole(round) > 0 ? 0 : to; k < slots; k = Kokkos::max(k + 1, to)) {
        SPOROS_NO_UNROLL
        for (int i = 0; i < size; ++i) {
          if (is_inside(entry(round + k) + i)) f(k, i);
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy(int which, Slot* slots, int round, int from, int to) const {
    if (along > 1 || problem_.ragged.order == nullptr) {
      Index const stride = along > 1 ? 1 : problem_.along[which];
      T const* source =
          problem_.array<T>(which) + piece_.at[which] + (entry(round + from) * stride);
      SPOROS_UNROLL_BY_4
      for (int k = from; k < to; ++k, source += step_ * stride)
        copy_async(slots + (k * pitch_), source);
    } else {
      SPOROS_UNROLL_BY_4
      for (int k = from; k < to; ++k)
        copy_async(slots + (k * pitch_), address_of(which, entry(round + k)));
    }
  }

  /// A slot that reaches past an end of the piece is filled entry by entry.
  KOKKOS_FORCEINLINE_FUNCTION void load_edge(int round, int k, bool with_old) const {
    Index const first = entry(round + k);
    auto const read = [&](int which, Real otherwise) {
      Slot slot;
      T const* const source = address_of(which, first);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        slot.entry[i] = is_inside(first + i) ? source[i] : narrow<T>(otherwise);
      return slot;
    };
    a(k) = read(operand::first, Rule<Real>::absent(problem_.form));
    if (ReadsOutput) b(k) = read(operand::second, 0);
    if (is_weighted()) b(k) = {};
    if (with_old) before(k) = read(operand::result, 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_weights(int round, int slots) const {
    auto const bring = [&](int k, int i) {
      copy_async(reinterpret_cast<Pack<T, 1>*>(slots_ + plane_ + (k * pitch_)) + i,
                 beside<T>(operand::weights, round + k, i));
    };
    begin_copies();
    SPOROS_NO_UNROLL
    for (int k = first_whole(round); k < end_of_whole(round, slots); ++k) {
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) bring(k, i);
    }
    for_each_at_edges(round, slots, bring);
  }

  /// Bytes are too narrow for asynchronous copies, so those of several slots are read at once.
  KOKKOS_FORCEINLINE_FUNCTION void apply_mask(int round, int slots) const {
    constexpr int batch = size > 4 ? 1 : 3;
    auto const kept = [&](int k, int i) {
      return *beside<std::uint8_t>(operand::keep, round + k, i);
    };
    int const last = end_of_whole(round, slots) - 1;
    SPOROS_NO_UNROLL
    for (int first = first_whole(round); first <= last; first += batch) {
      std::uint8_t keep[batch * size];
      SPOROS_UNROLL
      for (int n = 0; n < batch * size; ++n)
        keep[n] = kept(Kokkos::min(first + (n / size), last), n % size);
      auto const replace = [&](Slot* plane, T absent) {
        SPOROS_UNROLL
        for (int n = 0; n < batch * size; ++n) {
          T& value = plane[Kokkos::min(first + (n / size), last) * pitch_].entry[n % size];
          if (keep[n] == 0) value = absent;
        }
      };
      replace(slots_, narrow<T>(Rule<Real>::absent(problem_.form)));
      if (ReadsOutput || is_weighted()) replace(slots_ + plane_, T{});
    }
    for_each_at_edges(round, slots, [&](int k, int i) {
      if (kept(k, i) == 0) hide(k, i);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void hide(int k, int i) const {
    a(k).entry[i] = narrow<T>(Rule<Real>::absent(problem_.form));
    if (ReadsOutput || is_weighted()) b(k).entry[i] = T{};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(T* target, int slot, Slot const& values) const {
    if (along == 1 || (slot >= whole_from_ && slot < whole_to_)) {
      *reinterpret_cast<Slot*>(target) = values;
    } else {
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        if (is_inside(entry(slot) + i)) target[i] = values.entry[i];
      }
    }
  }

  RowProblem const& problem_;
  Piece const& piece_;
  Slot* slots_;
  int pitch_; ///< from one of a thread's slots to its next
  int plane_; ///< from a slot to that of the next array
  int step_;
  Index start_;
  int whole_from_; ///< the slots that lie wholly inside the piece
  int whole_to_;
};

} // namespace sporos::detail::softmax
