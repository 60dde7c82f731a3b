// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstddef>

namespace sporos::detail::tape::tuning {

/// A copy or a gradient lies within this many bytes as its array does, so kernels that move packs
/// take the same way for both.
inline constexpr Index alignment = 64;

/// Blocks are rounded up by at most a 32nd, and then serve shapes that change a little.
inline constexpr std::size_t sizes_per_doubling = 32;

/// A block is freed when this many rounds in a row have not used it.
inline constexpr Index idle_rounds = 4;

/// Checksums are cleared this many at a time.
inline constexpr Index checksums_per_block = 256;

/// Checksums are compared this many at a time, by one launch.
inline constexpr int comparisons_per_launch = 64;

/// A part of an array that is this many times smaller is checked by itself, against a copy.
inline constexpr Index small_part = 4;

} // namespace sporos::detail::tape::tuning
