// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr.hpp>
#include <sporos/tape/detail/call.hpp>
#include <sporos/tape/detail/options.hpp>

#include <concepts>
#include <type_traits>

// Expressions on a tape. Which leaves are followed is known only at run time, so each real one gets
// a gradient. `Tree` has, for each kind of node,
//
//     name<Role>(call, node, is_read)   names its leaves to a call; `is_read` says whether the
//                                       adjoint needs the node's own value
//     then<Role>(back, node)            the node over its leaves as they were, with their gradients

namespace sporos::detail::tape {

/// For the nodes that read no array.
template <class Node>
struct Tree {
  template <Role As>
  static void name([[maybe_unused]] auto& call, [[maybe_unused]] Node const& node,
                   bool /*is_read*/) {
    if constexpr (As != Role::selector) call.takes_object(node);
  }

  template <Role As>
  static Node then(auto const& /*back*/, Node const& node) {
    return node;
  }
};

/// A gradient does not go on below an integer, and `backward` cannot take one below a complex
/// number.
template <Role As, class Node>
inline constexpr Role role_of = As != Role::input                     ? As
                                : std::integral<Leaf<Element<Node>>>  ? Role::selector
                                : expr::Differentiable<Element<Node>> ? Role::input
                                                                      : Role::constant;

template <Role As, class Exec, class Node>
void name_leaves(Call<Exec>& call, Node const& node, bool is_read) {
  constexpr Role role = role_of<As, Node>;
  Tree<Node>::template name<role>(call, node, is_read || role != Role::input);
}

template <Role As, class Exec, class Node>
auto as_it_was(Backward<Exec> const& back, Node const& node) {
  return Tree<Node>::template then<role_of<As, Node>>(back, node);
}

template <class Tape>
struct FollowedSearch {
  Tape const& tape;
  bool found = false;

  void leaf(auto const& node, bool /*in_place*/) {
    found = found || tape.follows(node.values.erased());
  }

  void members(auto const& node, bool /*in_place*/) {
    found = found || tape.follows(node.values.get());
  }
};

/// Whether a leaf of `node` is followed, for a `Call` or a `Backward`.
template <class Tape, class Node>
bool is_followed(Tape const& tape, Node const& node) {
  FollowedSearch<Tape> search{tape};
  node.inspect(search, false);
  return search.found;
}

template <class T, int Rank>
expr::Strided<T, Rank> strided_at(Array const& array) {
  expr::Strided<T, Rank> typed{array.as<T>()};
  for (int axis = 0; axis != Rank; ++axis)
    typed.set(axis, array.shape.extent[axis], array.stride[axis] / leaf_count<T>);
  return typed;
}

/// A leaf without a View lies in a plan, which never changes.
template <class T, int Rank, class View, class Wanted>
  requires(!std::same_as<View, None>)
struct Tree<expr::Stored<T, Rank, View, Wanted>> {
  using Node = expr::Stored<T, Rank, View, Wanted>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    call.add({{node.values.erased(), node.owner.view().impl_track()}, As, is_read});
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    Array const array = node.values.erased();
    auto const values = strided_at<T, Rank>(back.erased.values(array));
    if constexpr (As == Role::input) {
      auto cells = strided_at<T, Rank>(back.follows(array) ? back.erased.gradient(array) : array);
      if (!back.follows(array)) cells.data = nullptr; // which `backward` leaves out
      return expr::Stored<T, Rank, View, expr::Gradient<T, Rank>>{{}, values, node.owner, {cells}};
    } else {
      return expr::Stored<T, Rank, View>{{}, values, node.owner};
    }
  }
};

template <class T, class Member, bool HasGradient>
struct Tree<expr::Packed<T, Member, HasGradient>> {
  using Node = expr::Packed<T, Member, HasGradient>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    call.add(stack_memory<Member>(node.values.share()), As, is_read);
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    stack::MemberTable const& table = node.values.get();
    expr::StackOwner const values(back.members(table, Side::values));
    if constexpr (As == Role::input) {
      expr::StackOwner const gradient(back.follows(table) ? back.members(table, Side::gradient)
                                                          : nullptr);
      return expr::Packed<T, Member, true>{{}, node.elements, values, gradient};
    } else {
      return expr::Packed<T, Member>{{}, node.elements, values};
    }
  }
};

/// Operations whose derivatives are constants.
template <class Op>
inline constexpr bool is_linear =
    std::same_as<Op, expr::ByRule<rule::Add>> || std::same_as<Op, expr::ByRule<rule::Subtract>> ||
    std::same_as<Op, expr::ByRule<rule::Negate>>;

template <class T>
inline constexpr bool is_linear<expr::Cast<T>> = true;

/// The derivative by one factor is the other.
template <Role As, class Exec, class A, class B>
void name_factors(Call<Exec>& call, A const& a, B const& b, bool is_read) {
  name_leaves<As>(call, a, is_read || is_followed(call, b));
  name_leaves<As>(call, b, is_read || is_followed(call, a));
}

