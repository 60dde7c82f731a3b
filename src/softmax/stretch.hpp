// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>
#include <sporos/core/backend/warp.hpp>

#include "softmax/gpu_exp.hpp"
#include "softmax/job.hpp"
#include "softmax/joins.hpp"
#include "softmax/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail::softmax {

/// `entries` of the axis from `begin` on, in each of `rows` bundles from `outer` on.
struct StretchSpan {
  Index outer;
  int rows;
  Index begin;
  int entries;
};

/// One thread's entries of a row, as places in a stretch and in its mask or weights.
struct RowWalk {
  int first;
  int count;
  int step;
  int beside_first;
  int beside_step;
};

/// A thread's share of the whole packs from place `from` up to `to`, and of the elements before and
/// after them.
template <int Size, class OnPack, class OnElement>
KOKKOS_FORCEINLINE_FUNCTION void for_each_share(int from, int to, int thread, int threads,
                                                OnPack on_pack, OnElement on_element) {
  int const head = Kokkos::min((from + Size - 1) & -Size, to);
  int const tail = Kokkos::max(to & -Size, head);
  SPOROS_NO_UNROLL
  for (int i = thread * Size; i < tail; i += threads * Size) {
    if (i >= head) on_pack(i);
  }
  int const i = thread < head - from ? from + thread : tail + thread - (head - from);
  if (i < to) on_element(i);
}

/// A run of neighbouring elements of each array, held in a team's scratch. The whole team moves it
/// in packs and lines, wherever rows begin, so a barrier must come between a move and any walk.
template <class T, bool ReadsOutput>
class Stretch {
  static constexpr int pack = pack_bytes / sizeof(T);
  static constexpr int batch = 4; ///< reads in flight
  using Slot = Pack<T, pack>;

public:
  using Real = Widened<T>;
  using Sum = Summary<Real>;
  static constexpr int least_resident = sizeof(T) == 8 ? 3 : (ReadsOutput ? 5 : 6);

  Rule<Real, GpuExp> rule;

  KOKKOS_FORCEINLINE_FUNCTION Stretch(SoftmaxJob const& job, std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)}, problem_(job.problem),
        a_(reinterpret_cast<T*>(scratch)), plane_(job.tiling.slots * pack), thread_(thread),
        threads_(job.tiling.shape.team_size) {}

  /// Starts the copies.
  KOKKOS_FORCEINLINE_FUNCTION void load(StretchSpan const& span) {
    Index const begin = ((span.outer * problem_.length) + span.begin) * problem_.width;
    int const size = span.rows * span.entries * static_cast<int>(problem_.width);
    auto const address =
        reinterpret_cast<std::uintptr_t>(problem_.array<T>(operand::first) + begin);
    from_ = static_cast<int>(address % tuning::line_bytes / sizeof(T));
    to_ = from_ + size;
    origin_ = begin - from_;
    begin_copies();
    fetch(operand::first, a_);
    if (ReadsOutput) fetch(operand::second, a_ + plane_);
    if (ReadsOutput && problem_.adds) fetch(operand::result, a_ + (2 * plane_));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store() const {
    T* const to = problem_.array<T>(operand::result) + origin_;
    for_each_share<pack>(
        from_, to_, thread_, threads_,
        [&](int i) { *reinterpret_cast<Slot*>(to + i) = *reinterpret_cast<Slot const*>(a_ + i); },
        [&](int i) { to[i] = a_[i]; });
  }

  /// Makes the entries that are left out count for nothing, whatever they hold.
  KOKKOS_FORCEINLINE_FUNCTION void select(RowWalk const& walk, bool is_left_out) const {
    if (!is_left_out) return;
    SPOROS_NO_UNROLL
    for (int k = 0; k < walk.count; ++k) hide(start_of(walk) + (k * walk.step));
  }

  /// Sums up the walks of `depth` neighbouring lanes. The whole warp calls this.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sum summarise(RowWalk const& walk, int depth) const {
    Sum row;
    auto const share_max = [&] {
      SPOROS_NO_UNROLL
      for (int apart = 1; apart < depth; apart *= 2)
        row.max = Kokkos::fmax(row.max, warp::read_lane(row.max, thread_ ^ apart));
    };
    if constexpr (!ReadsOutput) {
      visit(walk, [&](Real x, Real /*b*/, T* /*place*/) { row.max = Kokkos::fmax(row.max, x); });
      share_max();
      Real const shift = rule.shift_for(row.max);
      if (is_logarithmic(problem_.form)) return {row.max, excess(walk, depth, shift)};
      visit(walk, [&](Real x, Real /*b*/, T* /*place*/) { row.sum += rule.decay(x, shift); });
    } else if (problem_.form == Form::softmax_adjoint) {
      add_outputs<Form::softmax_adjoint>(walk, row);
    } else {
      add_outputs<Form::log_softmax_adjoint>(walk, row);
      share_max();
    }
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < depth; apart *= 2)
      row.sum += warp::read_lane(row.sum, thread_ ^ apart);
    return row;
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(Sum& row, Sum const& part) const {
    softmax::merge<ReadsOutput>(problem_.form, rule, row, part);
  }

  /// Replaces the entries with their results.
  KOKKOS_FORCEINLINE_FUNCTION void rewrite(RowWalk const& walk, Sum const& row) const {
    constexpr Form plain = ReadsOutput ? Form::softmax_adjoint : Form::softmax;
    constexpr Form logarithmic = ReadsOutput ? Form::log_softmax_adjoint : Form::log_softmax;
    if (problem_.form == plain) return rewrite_as<plain>(walk, row);
    rewrite_as<logarithmic>(walk, row);
  }

