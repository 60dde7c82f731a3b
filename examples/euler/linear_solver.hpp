// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Solves with a matrix by Kokkos Kernels' GMRES, after an incomplete factorisation.
#pragma once

#include "common/program.hpp"

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_LUPrec.hpp>
#include <KokkosSparse_gmres.hpp>
#include <KokkosSparse_spiluk.hpp>

namespace examples {

namespace sparse {
using namespace KokkosSparse::Experimental;
#if KOKKOSKERNELS_VERSION >= 40700 // These have left that namespace.
using KokkosSparse::spiluk_numeric;
using KokkosSparse::spiluk_symbolic;
#endif
} // namespace sparse

using Memory = Exec::memory_space;
using Matrix = KokkosSparse::CrsMatrix<double, int, Kokkos::Device<Exec, Memory>>;
using Numbers = Kokkos::View<double*>;

/// Returns `x` such that `matrix x = b`, to that relative `tolerance` if it can be reached.
inline Numbers solve(Matrix matrix, Numbers b, double tolerance) {
  using Handle = KokkosKernels::Experimental::KokkosKernelsHandle<Matrix::size_type, int, double,
                                                                  Exec, Memory, Memory>;
  struct Factor {
    Matrix::row_map_type::non_const_type offsets;
    Matrix::index_type columns;
    Matrix::values_type values;
  };
  int const rows = matrix.numRows();
  constexpr int fill = 3;
  auto const most = (fill + 1) * matrix.nnz();
  auto const room = [&] {
    return Factor{Matrix::row_map_type::non_const_type("offsets", rows + 1),
                  Matrix::index_type("columns", most), Matrix::values_type("values", most)};
  };
  Factor lower = room();
  Factor upper = room();
  Handle handle;
  handle.create_spiluk_handle(sparse::SPILUKAlgorithm::SEQLVLSCHD_TP1, rows, most, most);
  sparse::spiluk_symbolic(&handle, fill, matrix.graph.row_map, matrix.graph.entries, lower.offsets,
                          lower.columns, upper.offsets, upper.columns);
  auto const shrink = [&](Factor& factor, auto entries) {
    Kokkos::resize(factor.columns, entries);
    Kokkos::resize(factor.values, entries);
    return Matrix("factor", rows, rows, entries, factor.values, factor.offsets, factor.columns);
  };
  sparse::LUPrec<Matrix, Handle> factors(shrink(lower, handle.get_spiluk_handle()->get_nnzL()),
                                         shrink(upper, handle.get_spiluk_handle()->get_nnzU()));
  sparse::spiluk_numeric(&handle, fill, matrix.graph.row_map, matrix.graph.entries, matrix.values,
                         lower.offsets, lower.columns, lower.values, upper.offsets, upper.columns,
                         upper.values);

  Numbers x("x", rows);
  handle.create_gmres_handle(100, tolerance, 20);
  sparse::gmres(&handle, matrix, b, x, &factors);
  return x;
}

/// For a matrix whose pattern is symmetric.
inline Matrix transposed(Exec const& exec, Matrix const& matrix) {
  Matrix::values_type const values("transposed", matrix.nnz());
  Kokkos::parallel_for(
      "transpose", Kokkos::RangePolicy<Exec>(exec, 0, matrix.numRows()), KOKKOS_LAMBDA(int row) {
        for (auto at = matrix.graph.row_map(row); at < matrix.graph.row_map(row + 1); ++at) {
          auto mirror = matrix.graph.row_map(matrix.graph.entries(at));
          while (matrix.graph.entries(mirror) != row) ++mirror;
          values(at) = matrix.values(mirror);
        }
      });
  return {"transposed", matrix.numCols(), values, matrix.graph};
}

} // namespace examples
