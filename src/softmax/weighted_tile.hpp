// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>

#include "softmax/gpu_exp.hpp"
#include "softmax/slots.hpp"
#include "softmax/weighted.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>

namespace sporos::detail::softmax {

/// The GPU's worker for tiles of a `log_softmax` with weights, whose sums are twice the usual size.
template <class T, Packing How>
class WeightedLogTile {
  using Own = ScratchSlots<T, How, false, true>;
  static constexpr int size = Own::size;
  static constexpr int along = Own::along;

public:
  using Real = Widened<T>;
  using Sum = WeightedLogSum<Real, GpuExp>;
  static constexpr int columns = size / along;
  static constexpr int summaries = columns;
  static constexpr int least_resident = sizeof(Sum) * columns > 64 ? 2 : 3;
  static constexpr bool on_host = false;
  static constexpr bool joins_in_pairs = true;

  Rule<Real, GpuExp> rule;

  KOKKOS_FORCEINLINE_FUNCTION WeightedLogTile(SoftmaxJob const& job, Piece const& piece, int level,
                                              std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)},
        slots_(job, piece, level, scratch, thread) {}

  KOKKOS_FORCEINLINE_FUNCTION void join_pair(Sum (&sums)[columns],
                                             Sum const (&others)[columns]) const {
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) sums[c].join(rule, others[c]);
  }

  /// Joins the sums of the threads `apart`, twice that and so on up to `width`, restating each
  /// once.
  KOKKOS_FORCEINLINE_FUNCTION void join_lanes(Sum (&sums)[columns], int thread, int apart,
                                              int width) const {
    auto const exchange = [&](Sum(&parts)[columns], auto share) {
      SPOROS_NO_UNROLL
      for (int distance = apart; distance < width; distance *= 2) {
        SPOROS_UNROLL
        for (Sum& part : parts)
          share(part, [&](Real own) { return warp::read_lane(own, thread ^ distance); });
      }
    };
    Sum bounds[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) bounds[c] = sums[c];
    exchange(bounds, [](Sum& part, auto other) { part.share_bounds(other); });
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) sums[c].raise(rule, bounds[c].max, bounds[c].heaviest);
    exchange(sums, [](Sum& part, auto other) { part.share_terms(other); });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count() const { return slots_.count; }

  KOKKOS_FORCEINLINE_FUNCTION void load(int round, int slots, bool for_results) const {
    slots_.load(round, slots, for_results);
  }

  KOKKOS_FORCEINLINE_FUNCTION void await(int round, int slots) const { slots_.await(round, slots); }

  KOKKOS_FORCEINLINE_FUNCTION void absorb(int round, int slots, Sum (&sums)[columns]) const {
    Sum parts[columns];
    for_each_entry(slots, [&](int c, Real x, Real weight) { parts[c].bound(x, weight); });
    for_each_entry(slots, [&](int c, Real x, Real weight) { parts[c].add(rule, x, weight); });
    if (round > 0) return join_pair(sums, parts);
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) sums[c] = parts[c];
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit(int round, int slots, Sum const (&sums)[columns]) const {
    typename Sum::Results rows[columns];
    SPOROS_UNROLL
    for (int c = 0; c < columns; ++c) rows[c] = sums[c].results();
    slots_.store_all(round, slots, [&](int k) {
      auto values = widen(slots_.a(k));
      auto const weights = slots_.weights(k);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i)
        values.entry[i] = rows[i / along](rule, values.entry[i], weights.entry[i]);
      return values;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit_sums(Sum const (& /*sums*/)[columns]) const {}

private:
  /// Calls `f(column, x, weight)`.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(int slots, F f) const {
    Own::for_each(slots, [&](int k) {
      auto const x = widen(slots_.a(k));
      auto const weights = slots_.weights(k);
      SPOROS_UNROLL
      for (int i = 0; i < size; ++i) f(i / along, x.entry[i], weights.entry[i]);
    });
  }

  Own slots_;
};

} // namespace sporos::detail::softmax
