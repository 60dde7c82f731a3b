// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

#include "core/widest_vectors.hpp"
#include "softmax/job.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sporos::detail::softmax {

/// Memory that a sweep asks the cache for as it goes, so that the copies need not wait for it.
template <class Real>
struct Ahead {
  std::uintptr_t first = 0; ///< not pointers, since they may lie beyond the arrays
  std::uintptr_t second = 0;
  Index step = 0;

  void fetch(Index offset) const {
    for (std::uintptr_t const start : {first, second}) {
      for (std::size_t byte = 0; byte < host_vector * sizeof(Real); byte += 64) {
        prefetch(Kokkos::bit_cast<void const*>(static_cast<std::uintptr_t>(start + offset + byte)));
      }
    }
  }
};

/// A NaN is never the larger.
struct Larger {
  template <class Real>
  Real operator()(Real most, Real x) const {
    return x > most ? x : most;
  }
};

/// Gives each place of a vector the combination of those that belong to its row, one of `lanes`.
template <int Half = host_vector / 2, class Real, class Combine>
void fold_places(Real* values, int lanes, Combine combine) {
  if (Half < lanes) return;
  for (int j = 0; j < Half; ++j) values[j] = combine(values[j], values[j + Half]);
  if constexpr (Half > 1) fold_places<Half / 2>(values, lanes, combine);
  std::copy_n(values, Half, values + Half);
}

/// A round of a CPU's tile. Entries that are not already so are copied to scratch as
/// entry x lane. The copies are compiled once, apart from the arithmetic for each width of vector.
template <class Real>
class HostRound {
public:
  HostRound(SoftmaxJob const& job, Piece const& piece, std::byte* scratch)
      : job_(job), problem_(job.problem), piece_(piece), lanes_(job.tiling.lanes),
        period_(std::max(lanes_, host_vector)),
        columns_(static_cast<int>(std::min<Index>(lanes_, problem_.width - piece.column))),
        a_(reinterpret_cast<Real*>(scratch)), b_(a_ + (job.tiling.slots * lanes_)) {}

  [[nodiscard]] Real const* a() const { return a_in_; } ///< x or y
  [[nodiscard]] Real const* b() const { return b_in_; } ///< dy, or the weights

  /// Where the results go before `store`, which `mends` those of masked entries if asked to.
  [[nodiscard]] Real* results(bool mends) const {
    return !problem_.adds && !mends && lies_as_in_scratch(operand::result)
               ? start_of(operand::result, first_)
               : a_;
  }

  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int period() const { return period_; }
  [[nodiscard]] int columns() const { return columns_; }

  /// Whether it is still loaded when the results are due.
  [[nodiscard]] bool is_the_only_one() const {
    return job_.stage == Phase::whole && piece_.end - piece_.begin <= job_.tiling.slots;
  }

  void load(Index first) {
    first_ = first;
    entries_ = static_cast<int>(std::min<Index>(job_.tiling.slots, piece_.end - first));
    size_ = ((entries_ * lanes_) + period_ - 1) & -period_;
    a_in_ = gather(operand::first, first, a_, Rule<Real>::absent(problem_.form));
    if (reads_output(problem_.form)) b_in_ = gather(operand::second, first, b_, 0);
    if (problem_.weighs_terms()) b_in_ = gather(operand::weights, first, b_, 0);
  }

  [[gnu::noinline]] void store(bool mends) const {
    Index const first = first_;
    if (results(mends) != a_) return;
    if (mends) apply_mask(first, a_, a_, Rule<Real>::nothing(problem_.form));
    Real const* const from = a_;
    Real* const to = problem_.array<Real>(operand::result);
    Scalars const any = problem_.scalars(operand::result);
    bool const adds = problem_.adds;
    if (any.type() != own_type) {
      walk(operand::result, first,
           [=](int i, Index at) { any.set(at, adds ? from[i] + any.get<Real>(at) : from[i]); });
    } else if (adds) {
      walk(operand::result, first, [=](int i, Index at) { to[at] += from[i]; });
    } else if (is_packed(operand::result)) {
      std::copy_n(from, entries_ * lanes_, start_of(operand::result, first));
    } else {
      walk(operand::result, first, [=](int i, Index at) { to[at] = from[i]; });
    }
  }

  /// The round that is loaded, or a guess at the next, in two arrays whose lines are contiguous.
  [[nodiscard]] Ahead<Real> ahead(int one, int other, bool is_next) const {
    Index const along = problem_.along[one];
    bool const is_flat = along == lanes_ || problem_.across[one] == problem_.length;
    if (!is_flat && (lanes_ < host_vector || problem_.across[one] != 1)) return {};
    bool const goes_down = along == lanes_ || first_ + entries_ < piece_.end;
    Index const skip = goes_down ? entries_ * along : lanes_ * problem_.across[one];
    auto const start = [&](int which) {
      return reinterpret_cast<std::uintptr_t>(problem_.data[which]) +
             ((piece_.at[which] + (first_ * along) + (is_next ? skip : 0)) * sizeof(Real));
    };
    return {start(one), start(other), (is_flat ? period_ : along) * Index{sizeof(Real)}};
  }

