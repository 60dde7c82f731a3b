// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <functional>
#include <sporos/expr/detail/evaluate.hpp>
#include <sporos/expr/detail/receivers.hpp>
#include <sporos/expr/detail/screening.hpp>
#include <sporos/expr/detail/stand_ins.hpp>
#include <vector>

// One kernel takes a gradient through all elementwise nodes and `take`s. A product or a reduction
// is a leaf of that kernel, whose own gradient then goes down in the same way.

namespace sporos::detail::expr {

/// The type in which terms of type `T` are summed for `Node`: `double`, if its gradient is that.
template <class Node, class T>
using SummedFor = std::conditional_t<requires(Node node) {
  { *node.gradient.cells.data } -> std::same_as<double&>;
}, double, T>;

/// Looks for a leaf whose gradient has cells. On a tape, one that is not followed has none.
struct GradientSearch {
  bool found = false;

  template <class Leaf>
  void leaf([[maybe_unused]] Leaf const& node, bool /*in_place*/) {
    if constexpr (Leaf::has_gradient) found = found || node.gradient.cells.data != nullptr;
  }

  template <class Leaf>
  void members([[maybe_unused]] Leaf const& node, bool /*in_place*/) {
    if constexpr (Leaf::has_gradient) found = found || node.gradient.share() != nullptr;
  }
};

template <class Node>
bool wants_gradient(Node const& node) {
  GradientSearch search;
  node.inspect(search, false);
  return search.found;
}

/// Binds the arrays that want a gradient as receivers, or as recorders if the call `Records`.
template <class Exec, bool Records>
struct Adjoint {
  Exec const& exec;
  Context& context;
  IndexingOptions options;
  Shape extents;                              ///< of the kernel's loop
  std::vector<std::function<void()>> later{}; ///< what follows the kernel
  StandIns* rows = nullptr;

  /// Adds the gradient of `node`, given that of its broadcast to `extents`. It calls `clear` just
  /// before it first writes.
  template <int Rank, bool IsNested, class Node, class Seed>
  void run(Node const& node, Seed const& seed, FunctionRef<void()> clear) {
    if constexpr (is_a<Node, Product> && rank_of<Node> == rank_of<Seed> &&
                  is_view_of<Seed, Element<Node>>) {
      // A bare product needs neither its own value nor a copy of its gradient.
      if (extents_of(node) == extents_of(seed)) {
        return context.rehearse_and_run([&] {
          clear();
          pass(node, seed.values);
        });
      }
    }
    auto const frame = plain_axes<Rank>();
    StandIns own = StandIns::of<Rank>(context, extents, seed, node);
    rows = &own;
    ReadsRows<Exec> forward{{exec, context}, own};
    auto const seeds = seed.bind(frame.template part<rank_of<Seed>>(), forward);
    auto const tree = node.bind(frame.template part<rank_of<Node>>(), *this);
    auto const writes = [&] {
      // What never reached a nested node has left 0 in its gradient, and stays left out.
      push<Rank, IsNested>(exec, context, "push", own, options.strategy, extents, seeds, tree,
                           clear);
      for (auto const& step : later) step();
    };
    if (later.empty()) {
      writes();
    } else {
      context.rehearse_and_run(writes);
    }
  }

  template <class Node, class T, int Rank>
  void descend([[maybe_unused]] Node const& node, [[maybe_unused]] Strided<T, Rank> const& seed) {
    if constexpr (Node::has_gradient) {
      Adjoint{exec, context, options, seed.extents()}.template run<Rank, true>(node, stored(seed),
                                                                               [] {});
    }
  }

  template <class Leaf, int Rank, int L>
  auto leaf(Leaf const& node, AxisMap<Rank, L> const& frame) {
    auto const values = rows->values(node.values, frame).reader(frame);
    if constexpr (Leaf::has_gradient) {
      return receiver(values, node.gradient.cells, frame);
    } else {
      return values;
    }
  }

  template <class T, class G, int Rank, int L>
  auto receiver(Load<T, L> const& source, Strided<G, Rank> const& cells,
                AxisMap<Rank, L> const& frame) {
    if constexpr (Records || HalfPrecision<G>) {
      if (cells.data == nullptr) return Recorder<T, Computed<G>, L>{source, {}, {}, {}};
      Index const count = extents.size();
      Strided<Computed<G>, 1> const terms{context.take<Computed<G>>(count), {count}, {1}};
      Strided<Index, 1> const numbers{context.take<Index>(count), {count}, {1}};
      fill_with(context, numbers.erased(), -1);
      later.emplace_back([=, this] {
        add_terms(context, cells.erased(), numbers.erased(), terms.erased(), options);
      });
      Affine<L> slot;
      Strided<G, Rank> numbering;
      for (Index v = extents.axes - 1, size = 1; v >= 0; size *= extents.extent[v--])
        slot.step[v] = size;
      for (Index r = Rank - 1, size = 1; r >= 0; size *= cells.extent[r--])
        numbering.set(static_cast<int>(r), cells.extent[r], size);
      return Recorder<T, Computed<G>, L>{
          source, {terms.data, slot}, {numbers.data, slot}, numbering.offset(frame)};
    } else {
      return receiver_for(*rows, source, cells.data != nullptr ? rows->cells(cells, frame) : cells,
                          frame);
    }
  }

