// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/indexing/detail/description.hpp>

#include <cstdint>

// A plan for a kernel that makes its terms itself, a tile of them at a time. The updates of a tile
// that go to one row are a group. The kernel sums each group in the order of its updates, and a
// second plan sums the groups of each row. So the order of all additions depends on the indices and
// the size of a tile alone.

namespace sporos::detail {

struct TilePlan {
  std::uint16_t const* places = nullptr; ///< of each update within its tile, sorted by row
  std::uint32_t const* first = nullptr;  ///< each tile's first group, and then their number
  std::uint16_t const* ends = nullptr;   ///< the place after each group
  Index groups = 0;
  PlanData const* sums = nullptr;
};

/// The tiles of `updates` updates, for a plan of one index array. The first call builds them, which
/// allocates and fences, and the plan keeps them.
TilePlan tiles_of(Context& context, PlanData const& plan, int updates);

/// Adds the sums of the groups, which are its rows, to `target`.
void add_group_sums(Context& context, Array const& target, TilePlan const& tiles,
                    Array const& sums);

} // namespace sporos::detail
