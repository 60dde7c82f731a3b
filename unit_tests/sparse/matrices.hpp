// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"

namespace ad_test {

/// What the calls need of a `KokkosSparse::CrsMatrix`.
struct Sparse {
  struct {
    Kokkos::View<std::size_t*, Kokkos::LayoutRight, Memory> row_map;
    Kokkos::View<int*, Kokkos::LayoutRight, Memory> entries;
  } graph;
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> values;
  int rows;
  int columns;

  /// Has the entries for which `has(row, column)` holds.
  Sparse(int rows, int columns, std::function<bool(int, int)> const& has, bool ascends = true)
      : rows(rows), columns(columns) {
    std::vector<int> offsets{0}, entries;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        int const column = ascends ? j : columns - 1 - j;
        if (has(i, column)) entries.push_back(column);
      }
      offsets.push_back(static_cast<int>(entries.size()));
    }
    graph = {view_of<std::size_t*>("offsets", offsets, offsets.size()),
             view_of<int*>("columns", entries, entries.size())};
    values = decltype(values)("values", entries.size());
  }

  /// A full matrix, whose columns descend.
  explicit Sparse(int size) : Sparse(size, size, [](int, int) { return true; }, false) {}

  [[nodiscard]] int numRows() const { return rows; }
  [[nodiscard]] int numCols() const { return columns; }
};

inline Sparse full(int rows, int columns) {
  return {rows, columns, [](int, int) { return true; }};
}

template <class Matrix>
Numbers dense(Matrix const& matrix) {
  Numbers const offsets = numbers_of(matrix.graph.row_map),
                columns = numbers_of(matrix.graph.entries);
  Numbers const values = numbers_of(matrix.values);
  std::size_t const width = matrix.numCols();
  Numbers result(matrix.numRows() * width);
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    for (auto at = static_cast<std::size_t>(offsets[i]); static_cast<double>(at) < offsets[i + 1];
         ++at)
      result[(i * width) + static_cast<std::size_t>(columns[at])] = values[at];
  }
  return result;
}

} // namespace ad_test
