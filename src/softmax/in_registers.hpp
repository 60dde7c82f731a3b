// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/reals.hpp>
#include <sporos/core/backend/warp.hpp>

#include "softmax/kernel.hpp"
#include "softmax/tuning.hpp"
#include "softmax/weighted.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

// Short contiguous rows on a GPU. A row is spread over part of a warp, and each thread holds parts
// of several rows, so that it has enough loads in flight and few instructions for each row.

namespace sporos::detail::softmax {

/// A kernel that `Selects` takes a mask as weights of 0 and 1.
template <class T, int Size, bool ReadsOutput, bool IsPair = false, bool Selects = false>
struct InRegisters {
  static constexpr int most_threads = tuning::small_team;
  static constexpr int least_resident =
      Selects ? (sizeof(T) == 4 && !ReadsOutput ? 7 : 4) : (ReadsOutput || sizeof(T) == 8 ? 5 : 8);
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;

  static constexpr int size = Size;
  static constexpr int slots = holding_for(sizeof(T), Size, IsPair).slots;
  static constexpr int rows = holding_for(sizeof(T), Size, IsPair).rows;
  using Real = Widened<T>;
  /// Half precision is held in pairs. Taken apart at once, each load would wait for the one before.
  using Raw = std::conditional_t<(sizeof(T) == 2 && size > 1), Pack<std::uint32_t, (size + 1) / 2>,
                                 Pack<T, size>>;
  using Held = Raw[rows][slots];
  using Weights = Real[rows][size];
  static_assert(!Selects || slots == 1);

  SoftmaxJob job;

