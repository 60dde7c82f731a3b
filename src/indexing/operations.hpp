// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include "indexing/batch.hpp"
#include "indexing/index_map.hpp"

// The work behind the public calls, on arguments that have been checked and are not empty.

namespace sporos::detail {

/// Any operation, for any types. The values have the map's shape, or rank 0.
void scatter_into(Context& context, Transfer transfer, IndexingOptions const& options);

/// The type in which an operation combines values that are then stored as `type`.
Type working_type(Operation operation, Type type);

/// Gives the values the map's shape, in memory unless they are one real number, and turns complex
/// numbers into pairs of reals wherever the operation treats them so.
void prepare_values(Context& context, Transfer& transfer, Operation operation);

/// Sets the rows that are hit to the value that `sum`, `prod`, `min` or `max` starts from.
void forget_old_values(Context const& context, Array const& table, Array const& hits,
                       Operation operation);

/// Writes or adds the table's entries to the values. What is skipped counts as 0.
void gather_from(Context& context, Transfer const& transfer, Flow flow);

/// `op::last`, or its transpose: moves each hit row from or to the values of its last update.
/// `Flow::reads` reads the values, and `Flow::adds` adds to them.
void move_last_hits(Context const& context, Transfer const& transfer, Array const& last_hits,
                    Flow flow);

/// Sets the entries of `table` to `value` wherever `hits` is at least `least`.
void fill_hit_rows(Context const& context, Array const& table, Array const& hits, Index least,
                   Array const& value);

/// Divides the rows that are hit by their number of terms.
void divide_by_hits(Context const& context, Array const& table, Array const& hits,
                    bool include_old);

/// Whether rows are too narrow to be taken a panel at a time.
bool has_narrow_rows(Array const& table, IndexMap const& map);

/// Whether a scatter is one pass of one kernel, which has its temporaries before it writes.
bool scatter_takes_first(Array const& table, IndexMap const& map, IndexingOptions const& options);

} // namespace sporos::detail
