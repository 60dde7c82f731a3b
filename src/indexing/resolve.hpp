// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include "indexing/index_map.hpp"

namespace sporos::detail {

/// Sets `rows` to each update's sum of position times weight over the table's row axes, or to
/// `skipped`. `rows` is a temporary of 32- or 64-bit integers, packed along the update dims.
void resolve_rows(Context const& context, Array const& rows, Shape const& table,
                  IndexMap const& map, PerAxis const& weights, Index skipped);

} // namespace sporos::detail
