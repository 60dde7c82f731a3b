// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/indexing/detail/description.hpp>

#include <cstdint>
#include <string>

namespace sporos::detail {

/// Under `bounds::check`, reads every index once, fences once, and throws `IndexError` for the
/// first one that lies outside `array`. A plan has no indices left to check.
void check_indices(Context const& context, Array const& array, Selectors const& where,
                   Bounds bounds);

/// Throws for the entry of `indices` that has this `number` in row-major order.
[[noreturn]] void fail_at(Context const& context, Array const& indices, Index number,
                          Array const& array, int axis, int origin);

[[noreturn]] void fail_outside(char const* function, std::int64_t index, Type type,
                               std::string const& place, Array const& array, int axis, int origin);

} // namespace sporos::detail
