// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

// Other languages have arrays that no View is, and that the kernels cannot take: those with a
// negative stride, complex ones that are aligned only to their parts, and those of half precision
// where Kokkos has none. They pass through temporaries.

namespace sporos::detail::bindings {

bool needs_staging(Array const& array);

/// A temporary with the values of `array`, as `float` if Kokkos lacks their type.
Array staged(Context& context, Array const& array);

void write_back(Context const& context, Array const& original, Array const& temporary);

} // namespace sporos::detail::bindings
