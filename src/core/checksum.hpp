// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include <cstdint>

namespace sporos::detail {

/// Adds a hash of each entry and its address in `model` to `sum`, which is in the device's memory,
/// and does not fence. The entries are read from `in`, and copied to any `out`. Both have the
/// strides of `model`, which is not empty.
void add_checksum(Context const& context, std::uint64_t* sum, Array const& model, void const* in,
                  void* out = nullptr);

} // namespace sporos::detail
