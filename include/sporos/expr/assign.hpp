// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/assignment.hpp>

namespace sporos {

/// Evaluates an expression into `out`, to whose shape it broadcasts: with `a` = {1, 2}, `2 * a + 1`
/// fills each row with {3, 5}. It may read `out` where each element reads only its own place.
/// Option: a `Workspace`.
template <ExecutionSpace Exec, OutputArray Out, class Source, class... Options>
void assign(Exec const& exec, Out const& out, Source const& source, Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  Takes<Arena>::check<Options...>();
  if constexpr (require_assignable<Out, NodeOf<Source>>()) {
    auto const& node = node_of(source);
    require_shape_of<true>("assign", node, node_of(out));
    Context context("assign", exec, options...);
    assign_node(exec, context, out, node);
  }
}

} // namespace sporos
