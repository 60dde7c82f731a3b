// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>

// The mask of `sporos::fixed`.

namespace sporos::detail::ad {

void require_mark_for_each_row(char const* function, Array const& mask, Index rows);

/// The marks from `first` on, in the shape of `target`.
Array marks_for(Array const& target, Array const& mask, Index first);

} // namespace sporos::detail::ad