protected:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* start_of(RowWalk const& walk) const {
    return a_ + from_ + walk.first;
  }

  KOKKOS_FORCEINLINE_FUNCTION void hide(T* place) const {
    *place = narrow<T>(rule.absent(problem_.form));
    if (ReadsOutput) place[plane_] = T{};
  }

  /// Gives each entry the result of one that is left out.
  KOKKOS_FORCEINLINE_FUNCTION void blank(RowWalk const& walk) const {
    SPOROS_NO_UNROLL
    for (int k = 0; k < walk.count; ++k)
      start_of(walk)[k * walk.step] = narrow<T>(rule.nothing(problem_.form));
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION void fetch(int which, T* to) const {
    T const* const from = problem_.array<T>(which) + origin_;
    for_each_share<pack>(
        from_, to_, thread_, threads_,
        [&](int i) { copy_async(reinterpret_cast<Slot*>(to + i), from + i); },
        [&](int i) { copy_async(reinterpret_cast<Pack<T, 1>*>(to + i), from + i); });
  }

  /// Calls `f(a, b, place)` for each entry.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void visit(RowWalk const& walk, F f) const {
    T* place = start_of(walk);
    int left = walk.count;
    SPOROS_NO_UNROLL
    for (; left >= batch; left -= batch, place += batch * walk.step) {
      Real a[batch];
      Real b[batch] = {};
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        a[j] = widen(place[j * walk.step]);
        if (ReadsOutput) b[j] = widen(place[plane_ + (j * walk.step)]);
      }
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) f(a[j], b[j], place + (j * walk.step));
    }
    SPOROS_NO_UNROLL
    for (; left > 0; --left, place += walk.step)
      f(widen(*place), ReadsOutput ? widen(place[plane_]) : Real{0}, place);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real excess(RowWalk const& walk, int depth,
                                                        Real shift) const {
    Tally<Real> terms;
    visit(walk, [&](Real x, Real /*b*/, T* /*place*/) { terms.add(rule.decay(x, shift)); });
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < depth; apart *= 2) {
      Tally<Real> const other = warp::read_lane(terms, thread_ ^ apart);
      terms = {terms.total + other.total, terms.rest + other.rest};
    }
    return terms.excess();
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void add_outputs(RowWalk const& walk, Sum& row) const {
    visit(walk, [&](Real y, Real dy, T* /*place*/) { rule.add(Which, row.max, row.sum, y, dy); });
  }

  template <Form Which>
  KOKKOS_FORCEINLINE_FUNCTION void rewrite_as(RowWalk const& walk, Sum const& sums) const {
    Normaliser<Real> const row = rule.normaliser(Which, sums);
    bool const adds = ReadsOutput && problem_.adds;
    visit(walk, [&](Real a, Real b, T* place) {
      Real const value = rule.result(Which, a, b, row);
      *place = narrow<T>(adds ? value + widen(place[2 * plane_]) : value);
    });
  }

  RowProblem const& problem_;
  T* a_;
  int plane_; ///< from an element to that of the next array
  int thread_;
  int threads_;
  Index origin_ = 0; ///< the element that lies at the start of scratch
  int from_ = 0;     ///< the places that are in use
  int to_ = 0;
};

} // namespace sporos::detail::softmax
