// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/indexing/engine.hpp>

#include "indexing/batch.hpp"
#include "indexing/bind.hpp"
#include "indexing/index_map.hpp"

namespace sporos::detail {

/// One `scatter_adjoint` on its table.
struct AdjointWork {
  IndexMap map;
  Array gradient; ///< a temporary with the result's gradient, to be turned into the old values'
  Array d_values; ///< may be none
  Flow flow;      ///< whether `d_values` is written or added to
  Array before;
  Array values; ///< in memory, with the map's shape
  IndexingOptions options;
};

void adjoint_of_extremum(Context& context, AdjointWork const& work);
void adjoint_of_product(Context& context, AdjointWork const& work);

/// Calls `f` on boxes of the selection that are small enough for a few temporaries each.
void for_each_part(Context& context, AdjointWork const& work, FunctionRef<void(Region const&)> f);

/// A temporary, laid out like the values, with the entries of `table` that a box selects.
Array gathered(Context& context, AdjointWork const& work, Region const& box, Array const& table);

/// Writes or adds a box of the values' gradient.
void deliver(Context const& context, AdjointWork const& work, Region const& box, Array const& part);

/// The gradients of a scatter whose arguments have been checked.
void scatter_adjoint_of(Context& context, ScatterGradients const& arrays, Selected const& selected,
                        IndexingOptions const& options);

} // namespace sporos::detail
