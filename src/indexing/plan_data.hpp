// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/workspace.hpp>
#include <sporos/indexing/description.hpp>

#include "core/grid.hpp"
#include "indexing/segments.hpp"

#include <optional>

namespace sporos::detail {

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
};

} // namespace sporos::detail
