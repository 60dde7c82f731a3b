// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "indexing/batch.hpp"
#include "mpi/pattern.hpp"

// The steps that stay on one rank. Any array may be empty.

namespace sporos::detail::mpi {

/// An uninitialised, row-major temporary of `rows` rows with the shape of those of `model`.
Array rows_like(Context& context, Type type, Array const& model, Index rows);

/// Scatter and gather through a local plan, without checks.
void join_through(Context& context, PlanData const& plan, Array const& table, Array const& values,
                  Operation operation, bool include_old = true);
void gather_through(Context& context, PlanData const& plan, Array const& values, Array const& table,
                    Flow flow);

/// Moves rows between `selected`, which has the selection's shape, and `listed`, which has one for
/// each crossing update. `flow` is what happens to `selected`.
void move_crossing(Context const& context, Pattern const& pattern, Array const& listed,
                   Array const& selected, Flow flow);

/// The values of the crossing updates, as rows like those of `ghosts`. One value stays as it is.
Array crossing_values(Context& context, Pattern const& pattern, Array const& ghosts,
                      Array const& values);

/// Writes or adds to the crossing updates of `values` the rows of their ghosts.
void spread_ghosts(Context& context, Pattern const& pattern, Array const& values,
                   Array const& ghosts, Flow flow);

} // namespace sporos::detail::mpi
