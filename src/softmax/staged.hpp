// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/cuda/async_copy.hpp>
#include <sporos/core/cuda/reals.hpp>

#include "softmax/kernel.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

// The GPU's main worker, for arrays of one type. A thread copies its slots into scratch of its own,
// all in flight at once, and reads them from there, so a tile that fits is read from memory once.

namespace sporos::detail::rowwise {

template <class T, Packing How, bool ReadsOutput>
class Staged {
  static constexpr int size = How == Packing::none ? 1 : pack_bytes / sizeof(T);
  static constexpr int along = How == Packing::along ? size : 1;
  using Slot = Pack<T, size>;

public:
  using Real = Widened<T>;
  using Sum = Summary<Real>;
  static constexpr int columns = size / along;
  static constexpr int summaries = columns;
  /// Each column takes registers for its sums, and fewer than these bounds leave would spill.
  static constexpr int least_resident =
      sizeof(Real) * columns >= 32 ? 2 : (sizeof(Real) * columns > 4 ? 3 : 4);
  static constexpr bool on_host = false;

  Rule<Real, HardwareExp> rule;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool is_of_inputs(int /*i*/) { return !ReadsOutput; }

  KOKKOS_FORCEINLINE_FUNCTION Staged(Job const& job, Piece const& piece, int level,
                                     std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)}, problem_(job.problem), piece_(piece),
        slots_(reinterpret_cast<Slot*>(scratch) + thread), pitch_(job.tiling.shape.team_size),
        plane_(job.tiling.slots * pitch_), step_(along << job.depth_bits),
        start_(piece.begin + (Index{level} * along)) {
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
    int const from = along > 1 ? Kokkos::max(whole_from_ - round, 0) : 0;
    int const to = along > 1 ? Kokkos::min(whole_to_ - round, slots) : slots;
    begin_copies();
    copy(operand::first, slots_, round, from, to);
    if (ReadsOutput) copy(operand::second, slots_ + plane_, round, from, to);
    if (with_old) copy(operand::result, old(), round, from, to);
    if constexpr (along > 1) {
      SPOROS_NO_UNROLL
      for (int k = from > 0 ? 0 : to; k < slots; k = Kokkos::max(k + 1, to))
        load_edge(round, k, with_old);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void await(int round, int slots) const {
    wait_for_copies();
    if (problem_.has(operand::keep) || piece_.is_left_out) hide(round, slots);
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb(int round, int slots, Sum (&sums)[columns]) const {
    if constexpr (!ReadsOutput) {
      absorb_inputs(round, slots, sums);
    } else if (problem_.form == Form::softmax_adjoint) {
      absorb_outputs<Form::softmax_adjoint>(slots, sums);
    } else {
      absorb_outputs<Form::log_softmax_adjoint>(slots, sums);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit(int round, int slots, Sum const (&sums)[columns]) const {
    if constexpr (ReadsOutput) {
      if (problem_.form == Form::softmax_adjoint)
        return emit_as<Form::softmax_adjoint>(round, slots, sums);
      emit_as<Form::log_softmax_adjoint>(round, slots, sums);
    } else {
      if (problem_.form == Form::logsumexp_adjoint)
        return emit_as<Form::logsumexp_adjoint>(round, slots, sums);
      if (problem_.form == Form::softmax) {
        emit_as<Form::softmax>(round, slots, sums);
      } else {
        emit_as<Form::log_softmax>(round, slots, sums);
      }
      if (problem_.has(operand::keep)) restore_masked(round, slots, sums);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_sums(Sum const (&sums)[columns]) const {
    if constexpr (!ReadsOutput) {
      SPOROS_UNROLL
      for (int c = 0; c < columns; ++c) per_row(c) = narrow<T>(rule.logsumexp(sums[c]));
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

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T& per_row(int column) const {
    constexpr int which = operand::per_row;
    return problem_.array<T>(which)[piece_.at[which] + (column * problem_.across[which])];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slot* old() const {
    return slots_ + ((ReadsOutput ? 2 : 1) * plane_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_inside(Index entry) const {
    return along == 1 || (entry >= piece_.begin && entry < piece_.end);
  }

  /// Whether element `i` of a slot is in the row, and the mask leaves it out.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_hidden(int slot, int i) const {
    constexpr int which = operand::keep;
    Index const own = entry(slot) + (along > 1 ? i : 0);
    if (!is_inside(own)) return false;
    if (piece_.is_left_out) return true;
    Index const offset = ((along > 1 ? own : problem_.position(own)) * problem_.along[which]) +
                         (columns > 1 ? i * problem_.across[which] : 0);
    return problem_.array<std::uint8_t>(which)[piece_.at[which] + offset] == 0;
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
    slots_[k * pitch_] = read(operand::first, rule.absent(problem_.form));
    if (ReadsOutput) slots_[plane_ + (k * pitch_)] = read(operand::second, 0);
    if (with_old) old()[k * pitch_] = read(operand::result, 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void hide(int round, int slots) const {
    T const absent = narrow<T>(rule.absent(problem_.form));
    SPOROS_NO_UNROLL
    for (int k = 0; k < slots; ++k) {
      bool hidden[size];
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) hidden[i] = is_hidden(round + k, i);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        if (hidden[i]) slots_[k * pitch_].entry[i] = absent;
        if (hidden[i] && ReadsOutput) slots_[plane_ + (k * pitch_)].entry[i] = T{};
      }
    }
  }

  /// A NaN has spread to every entry of its row, but masked ones are not part of the row.
  KOKKOS_FORCEINLINE_FUNCTION void restore_masked(int round, int slots,
                                                  Sum const (&sums)[columns]) const {
    Real all = 0;
    SPOROS_UNROLL
    for (Sum const& sum : sums) all += sum.sum;
    if (!Kokkos::isnan(all)) return;
    SPOROS_NO_UNROLL
    for (int n = 0; n < slots * size; ++n) {
      if (!is_hidden(round + (n / size), n % size)) continue;
      address_of(operand::result, entry(round + (n / size)))[n % size] =
          narrow<T>(rule.nothing(problem_.form));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb_inputs(int round, int slots, Sum (&sums)[columns]) const {
    Real max[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) max[c] = sums[c].max;
    SPOROS_UNROLL_BY_2
    for (int k = 0; k < slots; ++k) {
      auto const x = widen(slots_[k * pitch_]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) max[i / along] = Kokkos::fmax(max[i / along], x.entry[i]);
    }
    Real sum[columns] = {};
    Real shift[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) shift[c] = rule.shift_for(max[c]);
    SPOROS_UNROLL_BY_2
    for (int k = 0; k < slots; ++k) {
      auto const x = widen(slots_[k * pitch_]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) sum[i / along] += rule.decay(x.entry[i], shift[i / along]);
    }
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) {
      if (round > 0) rule.raise(sums[c], max[c]);
      sums[c] = {max[c], sums[c].sum + sum[c]};
    }
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void absorb_outputs(int slots, Sum (&sums)[columns]) const {
    Real sum[columns] = {};
    SPOROS_UNROLL_BY_2
    for (int k = 0; k < slots; ++k) {
      auto const y = widen(slots_[k * pitch_]);
      auto const dy = widen(slots_[plane_ + (k * pitch_)]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        rule.add(Which, sums[i / along].max, sum[i / along], y.entry[i], dy.entry[i]);
    }
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) sums[c].sum += sum[c];
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void emit_as(int round, int slots, Sum const (&sums)[columns]) const {
    Normaliser<Real> rows[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) {
      bool const has_ds = Which == Form::logsumexp_adjoint && !piece_.is_left_out;
      rows[c] = rule.normaliser(Which, sums[c], has_ds ? widen(per_row(c)) : Real{1});
    }
    Index const stride = step_ * (along > 1 ? 1 : problem_.along[operand::result]);
    bool const is_reordered = along == 1 && problem_.ragged.order != nullptr;
    T* target = address_of(operand::result, entry(round));
    SPOROS_NO_UNROLL
    for (int k = 0; k < slots; ++k, target += stride) {
      if (is_reordered) target = address_of(operand::result, entry(round + k));
      auto values = widen(slots_[k * pitch_]);
      auto const dy = ReadsOutput ? widen(slots_[plane_ + (k * pitch_)]) : values;
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        values.entry[i] = rule.result(Which, values.entry[i], dy.entry[i], rows[i / along]);
      if (is_adjoint(Which) && problem_.adds) {
        auto const before = widen(old()[k * pitch_]);
        SPOROS_UNROLL
        for (int i = 0; i < size; ++i) values.entry[i] += before.entry[i];
      }
      store(target, round + k, narrow<T>(values));
    }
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

  Problem const& problem_;
  Piece const& piece_;
  Slot* slots_;
  int pitch_; ///< from one of a thread's slots to its next
  int plane_; ///< from a slot to that of the next array
  int step_;
  Index start_;
  int whole_from_; ///< the slots that lie wholly inside the piece
  int whole_to_;
};

} // namespace sporos::detail::rowwise
