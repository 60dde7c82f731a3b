// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/core/backend/narrow.hpp>
#include <sporos/core/config.hpp>
#include <sporos/core/detail/array.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

// An expression is a tree of *nodes*. To read it, `bind` gives each of its axes as an affine
// function of the `L` variables of a loop, and gets a tree of *readers*. Broadcasts, transposes and
// ranges then cost nothing: they have become the steps of each array's offset. An index or a sum
// adds one more variable for the nodes below it. A reader has
//
//     value_type, has_gradient
//     State<N>                 what a thread holds for a pack of N entries
//     fetch(state, place)      starts the loads, all of which come before any arithmetic
//     value(state, i)          entry i of the pack
//     moves()                  whether the entries of a pack can differ
//     collect(forms)           lists the affine functions, for the host to arrange the loop
//
// and, if it `has_gradient`,
//
//     pull(state, place, gradients)   passes gradients down to the arrays that want them
//     drain(state, thread)            adds what those still hold back

/// For a short loop of a CPU. Were g++ to unroll all of it, that would come before its vectoriser,
/// and leave scalar code.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define SPOROS_LIMIT_UNROLL _Pragma("GCC unroll 4")
#else
#define SPOROS_LIMIT_UNROLL
#endif

namespace sporos::detail::expr {

/// The length of a C array for `N` entries.
template <int N>
inline constexpr int at_least_one = N > 0 ? N : 1;

/// The most entries of a pack on a GPU. Longer packs are a CPU's.
inline constexpr int widest_gpu_pack = 4;

/// One bit for each entry of a pack.
using Live = unsigned;

template <int N>
inline constexpr Live all_live = (1U << N) - 1;

template <int N, class F>
SPOROS_INLINE void for_each_live(Live live, F const& f) {
  if constexpr (N <= widest_gpu_pack) {
    SPOROS_UNROLL
    for (int i = 0; i < N; ++i) {
      if (((live >> i) & 1U) != 0) f(i);
    }
  } else if (live == all_live<N>) {
    SPOROS_LIMIT_UNROLL
    for (int i = 0; i < N; ++i) f(i);
  } else {
    for (; live != 0; live &= live - 1) f(Kokkos::Experimental::countr_zero_builtin(live) % N);
  }
}

template <class T, int N>
struct Entries {
  T entry[N];
};

/// Wraps around, so that only the result of a sum need fit.
using Narrow = std::uint32_t;

/// What the host has seen along variable 0 of a loop over rows that indices pick.
enum class Row : std::uint8_t {
  unknown,
  plain, ///< no index moves, and each offset moves by 1 or 0
  taken  ///< the same below a `take`, where each moves by 1
};

/// Where a pack is. Its entries lie `spacing` apart along variable 0.
template <int L, int N>
struct Place {
  Index at[L] = {};
  Index spacing = 1;
  bool is_aligned = true; ///< they are neighbours, and the host has seen that packs may be loaded
  Live live = all_live<N>;
  void* scratch = nullptr; ///< of the team, where a kernel has any
  bool is_narrow = false;  ///< the host has seen that positions and offsets lie from 0 to 2^31
  bool is_dense = false;   ///< and that each offset is its base plus variable 0
  WriterThread thread{};   ///< where a kernel adds
  bool streams = false;    ///< the cache should drop what is read before what is added to
  Row row = Row::unknown;

  /// Makes those entries live that lie before `end`.
  SPOROS_INLINE void stop_at(Index end) {
    Index const left = end - at[0];
    live = all_live<N>;
    if (is_before(N - 1, left)) return;
    live = 0;
    SPOROS_UNROLL
    for (int i = 0; i < N - 1; ++i) live |= is_before(i, left) ? 1U << i : 0;
  }

  [[nodiscard]] SPOROS_INLINE bool is_before(int i, Index left) const {
    return is_narrow ? static_cast<int>(i * spacing) < static_cast<int>(left) : i * spacing < left;
  }

  /// The same place with `More` variables, and for packs of `M`.
  template <int More, int M = N>
  [[nodiscard]] SPOROS_INLINE Place<L + More, M> widened() const {
    Place<L + More, M> wide{{},      spacing,   is_aligned, M == N ? live : all_live<M>,
                            scratch, is_narrow, false,      thread,
                            streams, row};
    SPOROS_UNROLL
    for (int v = 0; v < L; ++v) wide.at[v] = at[v];
    return wide;
  }
};

template <int L>
struct Affine {
  Index base = 0;
  Index step[L] = {};

  template <int N>
  SPOROS_INLINE Index operator()(Place<L, N> const& place) const {
    if (place.is_dense)
      return from_narrow(static_cast<Narrow>(base) + static_cast<Narrow>(place.at[0]));
    return place.is_narrow ? from_narrow(at<Narrow>(place)) : at<Index>(place);
  }

  template <class Count, int N>
  [[nodiscard]] SPOROS_INLINE Count at(Place<L, N> const& place) const {
    auto total = static_cast<Count>(base);
    SPOROS_UNROLL
    for (int v = 0; v < L; ++v)
      total += static_cast<Count>(step[v]) * static_cast<Count>(place.at[v]);
    return total;
  }

  /// The same for entry `i` of the pack, given the value for its `first`.
  template <int N>
  [[nodiscard]] SPOROS_INLINE Index entry(Place<L, N> const& place, Index first, int i) const {
    if (place.is_dense) return first + i;
    if (!place.is_narrow) return first + (i * (step[0] * place.spacing));
    Narrow const ahead = i * static_cast<Narrow>(step[0]) * static_cast<Narrow>(place.spacing);
    return i == 0 ? first : from_narrow(static_cast<Narrow>(first) + ahead);
  }

  /// Adds `factor` times a function of the first variables.
  template <int M>
  SPOROS_INLINE void add(Index factor, Affine<M> const& other) {
    base += factor * other.base;
    SPOROS_UNROLL
    for (int v = 0; v < M; ++v) step[v] += factor * other.step[v];
  }

  friend bool operator==(Affine const&, Affine const&) = default;
};

/// The position on each axis of a node. A node ignores it on an axis of extent 1.
template <int Rank, int L>
struct AxisMap {
  Affine<L> axis[at_least_one<Rank>];

  /// The frame of an operand whose axes are `Count` of these from `First` on.
  template <int Count, int First = Rank - Count>
  [[nodiscard]] SPOROS_INLINE AxisMap<Count, L> part() const {
    AxisMap<Count, L> own;
    if constexpr (Count > 0) {
      SPOROS_UNROLL
      for (int r = 0; r < Count; ++r) own.axis[r] = axis[First + r];
    }
    return own;
  }

  friend bool operator==(AxisMap const&, AxisMap const&) = default;
};

/// A variable for each axis.
template <int Rank, int L = at_least_one<Rank>>
AxisMap<Rank, L> plain_axes() {
  AxisMap<Rank, L> frame;
  if constexpr (Rank > 0) {
    for (int r = 0; r < Rank; ++r) frame.axis[r].step[r] = 1;
  }
  return frame;
}

} // namespace sporos::detail::expr
