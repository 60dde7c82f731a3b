// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/small/detail/lifted_inverse.hpp>

namespace sporos {

/// The determinant: -2 for {{1, 2}, {3, 4}}. It and its derivatives hold at every rank, and at any
/// scale of the rows and the columns for which they are in range.
template <class T, int N>
SPOROS_INLINE constexpr T det(Matrix<T, N, N> const& m) {
  return detail::det_and_matrix<detail::Wanted::det>(m).det;
}

/// The derivative of `det`, entry by entry: {{1, 2}, {3, 4}} gives {{4, -3}, {-2, 1}}.
template <class T, int N>
SPOROS_INLINE constexpr Matrix<T, N, N> cofactor(Matrix<T, N, N> const& m) {
  return detail::det_and_matrix<detail::Wanted::cofactors>(m).matrix;
}

/// The determinant need not be in range: in `float`, 2e11 times the identity of 4 rows gives 5e-12
/// times it. A singular matrix gives infinities or NaN.
template <class T, int N>
SPOROS_INLINE constexpr Matrix<T, N, N> inverse(Matrix<T, N, N> const& m) {
  static_assert(!std::integral<T>, "sporos::inverse needs floating-point entries");
  return detail::det_and_matrix<detail::Wanted::inverse>(m).matrix;
}

} // namespace sporos
