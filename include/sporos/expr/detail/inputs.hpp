// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/lazy.hpp>
#include <sporos/expr/assign.hpp>
#include <sporos/expr/detail/planned_scatter.hpp>
#include <sporos/expr/detail/receivers.hpp>
#include <sporos/expr/detail/stand_ins.hpp>

// Expressions as the inputs of other parts, which find these by argument-dependent lookup.

namespace sporos::detail::expr {

template <class Exec, LazyArray Node>
Array evaluate_input(Exec const& exec, Context& context, Node const& given,
                     Written const& written) {
  Reads const reads = inspected<Exec>(given);
  for (Array const& output : {written.first, written.second})
    require_apart(context.function(), output, reads, written.in_place);
  auto const& node = screened(exec, context, given);
  auto const array = temporary_for<Element<Node>>(context, node);
  compute(exec, context, array, node);
  return array.erased(name_of_temporary());
}

template <class Exec, class Result, class Source, class Where, Bounds Outside>
void gather_lazily(Exec const& exec, Context& context, Result const& result, Source const& source,
                   Where const& where, Choice<Outside> /*bounds*/) {
  auto const node = select<Outside>(context.function(), node_of(source), where);
  require_shape_of<false>(context.function(), node, node_of(result));
  assign_node(exec, context, result, node);
}

/// Reads the one array with a gradient as a receiver.
template <class Exec>
struct IntoTarget : ReadsRows<Exec> {
  template <class Leaf, class Where>
  auto leaf(Leaf const& node, Where const& frame) {
    if constexpr (requires { typename decltype(node.gradient)::IsTarget; }) {
      auto const cells = this->rows.cells(node.gradient.cells, frame);
      return receiver_for(this->rows, cells.reader(frame), cells, frame);
    } else {
      return ReadsRows<Exec>::leaf(node, frame);
    }
  }

  IntoTarget& below() { return *this; }
};

template <class T, int Rank>
struct ScatterTarget : Gradient<T, Rank> {
  using IsTarget = void;

  [[nodiscard]] SPOROS_INLINE ScatterTarget over(Strided<T, Rank> const& other) const {
    return {{other}};
  }
};

/// A scatter is the gradient of a `take` from its target, with the values coming in.
template <class Exec, class View, class Where, class Source, Bounds Outside>
void scatter_lazily(Exec const& exec, Context& context, View const& target, Where const& where,
                    Source const& source, Choice<Outside> /*bounds*/,
                    IndexingOptions const& options) {
  using T = Element<View>;
  char const* const function = context.function();
  Stored<T, rank_of<View>, View, ScatterTarget<T, rank_of<View>>> const table{
      {}, strided(target), Owner<View>(target), {{strided(target)}}};
  auto const places = select<Outside>(function, table, where);
  auto const& given = node_of(source);
  constexpr int rank = rank_of<std::remove_const_t<decltype(places)>>;
  if constexpr (rank_of<Source> == rank || rank_of<Source> == 0) {
    require_shape_of<false>(function, given, places);
    Array const out = describe<Exec>(target);
    require_distinct_elements(function, out);
    Reads reads = inspected<Exec>(places, given);
    reads.erase(reads.begin()); // the target itself
    require_apart(function, out, reads, false);

    auto const& selected = screened(exec, context, places);
    auto const& wide = widened<T, false>(given);
    auto const& values = screened(exec, context, wide);
    StandIns rows = StandIns::of<rank>(context, extents_of(selected), selected, values);
    IntoTarget<Exec> binder{{{exec, context}, rows}};
    auto const frame = plain_axes<rank>();
    auto const seed = values.bind(frame.template part<rank_of<Source>>(), binder);
    auto const tree = selected.bind(frame, binder);
    push<rank>(exec, context, "fused", rows, options.strategy, extents_of(selected), seed, tree,
               [&] {
                 if (options.overwrite) fill_with(context, out, 0);
               });
  }
}

} // namespace sporos::detail::expr
