// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>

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

  /// Where the results go before `store`.
  [[nodiscard]] Real* results() const {
    return !problem_.adds && needs_no_copy(operand::result) ? start_of(operand::result, first_)
                                                            : a_;
  }

  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int period() const { return period_; }
  [[nodiscard]] int columns() const { return columns_; }

  void load(Index first) {
    first_ = first;
    entries_ = static_cast<int>(std::min<Index>(job_.tiling.slots, piece_.end - first));
    size_ = ((entries_ * lanes_) + period_ - 1) & -period_;
    a_in_ = gather(operand::first, first, a_, Rule<Real>::absent(problem_.form));
    if (reads_output(problem_.form)) b_in_ = gather(operand::second, first, b_, 0);
    if (problem_.has(operand::weights)) b_in_ = gather(operand::weights, first, b_, 0);
  }

  [[gnu::noinline]] void store(Index first) const {
    if (results() != a_) return;
    // A NaN may have spread to masked entries, which are not part of its row.
    if (problem_.has(operand::keep)) hide(first, a_, Rule<Real>::nothing(problem_.form));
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

  [[nodiscard]] bool needs_no_copy(int which) const {
    return is_packed(which) && problem_.type[which] == own_type && size_ == entries_ * lanes_ &&
           !problem_.has(operand::keep) && !piece_.is_left_out;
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
      for (int i = 0; i < entries * lanes; ++i) f(i, start + i);
    } else if (is_in_order && (columns == 1 || (along < across && entries > columns))) {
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

  [[gnu::noinline]] Real const* gather(int which, Index first, Real* to, Real absent) const {
    if (needs_no_copy(which)) return start_of(which, first);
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
    if (problem_.has(operand::keep)) hide(first, to, absent);
    return to;
  }

  [[gnu::noinline]] void hide(Index first, Real* to, Real absent) const {
    auto const* const keep = problem_.array<std::uint8_t>(operand::keep);
    walk(operand::keep, first, [=](int i, Index at) {
      Real const value = to[i];
      to[i] = keep[at] != 0 ? value : absent;
    });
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
