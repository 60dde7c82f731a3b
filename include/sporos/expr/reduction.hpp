// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/reduction_node.hpp>

namespace sporos {

/// The sums along an axis or several, which the result lacks: {{1, 2}, {3, 4}} along `axis(0)` is
/// {4, 6}.
template <ReadableArray Source, class Axes>
  requires(detail::expr::axis_count<Axes> > 0)
SPOROS_INLINE auto sum(Source const& source, Axes axes) {
  using namespace detail::expr;
  constexpr int count = axis_count<Axes>;
  static_assert(detail::rank_of<Source> >= count, "sporos::sum needs an array with these axes");
  auto const& node = node_of(source);
  if constexpr (detail::rank_of<Source> >= count) {
    return along_axes<detail::Operation::sum, count>(widened<Index, true>(node),
                                                     axes_in("sum", node, axes));
  }
}

/// The same with extent 1 on those axes: `a / sum(a, axis(1), keepdims)` has rows that sum to 1.
template <ReadableArray Source, class Axes>
  requires(detail::expr::axis_count<Axes> > 0)
SPOROS_INLINE auto sum(Source const& source, Axes axes, detail::KeepDims /*keepdims*/) {
  using namespace detail::expr;
  return with_unit_axes<axis_count<Axes>>(sporos::sum(source, axes),
                                          axes_in("sum", node_of(source), axes));
}

} // namespace sporos
