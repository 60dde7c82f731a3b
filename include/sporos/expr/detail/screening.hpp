// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/evaluate.hpp>
#include <sporos/expr/generate.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

// The first step of a call on the host. It checks the indices of each `take`, which then needs no
// check in the kernel. Below a `where` it follows which entries are chosen, for two ends: only
// their indices are checked, and a sum or a product, which is computed whole, calls the user's
// functions only for them.

namespace sporos::detail::expr {

/// Holds 1 for each entry of a node that is read, and 0 for the others. It broadcasts to the
/// node's shape. `None` in its place says that no `where` is above the node.
template <int Rank>
using Reach = Strided<std::uint8_t, Rank>;

template <class Node>
inline constexpr bool needs_screening = Node::contents.checks || Node::contents.calls_in_folds;

/// `node` where it is reached, and 0 elsewhere.
template <int Rank, class Node>
auto only_at(Reach<Rank> const& reach, Node const& node) {
  return choice(stored(reach), node, Constant<Element<Node>>{});
}

template <class Node>
Node only_at(None /*reach*/, Node const& node) {
  return node;
}

/// The function of a `generate` that notes where it is read.
template <int Rank>
struct Marker {
  Reach<Rank> marks;

  template <class... Positions>
  SPOROS_INLINE std::uint8_t operator()(Positions... positions) const {
    Index const at[] = {positions..., 0};
    Index offset = 0;
    SPOROS_UNROLL
    for (int r = 0; r != Rank; ++r) offset += at[r] * marks.stride[r];
    return marks.data[offset] = 1;
  }
};

/// Reads each entry, and keeps none.
template <class Reader, int L>
struct ReadThrough {
  static constexpr int variables = L;
  static constexpr int pack = 1;
  using State = None;

  Reader reader;

  SPOROS_INLINE void operator()(None /*state*/, Place<L, 1> const& place) const {
    read_one(reader, place);
  }

  SPOROS_INLINE void finish(None /*state*/) const {}
};

template <class Exec>
class Screening {
public:
  Screening(Exec const& exec, Context& context) : exec_(exec), context_(context) {}

  /// Screens a node whose axes are those of `whole` from `First` on. An axis on which `extents` is
  /// 1 is reached if any entry along it is.
  template <int First, class Node, class Whole>
  decltype(auto) operand(Node const& node, [[maybe_unused]] Whole const& whole,
                         [[maybe_unused]] Shape const& extents) {
    if constexpr (needs_screening<Node>) {
      return screen(node, part<First, rank_of<Node>>(whole, extents));
    } else {
      return node; // NOLINT(bugprone-return-const-ref-from-parameter)
    }
  }

private:
  /// The same for a node that broadcasts to `Rank` axes.
  template <int Rank, class Node, class Whole>
  decltype(auto) broadcast(Node const& node, Whole const& whole) {
    return operand<Rank - rank_of<Node>>(node, whole, extents_of(node));
  }

  template <class Op, class... E, class Reached>
  auto screen(Elementwise<Op, E...> const& node, Reached const& reach) {
    return screen_operands(node.op, node.operands, reach);
  }

  template <class Op, std::size_t... I, class... E, class Reached>
  auto screen_operands(Op const& op, Slots<std::index_sequence<I...>, E...> const& operands,
                       Reached const& reach) {
    return elementwise(op, broadcast<highest_rank<E...>>(slot<I>(operands), reach)...);
  }

  template <bool GuardsX, bool GuardsY, class C, class X, class Y, class Reached>
  auto screen(Elementwise<Choose<GuardsX, GuardsY>, C, X, Y> const& node, Reached const& reach) {
    auto const& condition = broadcast<highest_rank<C, X, Y>>(slot<0>(node.operands), reach);
    auto const& x = branch(slot<1>(node.operands), condition, true, reach);
    return choice(condition, x, branch(slot<2>(node.operands), condition, false, reach));
  }

  template <class Node, class Condition, class Reached>
  decltype(auto) branch(Node const& node, [[maybe_unused]] Condition const& condition,
                        [[maybe_unused]] bool is_first, [[maybe_unused]] Reached const& reach) {
    if constexpr (needs_screening<Node>) {
      auto const chosen = only_at(reach, choice(condition, node_of(is_first), node_of(!is_first)));
      return broadcast<rank_of<std::remove_const_t<decltype(chosen)>>>(
          node, in_memory<std::uint8_t>(exec_, context_, chosen));
    } else {
      return node; // NOLINT(bugprone-return-const-ref-from-parameter)
    }
  }

  template <class Source, int Rank, Bounds Outside, class... Picks, class Reached>
  auto screen(Take<Source, Rank, Outside, Picks...> const& node, Reached const& reach) {
    constexpr Bounds afterwards = Outside == Bounds::check ? Bounds::skip : Outside;
    auto const picks = screen_picks<Outside>(node.source, node.picks, reach);
    if constexpr (needs_screening<Source> && !std::same_as<Reached, None>) {
      auto const read =
          reach_of_source(take_of<afterwards>(node.source, node.routes, picks), reach);
      return take_of<afterwards>(screen(node.source, read), node.routes, picks);
    } else {
      return take_of<afterwards>(operand<0>(node.source, None{}, {}), node.routes, picks);
    }
  }

  template <Bounds Outside, class Source, std::size_t... I, class... Picks, class Reached>
  auto screen_picks([[maybe_unused]] Source const& source,
                    [[maybe_unused]] Slots<std::index_sequence<I...>, Picks...> const& given,
                    [[maybe_unused]] Reached const& reach) {
    auto picks = tuple_of(screen_pick(slot<I>(given), reach)...);
    if constexpr (Outside == Bounds::check) (check(source, slot<I>(picks), reach), ...);
    return picks;
  }

