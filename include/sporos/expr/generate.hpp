// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <sporos/expr/detail/generated.hpp>

namespace sporos {

/// The array of `f(i, j, ...)`, which is never stored. `f` runs where the array is read. With
/// `f` = `10 * i + j`, `generate({2, 2}, f)` is {{0, 1}, {10, 11}}.
template <std::size_t Axes, class F>
SPOROS_INLINE auto generate(detail::expr::AxisLength const (&extents)[Axes], F const& f) {
  using namespace detail::expr;
  constexpr int rank = static_cast<int>(Axes);
  static_assert(rank <= max_rank, "sporos: arrays have at most 6 axes");
  static_assert(TakesIndices<F, rank>,
                "sporos::generate needs a function of one integer for each extent");
  if constexpr (TakesIndices<F, rank>) {
    Generate<F, rank> node{{}, f};
    SPOROS_UNROLL
    for (int r = 0; r < rank; ++r) node.shape[r] = extents[r].value;
    SPOROS_UNROLL
    for (int r = 0; r < rank; ++r) {
      require_that(node.shape[r] >= 0, "generate", {false, "axis # is negative in", {r}}, node);
    }
    return node;
  }
}

} // namespace sporos
