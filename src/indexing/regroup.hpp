// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include "indexing/segments.hpp"

// Summing row by row reads the values in the order of their rows. With scattered indices and narrow
// rows, each read then pulls a whole sector from memory for one value. So a plan first shuffles
// each tile of values into the order of its rows. Reading row by row then walks through all tiles
// at once, slowly, and needs only a line of each in the cache. The order of the additions is the
// same.

namespace sporos::detail {

/// Whether the updates with these keys are too many and too scattered for the cache. It fences.
bool is_worth_regrouping(Context const& context, Array const& keys, Index rows);

struct Shuffle {
  Array places;           ///< where each update moves to
  std::uint16_t* sources; ///< where in its tile each place is filled from
};

/// Orders each tile of 2^`tile_bits` keys, roughly, in temporaries.
Shuffle shuffle_tiles(Context& context, Array const& keys, Index rows, int tile_bits);

/// A temporary with the equally spaced values in their shuffled places, and each update's columns
/// together.
Array regroup(Context& context, Array const& values, AxisSet column_dims, Segments const& segments);

} // namespace sporos::detail
