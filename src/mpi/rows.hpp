// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "indexing/batch.hpp"
#include "mpi/pattern.hpp"

// The steps that stay on one rank. Any array may be empty.

namespace sporos::detail::mpi {

/// An uninitialised, row-major temporary of `rows` rows with the shape of those of `model`.
Array rows_like(Context& context, Type type, Array const& model, Index rows);

/// The `count` rows from `first` on, if there is a first and they can be a message as they lie.
Array packed_run(Array const& array, std::optional<Index> first, Index count);

/// The same for the crossing updates among `values`, if each is a row of `type` like those of
/// `table`.
Array ghosts_in_place(Pattern const& pattern, Array const& values, Array const& table, Type type);

/// Fills `ghosts` with the crossing updates among `values`, joined.
void join_ghosts(Context& context, Pattern const& pattern, Array const& ghosts, Array const& values,
                 Operation operation);

/// Joins the rows that came into `table`.
void join_incoming(Context& context, Pattern const& pattern, Array const& table, Array const& rows,
                   Operation operation);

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
