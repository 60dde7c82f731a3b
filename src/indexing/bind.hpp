// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/indexing/detail/description.hpp>

#include "indexing/index_map.hpp"

namespace sporos::detail {

/// A selection that has met its array.
struct Selected {
  Region region;
  IndexMap map;
  bool reaches_nothing = false; ///< it is empty, or each of its indices is sure to be skipped
};

/// Throws `ShapeError` or `IndexError` for all that can be seen without reading an index array.
Selected bind(char const* function, Array const& array, Selectors const& where, Bounds bounds);

/// The selections of one index array on the first axis, and of a plan.
Selectors selection_of(Array const& indices, int origin = 0);
Selectors selection_of(PlanData const& plan);

/// The axis of the array that entry `i` of `where.list` is about.
int axis_of(Selectors const& where, int i, int rank);

} // namespace sporos::detail
