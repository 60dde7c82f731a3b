// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/detail/erased_call.hpp>

#include "indexing/bind.hpp"

// All that a call checks before it writes anything.

namespace sporos::detail {

Selected check_scatter(Context const& context, Array const& target, Selectors const& where,
                       Array const& values, Bounds bounds);

Selected check_gather(Context const& context, Array const& result, Array const& source,
                      Selectors const& where, Bounds bounds);

Selected check_scatter_adjoint(Context const& context, ScatterGradients const& arrays,
                               Selectors const& where, Bounds bounds);

} // namespace sporos::detail
