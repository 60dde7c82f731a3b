// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The row sums and the transposed product of a sparse matrix, straight from its unsorted list of
// entries. The indices are checked and analysed once, in plans. Sums through a plan have the same
// bits for every run, thread count and back end.

#include "common/program.hpp"
#include "common/sparse_matrix.hpp"
#include "sparse_products/reference.hpp"

#include <sporos/sporos.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace examples {
namespace {

constexpr char const* usage = "usage: sparse_products [MATRIX]\n"
                              "MATRIX is a Matrix Market coordinate file.\n"
                              "Without it, the example makes a convection-diffusion matrix.\n";

struct Products {
  std::vector<int> row_lengths;
  std::vector<double> row_sums;
  std::vector<double> transposed;
};

Products multiply(Exec const& exec, SparseMatrix const& matrix, Kokkos::View<double*> const& x) {
  auto const values = to_device(exec, "values", matrix.values);
  Kokkos::View<double*> const y("transposed product", matrix.column_count);
  auto const by_row = sporos::make_plan(exec, x, to_device(exec, "rows", matrix.rows));
  auto const by_column = sporos::make_plan(exec, y, to_device(exec, "columns", matrix.columns));

  // A plan stands for its indices in any call, on any array with as many rows.
  Kokkos::View<int*> const row_lengths("row lengths", matrix.row_count);
  Kokkos::View<double*> const row_sums("row sums", matrix.row_count);
  sporos::scatter_add(exec, row_lengths, by_row, 1);
  sporos::scatter_add(exec, row_sums, by_row, values);

  // y(columns(k)) += values(k) * x(rows(k))
  Kokkos::View<double*> const terms("terms", values.size());
  sporos::gather(exec, terms, x, by_row);
  Kokkos::parallel_for(
      "sparse_products::multiply", Kokkos::RangePolicy<Exec>(exec, 0, terms.extent_int(0)),
      KOKKOS_LAMBDA(int k) { terms(k) *= values(k); });
  sporos::scatter_add(exec, y, by_column, terms);

  return {.row_lengths = to_host(exec, row_lengths),
          .row_sums = to_host(exec, row_sums),
          .transposed = to_host(exec, y)};
}

/// Two orders of summing n terms differ by at most about n x epsilon x the sum of their sizes.
/// The entries of x must be positive.
void check(std::string const& what, std::vector<double> const& result, SparseMatrix matrix,
           std::vector<double> const& x, bool transposed) {
  auto const expected = reference_product(matrix, x, transposed);
  for (double& value : matrix.values) value = std::abs(value);
  auto const sizes = reference_product(matrix, x, transposed);
  double const tolerance =
      std::numeric_limits<double>::epsilon() * static_cast<double>(matrix.values.size() + 1);
  for (std::size_t i = 0; i < result.size(); ++i) {
    std::string const entry = "entry " + std::to_string(i) + " of the " + what;
    if (!std::isfinite(sizes[i])) throw std::runtime_error(entry + " overflows");
    if (std::isnan(result[i]) || std::abs(result[i] - expected[i]) > tolerance * sizes[i])
      throw std::runtime_error(entry + " disagrees with " + reference_name());
  }
}

void print_results(SparseMatrix const& matrix, Products const& result) {
  std::vector<int> lengths = result.row_lengths;
  std::sort(lengths.begin(), lengths.end());
  auto const& sums = result.row_sums;
  auto const largest = std::max_element(sums.begin(), sums.end());
  print("rows", matrix.row_count);
  print("columns", matrix.column_count);
  print("entries after expansion", matrix.values.size());
  print("median entries per row",
        (lengths[(lengths.size() - 1) / 2] + lengths[lengths.size() / 2]) / 2.0);
  print("most entries per row", lengths.back());
  print("total of the row sums", total(sums));
  print("first row sum", sums.front());
  print("last row sum", sums.back());
  print("largest row sum", *largest);
  print("its row", largest - sums.begin());
  print("x(i)", "i + 1");
  print("total of A^T x", total(result.transposed));
  print("first entry of A^T x", result.transposed.front());
  print("last entry of A^T x", result.transposed.back());
}

void run(Exec const& exec, std::optional<std::string> const& file) {
  SparseMatrix const matrix = file ? read_matrix_market(*file) : make_convection_matrix(100);
  std::vector<double> x(matrix.row_count);
  std::iota(x.begin(), x.end(), 1.0);

  Products const result = multiply(exec, matrix, to_device(exec, "x", x));
  check("row sums", result.row_sums, matrix, std::vector<double>(matrix.column_count, 1), false);
  check("transposed product", result.transposed, matrix, x, true);

  print("matrix", file.value_or("convection and diffusion on a grid"));
  print("execution space", Exec::name());
  print_results(matrix, result);
  print("agrees with", reference_name());
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}
