// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/array_option_types.hpp>
#include <sporos/sparse/detail/assembly.hpp>

// The matrices that users name.

namespace sporos::detail::sparse {

template <class View>
struct Diagonal {
  View values;
};

template <class Matrix>
inline constexpr bool is_diagonal = false;

template <class View>
inline constexpr bool is_diagonal<Diagonal<View>> = true;

template <class Exec, class View>
MatrixArrays describe_target(Diagonal<View> const& diagonal) {
  return {describe<Exec>(diagonal.values), {}, {}};
}

template <class Exec, class Matrix>
MatrixArrays describe_target(Matrix const& matrix) {
  static_assert(
      requires { matrix.graph.row_map; },
      "sporos: a matrix is a KokkosSparse::CrsMatrix or a sporos::diagonal");
  static_assert(OutputArray<decltype(matrix.values)> && RealArray<decltype(matrix.values)>,
                "sporos: a matrix must hold real numbers that are not const");
  return {describe<Exec>(matrix.values), describe<Exec>(matrix.graph.row_map),
          describe<Exec>(matrix.graph.entries), static_cast<Index>(matrix.numRows()),
          static_cast<Index>(matrix.numCols())};
}

} // namespace sporos::detail::sparse
