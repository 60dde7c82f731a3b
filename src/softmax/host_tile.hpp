// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/widest_vectors.hpp"
#include "softmax/host_round.hpp"
#include "softmax/job.hpp"
#include "softmax/tuning.hpp"
#include "softmax/vector_exp.hpp"

#include <algorithm>
#include <functional>

// One tile on a CPU thread. All its arithmetic is in plain loops over whole vectors. With fewer
// lanes than a vector has, several entries of a row share one.

namespace sporos::detail::softmax {

template <class T>
class HostTile {
public:
  using Real = T;
  using Sum = Summary<Real>;
  static constexpr int most_lanes = tuning::host_lanes;

  HostTile(SoftmaxJob const& job, Piece const& piece, HostRound<Real> const& round)
      : problem_(job.problem), piece_(piece), rule_{static_cast<Real>(problem_.scale.gain)},
        round_(round), lanes_(job.tiling.lanes), period_(round_.period()),
        columns_(round_.columns()) {
    std::fill_n(max_, period_, minus_infinity<Real>());
    std::fill_n(sum_, period_, Real{0});
    if (is_logarithmic(problem_.form)) std::fill_n(rest_, period_, Real{0});
  }

  void absorb() {
    bool const is_first = round_.first() == piece_.begin;
    Real const* const a = round_.a();
    Real const* const b = round_.b();
    auto const rule = rule_;
    bool const writes_next = round_.is_the_only_one() && problem_.has(operand::result);
    Ahead<Real> const coming =
        writes_next ? round_.ahead(operand::result, operand::result, false) : round_.next_inputs();
    if (is_logarithmic(problem_.form)) return absorb_into_tallies(is_first, coming);
    Real sum[most_lanes];
    std::fill_n(sum, period_, Real{0});
    if (problem_.form == Form::softmax_adjoint) {
      sweep(
          max_, sum,
          [=](Real& p, Real& q, Index i, int /*j*/) {
            rule.add(Form::softmax_adjoint, p, q, a[i], b[i]);
          },
          coming);
    } else if (problem_.form == Form::log_softmax_adjoint) {
      sweep(
          max_, sum,
          [=](Real& p, Real& q, Index i, int /*j*/) {
            rule.add(Form::log_softmax_adjoint, p, q, a[i], b[i]);
          },
          coming);
      fold(max_, larger);
    } else {
      Real before[most_lanes];
      std::copy_n(max_, period_, before);
      if (problem_.has(operand::weights)) {
        sweep(max_, sum, [=](Real& max, Real& /*sum*/, Index i, int /*j*/) {
          Real const most = larger(max, a[i]);
          max = b[i] == 0 ? max : most;
        });
        fold(max_, larger);
        sweep(
            max_, sum,
            [=](Real& max, Real& own, Index i, int /*j*/) {
              Real const term = b[i] * rule.decay(a[i], rule.shift_for(max));
              own += b[i] == 0 ? Real{0} : term;
            },
            coming);
      } else {
        sweep(max_, sum,
              [=](Real& max, Real& /*sum*/, Index i, int /*j*/) { max = larger(max, a[i]); });
        fold(max_, larger);
        sweep(
            max_, sum,
            [=](Real& max, Real& own, Index i, int /*j*/) {
              own += rule.decay(a[i], rule.shift_for(max));
            },
            coming);
      }
      for (int j = 0; j < (is_first ? 0 : period_); ++j)
        sum_[j] *= rule.decay(before[j], rule.shift_for(max_[j]));
    }
    for (int j = 0; j < period_; ++j) sum_[j] += sum[j];
  }

  void finish_sums() {
    fold(sum_, std::plus{});
    if (is_logarithmic(problem_.form)) turn_sums_to_excesses();
  }

  [[nodiscard]] Sum sum_of(int column) const { return {max_[column], sum_[column]}; }

  [[gnu::noinline]] void join_partials(auto const& partial) {
    if (is_logarithmic(problem_.form)) return join_excesses(partial);
    for (int part = 0; part < piece_.parts; ++part) {
      for (int c = 0; c < columns_; ++c) max_[c] = std::max(max_[c], partial(part)[c].max);
    }
    for (int part = 0; part < piece_.parts; ++part) {
      for (int c = 0; c < columns_; ++c) {
        Summary<Real> one = partial(part)[c];
        if (!reads_output(problem_.form)) rule_.raise(one, max_[c]);
        sum_[c] += one.sum;
      }
    }
  }

  void emit_sums() const {
    Real logs[most_lanes];
    for (int c = 0; c < columns_; ++c) logs[c] = (rule_.gain * max_[c]) + VectorExp::log1p(sum_[c]);
    store_sums(logs);
  }