  template <class Indices, int First, class Reached>
  auto screen_pick(Pick<Indices, First> const& pick, Reached const& reach) {
    auto const& indices = operand<First>(pick.indices, reach, extents_of(pick.indices));
    return Pick<std::remove_cvref_t<decltype(indices)>, First>{indices, pick.axis, pick.origin,
                                                               pick.extent};
  }

  template <class Source, class Indices, int First, class Reached>
  void check(Source const& source, Pick<Indices, First> const& pick, Reached const& reach) {
    if constexpr (is_a<Indices, Constant>) {
      auto const index = static_cast<Index>(pick.indices.number);
      if (index >= pick.origin && index - pick.origin < pick.extent) return;
    }
    Context::Scope const scope(context_);
    auto const own = part<First, rank_of<Indices>>(reach, extents_of(pick.indices));
    Array reached;
    if constexpr (!std::same_as<Reached, None>) reached = own.erased();
    Array indices;
    if constexpr (is_stored<Indices>) {
      indices = pick.indices.values.erased(pick.indices.name());
    } else {
      indices = in_memory<Element<Indices>>(exec_, context_, only_at(own, pick.indices))
                    .erased(name_of_temporary());
    }
    check_picked(context_, indices, reached, pick.origin, sketch(source), pick.axis);
  }

  template <class Source, int Rank, Bounds Outside, class... Picks>
  Reach<rank_of<Source>> reach_of_source(Take<Source, Rank, Outside, Picks...> const& node,
                                         Reach<Rank> const& reach) {
    constexpr int axes = rank_of<Source>;
    auto const marks = temporary_for<std::uint8_t>(context_, node.source);
    fill_with(context_, marks.erased(), 0);
    Generate<Marker<axes>, axes> marker{{}, {marks}};
    for (int r = 0; r != axes; ++r) marker.shape[r] = marks.extent[r];
    Once<Exec> binder{exec_, context_};
    auto reader = only_at(reach, take_of<Outside>(marker, node.routes, node.picks))
                      .bind(plain_axes<Rank>(), binder);
    ReadThrough<decltype(reader), at_least_one<Rank>> body{reader};
    Forms forms;
    body.reader.collect(forms);
    Loop const loop = arrange(context_.limits(), forms, extents_of(node), 1, false);
    walk(exec_, context_, "reach", loop, body);
    return marks;
  }

  template <Operation Op, class Source, class Edge>
  auto screen(Reduction<Op, Source, Edge> const& node, None everything) {
    return node.over(operand<0>(node.source, everything, {}));
  }

  template <class Source, int Rank>
  auto screen(Reduction<Operation::sum, Source> const& node, Reach<Rank> const& reach) {
    Reach<Rank + 1> terms{reach.data};
    for (int r = 0; r != Rank; ++r)
      terms.set(r < node.axis ? r : r + 1, reach.extent[r], reach.stride[r]);
    terms.set(node.axis, 1, 0);
    return node.over(folded(node.source, terms));
  }

  template <class A, class B, class Reached>
  auto screen(Product<A, B> const& node, Reached const& reach) {
    auto const a = factor<highest_rank<A, B>>(node.a, rank_of<A> - 1, reach);
    return node.over(a, factor<highest_rank<A, B>>(node.b, rank_of<B> - 2, reach));
  }

  /// An operand of a product with `Rank` axes, which reads all along the axis `inner`.
  template <int Rank, class Node, class Reached>
  auto factor(Node const& node, [[maybe_unused]] int inner, [[maybe_unused]] Reached const& reach) {
    if constexpr (needs_guard<Node>) {
      Shape extents = extents_of(node);
      extents.extent[inner] = 1;
      return folded(node, part<Rank - rank_of<Node>, rank_of<Node>>(reach, extents));
    } else {
      return node;
    }
  }

  /// An operand that is read whole, although only its `reach` matters.
  template <class Node, class Reached>
  auto folded(Node const& node, Reached const& reach) {
    auto const& screened = operand<0>(node, reach, extents_of(node));
    if constexpr (Node::contents.calls) {
      return only_at(reach, screened);
    } else {
      return screened;
    }
  }

  template <int First, int Count>
  static None part(None everything, Shape const& /*extents*/) {
    return everything;
  }

  /// `Count` axes of `whole` from `First` on, which is negative if it lacks the first of them.
  template <int First, int Count, int Rank>
  Reach<Count> part(Reach<Rank> const& whole, Shape const& extents) {
    Reach<Rank> merged;
    Index size = 1;
    for (int r = Rank - 1; r >= 0; size *= merged.extent[r--]) {
      bool const stays = r >= First && r < First + Count && extents.extent[r - First] != 1;
      merged.set(r, stays ? whole.extent[r] : 1, size);
    }
    if (merged.extents() == whole.extents()) {
      merged = whole;
    } else {
      merged.data = context_.take<std::uint8_t>(size);
      merge_marks(context_, merged.erased(), whole.erased());
    }
    Reach<Count> own{merged.data};
    for (int r = 0; r != Count; ++r) {
      int const axis = First + r;
      own.set(r, axis < 0 ? 1 : merged.extent[axis], axis < 0 ? 0 : merged.stride[axis]);
    }
    return own;
  }

  Exec const& exec_;
  Context& context_;
};

/// What the kernels of a call evaluate in place of `node`: a reference to it, if it needs nothing.
/// Throws `IndexError`. It fences for each array of indices that it checks, so it has no place in a
/// rehearsal.
template <class Exec, class Node>
decltype(auto) screened(Exec const& exec, Context& context, Node const& node) {
  return Screening<Exec>(exec, context).template operand<0>(node, None{}, {});
}

} // namespace sporos::detail::expr
