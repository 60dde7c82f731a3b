// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include "core/widest_vectors.hpp"
#include "indexing/batch.hpp"
#include "indexing/index_map.hpp"
#include "indexing/reductions.hpp"

// Each strategy combines every value into its cell of the table, and is one file beside this one.

namespace sporos::detail {

/// Where copies of a table lie: `count` of them, `size` cells apart.
struct Copies {
  Index count = 1;
  Index size = 0;
};

/// For CPUs: calls `f`, with wider vectors where `Op` takes more time than its memory does.
template <class Op, class F>
void at_full_speed(F const& f) {
  if constexpr (RanksCells<Op>) {
    with_unfused_vectors(f);
  } else {
    f();
  }
}

/// One atomic operation a value, spread over the copies.
void scatter_atomic(Context const& context, Batch const& batch, Reduction const& reduction,
                    Copies copies = {});

/// Merges runs in registers and hot cells in team scratch, in front of the atomics. It does
/// nothing if an earlier kernel has set `is_done`.
void scatter_cached(Context const& context, Batch const& batch, Reduction const& reduction,
                    int const* is_done = nullptr);

/// For GPUs and one column: sums each range of rows in scratch if the indices turn out to be
/// scattered, and is `scatter_cached` otherwise.
void scatter_bucketed(Context& context, Batch const& batch, Reduction const& reduction);

/// For CPUs: each of `threads` owns some rows or columns of the table, and needs no atomics.
void scatter_owned(Context const& context, Batch const& batch, Reduction const& reduction,
                   Index threads);

/// For CPUs: each thread takes some of the updates, and has a copy to itself, which holds totals.
/// It first has `prepare` clear the cells that it may touch, counted from the batch's table.
void scatter_private(Context const& context, Batch const& batch, Reduction const& reduction,
                     Copies copies, FunctionRef<void(int copy, Index begin, Index end)> prepare);

/// Scatters into copies of the table, and then joins those into it.
void scatter_duplicated(Context& context, Transfer const& transfer, Combiner const& combiner,
                        Index copy_count);

/// `scatter_cached` for a table stored by columns, through panels of it that are stored by rows.
void scatter_by_panels(Context& context, Transfer const& transfer, Combiner const& combiner,
                       Index panel_width);

/// Sorts the updates by row, unless the map has that already, and sums each row in a fixed tree.
void scatter_sorted(Context& context, Transfer const& transfer, Combiner const& combiner);

/// The tree itself, for a map with segments and equally spaced values of the combiner's type.
void join_segments(Context& context, Transfer const& transfer, Combiner const& combiner,
                   bool undo_regrouping);

/// The levels above the lowest of a real sum. `partials` has a packed row for each piece of a long
/// segment, with the columns in the table's order.
void join_partials(Context& context, Array const& table, IndexMap const& map,
                   Array const& partials);

} // namespace sporos::detail
