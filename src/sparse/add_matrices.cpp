// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/sparse/detail/assembly.hpp>

#include "core/messages.hpp"
#include "indexing/plan_data.hpp"

#include <string>

namespace sporos::detail::sparse {
namespace {

Array const& indices_of(Selectors const& cells) {
  return (cells.plan != nullptr ? cells.plan->selectors : cells).list[0].indices;
}

} // namespace

Index terms_of(Selectors const& cells) {
  return indices_of(cells).shape.extent[0];
}

Field field_of(ad::SumDriver& sum, Array const& nodes, Selectors const& cells, int block) {
  auto const corners = static_cast<int>(indices_of(cells).shape.extent[1]);
  return {
      nodes.shape.extent[0], corners, block, false, sum.corners(nodes, cells, corners), cells.plan};
}

void add_matrices(Context& context, MatrixArrays const& target, Selectors const& cells,
                  Array const& matrices, Array const& mask, ad::SumSettings settings) {
  if (cells.plan != nullptr && !cells.plan->is_built)
    fail<Error>(context.function(), "the plan was never built; make_plan builds one");
  Shape const& shape = matrices.shape;
  Index const corners = indices_of(cells).shape.extent[1];
  if (shape.extent[0] != terms_of(cells) || shape.extent[1] != shape.extent[2] || corners == 0 ||
      shape.extent[1] == 0 || shape.extent[1] % corners != 0) {
    fail<ShapeError>(context.function(), matrices.name, " has shape ", shape, ", but each of ",
                     terms_of(cells), " cells needs a square with as many rows for each of its ",
                     corners, " nodes");
  }
  auto const block = static_cast<int>(shape.extent[1] / corners);
  Index const rows = target.offsets ? target.row_count : target.values.shape.size();
  if (rows % block != 0) {
    fail<ShapeError>(context.function(), "the matrix of ", target.values.name, " has ", rows,
                     " rows, but ", matrices.name, " has ", block, " for each node");
  }
  settings.real = settings.total = matrices.type;
  ad::SumDriver sum(context, shape.extent[0], settings);
  std::string const label = "the matrix's nodes of " + std::to_string(block) + " rows";
  Name const name{&label, [](void const* text) { return *static_cast<std::string const*>(text); }};
  Array const nodes{nullptr, matrices.type, {2, {rows / block, 1}}, {1, 1}, name};
  Side const side{field_of(sum, nodes, cells, block)};
  Assembly assembly(sum, target, side, side, mask);
  sum.reads(matrices);
  sum.reads(mask);
  sum.check();
  assembly.open();
  if (settings.reproducible) assembly.add(Pass::scales, matrices);
  sum.start_writing();
  assembly.add(Pass::terms, matrices);
  sum.finish({});
  assembly.close();
}

} // namespace sporos::detail::sparse
