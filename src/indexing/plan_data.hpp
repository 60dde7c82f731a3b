// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/workspace.hpp>
#include <sporos/indexing/detail/description.hpp>
#include <sporos/indexing/detail/tile_plan.hpp>

#include "core/grid.hpp"
#include "indexing/segments.hpp"

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace sporos::detail {

struct TileData {
  TilePlan tiles;
  Buffer storage;
  std::shared_ptr<PlanData> sums; ///< the row of each group
};

/// Where the terms of a plan lie in a matrix; see sparse/locate.cpp.
struct PlacesInMatrix {
  std::vector<std::uint64_t> key;
  Buffer storage;
};

struct PlanData {
  bool is_built = false;

  /// With copies of the indices that start at 0. Whatever is outside its axis is to be skipped.
  Selectors selectors;

  /// The array it was made for. Another must have the same extents on the `fixed_axes`.
  Shape extents;
  AxisSet fixed_axes = 0;

  /// None if the selection is empty, or has more rows than sort keys; calls then sort what is hit.
  std::optional<Segments> segments;

  /// Holds all the arrays above.
  Buffer storage;
  Allocator allocator = nullptr;

  /// Made on first use, for each number of terms a tile.
  mutable std::map<int, std::shared_ptr<TileData const>> tiles;
  mutable std::mutex mutex;                 ///< for those, and for the places
  mutable std::list<PlacesInMatrix> places; ///< the last used first

  std::uint64_t number = 0; ///< which no other plan has, even at the same address
};

} // namespace sporos::detail
