// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/job.hpp"
#include "softmax/vector_exp.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

// One tile on a CPU thread. Whatever their layout and type, a round of entries is copied to scratch
// as entry x lane, so that all the arithmetic is in plain loops over whole vectors. With fewer
// lanes than a vector has, several entries of a row share one.

// The next loop's turns are independent. Unrolled first, it would not be seen as one vector.
#if defined(__clang__)
#define SPOROS_VECTOR_LOOP _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#elif defined(__GNUC__) && !defined(__NVCC__)
#define SPOROS_VECTOR_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#elif defined(_OPENMP)
#define SPOROS_VECTOR_LOOP _Pragma("omp simd")
#else
#define SPOROS_VECTOR_LOOP
#endif

namespace sporos::detail::rowwise {

template <class Real>
class HostTile {
public:
  static constexpr int most_lanes = 128;

  HostTile(Job const& job, Piece const& piece, std::byte* scratch)
      : job_(job), problem_(job.problem), piece_(piece),
        rule_{static_cast<Real>(problem_.scale.gain)}, lanes_(job.tiling.lanes),
        period_(std::max(lanes_, host_vector)),
        columns_(static_cast<int>(std::min<Index>(lanes_, problem_.width - piece.column))),
        a_(reinterpret_cast<Real*>(scratch)), b_(a_ + (job.tiling.slots * lanes_)) {
    std::fill_n(max_, period_, minus_infinity<Real>);
    std::fill_n(sum_, period_, Real{0});
  }

  void run() {
    Index const slots = job_.tiling.slots;
    bool const is_one_round = piece_.end - piece_.begin <= slots;
    if (job_.stage == Stage::write) {
      join_partials();
    } else {
      for (Index first = piece_.begin; first < piece_.end; first += slots) {
        load(first);
        absorb(first == piece_.begin);
      }
      fold(sum_, [](Real p, Real q) { return p + q; });
    }
    if (job_.stage == Stage::reduce) {
      for (int c = 0; c < columns_; ++c) partial(piece_.part)[c] = {max_[c], sum_[c]};
    } else if (problem_.form == Form::logsumexp) {
      if (piece_.part == 0 && !piece_.is_left_out) emit_sums();
    } else {
      normalise();
      for (Index first = piece_.begin; first < piece_.end; first += slots) {
        if (!is_one_round || job_.stage == Stage::write) load(first);
        emit();
        store(first);
      }
    }
  }

private:
  static constexpr Type own_type = type_of<Real>;

  [[nodiscard]] Summary<Real>* partial(int part) const {
    return static_cast<Summary<Real>*>(job_.partials) + piece_.first_partial +
           (part * problem_.width);
  }

  /// Calls `f(place in scratch, offset in the array)` for a round, in the order of memory.
  template <class F>
  void walk(int which, Index first, F f) const {
    Index const along = problem_.along[which];
    Index const across = problem_.across[which];
    Index const start = piece_.at[which] + (first * along);
    int const lanes = lanes_;
    int const columns = columns_;
    int const entries = entries_;
    bool const is_in_order = problem_.ragged.order == nullptr;
    if (is_in_order && along == lanes && columns == lanes && (lanes == 1 || across == 1)) {
      for (int i = 0; i < entries * lanes; ++i) f(i, start + i);
    } else if (is_in_order && (columns == 1 || along < across)) {
      for (int c = 0; c < columns; ++c) {
        for (int k = 0; k < entries; ++k) f((k * lanes) + c, start + (c * across) + (k * along));
      }
    } else {
      for (int k = 0; k < entries; ++k) {
        Index const line = piece_.at[which] + (problem_.position(first + k) * along);
        for (int c = 0; c < columns; ++c) f((k * lanes) + c, line + (c * across));
      }
    }
  }

  [[gnu::noinline]] void gather(int which, Index first, Real* to, Real absent) const {
    int const filled = columns_ == lanes_ && !piece_.is_left_out ? entries_ * lanes_ : 0;
    std::fill(to + filled, to + size_, absent);
    if (piece_.is_left_out) return;
    if (problem_.type[which] == own_type) {
      Real const* const from = problem_.array<Real>(which);
      walk(which, first, [=](int i, Index at) { to[i] = from[at]; });
    } else {
      Scalars const from = problem_.scalars(which);
      walk(which, first, [=](int i, Index at) { to[i] = from.get<Real>(at); });
    }
    if (problem_.has(operand::keep)) hide(first, to, absent);
  }

  [[gnu::noinline]] void hide(Index first, Real* to, Real absent) const {
    auto const* const keep = problem_.array<std::uint8_t>(operand::keep);
    walk(operand::keep, first, [=](int i, Index at) {
      Real const value = to[i];
      to[i] = keep[at] != 0 ? value : absent;
    });
  }

  void load(Index first) {
    entries_ = static_cast<int>(std::min<Index>(job_.tiling.slots, piece_.end - first));
    size_ = ((entries_ * lanes_) + period_ - 1) & -period_;
    gather(operand::first, first, a_, rule_.absent(problem_.form));
    if (reads_output(problem_.form)) gather(operand::second, first, b_, 0);
  }

