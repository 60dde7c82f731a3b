// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>

#include "softmax/job.hpp"
#include "softmax/tuning.hpp"
#include "softmax/zeros.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sporos::detail::softmax {

/// What one thread holds of a long contiguous row: packs in scratch of its own, and for an adjoint
/// more in registers. The entries before the row's first whole line and after its last whole pack
/// go one each to the threads of the first team.
template <class T, bool ReadsOutput, bool IsMasked>
class RowPart {
  static_assert(!ReadsOutput || !IsMasked, "a mask is applied in scratch, not in registers");
  static constexpr int size = pack_bytes / sizeof(T);
  static constexpr int held = ReadsOutput ? tuning::held_packs : 0;
  /// An exponential in `double` costs more than a trip to scratch.
  static constexpr bool keeps_terms = sizeof(T) == 8 && !ReadsOutput;
  using Slot = Pack<T, size>;
  /// Half precision stays in pairs until it is used.
  using Raw = std::conditional_t<sizeof(T) == 2, Pack<std::uint32_t, size / 2>, Slot>;

public:
  using Real = Widened<T>;
  using Sum = Summary<Real>;

  Rule<Real, HardwareExp> rule;

  /// Starts the loads.
  KOKKOS_FORCEINLINE_FUNCTION RowPart(SoftmaxJob const& job, Index row, int part,
                                      std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)}, problem_(job.problem),
        slots_(reinterpret_cast<Slot*>(scratch) + thread), pitch_(job.tiling.shape.team_size),
        plane_(job.tiling.slots * pitch_), result_(start_of(operand::result, row)) {
    constexpr auto line = static_cast<std::uintptr_t>(tuning::line_bytes);
    auto const head =
        static_cast<int>(-reinterpret_cast<std::uintptr_t>(result_) % line / sizeof(T));
    Index const packs = (problem_.length - head) / size;
    Index const before = part * job.tiling.piece;
    first_ = head + ((before + thread) * size);
    auto const of_team = static_cast<int>(Kokkos::min(job.tiling.piece, packs - before));
    count_ = (of_team - thread + pitch_ - 1) >> job.depth_bits;
    single_ = thread < head ? thread : (packs * size) + thread;
    if (part > 0 || single_ >= problem_.length) single_ = -1;

    begin_copies();
    T const* const a = start_of(operand::first, row);
    T const* const b = ReadsOutput ? start_of(operand::second, row) : a;
    copy(a, held, slots_);
    if (ReadsOutput) copy(b, held, slots_ + plane_);
    if (adds()) copy(result_, 0, slots_ + (2 * plane_));
    SPOROS_UNROLL
    for (int k = 0; k != held; ++k) {
      held_a_[k] = k < count_ ? reinterpret_cast<Raw const*>(a + first_)[k * pitch_] : Raw{};
      held_b_[k] = k < count_ ? reinterpret_cast<Raw const*>(b + first_)[k * pitch_] : Raw{};
    }
    single_a_ = single_ >= 0 ? widen(a[single_]) : rule.absent(problem_.form);
    if (ReadsOutput && single_ >= 0) single_b_ = widen(b[single_]);
    if constexpr (IsMasked) apply_mask(row);
  }

  KOKKOS_FORCEINLINE_FUNCTION Sum summarise() {
    wait_for_copies();
    Sum own;
    if constexpr (!ReadsOutput) {
      own.max = Kokkos::fmax(own.max, single_a_);
      for_each_pack([&](Values const& x, Values const& /*b*/, int /*place*/) {
        SPOROS_UNROLL
        for (Real const entry : x.entry) own.max = Kokkos::fmax(own.max, entry);
      });
      own_max_ = own.max;
      Real const shift = rule.shift_for(own.max);
      if (is_logarithmic(problem_.form)) return {own.max, excess(shift)};
      own.sum = rule.decay(single_a_, shift);
      for_each_pack([&](Values terms, Values const& /*b*/, int place) {
        SPOROS_UNROLL
        for (Real& entry : terms.entry) own.sum += entry = rule.decay(entry, shift);
        if (keeps_terms) slots_[place] = narrow<T>(terms);
      });
    } else if (problem_.form == Form::softmax_adjoint) {
      add_outputs<Form::softmax_adjoint>(own);
    } else {
      add_outputs<Form::log_softmax_adjoint>(own);
    }
    return own;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Sum const& row) const {
    constexpr Form plain = ReadsOutput ? Form::softmax_adjoint : Form::softmax;
    constexpr Form logarithmic = ReadsOutput ? Form::log_softmax_adjoint : Form::log_softmax;
    problem_.form == plain ? write_as<plain>(row) : write_as<logarithmic>(row);
    if (IsMasked && Kokkos::isnan(row.sum)) restore_masked();
  }

