// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "sparse/side.hpp"

#include <cstdint>
#include <memory>

namespace sporos::detail::sparse {

/// Stores the first row or column of each corner of each term.
void list_corners(ad::SumDriver const& sum, NumberedSide const& side, std::uint32_t* firsts);

/// In temporaries, unless the arrays are packed, with offsets of 32 or 64 bits and columns of 32.
Graph graph_of(Context& context, MatrixArrays const& matrix);

/// Finds the places of all terms, or takes those that a plan keeps, which `kept` then holds. Throws
/// `IndexError` if the matrix lacks an entry, unless under `bounds::skip`.
Places locate(ad::SumDriver const& sum, MatrixArrays const& matrix, Graph const& graph,
              NumberedSide const& rows, NumberedSide const& columns, std::shared_ptr<void>& kept);

} // namespace sporos::detail::sparse
