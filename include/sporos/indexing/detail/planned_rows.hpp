// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/function_ref.hpp>
#include <sporos/indexing/detail/description.hpp>

#include <cstdint>

// A plan's sum of rows, for a kernel that makes its terms itself. That kernel sums each piece of
// the plan's tree, and the library the levels above.

namespace sporos::detail {

/// Term `i` of a piece joins chain `i` modulo this, and the chains join as (0 + 1) + (2 + 3).
inline constexpr int chains = 4;

struct alignas(16) RowPiece {
  std::uint32_t begin; ///< in the order of the updates
  std::uint32_t count; ///< may be 0
  std::uint32_t row;
  std::uint32_t is_partial; ///< its total is assigned to that row of `partials`, and else added to
                            ///< the target's
};

struct PlannedRows {
  RowPiece const* pieces;
  Index count;
  Index updates;
  std::uint32_t const* order; ///< the updates' numbers; null if they are 0, 1, 2, ...
  std::uint32_t order_mask;
  Array partials;
};

/// Whether `where` is a plan of one line of indices, which picks wide rows of `target` for values
/// of that shape.
bool has_planned_rows(char const* function, Array const& target, Selectors const& where,
                      Shape const& values);

/// For such a plan and a real target. `sum_pieces` is also called in a rehearsal.
void add_planned_rows(Context& context, Array const& target, Selectors const& where, bool overwrite,
                      FunctionRef<void(PlannedRows const&)> sum_pieces);

/// A temporary with one element of `bytes` for each update, in the plan's order, which must not be
/// null. They are read `stride` apart.
void const* in_planned_order(Context& context, PlannedRows const& rows, void const* from,
                             Index stride, int bytes);

} // namespace sporos::detail
