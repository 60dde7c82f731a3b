// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/allocation.hpp>
#include <sporos/sparse/detail/assembly.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <utility>

namespace sporos::detail::sparse {

/// A matrix of zeros for `terms` terms. `sides(sum)` announces and returns its rows and columns.
template <class Real, class Space, class Exec, class Sides, class... Options>
auto make_crs(Exec const& exec, Index terms, Sides const& sides, Options const&... options) {
  Takes<Bounds, Arena>::check<Options...>();
  using Matrix = KokkosSparse::CrsMatrix<Real, int, Kokkos::Device<Exec, Space>>;
  using Offsets = typename Matrix::row_map_type::non_const_type;
  using Columns = typename Matrix::index_type::non_const_type;

  Context context("make_matrix", exec, options...);
  ad::SumSettings settings{};
  settings.bounds = picked<Bounds::check, Options...>;
  ad::SumDriver sum(context, terms, settings);
  auto const [row_side, column_side] = sides(sum);
  Pattern const pattern(sum, row_side, column_side);
  pattern.require_fit(type_of<typename Offsets::value_type>);
  auto const offsets = allocate_view<Offsets>("sporos::matrix::offsets", pattern.rows() + 1, exec);
  auto const columns = allocate_view<Columns>("sporos::matrix::columns", pattern.entries(), exec);
  auto const values = allocate_view<typename Matrix::values_type>("sporos::matrix::values",
                                                                  pattern.entries(), exec);
  pattern.write(describe<Exec>(offsets), describe<Exec>(columns));
  context.fence("write");
  return Matrix("sporos::matrix", pattern.rows(), pattern.columns(), pattern.entries(), values,
                offsets, columns);
}

} // namespace sporos::detail::sparse
