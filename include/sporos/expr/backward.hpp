// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/adjoint.hpp>

namespace sporos {

/// The adjoint of `assign`: given the gradient `incoming` of the output, adds to the gradient of
/// each leaf that was made as `lazy(values, gradient)`. A scalar stands for every entry: with
/// `a` = `lazy(A, dA)` and `A` = {1, 3}, `backward(exec, a * a, 1)` adds {2, 6} to `dA`.
/// Options: `overwrite`, `reproducible`, `strategy`, a `Workspace`.
template <ExecutionSpace Exec, LazyArray Node, class Incoming, class... Options>
void backward(Exec const& exec, Node const& node, Incoming const& incoming,
              Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  using Seed = NodeOf<Incoming>;
  Takes<Overwrite, Reproducible, Strategy, Arena>::check<Options...>();
  constexpr int rank = rank_of<Seed> == 0 ? rank_of<Node> : rank_of<Seed>;
  constexpr bool is_real = GradientOf<Element<Seed>, Element<Node>>;
  static_assert(rank >= rank_of<Node>,
                "sporos::backward needs a gradient with the expression's axes");
  static_assert(is_real, "sporos::backward needs a gradient of real numbers, or of the small "
                         "arrays of the expression");
  if constexpr (rank >= rank_of<Node> && is_real) {
    auto const& seed = node_of(incoming);
    if constexpr (rank_of<Seed> > 0) require_shape_of<true>("backward", node, seed);
    Shape const extents = rank_of<Seed> == 0 ? extents_of(node) : extents_of(seed);
    Context context("backward", exec, options...);
    GradientCall<Exec> const call(exec, context, indexing_options<Range, Options...>(), extents,
                                  node, seed, true);
    auto const& tree = screened(exec, context, node);
    call.template run<rank, records_terms<Options...>, false>(tree, screened(exec, context, seed));
  }
}

} // namespace sporos
