// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/widest_vectors.hpp"
#include "softmax/job.hpp"
#include "softmax/tuning.hpp"
#include "softmax/vector_exp.hpp"

#include <algorithm>
#include <cstdint>

// Short contiguous rows on a CPU thread, for which a tile's copies would cost more than the
// arithmetic. A row's last vector ends with the row, and so may overlap the one before.

namespace sporos::detail::softmax {

inline constexpr int row_vector_bytes = 32;

/// Whether the rows are short, contiguous and of one type. So must be the mask of a forward
/// call, or else the weights of a `softmax`.
inline bool goes_row_by_row(RowProblem const& problem) {
  Type const type = problem.type[operand::first];
  auto const is_plain = [&](int which) {
    return !problem.has(which) || (problem.along[which] == 1 && problem.type[which] == type);
  };
  Index const least = reads_output(problem.form)
                          ? row_vector_bytes / size_of(type)
                          : tuning::host_least_plain_row * size_of(type) / size_of(Type::float32);
  bool const has_mask = problem.has(operand::keep);
  bool const takes_mask = !reads_output(problem.form) && problem.along[operand::keep] == 1;
  bool const takes_weights =
      problem.form == Form::softmax && !has_mask && is_plain(operand::weights);
  return (type == Type::float32 || type == Type::float64) && problem.length >= least &&
         problem.length <= tuning::host_plain_row && is_plain(operand::result) &&
         is_plain(operand::first) && is_plain(operand::second) && (!has_mask || takes_mask) &&
         (!problem.has(operand::weights) || takes_weights) && !problem.has(operand::per_row);
}

template <class Real, Form Which, bool IsWeighted>
struct HostRow {
  static constexpr int width = row_vector_bytes / sizeof(Real);

  Rule<Real, VectorExp> rule;
  int length;
  Real const* a; ///< x or y
  Real const* b; ///< dy, or the weights

  /// Joins `term(i)` over the row. Joining `nothing` changes nothing.
  template <class Term, class Join>
  [[nodiscard]] Real reduce(Real nothing, Term term, Join join) const {
    Real parts[width];
    int const last = length - width;
    int const repeated = -length & (width - 1);
    SPOROS_VECTOR_LOOP
    for (int j = 0; j < width; ++j) {
      Real const value = join(nothing, term(last + j));
      parts[j] = j < repeated ? nothing : value;
    }
    for (int i = 0; i < last; i += width) {
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < width; ++j) parts[j] = join(parts[j], term(i + j));
    }
    return fold<width / 2>(parts, join);
  }

  template <int Half, class Join>
  static Real fold(Real const* parts, Join join) {
    Real halves[Half];
    SPOROS_VECTOR_LOOP
    for (int j = 0; j < Half; ++j) halves[j] = join(parts[j], parts[j + Half]);
    if constexpr (Half > 1) return fold<Half / 2>(halves, join);
    return halves[0];
  }

  /// What entry `i` gives to a summary of `y` and `dy`.
  [[nodiscard]] Summary<Real> output(int i) const {
    Summary<Real> one{minus_infinity<Real>(), -Real{0}};
    rule.add(Which, one.max, one.sum, a[i], b[i]);
    return one;
  }

  [[nodiscard]] Real max() const {
    if (Which == Form::softmax_adjoint) return minus_infinity<Real>();
    auto const candidate = [&](int i) {
      Real const own = reads_output(Which) ? output(i).max : a[i];
      return IsWeighted && b[i] == 0 ? minus_infinity<Real>() : own;
    };
    return reduce(minus_infinity<Real>(), candidate,
                  [](Real most, Real x) { return x > most ? x : most; });
  }

  /// Walks the row as `reduce` does, with the two sums of a `Tally`.
  [[nodiscard]] Real excess(Real shift) const {
    VectorTerms<Real> const terms(rule.gain);
    Real totals[width];
    Real rests[width];
    int const last = length - width;
    int const repeated = -length & (width - 1);
    SPOROS_VECTOR_LOOP
    for (int j = 0; j < width; ++j) {
      Real const distance = a[last + j] - shift;
      Real const term = terms(distance);
      totals[j] = j < repeated ? Real{0} : term;
      rests[j] = distance == 0 ? Real{0} : totals[j];
    }
    for (int i = 0; i < last; i += width) {
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < width; ++j) terms.add(totals[j], rests[j], a[i + j] - shift);
    }
    auto const plus = [](Real p, Real q) { return p + q; };
    return Tally<Real>{fold<width / 2>(totals, plus), fold<width / 2>(rests, plus)}.excess();
  }

  [[nodiscard]] Real sum(Real max) const {
    Real const shift = rule.shift_for(max);
    if constexpr (is_logarithmic(Which)) return excess(shift);
    auto const term = [&](int i) {
      Real const own = reads_output(Which) ? output(i).sum : rule.decay(a[i], shift);
      return IsWeighted ? (b[i] == 0 ? Real{0} : b[i] * own) : own;
    };
    return Real{0} + reduce(-Real{0}, term, [](Real p, Real q) { return p + q; });
  }

  /// Weighted terms are divided by their sum, which may be too small to have a reciprocal.
  [[nodiscard]] Normaliser<Real> normaliser(Summary<Real> const& row) const {
    if (!IsWeighted) return rule.normaliser(Which, row);
    return {rule.shift_for(row.max), rule.is_empty(row) ? Real{1} : row.sum};
  }

  [[nodiscard]] Real value_at(int i, Normaliser<Real> row) const {
    if (!IsWeighted) return rule.result(Which, a[i], b[i], row);
    Real const share = b[i] * rule.decay(a[i], row.shift) / row.factor;
    return b[i] == 0 ? Real{0} : share;
  }

  /// `results` may be `a` or `b`, so the last vector is read before any is written.
  template <bool Adds>
  void write(Real* results, Normaliser<Real> row) const {
    auto const result = [&](int i) {
      Real const value = value_at(i, row);
      return Adds ? results[i] + value : value;
    };
    Real ending[width];
    int const last = length - width;
    SPOROS_VECTOR_LOOP
    for (int j = 0; j < width; ++j) ending[j] = result(last + j);
    for (int i = 0; i < last; i += width) {
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < width; ++j) results[i + j] = result(i + j);
    }
    SPOROS_VECTOR_LOOP
    for (int j = 0; j < width; ++j) results[last + j] = ending[j];
  }
};

