// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/detail/axes.hpp>

namespace sporos {

/// A matrix as `U * diag(sigma) * transpose(V)`, with rotations `U` and `V`.
template <class T, int N>
struct SingularValueDecomposition {
  Matrix<T, N, N> U;
  Vector<T, N> sigma; ///< descending in size; only the last may be negative
  Matrix<T, N, N> V;
};

/// A symmetric matrix as `vectors * diag(values) * transpose(vectors)`.
template <class T, int N>
struct EigenDecomposition {
  Vector<T, N> values;     ///< ascending
  Matrix<T, N, N> vectors; ///< a rotation, whose columns they are
};

/// For plain numbers, in 2 or 3 rows: {{0, 2}, {3, 0}} has `sigma` = {3, -2}, whose last entry has
/// the sign of the determinant. Each is right to a few roundings of the largest. A matrix with a
/// NaN or an infinity gives NaN throughout.
template <class T, int Rows, int Columns>
SPOROS_APART_ON_HOST SingularValueDecomposition<T, Rows> svd(Matrix<T, Rows, Columns> const& m) {
  using namespace detail::small;
  using Square = Matrix<T, Rows, Columns>;
  static_assert(!detail::AdScalar<T>,
                "sporos::svd takes plain numbers, since its factors have no derivative at repeated "
                "values; use sporos::of_singular_values or sporos::rotation");
  require_decomposable<Square>();
  if constexpr (is_decomposable<Square> && !detail::AdScalar<T>) {
    Scale<T> const scale = scale_of(m);
    if (!scale.is_finite)
      return {all_unknown<Square>(), all_unknown<Vector<T, Rows>>(), all_unknown<Square>()};
    Square const scaled = m * scale.down;
    Axes<T, Rows> const left = left_axes(scaled);
    Axes<T, Rows> const right = right_axes(scaled, left);
    return {left.as_columns(), right.values * scale.up, right.as_columns()};
  } else {
    return {};
  }
}

/// The same for the symmetric part of `m`: {{2, 1}, {1, 2}} has the `values` {1, 3}.
template <class T, int Rows, int Columns>
SPOROS_APART_ON_HOST EigenDecomposition<T, Rows> eigh(Matrix<T, Rows, Columns> const& m) {
  using namespace detail::small;
  using Square = Matrix<T, Rows, Columns>;
  static_assert(!detail::AdScalar<T>,
                "sporos::eigh takes plain numbers, since its factors have no derivative at "
                "repeated values; use sporos::of_eigenvalues or sporos::matrix_function");
  require_decomposable<Square>();
  if constexpr (is_decomposable<Square> && !detail::AdScalar<T>) {
    Scale<T> const scale = scale_of(m);
    if (!scale.is_finite) return {all_unknown<Vector<T, Rows>>(), all_unknown<Square>()};
    Axes<T, Rows> const axes = principal_axes(m * scale.down);
    return {axes.values * scale.up, axes.as_columns()};
  } else {
    return {};
  }
}

} // namespace sporos
