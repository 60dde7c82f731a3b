// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/stack/detail/erased_call.hpp>

#include "stack/members.hpp"

namespace sporos::detail::stack {

/// An array over the points, with a few entries for each.
struct PerPoint {
  Array points; ///< the first entry of each
  Index count = 1;
  Index stride = 0;
};

/// A call's arrays, each cut into the axes of the points and what follows them.
struct Layout {
  Census census; ///< of the images, or of a deposit's patches
  PerPoint coords;
  PerPoint d_coords;
  PerPoint values; ///< with stride 0 on an axis that weights sum over
  PerPoint which;  ///< with stride 0 where it is broadcast
  PerPoint origin; ///< over the slots, likewise
  PerPoint spacing;
  int passes = 1; ///< the parts of an element, where pixels have both channels and parts

  [[nodiscard]] Shape const& points() const { return coords.points.shape; }
};

/// Throws `ShapeError` unless the arrays fit together.
Layout lay_out(char const* function, SampleCall const& call, bool is_forward);

/// Throws `AliasError` if an output overlaps anything, and `IndexError` for a bad `which`.
void check_memory(Context const& context, SampleCall const& call, Layout const& layout,
                  bool is_forward);

} // namespace sporos::detail::stack
