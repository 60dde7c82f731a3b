// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>

namespace sporos::detail {

/// Whether the arrays are the same elements at the same positions.
bool identical(Array const& a, Array const& b);

/// Whether the arrays share a byte. The search is capped, and says no where it stays undecided.
bool overlap(Array const& a, Array const& b);

/// Throws `AliasError` if `output` has stride 0 on an axis longer than 1.
void require_distinct_elements(char const* function, Array const& output);

/// Throws `AliasError` if the arrays overlap.
void require_disjoint(char const* function, Array const& output, Array const& input);

/// The same, but allows identical arrays: for calls in which an element reads only its own place.
void require_disjoint_or_identical(char const* function, Array const& output, Array const& input);

} // namespace sporos::detail
