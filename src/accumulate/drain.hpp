// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

// The kernels that bring staged words to their table. None touches a number that has had no term.

namespace sporos::detail {

/// `count` runs of `size` words, `stride` apart.
struct StagedCopies {
  void* first;
  Type word;
  Index size;
  Index stride;
  int count;
};

/// Adds the copies to the run of numbers at `sums`, which may be the first copy, and empties them.
/// On a CPU the numbers have the bits of the words.
void fold_copies(Context const& context, void* sums, Type type, StagedCopies const& copies);

/// Adds `words` to `table`, and empties them.
void drain_words(Context const& context, Array const& table, Array const& words);

/// The same for the limbs of terms of type `real` at one `scale`, each with its count of the terms
/// over the bound.
void drain_bounded(Context const& context, Type real, Array const& table, Array const& words,
                   int scale);

} // namespace sporos::detail
