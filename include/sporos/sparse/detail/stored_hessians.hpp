// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

// How the Hessians of a batch lie in memory. One triangle serves both, which makes each term
// exactly symmetric. A few neighbouring terms are interleaved, so that a GPU uses all that it
// fetches whether its threads share a term or have one each.

namespace sporos::detail::sparse {

inline constexpr int interleaved_terms = 4;

KOKKOS_FORCEINLINE_FUNCTION constexpr int triangle_size(int rows) {
  return rows * (rows + 1) / 2;
}

/// The leading rows come first.
KOKKOS_FORCEINLINE_FUNCTION constexpr int place_in_triangle(int i, int j) {
  return i < j ? triangle_size(j) + i : triangle_size(i) + j;
}

/// The first entry of a term. Its next ones are `interleaved_terms` apart.
KOKKOS_FORCEINLINE_FUNCTION constexpr Index start_of_hessian(Index term, int rows) {
  Index const within = term & (interleaved_terms - 1);
  return ((term - within) * triangle_size(rows)) + within;
}

} // namespace sporos::detail::sparse
