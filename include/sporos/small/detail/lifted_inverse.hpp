// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/detail/elimination.hpp>
#include <sporos/small/detail/expansion.hpp>
#include <sporos/small/matrix.hpp>

// Determinants, cofactors and inverses. Only plain numbers are expanded or eliminated. AD scalars
// get their derivatives by rule, so a tape records no branch, no pivot and no power of the scale.

namespace sporos::detail {

/// As `tabulate_matrix`, but the loop over a large matrix stays a loop.
template <int N, class F>
SPOROS_INLINE constexpr auto tabulate_square(F const& entry) {
  if constexpr (N <= largest_expanded) {
    return tabulate_matrix<N, N>(entry);
  } else {
    Matrix<decltype(entry(0, 0)), N, N> m{};
    SPOROS_NO_UNROLL
    for (int k = 0; k < N * N; ++k) m.entries[k] = entry(k / N, k % N);
    return m;
  }
}

template <Wanted What, class T, int N>
SPOROS_INLINE constexpr DetAndMatrix<T, N> det_and_matrix(Matrix<T, N, N> const& m);

/// The derivative of a determinant is its cofactors, and so that of a cofactor is those of its
/// minor. That of the inverse `X` is `-X dM X`. Higher ones follow, since `values` may carry
/// theirs.
template <Wanted What, AdScalar S, int N>
SPOROS_INLINE DetAndMatrix<S, N> with_derivatives(Matrix<S, N, N> const& m) {
  using T = typename S::Inner;
  Matrix<T, N, N> const values = map_entries([](S const& x) { return x.value(); }, m);
  constexpr Wanted needed = What == Wanted::det ? Wanted::det_and_cofactors : What;
  DetAndMatrix<T, N> const inner = det_and_matrix<needed>(values);
  Matrix<T, N, N> const& x = inner.matrix;

  DetAndMatrix<S, N> found{};
  if constexpr (needed == Wanted::det_and_cofactors) found.det = with_slopes(inner.det, m, x);
  if constexpr (What == Wanted::inverse) {
    Matrix<S, N, N> const half_way =
        tabulate_square<N>([&](int i, int j) { return with_slopes(T(0), m.column(j), x.row(i)); });
    found.matrix = tabulate_square<N>(
        [&](int i, int j) { return with_slopes(x(i, j), half_way.row(i), -x.column(j)); });
  } else if constexpr (What != Wanted::det && N == 1) {
    found.matrix(0, 0) = S(1);
  } else if constexpr (What != Wanted::det) {
    found.matrix = tabulate_square<N>([&](int i, int j) {
      auto const slopes = det_and_matrix<Wanted::cofactors>(minor_of(values, i, j)).matrix;
      return with_slopes(x(i, j), minor_of(m, i, j), (i + j) % 2 == 0 ? slopes : -slopes);
    });
  }
  return found;
}

template <Wanted What, class T, int N>
SPOROS_INLINE constexpr DetAndMatrix<T, N> det_and_matrix(Matrix<T, N, N> const& m) {
  if constexpr (AdScalar<T>) {
    return with_derivatives<What>(m);
  } else if constexpr (!Floating<T>) {
    return expand<What>(m);
  } else if constexpr (N <= largest_expanded) {
    return expand_at_any_scale<What>(m);
  } else {
    return eliminate<What>(m);
  }
}

} // namespace sporos::detail
