// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/scalars.hpp"
#include "softmax/job.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>

// The worker that serves every call on every back end: any mix of types, weights, a scale of any
// sign, no scratch. It computes in double, and reads each entry three times, mostly from cache.

namespace sporos::detail::rowwise {

class Streamed {
public:
  using Real = double;
  using Sum = Summary<double>;
  static constexpr int columns = 1;
  static constexpr int summaries = 2; ///< of x, and of y and dy
  static constexpr int least_resident = 3;
  static constexpr bool on_host = true;

  FullRule<double> rule;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool is_of_inputs(int i) { return i == 0; }

  KOKKOS_FORCEINLINE_FUNCTION Streamed(Job const& job, Piece const& piece, int level,
                                       std::byte* /*scratch*/, int /*thread*/)
      : rule{{job.problem.scale.gain}, job.problem.scale.sign, job.problem.form},
        problem_(job.problem), piece_(piece), start_(piece.begin + level), step_(job.tiling.depth),
        count_(static_cast<int>((piece.end - start_ + step_ - 1) >> job.depth_bits)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count() const { return count_; }

  KOKKOS_FORCEINLINE_FUNCTION void load(int /*round*/, int /*slots*/, bool /*for_results*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION void await(int /*round*/, int /*slots*/) const {}

  KOKKOS_FORCEINLINE_FUNCTION void absorb(int round, int slots, Sum (&sums)[summaries]) const {
    bool const has_x = !reads_output(rule.form) || problem_.has(operand::x);
    if (has_x) {
      double max = sums[0].max;
      for (int k = round; k < round + slots; ++k)
        FullRule<double>::add_to_max(max, read(position(k)));
      rule.raise(sums[0], max);
    }
    for (int k = round; k < round + slots; ++k) {
      Entry<double> const entry = read(position(k));
      if (has_x) sums[0].sum += rule.term(entry, sums[0].max);
      if (reads_output(rule.form)) rule.add_output(sums[1], entry);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit(int round, int slots, Sum const (&sums)[summaries]) const {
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

  KOKKOS_FORCEINLINE_FUNCTION void emit_sums(Sum const (&sums)[summaries]) const {
    set(operand::per_row, 0, rule.logsumexp(sums[0]), false);
  }

private:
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

  Problem const& problem_;
  Piece const& piece_;
  Index start_;
  int step_;
  int count_;
};

} // namespace sporos::detail::rowwise
