// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/reduction_node.hpp>

namespace sporos {

/// The sums along an axis, which the result lacks: {{1, 2}, {3, 4}} along `axis(0)` is {4, 6}.
template <ReadableArray Source>
SPOROS_INLINE auto sum(Source const& source, detail::AxisOption axis) {
  using namespace detail::expr;
  static_assert(detail::rank_of<Source> > 0, "sporos::sum needs an array with an axis");
  auto const& node = node_of(source);
  return along_axis<detail::Operation::sum>(widened<Index, true>(node),
                                            axis_number("sum", node, axis.value));
}

} // namespace sporos