  template <class Node, int Rank, int L>
  auto fold(Node const& node, AxisMap<Rank, L> const& frame) {
    using T = Element<Node>;
    auto const values = in_memory<T>(exec, context, node);
    if constexpr (Node::has_gradient) {
      Strided<T, Rank> cells = values;
      cells.data = nullptr;
      if (!wants_gradient(node)) return receiver(values.reader(frame), cells, frame);
      cells.data = context.take<T>(node.size());
      fill_with(context, cells.erased(), 0);
      auto const reader = receiver(values.reader(frame), cells, frame);
      later.emplace_back([&node, cells, this] { pass(node, cells); });
      return reader;
    } else {
      return values.reader(frame);
    }
  }

  template <class Source, class T, int Rank>
  void pass(Reduction<Operation::sum, Source> const& node, Strided<T, Rank> const& incoming) {
    Strided<T, Rank + 1> repeated{incoming.data};
    for (int r = 0, own = 0; r <= Rank; ++r)
      repeated.set(r, node.source.extent(r), r == node.axis ? 0 : incoming.stride[own++]);
    descend(node.source, repeated);
  }

  template <class Source, int Rank, Bounds Outside, class Planned, class T>
  void pass(Take<Source, Rank, Outside, Planned> const& node, Strided<T, Rank> const& incoming) {
    auto const sums = temporary_for<SummedFor<Source, T>>(context, node.source);
    sum_by_plan(context, sums.erased(), *slot<0>(node.picks).indices.op.plan, incoming.erased());
    descend(node.source, sums);
  }

  template <class T, class Member>
  void pass(Packed<T, Member, true> const& node, Strided<T, 1> const& incoming) {
    stack::add_to_members(context, node.gradient.get(), incoming.erased());
  }

  template <class A, class B, class T, int Rank>
  void pass(Product<A, B> const& node, Strided<T, Rank> const& incoming) {
    static_assert(LeafNumber<T>, "sporos::backward takes a matmul of numbers, not of small arrays");
    auto const array = [&]<class S>(S /*type*/, auto const& operand) {
      return stored(in_memory<S>(exec, context, operand));
    };
    if constexpr (A::has_gradient) {
      SummedFor<A, T> const type{};
      if (wants_gradient(node.a))
        descend(node.a, array(type, stored(incoming)), sporos::transpose(array(type, node.b)),
                Factor::left);
    }
    if constexpr (B::has_gradient) {
      SummedFor<B, T> const type{};
      if (wants_gradient(node.b))
        descend(node.b, sporos::transpose(array(type, node.a)), array(type, stored(incoming)),
                Factor::right);
    }
  }

  /// The gradient of `node` is the product of two arrays in memory, without the terms in which the
  /// `gradient` among them is 0.
  template <class Node, class A, class B>
  void descend(Node const& node, A const& a, B const& b, Factor gradient) {
    using T = Element<A>;
    auto const wanted = product_of(a, b);
    if constexpr (!Records && requires {
                    { *node.gradient.cells.data } -> std::same_as<T&>;
                  }) {
      if (extents_of(node) == extents_of(wanted) &&
          try_add_product(context, node.gradient.cells.erased(), a.values.erased(),
                          b.values.erased(), gradient))
        return;
    }
    auto const product = in_memory<T>(exec, context, wanted);
    leave_out_zeros(context, product.erased(), a.values.erased(), b.values.erased(), gradient);
    descend(node, product);
  }

  Adjoint& below() { return *this; }
};

/// What a call of `backward` or `reduce_adjoint` reads and adds to.
template <class Exec>
class GradientCall {
public:
  /// Throws unless the gradients in `node` can be written by a loop over `extents` that reads it
  /// and `incoming`. With `in_one_pass`, an entry may be added to the place that it reads.
  template <class Node, class Incoming>
  GradientCall(Exec const& exec, Context& context, IndexingOptions const& options,
               Shape const& extents, Node const& node, Incoming const& incoming, bool in_one_pass)
      : exec_(exec), context_(context), options_(options), extents_(extents) {
    node.inspect(found_, true);
    Inspector<Exec> seeds;
    incoming.inspect(seeds, in_one_pass);
    for (Read const& read : seeds.reads)
      found_.reads.push_back({read.values, {}, read.in_place, in_one_pass});
    for (StackRead const& read : seeds.stacks) found_.stacks.push_back({read.values, nullptr});
    require_gradients_apart(context.function(), found_.reads, extents, options.overwrite);
    if constexpr (Node::contents.folds + Incoming::contents.folds > 0)
      require_stacks_apart(context.function(), found_.reads, found_.stacks);
  }

  /// `tree` is the node, screened.
  template <int Rank, bool Records, bool LeavesOutZeros, class Tree, class Seed>
  void run([[maybe_unused]] Tree const& tree, [[maybe_unused]] Seed const& seed) const {
    auto const clear = [&] {
      if (!options_.overwrite) return;
      clear_gradients(context_, found_.reads);
      if constexpr (Tree::contents.folds > 0) clear_gradients(context_, found_.stacks);
    };
    if constexpr (Tree::has_gradient) {
      Adjoint<Exec, Records>{exec_, context_, options_, extents_}
          .template run<Rank, LeavesOutZeros>(tree, seed, clear);
    } else {
      clear();
    }
  }

private:
  Exec const& exec_;
  Context& context_;
  IndexingOptions options_;
  Shape extents_;
  Inspector<Exec> found_;
};

template <class... Options>
inline constexpr bool records_terms = has_option<Reproducible, Options...> ||
                                      picked<Strategy::automatic, Options...> == Strategy::sorted;

/// Whether entries `Incoming` can be the gradient of entries `T`. A number stands for all of a
/// small array.
template <class Incoming, class T>
concept GradientOf =
    std::is_arithmetic_v<Incoming> ||
    (SameShape<Incoming, T> && std::is_arithmetic_v<typename Incoming::value_type>);

} // namespace sporos::detail::expr
