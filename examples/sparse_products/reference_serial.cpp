// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "sparse_products/reference.hpp"

namespace examples {

char const* reference_name() {
  return "a serial loop";
}

std::vector<double> reference_product(SparseMatrix const& matrix, std::vector<double> const& x,
                                      bool transposed) {
  auto const& from = transposed ? matrix.rows : matrix.columns;
  auto const& to = transposed ? matrix.columns : matrix.rows;
  std::vector<double> y(transposed ? matrix.column_count : matrix.row_count);
  for (std::size_t k = 0; k < matrix.values.size(); ++k) y[to[k]] += matrix.values[k] * x[from[k]];
  return y;
}

} // namespace examples
