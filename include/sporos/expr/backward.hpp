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
  constexpr bool is_real = std::is_arithmetic_v<Element<Seed>>;
  static_assert(rank >= rank_of<Node>,
                "sporos::backward needs a gradient with the expression's axes");
  static_assert(is_real, "sporos::backward needs a gradient of real numbers");
  if constexpr (rank >= rank_of<Node> && is_real) {
    auto const& seed = node_of(incoming);
    if constexpr (rank_of<Seed> > 0) require_shape_of<true>("backward", node, seed);
    Shape const extents = rank_of<Seed> == 0 ? extents_of(node) : extents_of(seed);
    constexpr IndexingOptions settings = indexing_options<Range, Options...>();
    Context context("backward", exec, options...);
    Reads reads = inspected<Exec>(node);
    for (Read const& read : inspected<Exec>(seed))
      reads.push_back({read.values, {}, read.in_place});
    require_gradients_apart("backward", reads, extents, settings.overwrite);

    [[maybe_unused]] auto const& tree = screened(exec, context, node);
    [[maybe_unused]] auto const& seeds = screened(exec, context, seed);
    if (!settings.overwrite) reads.clear();
    if constexpr (Node::has_gradient) {
      constexpr bool records = settings.reproducible || settings.strategy == Strategy::sorted;
      Adjoint<Exec, records>{exec, context, settings, extents}.template run<rank, false>(
          tree, seeds, reads);
    } else {
      clear_gradients(context, reads);
    }
  }
}

} // namespace sporos
