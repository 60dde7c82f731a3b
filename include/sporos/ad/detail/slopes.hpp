// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

namespace sporos::detail::ad {

/// The derivatives of one number by `N` others. One that it does not depend on is not `reached`,
/// and has the slope -0.0, which an infinite factor must not turn into a NaN.
template <class T, int N>
struct Slopes {
  T by[N > 0 ? N : 1];
  bool reached[N > 0 ? N : 1];

  /// Those of number `i` itself. Any other `i` gives none.
  SPOROS_INLINE static Slopes unit(int i) {
    Slopes slopes{};
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) {
      slopes.by[k] = T(k == i ? 1 : -0.0);
      slopes.reached[k] = k == i;
    }
    return slopes;
  }

  SPOROS_INLINE static Slopes zero() { return unit(-1); }

  template <int M>
  SPOROS_INLINE static Slopes part_of(Slopes<T, M> const& whole, int first) {
    Slopes part = zero();
    part.add(whole, first);
    return part;
  }

  /// Adds those of `whole` from `first` on.
  template <int M>
  SPOROS_INLINE void add(Slopes<T, M> const& whole, int first) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) {
      by[k] += whole.by[first + k];
      reached[k] |= whole.reached[first + k];
    }
  }

  [[nodiscard]] SPOROS_INLINE bool is_reached() const {
    bool any = false;
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) any |= reached[k];
    return any;
  }
};

} // namespace sporos::detail::ad
