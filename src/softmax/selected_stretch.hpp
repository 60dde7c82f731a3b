// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/stretch.hpp"
#include "softmax/weighted.hpp"
#include "softmax/zeros.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

// Stretches with a mask or weights. These are copied to scratch as they lie in memory, so that one
// which broadcasts takes little room, and each row walks them with strides of their own.

namespace sporos::detail::softmax {

/// The elements of the mask, or else of the weights, that belong to a stretch.
template <class T>
class BesideStretch {
public:
  KOKKOS_FORCEINLINE_FUNCTION BesideStretch(SoftmaxJob const& job, std::byte* scratch, int thread)
      : job_(job), scratch_(scratch + job.tiling.beside_at), thread_(thread) {}

  KOKKOS_FORCEINLINE_FUNCTION void load(StretchSpan const& span) {
    Beside const& strides = job_.tiling.beside;
    int const which = job_.problem.has(operand::keep) ? operand::keep : operand::weights;
    Index const first =
        (span.outer * job_.problem.outer.stride[0][which]) + (span.begin * strides.along);
    auto const* const start =
        job_.problem.array<std::uint8_t const>(which) + (first * strides.bytes);
    skew_ = static_cast<int>(reinterpret_cast<std::uintptr_t>(start) % pack_bytes);
    if (span.entries == 0) return;
    auto const bytes =
        static_cast<int>(strides.bytes_for(span.rows, span.entries, job_.problem.width));
    auto const* const from = start - skew_;
    auto* const to = reinterpret_cast<std::uint8_t*>(scratch_);
    for_each_share<pack_bytes>(
        skew_, skew_ + bytes, thread_, job_.tiling.shape.team_size,
        [&](int i) {
          copy_async(reinterpret_cast<Pack<std::uint8_t, pack_bytes>*>(to + i), from + i);
        },
        [&](int i) { to[i] = from[i]; });
  }

  /// Calls `f(entry, element, place)` for each entry of a walk whose first lies at `place`.
  template <class U, class F>
  KOKKOS_FORCEINLINE_FUNCTION void visit(RowWalk const& walk, T* place, F f) const {
    constexpr int batch = 4; // reads in flight
    U const* element = reinterpret_cast<U const*>(scratch_ + skew_) + walk.beside_first;
    int left = walk.count;
    SPOROS_NO_UNROLL
    for (; left >= batch;
         left -= batch, place += batch * walk.step, element += batch * walk.beside_step) {
      T entries[batch];
      U elements[batch];
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        entries[j] = place[j * walk.step];
        elements[j] = element[j * walk.beside_step];
      }
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) f(entries[j], elements[j], place + (j * walk.step));
    }
    SPOROS_NO_UNROLL
    for (; left > 0; --left, place += walk.step, element += walk.beside_step)
      f(*place, *element, place);
  }

private:
  SoftmaxJob const& job_;
  std::byte* scratch_;
  int thread_;
  int skew_ = 0; ///< bytes from the start of scratch to the first element
};

/// A stretch with a mask. To an adjoint, weights are a mask too.
template <class T, bool ReadsOutput>
class MaskedStretch : public Stretch<T, ReadsOutput> {
  using Base = Stretch<T, ReadsOutput>;

public:
  using typename Base::Real;
  using typename Base::Sum;
  static constexpr int least_resident = sizeof(T) == 8 ? 3 : 4;

  KOKKOS_FORCEINLINE_FUNCTION MaskedStretch(SoftmaxJob const& job, std::byte* scratch, int thread)
      : Base(job, scratch, thread), problem_(job.problem), mask_(job, scratch, thread) {}

  KOKKOS_FORCEINLINE_FUNCTION void load(StretchSpan const& span) {
    Base::load(span);
    mask_.load(span);
  }

  KOKKOS_FORCEINLINE_FUNCTION void select(RowWalk const& walk, bool is_left_out) const {
    if (is_left_out) return Base::select(walk, true);
    for_each_masked(walk, [&](T* place) { this->hide(place); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void rewrite(RowWalk const& walk, Sum const& row) const {
    Base::rewrite(walk, row);
    // A NaN has spread to every entry of its row, but masked ones are not part of the row.
    if (!ReadsOutput && Kokkos::isnan(row.sum))
      for_each_masked(walk,
                      [&](T* place) { *place = narrow<T>(Rule<Real>::nothing(problem_.form)); });
  }

private:
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_masked(RowWalk const& walk, F f) const {
    auto const test = [&](T /*entry*/, auto element, T* place) {
      if (leaves_out(element)) f(place);
    };
    if (ReadsOutput && !problem_.has(operand::keep))
      return mask_.template visit<T>(walk, this->start_of(walk), test);
    mask_.template visit<std::uint8_t>(walk, this->start_of(walk), test);
  }

  RowProblem const& problem_;
  BesideStretch<T> mask_;
};

/// A stretch of `x` with weights. `Weighted` is `WeightedSum` or `WeightedLogSum`.
template <class T, template <class, class> class Weighted>
class WeightedStretch : Stretch<T, false> {
  using Base = Stretch<T, false>;

public:
  using Base::store;
  using Real = Widened<T>;
  using Sum = Weighted<Real, GpuExp>;
  static constexpr int least_resident = sizeof(T) == 8 ? 2 : 4;

  KOKKOS_FORCEINLINE_FUNCTION WeightedStretch(SoftmaxJob const& job, std::byte* scratch, int thread)
      : Base(job, scratch, thread), weights_(job, scratch, thread), thread_(thread) {}

  KOKKOS_FORCEINLINE_FUNCTION void load(StretchSpan const& span) {
    Base::load(span);
    weights_.load(span);
  }

  KOKKOS_FORCEINLINE_FUNCTION void select(RowWalk const& /*walk*/, bool is_left_out) {
    is_left_out_ = is_left_out;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sum summarise(RowWalk walk, int depth) const {
    if (is_left_out_) walk.count = 0;
    Sum row;
    visit(walk, [&](Real x, Real weight, T* /*place*/) { row.bound(x, weight); });
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < depth; apart *= 2)
      row.share_bounds([&](Real own) { return warp::read_lane(own, thread_ ^ apart); });
    visit(walk, [&](Real x, Real weight, T* /*place*/) { row.add(this->rule, x, weight); });
    SPOROS_NO_UNROLL
    for (int apart = 1; apart < depth; apart *= 2)
      row.share_terms([&](Real own) { return warp::read_lane(own, thread_ ^ apart); });
    return row;
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(Sum& row, Sum const& part) const {
    row.join(this->rule, part);
  }

  KOKKOS_FORCEINLINE_FUNCTION void rewrite(RowWalk const& walk, Sum const& row) const {
    if (is_left_out_) return this->blank(walk);
    auto const results = row.results();
    visit(walk, [&](Real x, Real weight, T* place) {
      *place = narrow<T>(results(this->rule, x, weight));
    });
  }

private:
  /// Calls `f(x, weight, place)` for each entry.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void visit(RowWalk const& walk, F f) const {
    weights_.template visit<T>(walk, this->start_of(walk),
                               [&](T x, T weight, T* place) { f(widen(x), widen(weight), place); });
  }

  BesideStretch<T> weights_;
  int thread_;
  bool is_left_out_ = false;
};

} // namespace sporos::detail::softmax
