// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "core/widest_vectors.hpp"
#include "softmax/host_round.hpp"
#include "softmax/job.hpp"
#include "softmax/tuning.hpp"
#include "softmax/weighted.hpp"

#include <algorithm>

namespace sporos::detail::softmax {

/// One tile of a `log_softmax` with weights on a CPU thread. Each member of the sums has an array
/// of its own, with a place for each entry of a period, so that the loops vectorise.
template <class T>
class HostWeightedLogTile {
public:
  using Real = T;
  using Sum = WeightedLogSum<Real, VectorExp>;

  HostWeightedLogTile(SoftmaxJob const& job, Piece const& piece, HostRound<Real> const& round)
      : piece_(piece), rule_{static_cast<Real>(job.problem.scale.gain)}, round_(round),
        lanes_(job.tiling.lanes), period_(round.period()) {
    for_each_place([&](int j) { set(j, {}); });
  }

  void absorb() {
    auto const rule = rule_;
    Places max, heaviest;
    std::copy_n(max_, period_, max);
    std::copy_n(heaviest_, period_, heaviest);
    sweep({}, [&](int j, Index /*i*/, Real x, Real weight) {
      Sum bounds{max[j], heaviest[j]};
      bounds.bound(x, weight);
      max[j] = bounds.max;
      heaviest[j] = bounds.heaviest;
    });
    for (Real* const bounds : {max, heaviest}) fold_places(bounds, lanes_, Larger{});

    // Terms that went straight to the sums of a long row would be rounded too often.
    Places lead, rest;
    std::fill_n(lead, period_, Real{0});
    std::fill_n(rest, period_, Real{0});
    sweep(round_.ahead(operand::result, operand::result, false),
          [&](int j, Index /*i*/, Real x, Real weight) {
            Sum part{max[j], heaviest[j], lead[j], rest[j]};
            part.add(rule, x, weight);
            lead[j] = part.lead;
            rest[j] = part.rest;
          });
    for_each_place([&](int j) {
      Sum sum = sum_of(j);
      sum.raise(rule, max[j], heaviest[j]);
      sum.add_terms(lead[j], rest[j]);
      set(j, sum);
    });
  }

  /// Gives each place of a vector the terms of all those that belong to its row.
  void finish_sums() {
    for (int j = host_vector - 1; j >= lanes_; --j) {
      Sum row = sum_of(j & (lanes_ - 1));
      row.add_terms(lead_[j], rest_[j]);
      set(j & (lanes_ - 1), row);
    }
    repeat_rows();
  }

  [[nodiscard]] Sum sum_of(int j) const { return {max_[j], heaviest_[j], lead_[j], rest_[j]}; }

  [[gnu::noinline]] void join_partials(auto const& partial) {
    for (int c = 0; c < round_.columns(); ++c) {
      Sum row;
      for (int part = 0; part < piece_.parts; ++part) row.join(rule_, partial(part)[c]);
      set(c, row);
    }
    repeat_rows();
  }

  void prepare_results() {
    for_each_place([&](int j) {
      Results const row = sum_of(j).results();
      shift_[j] = row.shift;
      scale_[j] = row.scale.power;
      of_tiny_[j] = row.scale.of_tiny;
      of_sum_[j] = row.of_sum;
      of_lead_[j] = row.of_lead;
    });
  }

  void emit() const {
    Real* const results = round_.results(false);
    sweep(round_.next_inputs(), [&, rule = rule_](int j, Index i, Real x, Real weight) {
      Results const row{shift_[j], {scale_[j], of_tiny_[j]}, of_sum_[j], of_lead_[j]};
      results[i] = row(rule, x, weight);
    });
    round_.store(false);
  }

private:
  using Results = typename Sum::Results;
  using Places = Real[tuning::host_lanes];

  void set(int j, Sum const& sum) {
    max_[j] = sum.max;
    heaviest_[j] = sum.heaviest;
    lead_[j] = sum.lead;
    rest_[j] = sum.rest;
  }

  template <class F>
  void for_each_place(F f) const {
    for (int lane = 0; lane < period_; lane += host_vector) {
      SPOROS_VECTOR_LOOP
      for (int j = 0; j < host_vector; ++j) f(lane + j);
    }
  }

  /// Calls `f(place in the period, place in the round, x, weight)` for the whole round.
  template <class F>
  void sweep(Ahead<Real> const& ahead, F f) const {
    Real const* const x = round_.a();
    Real const* const weights = round_.b();
    int const period = period_;
    int const size = round_.size();
    for (int lane = 0; lane < period; lane += host_vector) {
      Index offset = lane * sizeof(Real);
      for (Index line = lane; line < size; line += period, offset += ahead.step) {
        if (ahead.step != 0) ahead.fetch(offset);
        SPOROS_VECTOR_LOOP
        for (int j = 0; j < host_vector; ++j) f(lane + j, line + j, x[line + j], weights[line + j]);
      }
    }
  }

  void repeat_rows() {
    for (int j = lanes_; j < host_vector; ++j) set(j, sum_of(j & (lanes_ - 1)));
  }

  Piece const& piece_;
  Rule<Real, VectorExp> rule_;
  HostRound<Real> const& round_;
  int lanes_;
  int period_;
  Places max_;
  Places heaviest_;
  Places lead_;
  Places rest_;
  Places shift_;
  Places scale_;
  Places of_tiny_;
  Places of_sum_;
  Places of_lead_;
};

} // namespace sporos::detail::softmax
