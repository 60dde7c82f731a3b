// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/reals.hpp>

#include "softmax/gpu_exp.hpp"
#include "softmax/slots.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>

// The GPU's worker for tiles, for arrays of one type. A thread copies its slots into scratch of its
// own, all in flight at once, and reads them from there, so a tile that fits is read from memory
// once.

namespace sporos::detail::softmax {

/// The logarithmic forms have kernels of their own, since their sums need more registers.
/// So have the calls with a mask or weights, for which a kernel `Selects`.
template <class T, Packing How, bool ReadsOutput, bool IsLogarithmic, bool Selects>
class StagedTile {
  using Own = ScratchSlots<T, How, ReadsOutput, Selects>;
  static constexpr int size = Own::size;
  static constexpr int along = Own::along;
  /// An exponential in `double` costs more than a trip to scratch.
  static constexpr bool keeps_terms = sizeof(T) == 8 && !ReadsOutput && !IsLogarithmic;

public:
  using Real = Widened<T>;
  using Sum = Summary<Real>;
  static constexpr int columns = size / along;
  static constexpr int summaries = columns;
  /// Each column takes registers for its sums, and fewer than these bounds leave would spill.
  static constexpr int least_resident =
      sizeof(Real) * columns >= 32 ? 2 : (Selects || sizeof(Real) * columns > 4 ? 3 : 4);
  static constexpr bool on_host = false;
  static constexpr bool joins_in_pairs = IsLogarithmic;

  Rule<Real, GpuExp> rule;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool is_of_inputs(int /*i*/) { return !ReadsOutput; }

  KOKKOS_FORCEINLINE_FUNCTION void join_pair(Sum (&sums)[columns],
                                             Sum const (&others)[columns]) const {
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) rule.join_excess(sums[c], others[c]);
  }

