// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/matrix.hpp>

#include <concepts>

// Determinants and inverses. Up to 4 rows they are polynomials of the entries,
// with no branch. Larger matrices are eliminated with partial pivoting.

namespace sporos {
namespace detail {

inline constexpr int largest_expanded = 4;

template <class T, int N>
SPOROS_INLINE constexpr auto minor_of(Matrix<T, N, N> const& m, int row, int column) {
  return tabulate_matrix<N - 1, N - 1>(
      [&](int i, int j) { return m(i < row ? i : i + 1, j < column ? j : j + 1); });
}

template <class T>
SPOROS_INLINE constexpr auto pivot_size(T const& x) {
  if constexpr (Complex<T>) {
    return Kokkos::abs(x);
  } else {
    return x < 0 ? -primal(x) : primal(x);
  }
}

/// Makes `a` upper triangular by row operations, does the same to `b`, and returns the determinant.
template <class T, int N, int Columns>
KOKKOS_FUNCTION constexpr T eliminate(Matrix<T, N, N>& a, Matrix<T, N, Columns>& b) {
  T product(1);
  for (int k = 0; k < N; ++k) {
    int pivot = k;
    for (int i = k + 1; i < N; ++i) {
      if (pivot_size(a(i, k)) > pivot_size(a(pivot, k))) pivot = i;
    }
    for (int j = 0; j < N + Columns; ++j) {
      T& upper = j < N ? a(k, j) : b(k, j - N);
      T& lower = j < N ? a(pivot, j) : b(pivot, j - N);
      T const kept = upper;
      upper = lower;
      lower = kept;
    }
    product *= pivot == k ? a(k, k) : -a(k, k);
    for (int i = k + 1; i < N; ++i) {
      T const factor = a(i, k) / a(k, k);
      for (int j = k + 1; j < N; ++j) a(i, j) -= factor * a(k, j);
      for (int j = 0; j < Columns; ++j) b(i, j) -= factor * b(k, j);
    }
  }
  return product;
}

/// Bird's recurrence. It never divides, so it and its derivative hold for singular matrices.
template <class T, int N>
KOKKOS_FUNCTION constexpr T det_without_division(Matrix<T, N, N> const& m) {
  Matrix<T, N, N> power = m;
  for (int step = 1; step < N; ++step) {
    Matrix<T, N, N> upper{};
    T below(0);
    for (int i = N - 1; i >= 0; --i) {
      upper(i, i) = -below;
      below += power(i, i);
      for (int j = i + 1; j < N; ++j) upper(i, j) = power(i, j);
    }
    power = upper * m;
  }
  return N % 2 == 1 ? power(0, 0) : -power(0, 0);
}

} // namespace detail

template <class T, int N>
SPOROS_INLINE constexpr T det(Matrix<T, N, N> const& m) {
  if constexpr (N == 1) {
    return m(0, 0);
  } else if constexpr (N == 2) {
    return cross(m.row(0), m.row(1));
  } else if constexpr (N == 3) {
    return dot(m.row(0), cross(m.row(1), m.row(2)));
  } else if constexpr (N == detail::largest_expanded) {
    auto const term = [&](int j) { return m(0, j) * det(detail::minor_of(m, 0, j)); };
    return term(0) - term(1) + term(2) - term(3);
  } else if constexpr (std::integral<T>) {
    return detail::det_without_division(m);
  } else {
    Matrix<T, N, N> triangle = m;
    Matrix<T, N, 1> unused{};
    T const product = detail::eliminate(triangle, unused);
    for (int k = 0; k + 1 < N; ++k) {
      if (triangle(k, k) != T(0)) continue;
      T const rounded = detail::det_without_division(m);
      return rounded - primal(rounded); // exactly 0, but with its derivative
    }
    return product;
  }
}

/// The derivative of `det`, entry by entry.
template <class T, int N>
SPOROS_INLINE constexpr Matrix<T, N, N> cofactor(Matrix<T, N, N> const& m) {
  if constexpr (N == 1) {
    return {T(1)};
  } else {
    return detail::tabulate_matrix<N, N>([&](int i, int j) {
      T const value = det(detail::minor_of(m, i, j));
      return (i + j) % 2 == 0 ? value : -value;
    });
  }
}

/// A singular matrix gives infinities or NaN.
template <class T, int N>
SPOROS_INLINE constexpr Matrix<T, N, N> inverse(Matrix<T, N, N> const& m) {
  static_assert(!std::integral<T>, "sporos::inverse needs floating-point entries");
  if constexpr (N <= detail::largest_expanded) {
    Matrix<T, N, N> const minors = cofactor(m);
    return transpose(minors) * (T(1) / dot(m.row(0), minors.row(0)));
  } else {
    Matrix<T, N, N> triangle = m;
    auto x = Matrix<T, N, N>::identity();
    detail::eliminate(triangle, x);
    for (int i = N - 1; i >= 0; --i) {
      for (int j = 0; j < N; ++j) {
        for (int k = i + 1; k < N; ++k) x(i, j) -= triangle(i, k) * x(k, j);
        x(i, j) /= triangle(i, i);
      }
    }
    return x;
  }
}

} // namespace sporos
