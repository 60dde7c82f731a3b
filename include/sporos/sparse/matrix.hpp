// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/arguments.hpp>
#include <sporos/sparse/detail/crs.hpp>
#include <sporos/sparse/detail/sides.hpp>

#include <algorithm>
#include <utility>

namespace sporos {

/// A matrix of zeros with a `Block` x `Block` block for each two nodes that share a cell. With
/// `Block` 1, the cells {{0, 1}, {1, 2}} give rows with the columns {0, 1}, {0, 1, 2} and {1, 2},
/// in that order. `nodes` has a row for each node; `cells` is as for `gathered`.
/// It fences. Options: `bounds`, a `Workspace`.
template <int Block, ExecutionSpace Exec, class Nodes, class Cells, class... Options>
auto make_matrix(Exec const& exec, Nodes const& nodes, Cells const& cells,
                 Options const&... options) {
  using namespace detail;
  static_assert(Block > 0, "sporos::make_matrix needs at least one row for each node");
  static_assert(ad::IndexKind<Cells>::rank == 2, "sporos::make_matrix takes a row for each cell");
  Selectors const where = ad::IndexKind<Cells>::template describe<Exec>(cells);
  auto const sides = [&](ad::SumDriver& sum) {
    sparse::Side const side{sparse::field_of(sum, ad::describe_any<Exec>(nodes), where, Block)};
    return std::pair(side, side);
  };
  return sparse::make_crs<ad::RealOf<ad::EntryOf<Nodes>>, typename Nodes::memory_space>(
      exec, sparse::terms_of(where), sides, options...);
}

/// The matrix of zeros that `assemble_jacobian` needs for these `outputs` and `unknowns`, with
/// sorted rows. Its terms are as many as the shortest `each` or index array has rows.
template <ExecutionSpace Exec, class Outputs, class Unknowns, class... Options>
  requires(!detail::Option<Unknowns>)
auto make_matrix(Exec const& exec, Outputs const& outputs, Unknowns const& unknowns,
                 Options const&... options) {
  using namespace detail;
  static_assert(
      !Kokkos::is_view_v<Outputs>,
      "sporos::make_matrix of nodes and cells needs the size of a block, as in make_matrix<3>");
  auto const rows = sparse::constants_for(outputs);
  auto const columns = ad::parts_of(unknowns);
  auto const sides = [&](ad::SumDriver& sum) {
    return std::pair{sparse::side_of<Exec>(sum, rows), sparse::side_of<Exec>(sum, columns)};
  };
  using Space = typename decltype(slot<0>(columns).values)::memory_space;
  Index const terms = std::min(sparse::terms_in<Exec>(rows), sparse::terms_in<Exec>(columns));
  return sparse::make_crs<typename sparse::SideOf<decltype(joined(rows, columns))>::Real, Space>(
      exec, terms, sides, options...);
}

/// The same for `hessian_sum`, whose rows are its columns.
template <ExecutionSpace Exec, class Unknowns, detail::Option... Options>
auto make_matrix(Exec const& exec, Unknowns const& unknowns, Options const&... options) {
  return make_matrix(exec, unknowns, unknowns, options...);
}

} // namespace sporos