private:
  using Values = Pack<Real, size>;
  using Registers = Raw[held > 0 ? held : 1];

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool adds() const {
    return ReadsOutput && problem_.adds;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* start_of(int which, Index row) const {
    return problem_.array<T>(which) + (row * problem_.outer.stride[0][which]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_mask(Index row) {
    Index const stride = problem_.along[operand::keep];
    keep_ = problem_.array<std::uint8_t>(operand::keep) +
            (row * problem_.outer.stride[0][operand::keep]);
    bool const hides_single = single_ >= 0 && is_masked(single_);
    auto const start = [first = keep_ + (first_ * stride), step = pitch_ * size * stride](int k) {
      return first + (k * step);
    };
    Zeros<size, tuning::long_mask_registers, decltype(start)> const zeros{start, stride, true};
    zeros.find(0, count_, [&](int k, int i) {
      slots_[k * pitch_].entry[i] = narrow<T>(minus_infinity<Real>());
    });
    if (hides_single) single_a_ = minus_infinity<Real>();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_masked(Index entry) const {
    return keep_[entry * problem_.along[operand::keep]] == 0;
  }

  /// A NaN has spread to every entry of its row, but masked ones are not part of the row.
  KOKKOS_FORCEINLINE_FUNCTION void restore_masked() const {
    auto const restore = [&](Index entry) {
      if (is_masked(entry)) result_[entry] = narrow<T>(rule.nothing(problem_.form));
    };
    SPOROS_NO_UNROLL
    for (int n = 0; n < count_ * size; ++n)
      restore(first_ + (n / size * pitch_ * size) + (n % size));
    if (single_ >= 0) restore(single_);
  }

  /// Copies the thread's packs from number `from` on.
  KOKKOS_FORCEINLINE_FUNCTION void copy(T const* row, int from, Slot* to) const {
    T const* source = row + first_ + (from * pitch_ * size);
    SPOROS_UNROLL_BY_4
    for (int k = from; k < count_; ++k, to += pitch_, source += pitch_ * size)
      copy_async(to, source);
  }

  /// Calls `f(a, b, place)`. Places count packs from the thread's first one.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(F f) const {
    SPOROS_UNROLL
    for (int k = 0; k != held; ++k) {
      if (k >= count_) continue;
      f(widen(detail::bit_cast<Slot>(held_a_[k])), widen(detail::bit_cast<Slot>(held_b_[k])),
        k * pitch_);
    }
    Slot const* slot = slots_;
    SPOROS_UNROLL_BY_2
    for (int k = held; k < count_; ++k, slot += pitch_)
      f(widen(slot[0]), ReadsOutput ? widen(slot[plane_]) : Values{}, k * pitch_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real excess(Real shift) const {
    Tally<Real> terms;
    terms.add(rule.decay(single_a_, shift));
    for_each_pack([&](Values const& x, Values const& /*b*/, int /*place*/) {
      SPOROS_UNROLL
      for (Real const entry : x.entry) terms.add(rule.decay(entry, shift));
    });
    return terms.excess();
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void add_outputs(Sum& own) const {
    rule.add(Which, own.max, own.sum, single_a_, single_b_);
    for_each_pack([&](Values const& y, Values const& dy, int /*place*/) {
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) rule.add(Which, own.max, own.sum, y.entry[i], dy.entry[i]);
    });
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void write_as(Sum const& sums) const {
    constexpr bool has_terms = keeps_terms && Which == Form::softmax;
    Normaliser<Real> const row = rule.normaliser(Which, sums);
    Real const factor = has_terms ? rule.result(Which, own_max_, 0, row) : 0;
    auto* const own = reinterpret_cast<Slot*>(result_ + first_);
    for_each_pack([&](Values values, Values const& dy, int place) {
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        Real& value = values.entry[i];
        value = has_terms ? value * factor : rule.result(Which, value, dy.entry[i], row);
      }
      if (adds()) {
        Values const old = widen(slots_[(2 * plane_) + place]);
        SPOROS_UNROLL
        for (int i = 0; i < size; ++i) values.entry[i] += old.entry[i];
      }
      own[place] = narrow<T>(values);
    });
    if (single_ < 0) return;
    Real const value = rule.result(Which, single_a_, single_b_, row);
    result_[single_] = narrow<T>(adds() ? value + widen(result_[single_]) : value);
  }

  RowProblem const& problem_;
  Slot* slots_;
  int pitch_; ///< from one of a thread's packs to its next
  int plane_; ///< from a slot to that of the next array
  T* result_;
  std::uint8_t const* keep_ = nullptr; ///< the row's mask
  Index first_ = 0;                    ///< the entry at which the thread's first pack begins
  int count_ = 0;                      ///< of its packs
  Index single_ = 0;                   ///< -1 if it has no single entry
  Real single_a_ = 0;
  Real single_b_ = 0;
  Real own_max_ = 0;
  Registers held_a_;
  Registers held_b_;
};

} // namespace sporos::detail::softmax
