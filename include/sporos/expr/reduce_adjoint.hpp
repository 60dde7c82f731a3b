// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/reduce_seed.hpp>

namespace sporos {

/// The adjoint of `reduce`: given the gradient `d_out` of its output, adds to the gradient of each
/// leaf that was made as `lazy(values, gradient)`. With `a` = `lazy(A, dA)` and `A` = {1, 3, 3},
/// `reduce_adjoint(exec, a, 10, op::max)` adds {0, 5, 5} to `dA`, since ties share.
/// Options: those of `reduce`, and `overwrite`, `strategy` and `reproducible` as for `backward`.
template <ExecutionSpace Exec, LazyArray Node, class Incoming, class... Options>
  requires(ReadableArray<Incoming> || Value<Incoming>)
void reduce_adjoint(Exec const& exec, Node const& node, Incoming const& d_out,
                    Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  using Asked = Reducing<rank_of<Incoming>, Node, Options...>;
  constexpr bool is_real = GradientOf<Element<NodeOf<Incoming>>, Element<Node>>;
  require_reduce_options<Overwrite, Strategy>(options...);
  static_assert(is_real, "sporos::reduce_adjoint needs a gradient of real numbers, or of the small "
                         "arrays of the expression");
  if constexpr (Asked::is_valid && is_real) {
    char const* const function = "reduce_adjoint";
    auto const& incoming = node_of(d_out);
    AxisBits const axes = Asked::axes_of(function, node, options...);
    require_shape_of<false>(function, incoming,
                            Asked::shaped(Asked::combined(function, node, axes, options...), axes));
    Context context(function, exec, options...);
    GradientCall<Exec> const call(exec, context, indexing_options<Range, Options...>(),
                                  extents_of(node), node, incoming, false);
    [[maybe_unused]] Grouping const grouping =
        checked_grouping<Exec>(context, node, axes, options...);
    auto const& tree = screened(exec, context, node);
    if constexpr (Node::has_gradient) {
      Written const nothing{};
      auto const& results = settled(exec, context, d_out, nothing);
      call.template run<rank_of<Node>, records_terms<Options...>, true>(
          tree,
          seed_of_terms<Asked>(exec, context, tree, describe<Exec>(results), grouping, options...));
    } else {
      call.template run<rank_of<Node>, false, true>(tree, none);
    }
  }
}

/// The same for a View `source`, whose gradient is added to `d_source`.
template <ExecutionSpace Exec, OutputArray Gradient, InputArray Source, class Incoming,
          class... Options>
  requires(ReadableArray<Incoming> || Value<Incoming>)
void reduce_adjoint(Exec const& exec, Gradient const& d_source, Source const& source,
                    Incoming const& d_out, Options const&... options) {
  sporos::reduce_adjoint(exec, sporos::lazy(source, d_source), d_out, options...);
}

} // namespace sporos