template <class Op, class... E>
struct Tree<expr::Elementwise<Op, E...>> {
  using Node = expr::Elementwise<Op, E...>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    if constexpr (As != Role::selector) call.takes_object(node.op);
    unpack(node.operands, [&](E const&... e) {
      if constexpr (std::same_as<Op, expr::ByRule<rule::Multiply>>) {
        name_factors<As>(call, e..., is_read);
      } else {
        (name_leaves<As>(call, e, is_read || !is_linear<Op>), ...);
      }
    });
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    return unpack(node.operands, [&](E const&... e) {
      return expr::elementwise(node.op, as_it_was<As>(back, e)...);
    });
  }
};

template <class Source, int Rank, Bounds Outside, class... Picks>
struct Tree<expr::Take<Source, Rank, Outside, Picks...>> {
  using Node = expr::Take<Source, Rank, Outside, Picks...>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    name_leaves<As>(call, node.source, is_read);
    unpack(node.picks, [&](Picks const&... pick) {
      (name_leaves<Role::selector>(call, pick.indices, true), ...);
    });
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    auto const picks = unpack(node.picks, [&](Picks const&... pick) {
      return tuple_of(picking(pick, as_it_was<Role::selector>(back, pick.indices))...);
    });
    return expr::take_of<unchecked<Outside>>(as_it_was<As>(back, node.source), node.routes, picks);
  }

private:
  template <class Indices, int First, class Other>
  static expr::Pick<Other, First> picking(expr::Pick<Indices, First> const& pick,
                                          Other const& indices) {
    return {indices, pick.axis, pick.origin, pick.extent};
  }
};

/// The reductions inside an expression are sums over a whole axis.
template <class Source>
struct Tree<expr::Reduction<Operation::sum, Source>> {
  using Node = expr::Reduction<Operation::sum, Source>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    name_leaves<As>(call, node.source, is_read);
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    return node.over(as_it_was<As>(back, node.source));
  }
};

template <class A, class B>
struct Tree<expr::Product<A, B>> {
  using Node = expr::Product<A, B>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Node const& node, bool is_read) {
    name_factors<As>(call, node.a, node.b, is_read);
  }

  template <Role As, class Exec>
  static auto then(Backward<Exec> const& back, Node const& node) {
    return node.over(as_it_was<As>(back, node.a), as_it_was<As>(back, node.b));
  }
};

/// Whether a gradient can reach a leaf of `Source`, which is an expression, a View or a scalar.
template <class Exec, class Source>
inline constexpr bool passes_gradient = decltype(as_it_was<Role::input>(
    std::declval<Backward<Exec>>(), std::declval<expr::NodeOf<Source>>()))::has_gradient;

/// Names an input that is an expression, a View or a scalar, for a call that writes `Out`.
template <class Out, class Exec, class Source>
void name_input(Call<Exec>& call, Source const& source, bool is_read) {
  using Number = Leaf<Element<Out>>;
  if constexpr (InputArray<Source>) {
    call.add({memory_of<Exec>(source), Role::input, is_read});
  } else if constexpr (LazyArray<Source>) {
    name_leaves<Complex<Number> ? Role::constant : Role::input>(call, source, is_read);
  }
}

/// Such an input as it was, without gradients.
template <class Exec, class Source>
auto values_of(Backward<Exec> const& back, Source const& source) {
  if constexpr (InputArray<Source>) {
    return back.values(source);
  } else if constexpr (LazyArray<Source>) {
    return as_it_was<Role::selector>(back, source);
  } else {
    return source;
  }
}

/// Whether `pull` does anything for an input of a call that writes `Out`.
template <class Exec, class Out, class Source>
inline constexpr bool pulls = passes_gradient<Exec, Source> && !std::integral<Leaf<Element<Out>>> &&
                              !Complex<Leaf<Element<Out>>>;

/// Adds to the gradients of the leaves of `source`, given the gradient of its broadcast.
template <class Exec, class Source, class Incoming, class... Options>
void pull(Exec const& exec, Backward<Exec> const& back, Source const& source,
          Incoming const& incoming, Options const&... options) {
  sporos::backward(exec, as_it_was<Role::input>(back, expr::node_of(source)), incoming, options...);
}

/// Room for the gradient of an expression that a call has evaluated.
template <class Exec, class Node>
auto gradient_room(Backward<Exec> const& back, Node const& node) {
  using T = Element<Node>;
  expr::Strided<T, rank_of<Node>> model;
  for (int axis = 0; axis != rank_of<Node>; ++axis) model.set(axis, node.extent(axis), 0);
  return strided_at<T, rank_of<Node>>(back.erased.temporary(model.erased()));
}

} // namespace sporos::detail::tape
