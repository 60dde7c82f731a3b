// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum_options.hpp>
#include <sporos/sparse/diagonal.hpp>

namespace sporos {

/// Adds `matrices(cell, row, column)` to a square matrix, or a `diagonal`. Each of a cell's nodes
/// has as many of its rows, `B`, and leaf `c` of a node has row `B * node + c`. With `cells` =
/// {{0, 1}, {1, 2}}, two matrices {{1, -1}, {-1, 1}} add {{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}.
/// `cells` is as for `gathered`. Options: `fixed`, `bounds`, `strategy`, `overwrite`,
/// `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class Matrix, class Cells, InputArray Matrices, class... Options>
void add_matrices(Exec const& exec, Matrix const& matrix, Cells const& cells,
                  Matrices const& matrices, Options const&... options) {
  using namespace detail;
  Takes<ad::FixedRows, Bounds, Strategy, Overwrite, Reproducible, Arena>::check<Options...>();
  static_assert(ad::IndexKind<Cells>::rank == 2,
                "sporos::add_matrices takes a row of nodes for each cell");
  static_assert(rank_of<Matrices> == 3 && std::floating_point<Element<Matrices>>,
                "sporos::add_matrices takes a View of float or double by cell, row and column");
  Context context("add_matrices", exec, options...);
  auto const mask = ad::setting<ad::FixedRows>(options...);
  ad::SumSettings settings{};
  settings.bounds = picked<Bounds::check, Options...>;
  settings.strategy = picked<Strategy::automatic, Options...>;
  settings.overwrite = has_option<Overwrite, Options...>;
  settings.reproducible = has_option<Reproducible, Options...>;
  sparse::add_matrices(context, sparse::describe_target<Exec>(matrix),
                       ad::IndexKind<Cells>::template describe<Exec>(cells),
                       describe<Exec>(matrices), describe<Exec>(mask), settings);
}

} // namespace sporos
