// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/full_rule.hpp>

#include "core/scalars.hpp"
#include "softmax/job.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>

// The worker that serves every call on every back end: any mix of types, weights, a scale of any
// sign, no scratch. It computes in double, and reads each entry three times, mostly from cache.

namespace sporos::detail::softmax {

template <bool IsLogarithmic>
class Streamed {
public:
  using Real = double;
  using Sum = Summary<double>;
  static constexpr int columns = 1;
  /// Of x, and of y and dy. A logarithmic form has the `LeadAndRest` of x in their two sums.
  static constexpr int summaries = 2;
  static constexpr int least_resident = 3;
  static constexpr bool on_host = true;
  static constexpr bool joins_in_pairs = IsLogarithmic;

  FullRule<double> rule;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool is_of_inputs(int i) { return i == 0; }

  KOKKOS_FORCEINLINE_FUNCTION void join_pair(Sum (&sums)[summaries],
                                             Sum const (&others)[summaries]) const {
    double const max = Kokkos::fmax(sums[0].max, others[0].max);
    LeadAndRest terms = raised(sums, max);
    terms.join(raised(others, max));
    store(sums, max, terms);
  }

  KOKKOS_FORCEINLINE_FUNCTION Streamed(SoftmaxJob const& job, Piece const& piece, int level,
                                       std::byte* /*scratch*/, int /*thread*/)
      : rule{{job.problem.scale.gain}, job.problem.scale.sign, job.problem.form},
        problem_(job.problem), piece_(piece), start_(piece.begin + level), step_(job.tiling.depth),
        count_(static_cast<int>((piece.end - start_ + step_ - 1) >> job.depth_bits)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count() const { return count_; }

  KOKKOS_FORCEINLINE_FUNCTION void load(int /*round*/, int /*slots*/, bool /*for_results*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION void await(int /*round*/, int /*slots*/) const {}

  KOKKOS_FORCEINLINE_FUNCTION void absorb(int round, int slots, Sum (&sums)[summaries]) const {
    IsLogarithmic ? absorb_terms(round, slots, sums) : absorb_sums(round, slots, sums);
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit(int round, int slots, Sum const (&sums)[summaries]) const {
    IsLogarithmic ? emit_logarithms(round, slots, sums) : emit_values(round, slots, sums);
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_sums(Sum const (&sums)[summaries]) const {
    if (IsLogarithmic) set(operand::per_row, 0, rule.log_of_sum(logarithms(sums)), false);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION double max_with(double max, int round, int slots,
                                              bool by_rank) const {
    for (int k = round; k < round + slots; ++k) rule.add_to_max(max, read(position(k)), by_rank);
    return max;
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb_terms(int round, int slots,
                                                Sum (&sums)[summaries]) const {
    double const max = max_with(sums[0].max, round, slots, rule.form == Form::logsumexp);
    LeadAndRest terms = raised(sums, max);
    for (int k = round; k < round + slots; ++k) terms.join({rule.term(read(position(k)), max)});
    store(sums, max, terms);
  }

  KOKKOS_FORCEINLINE_FUNCTION void absorb_sums(int round, int slots, Sum (&sums)[summaries]) const {
    bool const has_x = !reads_output(rule.form) || problem_.has(operand::x);
    if (has_x) rule.raise(sums[0], max_with(sums[0].max, round, slots, false));
    for (int k = round; k < round + slots; ++k) {
      Entry<double> const entry = read(position(k));
      if (has_x) sums[0].sum += rule.term(entry, sums[0].max);
      if (reads_output(rule.form)) rule.add_output(sums[1], entry);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_logarithms(int round, int slots,
                                                   Sum const (&sums)[summaries]) const {
    RowLogarithms<double> const row = logarithms(sums);
    for (int k = round; k < round + slots; ++k) {
      Index const at = position(k);
      set(operand::result, at, rule.log_of_share(read(at), row), false);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_values(int round, int slots,
                                               Sum const (&sums)[summaries]) const {
    bool const has_ds = rule.form == Form::logsumexp_adjoint && !piece_.is_left_out;
    double const ds = has_ds ? get(operand::per_row, 0) : 1;
    auto const row = rule.normaliser(rule.form, reads_output(rule.form) ? sums[1] : sums[0], ds);
    for (int k = round; k < round + slots; ++k) {
      Index const at = position(k);
      Entry<double> const entry = read(at);
      if (problem_.has(operand::result))
        set(operand::result, at, rule.value(entry, row, sums[0], ds), problem_.adds);
      if (problem_.has(operand::d_weights)) {
        set(operand::d_weights, at, rule.weight_gradient(entry, sums[0], sums[1], ds),
            problem_.adds_to_weights);
      }
    }
  }

  /// The terms, restated for a maximum that is no less than their own.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION LeadAndRest raised(Sum const (&sums)[summaries],
                                                               double max) const {
    double const factor = rule.decay(sums[0].max, decltype(rule)::shift_for(max));
    return {sums[0].sum * factor, sums[1].sum * factor};
  }

  KOKKOS_FORCEINLINE_FUNCTION static void store(Sum (&sums)[summaries], double max,
                                                LeadAndRest const& terms) {
    sums[0] = {max, terms.lead};
    sums[1].sum = terms.rest;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION RowLogarithms<double>
  logarithms(Sum const (&sums)[summaries]) const {
    return rule.logarithms(sums[0].max, LeadAndRest{sums[0].sum, sums[1].sum});
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index position(int slot) const {
    return problem_.position(start_ + (Index{slot} * step_));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double get(int which, Index position) const {
    return problem_.scalars(which).get<double>(piece_.at[which] +
                                               (position * problem_.along[which]));
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int which, Index position, double value, bool adds) const {
    problem_.scalars(which).set(piece_.at[which] + (position * problem_.along[which]),
                                adds ? value + get(which, position) : value);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Entry<double> read(Index position) const {
    Entry<double> entry;
    double const first = get(operand::first, position);
    entry.kept =
        !piece_.is_left_out && (!problem_.has(operand::keep) || get(operand::keep, position) != 0);
    if (problem_.has(operand::weights)) entry.weight = get(operand::weights, position);
    entry.x = rule.sign * (problem_.has(operand::x) ? get(operand::x, position) : first);
    entry.y = first;
    if (problem_.has(operand::second)) entry.dy = get(operand::second, position);
    return entry;
  }

  RowProblem const& problem_;
  Piece const& piece_;
  Index start_;
  int step_;
  int count_;
};

} // namespace sporos::detail::softmax
