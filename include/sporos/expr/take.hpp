// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/take_node.hpp>

namespace sporos {

/// The entries of `source` that `where` selects: {10, 20, 30} at {2, 0} is {30, 10}. For an index
/// outside its axis, a call on the host throws `IndexError` before it writes, and a kernel aborts.
/// With `bounds::skip` such an entry is 0, and no call fences to check.
template <class Source, class Where, detail::Bounds Outside = detail::Bounds::check>
// NOLINTNEXTLINE(performance-unnecessary-value-param): Kokkos::ALL has no address in device code
SPOROS_INLINE auto take(Source const& source, Where where,
                        detail::Choice<Outside> /*bounds*/ = {}) {
  using namespace detail;
  using Node = expr::NodeOf<Source>;
  static_assert(AnySelector<Where>,
                "sporos::take needs a selection, such as a View of integers or sporos::at");
  if constexpr (AnySelector<Where>) {
    constexpr int axes = SelectorTraits<Where>::axes;
    static_assert(axes != known_at_run_time,
                  "sporos::take by a plan has no bounds, since they belong to make_plan");
    require_ranks<Node, Where>();
    if constexpr (axes >= 0 && axes <= rank_of<Node>)
      return expr::select<Outside>("take", expr::node_of(source), where);
  }
}

/// Swaps two axes, by default the last two: shape (7, 2, 3) becomes (7, 3, 2).
template <ReadableArray Source>
SPOROS_INLINE auto transpose(Source const& source, int first = -2, int second = -1) {
  using namespace detail::expr;
  constexpr int rank = detail::rank_of<Source>;
  static_assert(rank >= 2, "sporos::transpose needs an array with two axes or more");
  auto const& node = node_of(source);
  int const a = axis_number("transpose", node, first);
  int const b = axis_number("transpose", node, second);
  Routes<rank, rank> routes;
  SPOROS_UNROLL
  for (int r = 0; r < rank; ++r) routes.walk(r, r == a ? b : r == b ? a : r, node.extent(r));
  return routed<detail::Bounds::skip>(node, routes);
}

/// Inserts an axis of extent 1, which is `axis` of the result: shape (7, 3) becomes (7, 1, 3) by 1,
/// and (7, 3, 1) by -1. So `unsqueeze(w, -1) * a` gives each row of `a` one weight.
template <ReadableArray Source>
SPOROS_INLINE auto unsqueeze(Source const& source, int axis) {
  using namespace detail::expr;
  constexpr int rank = detail::rank_of<Source> + 1;
  static_assert(rank <= max_rank, "sporos: arrays have at most 6 axes");
  auto const& node = node_of(source);
  require_that(axis >= -rank && axis < rank, "unsqueeze",
               {false, "there is no place for an axis # in", {axis}}, node);
  return with_unit_axes<1>(node, 1U << (axis < 0 ? axis + rank : axis));
}

template <ReadableArray Source>
SPOROS_INLINE auto unsqueeze(Source const& source, detail::AxisOption axis) {
  return sporos::unsqueeze(source, axis.value);
}

} // namespace sporos
