// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/core/backend/reals.hpp>
#include <sporos/core/backend/warp.hpp>

#include "softmax/job.hpp"
#include "softmax/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail::softmax {

/// One thread's entries of a row, as places in a stretch.
struct RowWalk {
  int first;
  int count;
  int step;
};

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

  Rule<Real, HardwareExp> rule;

  KOKKOS_FORCEINLINE_FUNCTION Stretch(SoftmaxJob const& job, std::byte* scratch, int thread)
      : rule{static_cast<Real>(job.problem.scale.gain)}, problem_(job.problem),
        a_(reinterpret_cast<T*>(scratch)), plane_(job.tiling.slots * pack), thread_(thread),
        threads_(job.tiling.shape.team_size) {}

  KOKKOS_FORCEINLINE_FUNCTION void load(Index begin, int size) {
    auto const address =
        reinterpret_cast<std::uintptr_t>(problem_.array<T>(operand::first) + begin);
    from_ = static_cast<int>(address % tuning::line_bytes / sizeof(T));
    to_ = from_ + size;
    origin_ = begin - from_;
    begin_copies();
    fetch(operand::first, a_);
    if (ReadsOutput) fetch(operand::second, a_ + plane_);
    if (ReadsOutput && problem_.adds) fetch(operand::result, a_ + (2 * plane_));
    wait_for_copies();
  }

  KOKKOS_FORCEINLINE_FUNCTION void store() const {
    T* const to = problem_.array<T>(operand::result) + origin_;
    for_each_share(
        [&](int i) { *reinterpret_cast<Slot*>(to + i) = *reinterpret_cast<Slot const*>(a_ + i); },
        [&](int i) { to[i] = a_[i]; });
  }

  /// Makes the entries count for nothing, whatever they hold.
  KOKKOS_FORCEINLINE_FUNCTION void hide(RowWalk const& walk) const {
    SPOROS_NO_UNROLL
    for (int k = 0, i = from_ + walk.first; k < walk.count; ++k, i += walk.step) {
      a_[i] = narrow<T>(rule.absent(problem_.form));
      if (ReadsOutput) a_[plane_ + i] = T{};
    }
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

  /// Replaces the entries with their results.
  KOKKOS_FORCEINLINE_FUNCTION void rewrite(RowWalk const& walk, Sum const& row) const {
    constexpr Form plain = ReadsOutput ? Form::softmax_adjoint : Form::softmax;
    constexpr Form logarithmic = ReadsOutput ? Form::log_softmax_adjoint : Form::log_softmax;
    if (problem_.form == plain) return rewrite_as<plain>(walk, row);
    rewrite_as<logarithmic>(walk, row);
  }

private:
  /// This thread's share of the whole packs, and of the elements before and after them.
  template <class OnPack, class OnElement>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_share(OnPack on_pack, OnElement on_element) const {
    int const head = Kokkos::min((from_ + pack - 1) & -pack, to_);
    int const tail = Kokkos::max(to_ & -pack, head);
    SPOROS_NO_UNROLL
    for (int i = thread_ * pack; i < tail; i += threads_ * pack) {
      if (i >= head) on_pack(i);
    }
    int const i = thread_ < head - from_ ? from_ + thread_ : tail + thread_ - (head - from_);
    if (i < to_) on_element(i);
  }

  KOKKOS_FORCEINLINE_FUNCTION void fetch(int which, T* to) const {
    T const* const from = problem_.array<T>(which) + origin_;
    for_each_share([&](int i) { copy_async(reinterpret_cast<Slot*>(to + i), from + i); },
                   [&](int i) { copy_async(reinterpret_cast<Pack<T, 1>*>(to + i), from + i); });
  }

  /// Calls `f(a, b, place)` for each entry.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void visit(RowWalk const& walk, F f) const {
    T* place = a_ + from_ + walk.first;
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
