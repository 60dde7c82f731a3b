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

/// Binds the arrays that want a gradient as receivers, or as recorders if the call `Records`.
template <class Exec, bool Records>
struct Adjoint {
  Exec const& exec;
  Context& context;
  IndexingOptions options;
  Shape extents;                              ///< of the kernel's loop
  std::vector<std::function<void()>> later{}; ///< what follows the kernel
  StandIns* rows = nullptr;

  /// Adds the gradient of `node`, given that of its broadcast to `extents`. First it clears the
  /// gradients of `overwritten`.
  template <int Rank, bool IsNested, class Node, class Seed>
  void run(Node const& node, Seed const& seed, Reads const& overwritten = {}) {
    auto const frame = plain_axes<Rank>();
    StandIns own = StandIns::of<Rank>(context, extents, seed, node);
    rows = &own;
    ReadsRows<Exec> forward{{exec, context}, own};
    auto const seeds = seed.bind(frame.template part<rank_of<Seed>>(), forward);
    auto const tree = node.bind(frame.template part<rank_of<Node>>(), *this);
    auto const writes = [&] {
      // What never reached a nested node has left 0 in its gradient, and stays left out.
      push<Rank, IsNested>(exec, context, "push", own, options.strategy, extents, seeds, tree,
                           [&] { clear_gradients(context, overwritten); });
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
      Adjoint{exec, context, options, seed.extents()}.template run<Rank, true>(node, stored(seed));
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
      return receiver_for(*rows, source, rows->cells(cells, frame), frame);
    }
  }

  template <class Node, int Rank, int L>
  auto fold(Node const& node, AxisMap<Rank, L> const& frame) {
    using T = Element<Node>;
    auto const values = in_memory<T>(exec, context, node);
    if constexpr (Node::has_gradient) {
      Strided<T, Rank> cells = values;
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

  template <class A, class B, class T, int Rank>
  void pass(Product<A, B> const& node, Strided<T, Rank> const& incoming) {
    auto const array = [&]<class S>(S /*type*/, auto const& operand) {
      return stored(in_memory<S>(exec, context, operand));
    };
    if constexpr (A::has_gradient) {
      SummedFor<A, T> const type{};
      descend(node.a, times(array(type, stored(incoming)), sporos::transpose(array(type, node.b)),
                            Factor::left));
    }
    if constexpr (B::has_gradient) {
      SummedFor<B, T> const type{};
      descend(node.b, times(sporos::transpose(array(type, node.a)), array(type, stored(incoming)),
                            Factor::right));
    }
  }

  /// The product of two arrays in memory, without the terms in which the `gradient` is 0.
  template <class A, class B>
  auto times(A const& a, B const& b, Factor gradient) {
    auto const product = in_memory<Element<A>>(exec, context, product_of(a, b));
    leave_out_zeros(context, product.erased(), a.values.erased(), b.values.erased(), gradient);
    return product;
  }

  Adjoint& below() { return *this; }
};

} // namespace sporos::detail::expr
