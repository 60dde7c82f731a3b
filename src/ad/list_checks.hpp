// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>

// The kernels that read the lists of a sum before it runs. Each check fences, and throws
// `IndexError` for the first bad entry.

namespace sporos::detail::ad {

/// For a list of terms that names one beyond its limit.
void check_terms(Context const& context, TermList const& terms);

/// For one that names a term twice.
void check_distinct(Context& context, TermList const& terms);

/// For the offsets, counts and indices of those terms. What lies outside their lists is spare room,
/// and may hold anything. Indices with neither offsets nor counts fill their rows.
void check_lists(Context const& context, TermList const& terms, Array const& source,
                 Lists const& lists, AxisRule const& rule);

/// Writes the `corners` rows that `table` gives each term, with -1 for all that are skipped.
void copy_listed_rows(Context const& context, TermList const& terms, IndexReader const& table,
                      int corners, Index* rows);

} // namespace sporos::detail::ad
