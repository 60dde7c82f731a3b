// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/entrywise.hpp>
#include <sporos/small/vector.hpp>

#include <type_traits>

namespace sporos {

/// A small matrix as one value, stored and initialised row by row.
template <class T, int Rows, int Columns>
struct Matrix {
  static_assert(Rows > 0 && Columns > 0, "sporos::Matrix needs at least one entry");
  using value_type = T;
  template <class U>
  using With = Matrix<U, Rows, Columns>;
  static constexpr int entry_count = Rows * Columns;

  T entries[Rows * Columns];

  SPOROS_INLINE static constexpr int rows() { return Rows; }
  SPOROS_INLINE static constexpr int columns() { return Columns; }

  SPOROS_INLINE static constexpr Matrix identity() {
    Matrix m{};
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < (Rows < Columns ? Rows : Columns); ++i) m(i, i) = T(1);
    return m;
  }

  SPOROS_INLINE constexpr T& operator()(int i, int j) { return entries[(i * Columns) + j]; }
  SPOROS_INLINE constexpr T const& operator()(int i, int j) const {
    return entries[(i * Columns) + j];
  }

  [[nodiscard]] SPOROS_INLINE constexpr Vector<T, Columns> row(int i) const {
    Vector<T, Columns> line{};
    SPOROS_UNROLL_SMALL
    for (int j = 0; j < Columns; ++j) line[j] = (*this)(i, j);
    return line;
  }

  [[nodiscard]] SPOROS_INLINE constexpr Vector<T, Rows> column(int j) const {
    Vector<T, Rows> line{};
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Rows; ++i) line[i] = (*this)(i, j);
    return line;
  }

  template <class U>
    requires detail::Promotes<T, U>
  SPOROS_INLINE operator Matrix<U, Rows, Columns>() const {
    return detail::convert_entries<U>(*this);
  }

  SPOROS_INLINE friend constexpr bool operator==(Matrix const& a, Matrix const& b) {
    return detail::equal_entries(a, b);
  }

  SPOROS_OWN_EXTREMA(Matrix)
};

namespace detail {

/// The matrix of `entry(i, j)`.
template <int Rows, int Columns, class F>
SPOROS_INLINE constexpr auto tabulate_matrix(F const& entry) {
  Matrix<decltype(entry(0, 0)), Rows, Columns> m{};
  SPOROS_UNROLL_SMALL
  for (int k = 0; k < Rows * Columns; ++k) m.entries[k] = entry(k / Columns, k % Columns);
  return m;
}

} // namespace detail

template <class T, int Rows, int Columns>
SPOROS_INLINE constexpr auto transpose(Matrix<T, Rows, Columns> const& m) {
  return detail::tabulate_matrix<Columns, Rows>([&](int i, int j) { return m(j, i); });
}

template <int N, class... T>
SPOROS_INLINE constexpr auto from_rows(Vector<T, N> const&... each) {
  using Entry = std::common_type_t<T...>;
  Vector<Entry, N> const rows[] = {detail::convert_entries<Entry>(each)...};
  return detail::tabulate_matrix<sizeof...(T), N>([&](int i, int j) { return rows[i][j]; });
}

template <int N, class... T>
SPOROS_INLINE constexpr auto from_columns(Vector<T, N> const&... each) {
  return transpose(from_rows(each...));
}

template <class T, int Rows, class U, int Columns>
SPOROS_INLINE constexpr auto outer(Vector<T, Rows> const& a, Vector<U, Columns> const& b) {
  return detail::tabulate_matrix<Rows, Columns>([&](int i, int j) { return a[i] * b[j]; });
}

template <class T, class U, int Rows, int Left, int Right, int Columns>
SPOROS_INLINE constexpr auto operator*(Matrix<T, Rows, Left> const& a,
                                       Matrix<U, Right, Columns> const& b) {
  static_assert(Left == Right,
                "sporos: a matrix product needs as many columns on the left as rows on the right");
  return detail::tabulate_matrix<Rows, Columns>(
      [&](int i, int j) { return dot(a.row(i), b.column(j)); });
}

template <class T, class U, int Rows, int Columns, int N>
SPOROS_INLINE constexpr auto operator*(Matrix<T, Rows, Columns> const& m, Vector<U, N> const& x) {
  return (m * from_columns(x)).column(0);
}

template <class T, class U, int N, int Rows, int Columns>
SPOROS_INLINE constexpr auto operator*(Vector<T, N> const& x, Matrix<U, Rows, Columns> const& m) {
  return (from_rows(x) * m).row(0);
}

template <class T, int N>
SPOROS_INLINE constexpr T trace(Matrix<T, N, N> const& m) {
  T total = m(0, 0);
  SPOROS_UNROLL_SMALL
  for (int i = 1; i < N; ++i) total += m(i, i);
  return total;
}

} // namespace sporos