  /// A NaN spreads to masked entries too, although they are not part of its row.
  void prepare_results() {
    mends_ = problem_.has(operand::keep) && std::any_of(sum_, sum_ + columns_, is_nan<Real>);
  }

  void emit() {
    compute_results();
    round_.store(mends_);
  }

private:
  /// Calls `f(p, q, place, place in the period)` for the whole round, with `p` and `q` the entries
  /// of two arrays of one period that belong to the place's row. They stay in registers meanwhile.
  template <class F>
  void sweep(Real* p, Real* q, F f, Ahead<Real> const& ahead = {}) const {
    for (int lane = 0; lane < period_; lane += host_vector) {
      Real own_p[host_vector];
      Real own_q[host_vector];
      std::copy_n(p + lane, host_vector, own_p);
      std::copy_n(q + lane, host_vector, own_q);
      Index offset = lane * sizeof(Real);
      for (Index line = lane; line < round_.size(); line += period_, offset += ahead.step) {
        if (ahead.step != 0) ahead.fetch(offset);
        SPOROS_VECTOR_LOOP
        for (int j = 0; j < host_vector; ++j) f(own_p[j], own_q[j], line + j, lane + j);
      }
      std::copy_n(own_p, host_vector, p + lane);
      std::copy_n(own_q, host_vector, q + lane);
    }
  }