  /// Where one thread's entries are.
  struct Share {
    int thread;
    int first_entry;
    int entry_step;
    int length;
    Index first_row;
    int row_step;
    int rows_left;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int r, int k) const {
      return r * row_step < rows_left && first_entry + (k * entry_step) < length;
    }
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    RowProblem const& problem = job.problem;
    int const groups = job.tiling.shape.team_size >> job.depth_bits;
    Index const first_row = (team.league_rank() * groups * rows) + (team.rank() >> job.depth_bits);
    Share const share{
        team.rank(),
        (team.rank() & (job.tiling.depth - 1)) * size,
        job.tiling.depth * size,
        static_cast<int>(problem.length),
        first_row,
        groups,
        static_cast<int>(Kokkos::min<Index>(problem.outer.size - first_row, groups * rows))};
    if constexpr (Selects && !ReadsOutput) {
      if (problem.form == Form::softmax) return run_weighted<WeightedSum<Real, HardwareExp>>(share);
      if (!problem.has(operand::weights)) return run<Form::log_softmax>(share);
      run_weighted<WeightedLogSum<Real, HardwareExp>>(share);
    } else if (problem.form == Form::softmax || problem.form == Form::softmax_adjoint) {
      run<ReadsOutput ? Form::softmax_adjoint : Form::softmax>(share);
    } else {
      run<ReadsOutput ? Form::log_softmax_adjoint : Form::log_softmax>(share);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T* address(int which, Share const& share, int r, int k) const {
    Index const stride = job.problem.outer.stride[0][which];
    return job.problem.array<T>(which) + (share.first_row * stride) + share.first_entry +
           (r * (share.row_step * stride)) + (k * share.entry_step);
  }

  KOKKOS_FORCEINLINE_FUNCTION void fetch(Held& held, int which, Share const& share,
                                         Real otherwise) const {
    Pack<Real, size> absent;
    SPOROS_UNROLL
    for (Real& entry : absent.entry) entry = otherwise;
    auto const filler = detail::bit_cast<Raw>(narrow<T>(absent));
    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      SPOROS_UNROLL
      for (int k = 0; k < slots; ++k) {
        held[r][k] = filler;
        if (share.has(r, k))
          held[r][k] = *reinterpret_cast<Raw const*>(address(which, share, r, k));
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Pack<Real, size> values_of(Raw const& raw) {
    return widen(detail::bit_cast<Pack<T, size>>(raw));
  }

  /// Calls `f(r, i, element)` for each element of the mask or the weights, which may have any
  /// strides.
  template <class U, class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_beside(int which, Share const& share, F f) const {
    Index const outer = job.problem.outer.stride[0][which];
    Index const along = job.problem.along[which];
    U const* const first =
        job.problem.array<U>(which) + (share.first_row * outer) + (share.first_entry * along);
    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      U const* element = first + (r * (share.row_step * outer));
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i, element += along) f(r, i, share.has(r, 0) ? *element : U{});
    }
  }

  /// They are 0 for entries that are masked or lie beyond the rows.
  KOKKOS_FORCEINLINE_FUNCTION void fetch_weights(Weights& weights, Share const& share) const {
    SPOROS_UNROLL
    for (int n = 0; n < rows * size; ++n) weights[n / size][n % size] = 1;
    if (job.problem.has(operand::weights))
      for_each_beside<T>(operand::weights, share,
                         [&](int r, int i, T weight) { weights[r][i] = widen(weight); });
    if (job.problem.has(operand::keep)) {
      for_each_beside<std::uint8_t>(operand::keep, share, [&](int r, int i, std::uint8_t keep) {
        if (keep == 0) weights[r][i] = 0;
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void hide(Held& held, Weights const& weights, Real absent) {
    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      auto values = values_of(held[r][0]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) {
        if (weights[r][i] == 0) values.entry[i] = absent;
      }
      held[r][0] = detail::bit_cast<Raw>(narrow<T>(values));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Share const& share, int r, int k,
                                         Pack<Real, size> const& values) const {
    if (share.has(r, k))
      *reinterpret_cast<Raw*>(address(operand::result, share, r, k)) =
          detail::bit_cast<Raw>(narrow<T>(values));
  }

  template <class Sum>
  KOKKOS_FORCEINLINE_FUNCTION void run_weighted(Share const& share) const {
    Rule<Real, HardwareExp> const rule{static_cast<Real>(job.problem.scale.gain)};
    Held x;
    Weights weights;
    fetch(x, operand::first, share, 0);
    fetch_weights(weights, share);

    Sum sums[rows];
    auto const pass = [&](auto take, auto exchange) {
      SPOROS_UNROLL
      for (int n = 0; n < rows * size; ++n)
        take(sums[n / size], values_of(x[n / size][0]).entry[n % size],
             weights[n / size][n % size]);
      SPOROS_NO_UNROLL
      for (int apart = 1; apart < job.tiling.depth; apart *= 2) {
        SPOROS_UNROLL
        for (Sum& sum : sums)
          exchange(sum, [&](Real own) { return warp::read_lane(own, share.thread ^ apart); });
      }
    };
    pass([](Sum& sum, Real entry, Real weight) { sum.bound(entry, weight); },
         [](Sum& sum, auto other) { sum.share_bounds(other); });
    pass([&](Sum& sum, Real entry, Real weight) { sum.add(rule, entry, weight); },
         [](Sum& sum, auto other) { sum.share_terms(other); });

    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      auto const results = sums[r].results();
      auto values = values_of(x[r][0]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        values.entry[i] = results(rule, values.entry[i], weights[r][i]);
      store(share, r, 0, values);
    }
  }

  template <class Combine>
  KOKKOS_FORCEINLINE_FUNCTION void across_lanes(Real (&values)[rows], int thread,
                                                Combine combine) const {
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < job.tiling.depth; apart *= 2) {
      SPOROS_UNROLL
      for (Real& value : values) value = combine(value, warp::read_lane(value, thread ^ apart));
    }
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_entry(Held const& a, Held const& b,
                                                         Visit visit) {
    SPOROS_UNROLL
    for (int n = 0; n < rows * slots; ++n) {
      auto const first = values_of(a[n / slots][n % slots]);
      auto const second = values_of(b[n / slots][n % slots]);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) visit(n / slots, first.entry[i], second.entry[i]);
    }
  }

  template <Form Which>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): all its branches are constants
  KOKKOS_FORCEINLINE_FUNCTION void run(Share const& share) const {
    Rule<Real, HardwareExp> const rule{static_cast<Real>(job.problem.scale.gain)};
    bool const adds = ReadsOutput && job.problem.adds;
    Held a;
    Held b = {};
    Held before = {};
    fetch(a, operand::first, share, rule.absent(Which));
    if (ReadsOutput) fetch(b, operand::second, share, 0);
    if (adds) fetch(before, operand::result, share, 0);
    [[maybe_unused]] Weights weights;
    if constexpr (Selects) {
      fetch_weights(weights, share);
      hide(a, weights, rule.absent(Which));
      hide(b, weights, 0);
    }

    Real max[rows];
    Real sum[rows] = {};
    SPOROS_UNROLL
    for (Real& own : max) own = minus_infinity<Real>();
    for_each_entry(a, b, [&](int r, Real first, Real second) {
      if (ReadsOutput) rule.add(Which, max[r], sum[r], first, second);
      if (!ReadsOutput) max[r] = Kokkos::fmax(max[r], first);
    });
    if (Which != Form::softmax_adjoint) {
      across_lanes(max, share.thread, [](Real p, Real q) { return Kokkos::fmax(p, q); });
    }
    Real rest[rows] = {}; // with `sum`, the `Tally` of a logarithmic form
    if (!ReadsOutput) {
      for_each_entry(a, b, [&](int r, Real x, Real /*unused*/) {
        Real const term = rule.decay(x, rule.shift_for(max[r]));
        sum[r] += term;
        if (is_logarithmic(Which)) rest[r] += Tally<Real>::unless_one(term);
      });
    }
    auto const plus = [](Real p, Real q) { return p + q; };
    across_lanes(sum, share.thread, plus);
    if (is_logarithmic(Which)) across_lanes(rest, share.thread, plus);

    SPOROS_UNROLL
    for (int r = 0; r < rows; ++r) {
      if (is_logarithmic(Which)) sum[r] = Tally<Real>{sum[r], rest[r]}.excess();
      Normaliser<Real> const row = rule.normaliser(Which, {max[r], sum[r]});
      SPOROS_UNROLL
      for (int k = 0; k < slots; ++k) {
        auto values = values_of(a[r][k]);
        auto const dy = values_of(b[r][k]);
        auto const old = values_of(before[r][k]);
        SPOROS_UNROLL
        for (int i = 0; i < size; ++i) {
          values.entry[i] = rule.result(Which, values.entry[i], dy.entry[i], row);
          if (ReadsOutput) values.entry[i] += old.entry[i];
          if constexpr (Selects && !ReadsOutput) {
            if (weights[r][i] == 0) values.entry[i] = rule.nothing(Which); // also in a row of NaN
          }
        }
        store(share, r, k, values);
      }
    }
  }
};

} // namespace sporos::detail::softmax
