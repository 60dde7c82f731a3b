// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include "indexing/batch.hpp"
#include "indexing/bind.hpp"
#include "indexing/index_map.hpp"

namespace sporos::detail {

/// Stands in for a map whose updates and rows lie in several processes. Each of them takes every
/// step, on whole arrays, which may be empty.
class Spread {
public:
  virtual ~Spread() = default;

  virtual void scatter(Array const& table, Array const& values,
                       IndexingOptions const& options) const = 0;
  virtual void gather(Array const& values, Array const& table, Flow flow) const = 0;

  /// As `count_hits`.
  [[nodiscard]] virtual Array hits(Array const& table) const = 0;

  /// As `adjoint_of_last`.
  virtual void last_adjoint(Array const& gradient, Array const& d_values) const = 0;
};

/// One `scatter_adjoint` on its table.
struct AdjointWork {
  IndexMap map;
  Array gradient; ///< a temporary with the result's gradient, to be turned into the old values'
  Array d_values; ///< may be none
  Flow flow;      ///< whether `d_values` is written or added to
  Array before;
  Array values; ///< in memory, with the map's shape
  IndexingOptions options;
  Spread const* spread; ///< null if the map is all there is
};

/// Adds the gradient of each row that is hit to its last update, if there are values, and clears
/// it.
void adjoint_of_last(Context& context, Transfer const& back, Strategy strategy);

void adjoint_of_extremum(Context& context, AdjointWork const& work);
void adjoint_of_product(Context& context, AdjointWork const& work);

/// Calls `f` on boxes of the selection that are small enough for a few temporaries each.
void for_each_part(Context& context, AdjointWork const& work, FunctionRef<void(Region const&)> f);

/// A temporary, laid out like the values, with the entries of `table` that a box selects.
Array gathered(Context& context, AdjointWork const& work, Region const& box, Array const& table);

/// Joins `part`, which has a box's shape, into `table`.
void accumulate_part(Context& context, AdjointWork const& work, Region const& box,
                     Array const& table, Array const& part, Operation operation);

/// As `count_hits`.
Array hits_of(Context& context, AdjointWork const& work, Array const& table);

/// Writes or adds a box of the values' gradient.
void deliver(Context const& context, AdjointWork const& work, Region const& box, Array const& part);

/// The gradients of a scatter whose arguments have been checked.
void scatter_adjoint_of(Context& context, ScatterGradients const& arrays, Selected const& selected,
                        IndexingOptions const& options, Spread const* spread = nullptr);

} // namespace sporos::detail
