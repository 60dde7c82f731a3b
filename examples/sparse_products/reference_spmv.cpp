// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "sparse_products/reference.hpp"

#include "common/program.hpp"

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include <numeric>

namespace examples {
namespace {

using CrsMatrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type>;
using Offset = CrsMatrix::non_const_size_type;

CrsMatrix compress_rows(Exec const& exec, SparseMatrix const& matrix) {
  std::vector<Offset> offsets(matrix.row_count + std::size_t{1});
  for (int const row : matrix.rows) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<Offset> next = offsets;
  std::vector<int> columns(matrix.columns.size());
  std::vector<double> values(matrix.values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    Offset const place = next[matrix.rows[k]]++;
    columns[place] = matrix.columns[k];
    values[place] = matrix.values[k];
  }
  return {"A",
          matrix.row_count,
          matrix.column_count,
          offsets.back(),
          to_device(exec, "values", values),
          to_device(exec, "offsets", offsets),
          to_device(exec, "columns", columns)};
}

} // namespace

char const* reference_name() {
  return "KokkosSparse::spmv";
}

std::vector<double> reference_product(SparseMatrix const& matrix, std::vector<double> const& x,
                                      bool transposed) {
  Exec const exec;
  Kokkos::View<double*> const y("y", transposed ? matrix.column_count : matrix.row_count);
  KokkosSparse::spmv(exec, transposed ? "T" : "N", 1.0, compress_rows(exec, matrix),
                     to_device(exec, "x", x), 0.0, y);
  return to_host(exec, y);
}

} // namespace examples
