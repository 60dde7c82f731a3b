// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

namespace sporos::detail {

/// Fetches one entry of a rank-1 array of integers, which fences.
Index offset_at(Context const& context, Array const& offsets, Index position);

/// Reads the offsets of segments along `axis` of `model`, fences, and throws for the first bad one.
void check_offsets(Context const& context, Array const& offsets, Array const& model, int axis);

} // namespace sporos::detail
