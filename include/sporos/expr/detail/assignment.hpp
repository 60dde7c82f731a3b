// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/detail/overlap.hpp>
#include <sporos/expr/detail/evaluate.hpp>
#include <sporos/expr/detail/screening.hpp>
#include <sporos/expr/detail/tile_kernel.hpp>

namespace sporos::detail::expr {

/// The first product that elementwise nodes lead to.
template <class First, class... Rest>
auto const& first_product(First const& first, [[maybe_unused]] Rest const&... rest) {
  if constexpr (First::products == 0) {
    return first_product(rest...);
  } else if constexpr (is_a<First, Product>) {
    return first;
  } else {
    return unpack(first.operands, [](auto const&... operands) -> auto const& {
      return first_product(operands...);
    });
  }
}

/// Fails to compile unless `Node` can be assigned to `Out`, and tells whether it can.
template <class Out, class Node>
KOKKOS_FUNCTION constexpr bool require_assignable() {
  using To = Element<Out>;
  using From = Element<Node>;
  constexpr bool fits = rank_of<Node> <= rank_of<Out>;
  constexpr bool converts = (leaf_count<From> == leaf_count<To> || LeafNumber<From>) &&
                            (Complex<sporos::Leaf<To>> || !Complex<sporos::Leaf<From>>);
  static_assert(fits, "sporos: the expression has more axes than the output");
  static_assert(converts, "sporos: the entries of the expression cannot go into the output");
  return fits && converts;
}

/// Throws for all that is wrong with writing `node` to `out`. Returns whether it reads none of it.
template <class Exec, class Node>
bool check_output(Context const& context, Array const& out, Node const& node) {
  require_distinct_elements(context.function(), out);
  return require_apart(context.function(), out, inspected<Exec>(node), true);
}

/// Whether `Node` is a product that its binder has computed into `out`.
template <class Node, class Reader>
bool holds_result([[maybe_unused]] Reader const& reader, [[maybe_unused]] Array const& out) {
  if constexpr (is_a<Node, Product>) {
    return static_cast<void const*>(reader.data) == out.data;
  } else {
    return false;
  }
}

template <class Exec, class View, class Node>
void assign_screened(Exec const& exec, Context& context, View const& view, Node const& node) {
  constexpr int rank = rank_of<View>;
  Array const whole = describe<Exec>(view);
  bool const is_unread = check_output<Exec>(context, whole, node);
  auto const out = strided(view);
  if (whole.shape.size() == 0) return;

  if constexpr (is_reduction<Node> && rank_of<Node> == rank) {
    if (extents_of(node) == out.extents()) return compute(exec, context, out, node);
  } else if constexpr (Node::products == 1) {
    auto const& product = first_product(node);
    using Sole = std::remove_cvref_t<decltype(product)>;
    if constexpr (rank_of<Sole> == rank && std::floating_point<Element<Sole>>) {
      if (extents_of(product) == out.extents() &&
          compute_in_tiles(exec, context, out, node, product))
        return;
    }
  }
  if constexpr (is_a<Node, Product> && rank_of<Node> == rank && std::integral<Element<Node>> &&
                std::integral<Element<View>>) {
    if (extents_of(node) == out.extents()) return compute(exec, context, out, node);
  }
  auto const steps = [&] {
    Once<Exec> binder{exec, context, is_unread ? whole : Array{}};
    auto const reader =
        node.bind(plain_axes<rank_of<View>>().template part<rank_of<Node>>(), binder);
    if (!holds_result<Node>(reader, whole)) write(exec, context, "write", out, reader);
  };
  // One fold may go into the output before the next takes its temporaries.
  if constexpr (Node::contents.folds > 1) {
    context.rehearse_and_run(steps);
  } else {
    steps();
  }
}

template <class Exec, class View, class Node>
void assign_node(Exec const& exec, Context& context, View const& view, Node const& node) {
  assign_screened(exec, context, view,
                  screened(exec, context, widened<Element<View>, false>(node)));
}

} // namespace sporos::detail::expr
