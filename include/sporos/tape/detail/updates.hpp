// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/detail/erased_call.hpp>

namespace sporos::detail::tape {

/// An array without memory, in row-major order, that has the shape of the selection.
Array model_of_selection(char const* function, Array const& table, Selectors const& where,
                         Bounds bounds);

/// Adds all entries of `terms`, which is such an array, to the one element of `gradient`.
void add_total(Context& context, Array const& gradient, Array const& terms,
               IndexingOptions const& options);

} // namespace sporos::detail::tape