  KOKKOS_FORCEINLINE_FUNCTION StagedTile(SoftmaxJob const& job, Piece const& piece, int level,
                                         std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)}, problem_(job.problem), piece_(piece),
        slots_(job, piece, level, scratch, thread) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count() const { return slots_.count; }

  KOKKOS_FORCEINLINE_FUNCTION void load(int round, int slots, bool for_results) {
    holds_terms_ = false;
    slots_.load(round, slots, for_results);
  }

  KOKKOS_FORCEINLINE_FUNCTION void await(int round, int slots) const { slots_.await(round, slots); }

  KOKKOS_FORCEINLINE_FUNCTION void absorb(int round, int slots, Sum (&sums)[columns]) {
    if constexpr (IsLogarithmic) {
      if (slots_.is_weighted()) return absorb_weighted_excess(slots, sums);
      absorb_excess(slots, sums);
    } else if constexpr (!ReadsOutput) {
      if (slots_.is_weighted()) return absorb_inputs<true>(round, slots, sums);
      absorb_inputs<false>(round, slots, sums);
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
      if constexpr (IsLogarithmic) {
        emit_as<Form::log_softmax>(round, slots, sums);
      } else if (slots_.is_weighted()) {
        if (problem_.form == Form::softmax) return emit_shares<Form::softmax>(round, slots, sums);
        return emit_shares<Form::logsumexp_adjoint>(round, slots, sums);
      } else if (problem_.form == Form::logsumexp_adjoint) {
        return emit_as<Form::logsumexp_adjoint>(round, slots, sums);
      } else if (keeps_terms && holds_terms_) {
        emit_terms(round, slots, sums);
      } else {
        emit_as<Form::softmax>(round, slots, sums);
      }
      if (slots_.is_masked() && has_nan(sums)) slots_.restore_masked(round, slots);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_sums(Sum const (&sums)[columns]) const {
    if constexpr (IsLogarithmic) {
      SPOROS_UNROLL
      for (int c = 0; c < columns; ++c) slots_.per_row(c) = narrow<T>(rule.logsumexp(sums[c]));
    }
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static bool has_nan(Sum const (&sums)[columns]) {
    Real all = 0;
    SPOROS_UNROLL
    for (Sum const& sum : sums) all += sum.sum;
    return Kokkos::isnan(all);
  }

  template <bool IsWeighted>
  KOKKOS_FORCEINLINE_FUNCTION void find_maxima(int slots, Real (&max)[columns]) const {
    Own::for_each(slots, [&](int k) {
      auto const x = widen(slots_.a(k));
      auto const w = IsWeighted ? slots_.weights(k) : x;
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        if (!IsWeighted || w.entry[i] != 0)
          max[i / along] = Kokkos::fmax(max[i / along], x.entry[i]);
      }
    });
  }

  template <bool IsWeighted>
  KOKKOS_FORCEINLINE_FUNCTION void absorb_inputs(int round, int slots, Sum (&sums)[columns]) {
    Real max[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) max[c] = sums[c].max;
    find_maxima<IsWeighted>(slots, max);
    holds_terms_ = keeps_terms && !IsWeighted && problem_.form == Form::softmax;
    Real sum[columns] = {};
    Real shift[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) shift[c] = rule.shift_for(max[c]);
    Own::for_each(slots, [&](int k) {
      auto terms = widen(slots_.a(k));
      auto const w = IsWeighted ? slots_.weights(k) : terms;
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        terms.entry[i] = rule.decay(terms.entry[i], shift[i / along]);
        if (!IsWeighted) sum[i / along] += terms.entry[i];
        if (IsWeighted && w.entry[i] != 0) sum[i / along] += w.entry[i] * terms.entry[i];
      }
      if (holds_terms_) slots_.a(k) = narrow<T>(terms);
    });
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) {
      if (round > 0) rule.raise(sums[c], max[c]);
      sums[c] = {max[c], sums[c].sum + sum[c]};
      terms_max_[c] = max[c];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb_excess(int slots, Sum (&sums)[columns]) const {
    Real max[columns];
    SPOROS_UNROLL
    for (Real& own : max) own = minus_infinity<Real>();
    find_maxima<false>(slots, max);
    Tally<Real> terms[columns];
    Own::for_each(slots, [&](int k) {
      auto const x = widen(slots_.a(k));
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        terms[i / along].add(rule.decay(x.entry[i], rule.shift_for(max[i / along])));
    });
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) rule.join_excess(sums[c], {max[c], terms[c].excess()});
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb_weighted_excess(int slots, Sum (&sums)[columns]) const {
    auto const for_each_counting = [&](auto visit) {
      SPOROS_NO_UNROLL
      for (int k = 0; k < slots; ++k) {
        auto const x = widen(slots_.a(k));
        auto const w = slots_.weights(k);
        SPOROS_UNROLL
        for (int i = 0; i < size; ++i) {
          if (w.entry[i] != 0) visit(i / along, x.entry[i], w.entry[i]);
        }
      }
    };
    Real max[columns];
    SPOROS_UNROLL
    for (Real& own : max) own = minus_infinity<Real>();
    for_each_counting(
        [&](int c, Real x, Real w) { max[c] = Kokkos::fmax(max[c], rule.weighted_rank(x, w)); });
    Tally<Real> terms[columns];
    for_each_counting(
        [&](int c, Real x, Real w) { terms[c].add(w * rule.decay(x, rule.shift_for(max[c]))); });
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c)
      rule.join_excess(sums[c], rule.weighted_excess(max[c], terms[c]));
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void absorb_outputs(int slots, Sum (&sums)[columns]) const {
    Real sum[columns] = {};
    Own::for_each(slots, [&](int k) {
      auto const y = widen(slots_.a(k));
      auto const dy = widen(slots_.b(k));
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        rule.add(Which, sums[i / along].max, sum[i / along], y.entry[i], dy.entry[i]);
    });
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) sums[c].sum += sum[c];
  }

  template <Form Which>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real ds_of(int column) const {
    bool const has_ds = Which == Form::logsumexp_adjoint && !piece_.is_left_out;
    return has_ds ? widen(slots_.per_row(column)) : Real{1};
  }

  template <Form Which>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Pack<Real, size>
  with_old(int k, Pack<Real, size> values) const {
    if (is_adjoint(Which) && problem_.adds) {
      auto const before = widen(slots_.before(k));
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) values.entry[i] += before.entry[i];
    }
    return values;
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void emit_as(int round, int slots, Sum const (&sums)[columns]) const {
    Normaliser<Real> rows[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) rows[c] = rule.normaliser(Which, sums[c], ds_of<Which>(c));
    slots_.store_all(round, slots, [&](int k) {
      auto values = widen(slots_.a(k));
      auto const dy = ReadsOutput ? widen(slots_.b(k)) : values;
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        values.entry[i] = rule.result(Which, values.entry[i], dy.entry[i], rows[i / along]);
      return with_old<Which>(k, values);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_terms(int round, int slots,
                                              Sum const (&sums)[columns]) const {
    Real factor[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c)
      factor[c] =
          rule.result(Form::softmax, terms_max_[c], 0, rule.normaliser(Form::softmax, sums[c]));
    slots_.store_all(round, slots, [&](int k) {
      auto values = widen(slots_.a(k));
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) values.entry[i] *= factor[i / along];
      return values;
    });
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void emit_shares(int round, int slots,
                                               Sum const (&sums)[columns]) const {
    Real ds[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) ds[c] = ds_of<Which>(c);
    slots_.store_all(round, slots, [&](int k) {
      auto values = widen(slots_.a(k));
      auto const w = slots_.weights(k);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        values.entry[i] = rule.weighted_result(Which, values.entry[i], w.entry[i], sums[i / along],
                                               ds[i / along]);
      }
      return with_old<Which>(k, values);
    });
  }

  RowProblem const& problem_;
  Piece const& piece_;
  Own slots_;
  bool holds_terms_ = false; ///< exp(x - `terms_max_`) in place of x
  Real terms_max_[columns] = {};
};

} // namespace sporos::detail::softmax