  [[nodiscard]] Ahead<Real> next_inputs() const {
    return ahead(operand::first, reads_output(problem_.form) ? operand::second : operand::first,
                 true);
  }

private:
  static constexpr Type own_type = type_of<Real>;

  /// Whether a round lies in an array just as it does in scratch.
  [[nodiscard]] bool is_packed(int which) const {
    return problem_.ragged.order == nullptr && problem_.along[which] == lanes_ &&
           columns_ == lanes_ && (lanes_ == 1 || problem_.across[which] == 1);
  }

  [[nodiscard]] bool lies_as_in_scratch(int which) const {
    return is_packed(which) && problem_.type[which] == own_type && size_ == entries_ * lanes_ &&
           !piece_.is_left_out;
  }

  [[nodiscard]] Real* start_of(int which, Index first) const {
    return problem_.array<Real>(which) + piece_.at[which] + (first * problem_.along[which]);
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
    if (is_packed(which)) {
      SPOROS_VECTOR_LOOP
      for (int i = 0; i < entries * lanes; ++i) f(i, start + i);
    } else if (across == 0 && columns > 1) {
      for (int k = 0; k < entries; ++k) {
        Index const line = piece_.at[which] + (problem_.position(first + k) * along);
        SPOROS_VECTOR_LOOP
        for (int c = 0; c < columns; ++c) f((k * lanes) + c, line);
      }
    } else if (is_in_order && (columns == 1 || (along < across && entries > columns))) {
      for (int c = 0; c < columns; ++c) {
        for (int k = 0; k < entries; ++k) f((k * lanes) + c, start + (c * across) + (k * along));
      }
    } else {
      for (int k = 0; k < entries; ++k) {
        Index const line = piece_.at[which] + (problem_.position(first + k) * along);
        if (across == 1) {
          SPOROS_VECTOR_LOOP
          for (int c = 0; c < columns; ++c) f((k * lanes) + c, line + c);
        } else {
          SPOROS_UNROLL_SMALL // or its speed would depend on where the code lies
          for (int c = 0; c < columns; ++c) f((k * lanes) + c, line + (c * across));
        }
      }
    }
  }

  [[gnu::noinline]] Real const* gather(int which, Index first, Real* to, Real absent) const {
    Real const* entries =
        lies_as_in_scratch(which) ? start_of(which, first) : copy(which, first, to, absent);
    if (piece_.is_left_out) return entries;
    if (problem_.has(operand::keep)) entries = apply_mask(first, entries, to, absent);
    if (problem_.has(operand::weights) && reads_output(problem_.form))
      entries = hide_weightless(first, entries, to, absent);
    return entries;
  }

  Real const* copy(int which, Index first, Real* to, Real absent) const {
    int const filled = columns_ == lanes_ && !piece_.is_left_out ? entries_ * lanes_ : 0;
    std::fill(to + filled, to + size_, absent);
    if (piece_.is_left_out) return to;
    if (problem_.type[which] == own_type && is_packed(which)) {
      std::copy_n(start_of(which, first), entries_ * lanes_, to);
    } else if (problem_.type[which] == own_type) {
      Real const* const from = problem_.array<Real>(which);
      walk(which, first, [=](int i, Index at) { to[i] = from[at]; });
    } else {
      Scalars const from = problem_.scalars(which);
      walk(which, first, [=](int i, Index at) { to[i] = from.get<Real>(at); });
    }
    return to;
  }

  /// Copies a round, with `absent` wherever `is_kept(offset in the array)` is false.
  template <class IsKept>
  Real const* select(int which, Index first, Real const* from, Real* to, Real absent,
                     IsKept is_kept) const {
    walk(which, first, [=](int i, Index at) {
      Real const value = from[i];
      to[i] = is_kept(at) ? value : absent;
    });
    return to;
  }

  [[gnu::noinline]] Real const* apply_mask(Index first, Real const* from, Real* to,
                                           Real absent) const {
    auto const* const keep = problem_.array<std::uint8_t>(operand::keep);
    return select(operand::keep, first, from, to, absent, [=](Index at) { return keep[at] != 0; });
  }

  [[gnu::noinline]] Real const* hide_weightless(Index first, Real const* from, Real* to,
                                                Real absent) const {
    constexpr int which = operand::weights;
    if (problem_.type[which] != own_type) {
      return select(which, first, from, to, absent,
                    [any = problem_.scalars(which)](Index at) { return any.get<Real>(at) != 0; });
    }
    return select(which, first, from, to, absent,
                  [weights = problem_.array<Real>(which)](Index at) { return weights[at] != 0; });
  }

  SoftmaxJob const& job_;
  RowProblem const& problem_;
  Piece const& piece_;
  int lanes_;
  int period_;
  int columns_;
  Real* a_;
  Real* b_;
  Real const* a_in_ = a_;
  Real const* b_in_ = b_;
  Index first_ = 0;
  int entries_ = 0; ///< of each row, in the round that is loaded
  int size_ = 0;    ///< the round's places, in whole periods
};

} // namespace sporos::detail::softmax
