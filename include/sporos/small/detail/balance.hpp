// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/matrix.hpp>

namespace sporos::detail {

/// An order of the rows that puts the largest product on the diagonal, and scales that make each of
/// its factors about 1 and no other entry larger. Pivots can then be chosen by their size, in
/// whatever units the rows and the columns came.
///
/// It is the Hungarian method on the entries' exponents, whose dual variables are the scales.
template <int N>
class Balance {
public:
  KOKKOS_FUNCTION constexpr explicit Balance(Matrix<int, N, N> const& exponents) {
    for (int& row : row_at_) row = nobody;
    for (int row = 0; row < N; ++row) place(row, exponents);
  }

  /// The row whose entry in that column goes on the diagonal.
  [[nodiscard]] SPOROS_INLINE constexpr int row_at(int column) const { return row_at_[column]; }

  /// An entry is divided by 2 to this power.
  [[nodiscard]] SPOROS_INLINE constexpr int scale(int row, int column) const {
    return row_scale_[row] + column_scale_[column];
  }

private:
  static constexpr int nobody = -1;

  /// Gives `start` a column, by the cheapest chain of rows that each move on to another.
  KOKKOS_FUNCTION constexpr void place(int start, Matrix<int, N, N> const& exponents) {
    int slack[N] = {};
    int reached_from[N] = {};
    bool is_reached[N] = {};
    int column = nobody;
    for (int row = start; row != nobody; row = row_at_[column]) {
      int next = nobody;
      for (int j = 0; j < N; ++j) {
        if (is_reached[j]) continue;
        if (int const gap = scale(row, j) - exponents(row, j); row == start || gap < slack[j]) {
          slack[j] = gap;
          reached_from[j] = column;
        }
        if (next == nobody || slack[j] < slack[next] ||
            (slack[j] == slack[next] && row_at_[next] != nobody))
          next = j;
      }
      rescale(start, slack[next], is_reached, slack);
      is_reached[column = next] = true;
    }
    for (; column != nobody; column = reached_from[column])
      row_at_[column] = reached_from[column] == nobody ? start : row_at_[reached_from[column]];
  }

  /// Lets the rows of the chain grow by `step` in the columns that it has not reached.
  SPOROS_INLINE constexpr void rescale(int start, int step, bool const (&is_reached)[N],
                                       int (&slack)[N]) {
    row_scale_[start] -= step;
    for (int j = 0; j < N; ++j) {
      if (is_reached[j]) {
        row_scale_[row_at_[j]] -= step;
        column_scale_[j] += step;
      } else {
        slack[j] -= step;
      }
    }
  }

  int row_at_[N] = {};
  int row_scale_[N] = {};
  int column_scale_[N] = {};
};

} // namespace sporos::detail
