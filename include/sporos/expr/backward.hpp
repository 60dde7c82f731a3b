// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/by_rows.hpp>
#include <sporos/expr/evaluate.hpp>
#include <sporos/expr/screening.hpp>
#include <sporos/expr/sinks.hpp>

#include <concepts>
#include <functional>
#include <vector>

// One kernel takes a gradient through all elementwise nodes and `take`s. A product or a reduction
// is a leaf of that kernel, whose own gradient then goes down in the same way.

namespace sporos {
namespace detail::expr {

/// Binds the arrays that want a gradient as sinks, or as recorders if the call `Records`.
template <class Exec, bool Records>
struct Adjoint {
  Exec const& exec;
  Context& context;
  IndexingOptions options;
  Extents extents;                            ///< of the kernel's loop
  std::vector<std::function<void()>> later{}; ///< what follows the kernel
  ByRows* rows = nullptr;

  /// Adds the gradient of `node`, given that of its broadcast to `extents`. First it clears the
  /// gradients of `overwritten`.
  template <int Rank, bool IsNested, class Node, class Seed>
  void run(Node const& node, Seed const& seed, Reads const& overwritten = {}) {
    auto const frame = plain_frame<Rank>();
    ByRows own = ByRows::of<Rank>(context, extents, seed, node);
    rows = &own;
    ReadsRows<Exec> forward{{exec, context}, own};
    auto const seeds = seed.bind(frame.template part<rank_of<Seed>>(), forward);
    auto const tree = node.bind(frame.template part<rank_of<Node>>(), *this);
    auto const writes = [&] {
      clear_gradients(context, overwritten);
      // What never reached a nested node has left 0 in its gradient, and stays left out.
      push<Rank, IsNested>(exec, context, "push", extents, seeds, tree);
      own.finish();
      for (auto const& step : later) step();
    };
    if (later.empty()) {
      own.reserve();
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
  auto leaf(Leaf const& node, Frame<Rank, L> const& frame) {
    auto const values = rows->values(node.values, frame).reader(frame);
    if constexpr (Leaf::has_gradient) {
      return receiver(values, node.gradient.cells, frame);
    } else {
      return values;
    }
  }

  template <class T, class G, int Rank, int L>
  auto receiver(Load<T, L> const& source, Strided<G, Rank> const& cells,
                Frame<Rank, L> const& frame) {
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
      for (Index v = extents.rank - 1, size = 1; v >= 0; size *= extents.extent[v--])
        slot.step[v] = size;
      for (Index r = Rank - 1, size = 1; r >= 0; size *= cells.extent[r--])
        numbering.set(static_cast<int>(r), cells.extent[r], size);
      return Recorder<T, Computed<G>, L>{
          source, {terms.data, slot}, {numbers.data, slot}, numbering.offset(frame)};
    } else {
      return sink(source, rows->cells(cells, frame), frame);
    }
  }

  template <class Node, int Rank, int L>
  auto fold(Node const& node, Frame<Rank, L> const& frame) {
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

  template <class A, class B, class T, int Rank>
  void pass(Product<A, B> const& node, Strided<T, Rank> const& incoming) {
    auto const flipped = [&](auto const& other) {
      return sporos::transpose(stored(in_memory<T>(exec, context, other)));
    };
    if constexpr (A::has_gradient)
      descend(node.a, times(stored(incoming), flipped(node.b), Factor::left));
    if constexpr (B::has_gradient)
      descend(node.b, times(flipped(node.a), stored(incoming), Factor::right));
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

} // namespace detail::expr

/// The adjoint of `assign`: given the gradient `incoming` of the output, adds to the gradient of
/// each leaf that was made as `lazy(values, gradient)`. A scalar stands for every entry, so 1 gives
/// the gradient of the sum. Options: `overwrite`, `reproducible`, `strategy`, a `Workspace`.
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
    Extents const extents = rank_of<Seed> == 0 ? extents_of(node) : extents_of(seed);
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
      constexpr bool records = settings.reproducible || settings.strategy > Strategy::atomic;
      Adjoint<Exec, records>{exec, context, settings, extents}.template run<rank, false>(
          tree, seeds, reads);
    } else {
      clear_gradients(context, reads);
    }
  }
}

} // namespace sporos
