// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/indices.hpp>
#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/core/detail/allocation.hpp>
#include <sporos/sparse/detail/assembly.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

namespace sporos {

/// A matrix of zeros with a `Block` x `Block` block for each two nodes that share a cell. With
/// `Block` 1, the cells {{0, 1}, {1, 2}} give rows with the columns {0, 1}, {0, 1, 2} and {1, 2},
/// in that order. `nodes` has a row for each node; `cells` is as for `gathered`.
/// It fences. Options: `bounds`, a `Workspace`.
template <int Block, ExecutionSpace Exec, class Nodes, class Cells, class... Options>
auto make_matrix(Exec const& exec, Nodes const& nodes, Cells const& cells,
                 Options const&... options) {
  using namespace detail;
  Takes<Bounds, Arena>::check<Options...>();
  static_assert(Block > 0, "sporos::make_matrix needs at least one row for each node");
  static_assert(ad::IndexKind<Cells>::rank == 2, "sporos::make_matrix takes a row for each cell");
  using Matrix = KokkosSparse::CrsMatrix<ad::RealOf<ad::EntryOf<Nodes>>, int,
                                         Kokkos::Device<Exec, typename Nodes::memory_space>>;
  using Offsets = typename Matrix::row_map_type::non_const_type;
  using Columns = typename Matrix::index_type::non_const_type;

  Context context("make_matrix", exec, options...);
  sparse::NodePairs const pattern(context, ad::describe_any<Exec>(nodes),
                                  ad::IndexKind<Cells>::template describe<Exec>(cells), Block,
                                  picked<Bounds::check, Options...>);
  pattern.require_fit(type_of<typename Offsets::value_type>);
  auto const offsets = allocate_view<Offsets>("sporos::matrix::offsets", pattern.rows() + 1, exec);
  auto const columns = allocate_view<Columns>("sporos::matrix::columns", pattern.entries(), exec);
  auto const values = allocate_view<typename Matrix::values_type>("sporos::matrix::values",
                                                                  pattern.entries(), exec);
  pattern.write(describe<Exec>(offsets), describe<Exec>(columns));
  context.fence("write");
  return Matrix("sporos::matrix", pattern.rows(), pattern.rows(), pattern.entries(), values,
                offsets, columns);
}

} // namespace sporos
