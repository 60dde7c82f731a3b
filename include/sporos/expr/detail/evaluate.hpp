// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/overlap.hpp>
#include <sporos/expr/detail/packed.hpp>
#include <sporos/expr/detail/reduce_kernel.hpp>
#include <sporos/expr/detail/walk.hpp>
#include <sporos/expr/matmul.hpp>

#include <concepts>
#include <type_traits>

// Evaluation from the host, where each product and reduction is computed once, into memory.

namespace sporos::detail::expr {

template <class Exec>
struct Once;

/// An uninitialised array of the shape of `node`, in the order in which that lies in memory.
template <class T, class Node>
Strided<T, rank_of<Node>> temporary_for(Context& context, Node const& node) {
  OnDemand const binder;
  auto reader = node.bind(plain_axes<rank_of<Node>>(), binder);
  Forms forms;
  reader.collect(forms);
  PerAxis const strides = packed_like(forms, extents_of(node));
  Strided<T, rank_of<Node>> array{context.take<T>(node.size())};
  for (int r = 0; r != rank_of<Node>; ++r) array.set(r, node.extent(r), strides[r]);
  return array;
}

/// `node` as an array of `T`: its own View if it is one, and else a temporary.
template <class T, class Exec, class Node>
Strided<T, rank_of<Node>> in_memory(Exec const& exec, Context& context, Node const& node);

/// Evaluates `node` into `out`, which has its shape and is apart from its operands.
template <class Exec, class T, int Rank, class Node>
void compute(Exec const& exec, Context& context, Strided<T, Rank> const& out, Node const& node) {
  [[maybe_unused]] Once<Exec> binder{exec, context};
  if constexpr (is_reduction<Node>) {
    reduce_into(exec, context, out, node, binder);
  } else if constexpr (is_packed<Node>) {
    stack::pack_members(context, out.erased(), node.values.get());
  } else if constexpr (!is_a<Node, Product>) {
    write(exec, context, "evaluate", out, node.bind(plain_axes<Rank>(), binder));
  } else if constexpr (std::floating_point<T>) {
    Array const a = in_memory<T>(exec, context, node.a).erased();
    multiply(context, out.erased(), a, in_memory<T>(exec, context, node.b).erased());
  } else {
    write(exec, context, "matmul", out, node.fold(plain_axes<Rank>(), binder));
  }
}

template <class Node, class T>
inline constexpr bool is_view_of = false;

template <class T, int Rank, class View, class Wanted>
inline constexpr bool is_view_of<Stored<T, Rank, View, Wanted>, T> = true;

template <class T, class Exec, class Node>
Strided<T, rank_of<Node>> in_memory([[maybe_unused]] Exec const& exec,
                                    [[maybe_unused]] Context& context, Node const& node) {
  if constexpr (is_view_of<Node, T>) {
    return node.values;
  } else {
    auto const array = temporary_for<T>(context, node);
    compute(exec, context, array, node);
    return array;
  }
}

/// Evaluates products and reductions as it meets them, and reads their results.
template <class Exec>
struct Once {
  Exec const& exec;
  Context& context;

  /// The call's output, if nothing reads it. It can hold one result that is read in place.
  Array spare{};

  template <class Leaf, class Where>
  auto leaf(Leaf const& node, Where const& frame) const {
    return node.values.reader(frame);
  }

  template <class Node, int Rank, int L>
  Load<typename Node::value_type, L> fold(Node const& node, AxisMap<Rank, L> const& frame) {
    using T = typename Node::value_type;
    // The output may be a member of a stack.
    if constexpr (L == at_least_one<Rank> && LeafNumber<T> && !is_packed<Node>) {
      Strided<T, Rank> out{spare.as<T>()};
      for (int r = 0; r != Rank; ++r) out.set(r, node.extent(r), spare.stride[r]);
      if (spare.shape == out.erased().shape && spare.type == type_of<T> &&
          frame == plain_axes<Rank>()) {
        spare = {};
        compute(exec, context, out, node);
        return out.reader(frame);
      }
    }
    return in_memory<T>(exec, context, node).reader(frame);
  }

  Once& below() { return *this; }
};

/// Lists the Views and stacks of an expression. Stacks that meet entry by entry must be alike.
template <class Exec>
struct Inspector {
  Reads reads{};
  StackReads stacks{};
  stack::MemberTable const* model = nullptr;

  template <class T, class Member, bool HasGradient>
  void members(Packed<T, Member, HasGradient> const& node, bool in_place) {
    static_assert(can_access<Exec, typename Member::memory_space>,
                  "sporos: the stack is not accessible from the execution space");
    StackRead read{&node.values.get(), nullptr};
    if constexpr (HasGradient) read.gradient = node.gradient.share().get();
    if (in_place && model != nullptr) stack::require_alike("lazy", *read.values, *model);
    if (in_place) model = read.values;
    stacks.push_back(read);
  }

  template <class Leaf>
  void leaf(Leaf const& node, bool in_place) {
    static_cast<void>(node.owner.template whole<Exec>()); // which asserts that `Exec` can read it
    Read read{node.values.erased(node.name()), {}, in_place};
    if constexpr (Leaf::has_gradient) {
      if (node.gradient.cells.data != nullptr) {
        read.gradient = node.gradient.owner.template whole<Exec>();
        read.adds_in_place = in_place && identical(read.gradient, node.gradient.cells.erased());
      }
    }
    reads.push_back(read);
  }
};

template <class Exec, class... Nodes>
Reads inspected(Nodes const&... nodes) {
  Inspector<Exec> inspector;
  (nodes.inspect(inspector, true), ...);
  return std::move(inspector.reads);
}

} // namespace sporos::detail::expr
