// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/options.hpp>

#include "indexing/choice.hpp"
#include "indexing/index_map.hpp"
#include "indexing/reductions.hpp"

// Joins values that lie in memory. Every scatter and each of its gradients is built from these.

namespace sporos::detail {

/// What the choosers may know of a transfer into cells of `cell_bytes`.
ScatterProblem problem_of(Transfer const& transfer, int cell_bytes);

/// Joins each value into its cell of the table. The values may be one real scalar on the host.
void accumulate(Context& context, Transfer const& transfer, Combiner const& combiner,
                ScatterMethod method);

/// The same for `sum`, `prod`, `min` or `max`, into a table of a summing type.
void accumulate(Context& context, Transfer const& transfer, Operation operation, Strategy strategy);

/// Adds real values with the same bits for any order.
void accumulate_reproducibly(Context& context, Transfer const& transfer, Strategy strategy);

/// The first pass of such a sum of terms of type `real`: the table holds each cell's scale.
void raise_scales(Context& context, Type real, Transfer const& transfer, Strategy strategy);

/// The second pass: the table holds limbs, and has the strides of `scales`.
void add_limbs(Context& context, Type real, Transfer const& transfer, Array const& scales,
               Strategy strategy);

/// A temporary with one entry a row and stride 0 along the columns: how many updates hit the row.
Array count_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy);

/// The same with the row-major number of the last update to hit the row, or -1.
Array find_last_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy);

} // namespace sporos::detail
