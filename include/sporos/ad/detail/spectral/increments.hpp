// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/structure.hpp>
#include <sporos/small/decompositions.hpp>

// No iteration is ever differentiated. A matrix is decomposed in plain numbers, and the derivatives
// follow from how it moves in that fixed frame. These are the steps for that.

namespace sporos::detail::ad {

using small::Planes;
using small::rounding;

/// A small array of AD scalars, without their outermost derivative.
template <SmallArray A>
SPOROS_INLINE auto values_of(A const& a) {
  using S = typename A::value_type;
  return map_entries([](S const& x) -> typename S::Inner { return x.value(); }, a);
}

/// A number that is 0, and moves with `operands` at `slopes`. The rate of its value along a ray is
/// for the sake of kinks.hpp.
template <class Operands, class Slopes, AdScalar S = typename Operands::value_type>
SPOROS_INLINE S increment(Operands const& operands, Slopes const& slopes) {
  using T = typename S::Inner;
  if constexpr (OnRay<T>) {
    return with_slopes(increment(values_of(operands), primal(slopes)), operands, slopes);
  } else {
    return with_slopes(T(0), operands, slopes);
  }
}

/// How `transpose(left) * m * right` moves.
template <class Real, int N, AdScalar S>
SPOROS_INLINE Matrix<S, N, N> increments_in_frame(Matrix<Real, N, N> const& left,
                                                  Matrix<S, N, N> const& m,
                                                  Matrix<Real, N, N> const& right) {
  auto const half_way =
      tabulate_matrix<N, N>([&](int i, int j) { return increment(m.column(j), left.column(i)); });
  return tabulate_matrix<N, N>(
      [&](int i, int j) { return increment(half_way.row(i), right.column(j)); });
}

/// `values`, which move as `left * m * transpose(right)` does.
template <class Real, int N, AdScalar S>
SPOROS_INLINE Matrix<S, N, N> moving_as(Matrix<Real, N, N> const& values,
                                        Matrix<Real, N, N> const& left, Matrix<S, N, N> const& m,
                                        Matrix<Real, N, N> const& right) {
  auto const half_way =
      tabulate_matrix<N, N>([&](int i, int j) { return increment(m.column(j), left.row(i)); });
  return tabulate_matrix<N, N>(
      [&](int i, int j) { return with_slopes(values(i, j), half_way.row(i), right.row(j)); });
}

/// `left * diag(diagonal) * transpose(right)`.
template <class Real, int N, class T>
SPOROS_INLINE auto from_diagonal(Matrix<Real, N, N> const& left, Vector<T, N> const& diagonal,
                                 Matrix<Real, N, N> const& right) {
  return tabulate_matrix<N, N>(
      [&](int i, int j) { return dot(hadamard(left.row(i), diagonal), right.row(j)); });
}

template <int N, class F>
SPOROS_INLINE auto tabulate_vector(F const& entry) {
  return tabulate_matrix<1, N>([&](int /*row*/, int i) { return entry(i); }).row(0);
}

template <class S>
SPOROS_INLINE constexpr void require_second_order() {
  static_assert(depth<S> <= 2, "sporos: functions of singular values and of eigenvalues have first "
                               "and second derivatives, but no third");
}

} // namespace sporos::detail::ad