  /// Calls `add(total, rest, shift, place)` for the whole round, with the tally of the place's row.
  template <class Add>
  void tally(Add add, Ahead<Real> const& ahead = {}) {
    for (int lane = 0; lane < period_; lane += host_vector) {
      Real shifts[host_vector];
      Real totals[host_vector] = {};
      Real rests[host_vector] = {};
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < host_vector; ++j) shifts[j] = rule_.shift_for(max_[lane + j]);
      Index offset = lane * sizeof(Real);
      for (Index line = lane; line < round_.size(); line += period_, offset += ahead.step) {
        if (ahead.step != 0) ahead.fetch(offset);
        SPOROS_VECTOR_LOOP
        for (int j = 0; j < host_vector; ++j) add(totals[j], rests[j], shifts[j], line + j);
      }
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < host_vector; ++j) {
        sum_[lane + j] += totals[j];
        rest_[lane + j] += rests[j];
      }
    }
  }

  template <class Combine>
  void fold(Real* values, Combine combine) const {
    fold_places(values, lanes_, combine);
  }

  static constexpr Larger larger{};

  void absorb_into_tallies(bool is_first, Ahead<Real> const& coming) {
    Real const* const a = round_.a();
    Real const* const b = round_.b();
    auto const rule = rule_;
    bool const is_weighted = problem_.has(operand::weights);
    Real before[most_lanes];
    std::copy_n(max_, period_, before);
    if (is_weighted) {
      sweep(max_, sum_, [=](Real& max, Real& /*sum*/, Index i, int /*j*/) {
        Real const most = larger(max, rule.weighted_rank(a[i], b[i]));
        max = b[i] == 0 ? max : most;
      });
    } else {
      sweep(max_, sum_,
            [=](Real& max, Real& /*sum*/, Index i, int /*j*/) { max = larger(max, a[i]); });
    }
    fold(max_, larger);
    for (int j = 0; j < (is_first ? 0 : period_); ++j) {
      // Below a new maximum, the terms that were 1 are so no longer.
      Real const factor = rule.decay(before[j], rule.shift_for(max_[j]));
      Real const total = sum_[j] * factor;
      rest_[j] = before[j] == max_[j] ? rest_[j] : total;
      sum_[j] = total;
    }
    VectorTerms<Real> const terms(rule.gain);
    if (is_weighted) {
      tally([=](Real& total, Real& rest, Real shift, Index i) {
        Real const term = b[i] * terms(a[i] - shift);
        Real const own = b[i] == 0 ? Real{0} : term;
        total += own;
        rest += Tally<Real>::unless_one(own);
      });
    } else {
      tally([=](Real& total, Real& rest, Real shift,
                Index i) { terms.add(total, rest, a[i] - shift); },
            coming);
    }
  }

  void turn_sums_to_excesses() {
    fold(rest_, std::plus{});
    if (problem_.has(operand::weights)) {
      for (int c = 0; c < columns_; ++c)
        set_row(c, rule_.weighted_excess(max_[c], {sum_[c], rest_[c]}));
    } else {
      for (int c = 0; c < columns_; ++c) sum_[c] = Tally<Real>{sum_[c], rest_[c]}.excess();
    }
  }

  void set_row(int column, Summary<Real> const& row) {
    max_[column] = row.max;
    sum_[column] = row.sum;
  }

  [[gnu::noinline]] void join_excesses(auto const& partial) {
    for (int c = 0; c < columns_; ++c) {
      Summary<Real> row;
      for (int part = 0; part < piece_.parts; ++part) rule_.join_excess(row, partial(part)[c]);
      set_row(c, row);
    }
  }

  [[nodiscard]] Index row_offset(int column) const {
    return piece_.at[operand::per_row] + (column * problem_.across[operand::per_row]);
  }

  /// Only weights make an excess that `VectorExp::log1p` does not take.
  [[gnu::noinline]] void store_sums(Real const* logs) const {
    Scalars const sums = problem_.scalars(operand::per_row);
    for (int c = 0; c < columns_; ++c) {
      bool const is_usual = sum_[c] >= 0 && sum_[c] < Real{1e30};
      sums.set(row_offset(c), is_usual ? logs[c] : rule_.logsumexp({max_[c], sum_[c]}));
    }
  }

  template <Form Which>
  [[nodiscard]] Real ds_of(int column) const {
    bool const has_ds =
        Which == Form::logsumexp_adjoint && !piece_.is_left_out && column < columns_;
    return has_ds ? problem_.scalars(operand::per_row).get<Real>(row_offset(column)) : 1;
  }

  /// Replaces each maximum and sum with the shift and the factor of its row.
  template <Form Which>
  void normalise() {
    for (int c = 0; c < columns_; ++c) {
      Normaliser<Real> const row = rule_.normaliser(Which, {max_[c], sum_[c]}, ds_of<Which>(c));
      max_[c] = row.shift;
      sum_[c] = row.factor;
    }
    repeat_rows();
  }

  /// Gives every place of a period the values of its row.
  void repeat_rows() {
    for (Real* const values : {max_, sum_}) {
      if (lanes_ == 1) std::fill_n(values, host_vector, Real{values[0]});
      for (int j = lanes_; lanes_ > 1 && j < period_; ++j) values[j] = values[j - lanes_];
    }
  }

  [[nodiscard]] Ahead<Real> wanted_after_emit() const {
    return round_.is_the_only_one() ? round_.next_inputs()
                                    : round_.ahead(operand::result, operand::result, false);
  }

  template <Form Which>
  void emit_as() {
    Real* const results = round_.results(mends_);
    Real const* const a = round_.a();
    Real const* const b = reads_output(Which) ? round_.b() : round_.a();
    if (round_.first() == piece_.begin) normalise<Which>();
    auto const rule = rule_;
    sweep(
        max_, sum_,
        [=](Real& shift, Real& factor, Index i, int /*j*/) {
          results[i] = rule.result(Which, a[i], b[i], {shift, factor});
        },
        wanted_after_emit());
  }

  template <Form Which>
  void emit_shares() {
    Real* const results = round_.results(mends_);
    Real const* const a = round_.a();
    Real const* const b = round_.b();
    auto const rule = rule_;
    repeat_rows();
    Real ds[most_lanes];
    for (int j = 0; j < period_; ++j) ds[j] = ds_of<Which>(j & (lanes_ - 1));
    sweep(
        max_, sum_,
        [=, &ds](Real& max, Real& sum, Index i, int j) {
          results[i] = rule.weighted_result(Which, a[i], b[i], {max, sum}, ds[j]);
        },
        wanted_after_emit());
  }

  void compute_results() {
    if (problem_.weighs_terms())
      return problem_.form == Form::softmax ? emit_shares<Form::softmax>()
                                            : emit_shares<Form::logsumexp_adjoint>();
    switch (problem_.form) {
    case Form::softmax: return emit_as<Form::softmax>();
    case Form::log_softmax: return emit_as<Form::log_softmax>();
    case Form::softmax_adjoint: return emit_as<Form::softmax_adjoint>();
    case Form::log_softmax_adjoint: return emit_as<Form::log_softmax_adjoint>();
    default: return emit_as<Form::logsumexp_adjoint>();
    }
  }

  RowProblem const& problem_;
  Piece const& piece_;
  Rule<Real, VectorExp> rule_;
  HostRound<Real> const& round_;
  int lanes_;
  int period_;
  int columns_;
  bool mends_ = false;
  Real max_[most_lanes];
  Real sum_[most_lanes];
  Real rest_[most_lanes]; ///< with `sum_`, the `Tally` of a logarithmic form
};

} // namespace sporos::detail::softmax