  [[gnu::noinline]] void store(Index first) const {
    // A NaN may have spread to masked entries, which are not part of its row.
    if (problem_.has(operand::keep)) hide(first, a_, rule_.nothing(problem_.form));
    Real const* const from = a_;
    Real* const to = problem_.array<Real>(operand::result);
    Scalars const any = problem_.scalars(operand::result);
    bool const adds = problem_.adds;
    if (any.type() != own_type) {
      walk(operand::result, first,
           [=](int i, Index at) { any.set(at, adds ? from[i] + any.get<Real>(at) : from[i]); });
    } else if (adds) {
      walk(operand::result, first, [=](int i, Index at) { to[at] += from[i]; });
    } else {
      walk(operand::result, first, [=](int i, Index at) { to[at] = from[i]; });
    }
  }

  /// Calls `f(p, q, place)` for the whole round, with `p` and `q` the entries of two arrays of one
  /// period that belong to the place's row. They stay in registers meanwhile.
  template <class F>
  void sweep(Real* p, Real* q, F f) const {
    for (int lane = 0; lane < period_; lane += host_vector) {
      Real own_p[host_vector];
      Real own_q[host_vector];
      std::copy_n(p + lane, host_vector, own_p);
      std::copy_n(q + lane, host_vector, own_q);
      for (Index line = lane; line < size_; line += period_) {
        SPOROS_VECTOR_LOOP
        for (int j = 0; j < host_vector; ++j) f(own_p[j], own_q[j], line + j);
      }
      std::copy_n(own_p, host_vector, p + lane);
      std::copy_n(own_q, host_vector, q + lane);
    }
  }

  /// Gives each place of a vector the combination of those that belong to its row.
  template <int Apart = host_vector / 2, class Combine>
  void fold(Real* values, Combine combine) const {
    if (Apart < lanes_) return;
    Real own[host_vector];
    std::copy_n(values, host_vector, own);
    for (int j = 0; j < host_vector; ++j) values[j] = combine(own[j], own[j ^ Apart]);
    if constexpr (Apart > 1) fold<Apart / 2>(values, combine);
  }

  void absorb(bool is_first) {
    auto const larger = [](Real most, Real x) { return x > most ? x : most; };
    Real const* const a = a_;
    Real const* const b = b_;
    auto const rule = rule_;
    Real sum[most_lanes];
    std::fill_n(sum, period_, Real{0});
    if (problem_.form == Form::softmax_adjoint) {
      sweep(max_, sum,
            [=](Real& p, Real& q, Index i) { rule.add(Form::softmax_adjoint, p, q, a[i], b[i]); });
    } else if (problem_.form == Form::log_softmax_adjoint) {
      sweep(max_, sum, [=](Real& p, Real& q, Index i) {
        rule.add(Form::log_softmax_adjoint, p, q, a[i], b[i]);
      });
      fold(max_, larger);
    } else {
      Real before[most_lanes];
      std::copy_n(max_, period_, before);
      sweep(max_, sum, [=](Real& max, Real& /*sum*/, Index i) { max = larger(max, a[i]); });
      fold(max_, larger);
      sweep(max_, sum,
            [=](Real& max, Real& own, Index i) { own += rule.decay(a[i], rule.shift_for(max)); });
      for (int j = 0; j < (is_first ? 0 : period_); ++j)
        sum_[j] *= rule.decay(before[j], rule.shift_for(max_[j]));
    }
    for (int j = 0; j < period_; ++j) sum_[j] += sum[j];
  }

  [[gnu::noinline]] void join_partials() {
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

  [[nodiscard]] Index row_offset(int column) const {
    return piece_.at[operand::per_row] + (column * problem_.across[operand::per_row]);
  }

  [[gnu::noinline]] void emit_sums() const {
    Scalars const sums = problem_.scalars(operand::per_row);
    for (int c = 0; c < columns_; ++c) sums.set(row_offset(c), rule_.logsumexp({max_[c], sum_[c]}));
  }

  /// Replaces each maximum and sum with the shift and the factor of its row.
  [[gnu::noinline]] void normalise() {
    bool const has_ds = problem_.form == Form::logsumexp_adjoint && !piece_.is_left_out;
    for (int c = 0; c < columns_; ++c) {
      Real const ds = has_ds ? problem_.scalars(operand::per_row).get<Real>(row_offset(c)) : 1;
      Normaliser<Real> const row = rule_.normaliser(problem_.form, {max_[c], sum_[c]}, ds);
      for (int j = c; j < period_; j += lanes_) {
        max_[j] = row.shift;
        sum_[j] = row.factor;
      }
    }
  }

  template <Form Which>
  void emit_as() {
    Real* const a = a_;
    Real const* const b = reads_output(Which) ? b_ : a_;
    auto const rule = rule_;
    sweep(max_, sum_, [=](Real& shift, Real& factor, Index i) {
      a[i] = rule.result(Which, a[i], b[i], {shift, factor});
    });
  }

  void emit() {
    switch (problem_.form) {
    case Form::softmax: return emit_as<Form::softmax>();
    case Form::log_softmax: return emit_as<Form::log_softmax>();
    case Form::softmax_adjoint: return emit_as<Form::softmax_adjoint>();
    case Form::log_softmax_adjoint: return emit_as<Form::log_softmax_adjoint>();
    default: return emit_as<Form::logsumexp_adjoint>();
    }
  }

  Job const& job_;
  Problem const& problem_;
  Piece const& piece_;
  Rule<Real, VectorExp> rule_;
  int lanes_;
  int period_;
  int columns_;
  Real* a_;
  Real* b_;
  int entries_ = 0; ///< of each row, in the round that is loaded
  int size_ = 0;    ///< the round's places, in whole periods
  Real max_[most_lanes];
  Real sum_[most_lanes];
};

} // namespace sporos::detail::rowwise
