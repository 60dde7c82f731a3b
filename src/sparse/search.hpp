// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/launcher.hpp>

#include "ad/tuning.hpp"
#include "sparse/side.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace sporos::detail::sparse {

inline constexpr Index nothing_missing = std::numeric_limits<Index>::max();

/// What a search has found out about a graph.
struct Findings {
  std::uint64_t fingerprint;
  Index missing;       ///< the first entry that it lacks, counted by term, row and column
  int has_unlike_rows; ///< among those of one node
};

/// The findings of this call, and those that came with the places, if a plan keeps them.
struct Search {
  Findings* now = nullptr;
  Findings* kept = nullptr;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_needed() const {
    return kept == nullptr || kept->fingerprint != now->fingerprint;
  }
};

/// Calls `f(i)` for each i below `count`, if `search` is needed. Otherwise it costs only a launch.
/// A multiprocessor has room for `Resident` teams.
template <int Resident = 6, class F>
void for_each_if_needed(Context const& context, char const* step, Search const& search, Index count,
                        F const& f) {
  if (!context.limits().is_gpu) {
    if (search.is_needed())
      for_each_on<Kokkos::DefaultHostExecutionSpace>(context, step, count, f, 8);
    return;
  }
  Index const threads =
      std::min(count, ad::tuning::searching_threads * context.limits().multiprocessors);
  for_each_on_gpu<gpu_team_size, Resident>(
      context, step, threads, KOKKOS_LAMBDA(Index first) {
        if (!search.is_needed()) return;
        for (Index i = first; i < count; i += threads) f(i);
      });
}

/// Notes whether the rows of each node have the same columns, so that the first can stand for all.
void compare_rows(Context const& context, Search const& search, Graph const& graph,
                  NumberedSide const& rows);

/// Fills `places.within` from its corners, and notes the first missing entry.
void find_blocks(Context const& context, Search const& search, Graph const& graph,
                 Places const& places, NumberedSide const& rows, NumberedSide const& columns,
                 Index terms);

} // namespace sporos::detail::sparse
