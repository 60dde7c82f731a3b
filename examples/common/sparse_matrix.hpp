// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <istream>
#include <string>
#include <vector>

namespace examples {

/// A list of entries in any order. Indices start at 0, and entries at the same place add up.
struct SparseMatrix {
  int row_count = 0;
  int column_count = 0;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;

  void add(int row, int column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

/// Reads a Matrix Market coordinate file: real, integer or pattern (entries of 1); general,
/// symmetric or skew-symmetric (both triangles are returned). Throws InputError.
SparseMatrix read_matrix_market(std::istream& input, std::string const& name);
SparseMatrix read_matrix_market(std::string const& path);

/// Upwind convection and diffusion on an n x n grid: five entries a row, and not symmetric.
SparseMatrix make_convection_matrix(int n);

} // namespace examples
