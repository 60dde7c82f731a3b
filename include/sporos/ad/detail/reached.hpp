// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/special_values.hpp>
#include <sporos/core/lift.hpp>

#include <concepts>
#include <cstdint>

// The adjoint of a node on a tape in memory is -0.0 until the result reaches it, and never after.
// A user's -ffast-math lets the compiler take one zero for the other, so it is shown neither.

namespace sporos::detail::ad {

template <class T, bool Negative>
SPOROS_INLINE T hidden_zero() {
  using Real = std::conditional_t<std::same_as<Primal<T>, float>, float, double>;
  using Bits = FloatBits<Real>;
  return T(Kokkos::bit_cast<Real>(hidden<typename Bits::Word>(Negative ? Bits::sign : 0)));
}

template <class T>
SPOROS_INLINE T unreached() {
  return hidden_zero<T, true>();
}

template <class T>
SPOROS_INLINE void reach(T& adjoint, T const& term) {
  adjoint += term + hidden_zero<Primal<T>, false>();
}

template <class T>
SPOROS_INLINE bool is_reached(T const& adjoint) {
  using Real = Primal<T>;
  if constexpr (Binary32Or64<Real>) {
    return FloatBits<Real>::of(primal(adjoint)) != FloatBits<Real>::sign;
  } else {
    return primal(adjoint) != 0 || !has_minus_sign(primal(adjoint));
  }
}

} // namespace sporos::detail::ad
