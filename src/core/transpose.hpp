// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

namespace sporos::detail {

/// Copies between arrays of one type through team scratch, if they are matrices whose fastest axes
/// differ, so that both sides move whole cache lines. Otherwise does nothing and returns false.
bool try_transpose(Context const& context, Array const& to, Array const& from);

} // namespace sporos::detail