/// Copies the rows from `first` up to `end` of an array to the results, with `absent` for their
/// masked entries.
template <class Real>
void copy_masked(RowProblem const& problem, Piece const& piece, int which, int first, int end,
                 Real absent) {
  auto const length = static_cast<int>(problem.length);
  for (int c = first; c < end; ++c) {
    auto const place = [&](int array) { return piece.at[array] + (c * problem.across[array]); };
    auto const* const keep = problem.array<std::uint8_t>(operand::keep) + place(operand::keep);
    Real const* const from = problem.array<Real>(which) + place(which);
    Real* const to = problem.array<Real>(operand::result) + place(operand::result);
    SPOROS_VECTOR_LOOP
    for (int i = 0; i < length; ++i) {
      Real const value = from[i];
      to[i] = keep[i] != 0 ? value : absent;
    }
  }
}

/// Each step takes a few rows before the next, so that the processor overlaps them.
template <class Real, Form Which, bool IsWeighted = false>
void row_by_row_as(RowProblem const& problem, Piece const& piece, int count) {
  constexpr int together = 8;
  auto const start = [&](int which, int c) {
    return problem.array<Real>(which) + piece.at[which] + (c * problem.across[which]);
  };
  auto const length = static_cast<int>(problem.length);
  // A masked row is first copied to the place of its results.
  bool const is_masked = !reads_output(Which) && problem.has(operand::keep);
  int const input = is_masked ? operand::result : operand::first;
  constexpr int second =
      IsWeighted ? operand::weights : (reads_output(Which) ? operand::second : operand::first);
  auto const row = [&, inputs = start(input, 0), pitch = problem.across[input]](int c) {
    return HostRow<Real, Which, IsWeighted>{
        {static_cast<Real>(problem.scale.gain)}, length, inputs + (c * pitch), start(second, c)};
  };
  for (int first = 0; first < count; first += together) {
    int const end = std::min(first + together, count);
    Real max[together];
    Real sum[together];
    Normaliser<Real> normalisers[together];
    if (is_masked) copy_masked(problem, piece, operand::first, first, end, minus_infinity<Real>());
    for (int c = first; c < end; ++c) max[c - first] = row(c).max();
    for (int c = first; c < end; ++c) sum[c - first] = row(c).sum(max[c - first]);
    for (int k = 0; k < end - first; ++k) normalisers[k] = row(0).normaliser({max[k], sum[k]});
    for (int c = first; c < end; ++c) {
      if (is_adjoint(Which) && problem.adds) {
        row(c).template write<true>(start(operand::result, c), normalisers[c - first]);
      } else {
        row(c).template write<false>(start(operand::result, c), normalisers[c - first]);
      }
    }
    // A NaN has spread to every entry of its row, but masked ones are not part of the row.
    if (is_masked && std::any_of(sum, sum + (end - first), is_nan<Real>))
      copy_masked(problem, piece, operand::result, first, end, Rule<Real>::nothing(Which));
  }
}

/// The rows of a tile of `lanes`, for a problem that `goes_row_by_row`.
template <class Real>
void row_by_row(RowProblem const& problem, Piece const& piece, int lanes) {
  auto const count = static_cast<int>(std::min<Index>(lanes, problem.width - piece.column));
  switch (problem.form) {
  case Form::softmax:
    if (problem.has(operand::weights))
      return row_by_row_as<Real, Form::softmax, true>(problem, piece, count);
    return row_by_row_as<Real, Form::softmax>(problem, piece, count);
  case Form::log_softmax: return row_by_row_as<Real, Form::log_softmax>(problem, piece, count);
  case Form::softmax_adjoint:
    return row_by_row_as<Real, Form::softmax_adjoint>(problem, piece, count);
  default: return row_by_row_as<Real, Form::log_softmax_adjoint>(problem, piece, count);
  }
}

} // namespace sporos::detail::softmax
