// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/edge.hpp>
#include <sporos/core/backend/converged.hpp>

#include <type_traits>
#include <utility>

// Where a replayed tape leaves the derivatives by outside inputs.

namespace sporos::detail::ad {

/// What the lanes of a warp had for their weights at one time.
template <class Real>
struct WarpRow {
  static constexpr int lanes = 32;
  static constexpr int per_warp = lanes / 2;

  /// The scratch that a team needs for each thread.
  static constexpr Index thread_bytes =
      ceil_div((lanes * (sizeof(Real) + sizeof(int))) + sizeof(Real), 2);

  Real shares[lanes];
  int leaves[lanes];
  Real padding; ///< so that a column meets every bank
};

/// Hands each term to its input at once.
template <class Call, bool SumsInWarp = on_device && Call::replays>
class WeightGradientSum {
public:
  SPOROS_INLINE explicit WeightGradientSum(Call const& call) : call_(call) {}
  SPOROS_INLINE void emit(int leaf, auto const& term, bool counts) const {
    if (counts) call_.emit(leaf, term);
  }
  SPOROS_INLINE void flush() const {}

private:
  Call const& call_;
};

/// The lanes of a warp mostly reach the same weight at the same time. Their terms wait in scratch,
/// and two lanes then sum each row. That takes far fewer exchanges than a reduction for each
/// weight, and neighbouring weights share their atomic.
template <class Call>
class WeightGradientSum<Call, true> {
  using Weights = std::remove_cvref_t<decltype(std::declval<Call const&>().weights())>;
  using Real = typename Weights::Real;
  using Row = WarpRow<Real>;
  static constexpr int rows = Row::per_warp;

public:
  SPOROS_INLINE explicit WeightGradientSum(Call const& call)
      : call_(call),
        rows_(reinterpret_cast<Row*>(call.weights().term.scratch) + (warp::number() * rows)) {}

  /// A term that does not count still takes its place, so that the lanes stay together.
  template <class T>
  SPOROS_INLINE void emit(int leaf, T const& term, bool counts) {
    if (!is_weight(leaf) || !warp::is_whole()) {
      if (counts) emit_alone(leaf, term);
      return;
    }
    int const count = count_;
    Row& row = rows_[count];
    row.shares[warp::lane()] = pick(counts, call_.weights().term.share(term), -Real{0});
    row.leaves[warp::lane()] = leaf;
    count_ = count + 1;
    if (count + 1 == rows) add_rows();
  }

  /// Each lane calls it after its last `emit`.
  SPOROS_INLINE void flush() {
    if (count_ > 0) add_rows();
  }

private:
  [[nodiscard]] SPOROS_INLINE bool is_weight([[maybe_unused]] int leaf) const {
    bool found = Call::has_only_weights;
    if constexpr (!Call::has_only_weights)
      call_.with_owner(leaf, [&]<class Input>(Input const&, int) { found = Replays<Input>; });
    return found;
  }

  template <class T>
  SPOROS_NO_INLINE void emit_alone(int leaf, T term) const {
    call_.emit(leaf, term);
  }

  SPOROS_INLINE void add(int leaf, Real share) const {
    call_.with_owner(
        leaf, [&]<class Input>([[maybe_unused]] Input const& input, [[maybe_unused]] int own) {
          if constexpr (Replays<Input>) input.add_share(own, share);
        });
  }

  SPOROS_NO_INLINE void add_rows() {
    int const lane = warp::lane();
    Row const& row = rows_[lane % rows];
    int const first = lane / rows * rows;
    warp::barrier();
    int const leaf = row.leaves[0];
    int differences = 0;
    Real sums[] = {-Real{0}, -Real{0}};
    SPOROS_UNROLL
    for (int i = 0; i < rows; ++i) {
      differences |= row.leaves[first + i] ^ leaf;
      sums[i % 2] += row.shares[first + i];
    }
    Real const own = differences == 0 ? sums[0] + sums[1] : -Real{0};
    Real const total = own + warp::read_lane(own, lane ^ rows);
    if (lane < count_) add(leaf, total);
    if (differences != 0 && lane % rows < count_) {
      SPOROS_NO_UNROLL
      for (int i = first; i < first + rows; ++i) add(row.leaves[i], row.shares[i]);
    }
    count_ = 0;
    warp::barrier();
  }

  Call call_;     ///< a copy; see replay_tape.hpp
  Row* rows_;     ///< as a 32-bit address of shared memory, it makes nvcc 13.0 hang
  int count_ = 0; ///< the same in all lanes, since it changes only when all are here
};

} // namespace sporos::detail::ad
