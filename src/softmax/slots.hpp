// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>

#include "softmax/kernel.hpp"
#include "softmax/tuning.hpp"
#include "softmax/zeros.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail::softmax {

/// Moves one thread's share of a tile between memory and scratch of its own, a round at a time.
/// What lies outside the piece or is masked arrives as an entry that counts for nothing.
/// Only one that `Selects` looks for a mask and weights.
template <class T, Packing How, bool ReadsOutput, bool Selects>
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
        pitch_(job.tiling.shape.team_size), plane_(job.tiling.slots * pitch_), thread_(thread),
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
    if (is_masked()) hide_zeros<std::uint8_t>(operand::keep, round, slots);
    if constexpr (Selects && ReadsOutput) {
      if (problem_.has(operand::weights)) hide_zeros<T>(operand::weights, round, slots);
    }
    wait_for_copies();
    if (piece_.is_left_out) {
      SPOROS_NO_UNROLL
      for (int n = 0; n < slots * size; ++n) hide(n / size, n % size);
    }
  }

  /// Calls `f(k)` for each slot of a round, with as many reads in flight as their size allows.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each(int slots, F f) {
    if constexpr (size == 1) {
      SPOROS_UNROLL_BY_4
      for (int k = 0; k < slots; ++k) f(k);
    } else {
      SPOROS_UNROLL_BY_2
      for (int k = 0; k < slots; ++k) f(k);
    }
  }

  /// A slot of x or y, of dy, and of the old results.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& a(int k) const { return slots_[k * pitch_]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& b(int k) const {
    return slots_[plane_ + (k * pitch_)];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& before(int k) const { return old()[k * pitch_]; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Pack<Real, size> weights(int k) const {
    if (!has_one_weight()) return widen(weight_slot(k));
    Pack<Real, size> same;
    SPOROS_UNROLL
    for (Real& entry : same.entry) entry = widen(one_weight(k));
    return same;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_weighted() const {
    return Selects && !ReadsOutput && problem_.has(operand::weights);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_masked() const {
    return Selects && problem_.has(operand::keep);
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
    if (size == 1 && !is_reordered) {
      return for_each(slots, [&](int k) {
        store(target, round + k, narrow<T>(results(k)));
        target += stride;
      });
    }
    SPOROS_NO_UNROLL
    for (int k = 0; k < slots; ++k, target += stride) {
      if (size == 1 || is_reordered) target = address_of(operand::result, entry(round + k));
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

  /// The weights come last in scratch. Where they are the same for a whole slot, it has only one.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_one_weight() const {
    return How == Packing::across && problem_.shares_weights();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot& weight_slot(int k) const {
    return slots_[((problem_.adds ? 2 : 1) * plane_) + (k * pitch_)];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T& one_weight(int k) const {
    return reinterpret_cast<T*>(&weight_slot(0) - thread_)[thread_ + (k * pitch_)];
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
    Index const place = along > 1 ? entry(slot) : problem_.position(entry(slot));
    return problem_.array<U>(which) + piece_.at[which] + (place * problem_.along[which]) +
           (i * stride_in_slot(which));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index stride_in_slot(int which) const {
    return along > 1 ? problem_.along[which] : problem_.across[which];
  }

  /// Whether the slots lie whole slots apart in an array in which their elements are neighbours.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_in_step(int which) const {
    return along > 1 || problem_.along[which] % size == 0;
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
    if (is_weighted()) weight_slot(k) = {};
    if (with_old) before(k) = read(operand::result, 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_weights(int round, int slots) const {
    constexpr int which = operand::weights;
    begin_copies();
    if (has_one_weight()) {
      SPOROS_UNROLL_BY_2
      for (int k = 0; k < slots; ++k)
        copy_async(reinterpret_cast<Pack<T, 1>*>(&one_weight(k)), beside<T>(which, round + k, 0));
      return;
    }
    auto const start = reinterpret_cast<std::uintptr_t>(beside<T>(which, round, 0));
    if (size == 1 || stride_in_slot(which) != 1 || !is_in_step(which) ||
        start % sizeof(Slot) != 0) {
      copy_weights_by<1>(round, slots);
    } else if (along > 1 && problem_.length >= tuning::uncached_weights) {
      copy_weights_by<size>(round, slots);
    } else {
      copy_weights_by<(size + 1) / 2>(round, slots);
    }
    for_each_at_edges(round, slots, [&](int k, int i) {
      copy_async(reinterpret_cast<Pack<T, 1>*>(&weight_slot(k)) + i,
                 beside<T>(which, round + k, i));
    });
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void copy_weights_by(int round, int slots) const {
    Index const stride = Count > 1 ? Count : stride_in_slot(operand::weights);
    SPOROS_NO_UNROLL
    for (int k = first_whole(round); k < end_of_whole(round, slots); ++k) {
      T const* source = beside<T>(operand::weights, round + k, 0);
      SPOROS_UNROLL
      for (int i = 0; i < size / Count; ++i, source += stride)
        copy_async(reinterpret_cast<Pack<T, Count>*>(&weight_slot(k)) + i, source);
    }
  }

  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION void hide_zeros(int which, int round, int slots) const {
    auto const start = [&](int k) { return beside<U>(which, round + k, 0); };
    Zeros<size, tuning::tile_mask_registers, decltype(start)> const zeros{
        start, stride_in_slot(which), is_in_step(which)};
    zeros.find(first_whole(round), end_of_whole(round, slots), [&](int k, int i) { hide(k, i); });
    wait_for_copies();
    for_each_at_edges(round, slots, [&](int k, int i) {
      if (leaves_out(*beside<U>(which, round + k, i))) hide(k, i);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void hide(int k, int i) const {
    a(k).entry[i] = narrow<T>(Rule<Real>::absent(problem_.form));
    if (ReadsOutput) b(k).entry[i] = T{};
    if (is_weighted()) *(has_one_weight() ? &one_weight(k) : weight_slot(k).entry + i) = T{};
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
  int thread_;
  int step_;
  Index start_;
  int whole_from_; ///< the slots that lie wholly inside the piece
  int whole_to_;
};

} // namespace sporos::detail::softmax
