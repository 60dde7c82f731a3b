// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/operations.hpp>
#include <sporos/expr/take.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// Rewrites an expression so that its sums and products, and the arithmetic of their terms, are done
// in 64 bits for integers, and in the precision of the output if that is higher. `cast`, `apply`,
// comparisons and indices keep their types, and so does all below them.

namespace sporos::detail::expr {

template <Operation Op, class Source, class Edge>
struct Reduction;

template <class A, class B>
struct Product;

/// The type in which to sum numbers `From` for an output of `To`.
template <class From, class To>
struct Widen : std::type_identity<From> {};

template <class From, class To>
using Wider = typename Widen<From, To>::type;

template <class To>
concept HoldsDoubles = std::same_as<sporos::Leaf<To>, double> ||
                       std::same_as<sporos::Leaf<To>, Kokkos::complex<double>>;

template <std::integral From, class To>
  requires(sizeof(From) < 8)
struct Widen<From, To> : std::type_identity<std::int64_t> {};

template <HoldsDoubles To>
struct Widen<float, To> : std::type_identity<double> {};

template <HoldsDoubles To>
struct Widen<Kokkos::complex<float>, To> : std::type_identity<Kokkos::complex<double>> {};

template <SmallArray From, SmallArray To>
  requires(leaf_count<From> == leaf_count<To> && sizeof(To) > sizeof(From))
struct Widen<From, To> : std::type_identity<To> {};

template <class T, class To>
inline constexpr bool is_narrow_for = !std::same_as<Wider<T, To>, T>;

/// `node` rewritten for an output of `To`, or a reference to it if that changes nothing. It
/// `IsTerm` if a sum or a product is above it.
template <class To, bool IsTerm, class Node>
SPOROS_INLINE decltype(auto) widened(Node const& node);

/// The same for the operand of a node with entries `Result`, to which it passes on the wider type.
template <class To, class Result, class Node>
SPOROS_INLINE decltype(auto) widened_term(Node const& node) {
  if constexpr (is_narrow_for<Result, To> && is_narrow_for<Element<Node>, To>) {
    return elementwise(Cast<Wider<Element<Node>, To>>{}, widened<To, true>(node));
  } else {
    return widened<To, true>(node);
  }
}

template <class To, bool IsTerm, class Node>
SPOROS_INLINE Node rewritten(Node const& node) {
  return node;
}

template <class To, bool IsTerm, class Rule, class... E>
  requires(LeafNumber<Element<E>> && ...)
SPOROS_INLINE auto rewritten(Elementwise<ByRule<Rule>, E...> const& node) {
  constexpr bool is_arithmetic = std::same_as<Rule, rule::Add> ||
                                 std::same_as<Rule, rule::Subtract> ||
                                 std::same_as<Rule, rule::Multiply>;
  constexpr bool is_power = std::same_as<Rule, rule::Pow> || std::same_as<Rule, rule::IntegerPower>;
  if constexpr (is_power && (std::integral<Element<E>> && ...)) {
    return node; // wider operands would make a real result an integer
  } else if constexpr (IsTerm && is_arithmetic) {
    return unpack(node.operands, [&](E const&... e) {
      return elementwise(node.op, widened_term<To, ResultOf<ByRule<Rule>, E...>>(e)...);
    });
  } else {
    return unpack(node.operands,
                  [&](E const&... e) { return elementwise(node.op, widened<To, IsTerm>(e)...); });
  }
}

template <class To, bool IsTerm, bool GuardsX, bool GuardsY, class C, class X, class Y>
  requires(LeafNumber<Element<X>> && LeafNumber<Element<Y>>)
SPOROS_INLINE auto rewritten(Elementwise<Choose<GuardsX, GuardsY>, C, X, Y> const& node) {
  return choice(slot<0>(node.operands), widened<To, IsTerm>(slot<1>(node.operands)),
                widened<To, IsTerm>(slot<2>(node.operands)));
}

template <class To, bool IsTerm, class Source, int Rank, Bounds Outside, class... Picks>
SPOROS_INLINE auto rewritten(Take<Source, Rank, Outside, Picks...> const& node) {
  return take_of<Outside>(widened<To, IsTerm>(node.source), node.routes, node.picks);
}

template <class To, bool IsTerm, Operation Op, class Source, class Edge>
SPOROS_INLINE auto rewritten(Reduction<Op, Source, Edge> const& node) {
  return node.over(widened_term<To, Element<Reduction<Op, Source, Edge>>>(node.source));
}

template <class To, bool IsTerm, class A, class B>
  requires(LeafNumber<Element<A>> && LeafNumber<Element<B>>)
SPOROS_INLINE auto rewritten(Product<A, B> const& node) {
  using Result = Element<Product<A, B>>;
  return node.over(widened_term<To, Result>(node.a), widened_term<To, Result>(node.b));
}

template <class To, bool IsTerm, class Node>
concept Widens = (IsTerm || Node::contents.folds > 0) &&
                 !std::same_as<decltype(rewritten<To, IsTerm>(std::declval<Node const&>())), Node>;

template <class To, bool IsTerm, class Node>
SPOROS_INLINE decltype(auto) widened(Node const& node) {
  if constexpr (Widens<To, IsTerm, Node>) {
    return rewritten<To, IsTerm>(node);
  } else {
    return node; // NOLINT(bugprone-return-const-ref-from-parameter)
  }
}

} // namespace sporos::detail::expr
