// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What a reduction shares with a scatter: reproducible sums, and the gradients of its operations.

#include <sporos/core/detail/launcher.hpp>
#include <sporos/expr/detail/erased.hpp>

#include "core/elementwise.hpp"
#include "core/scalars.hpp"
#include "indexing/collapse.hpp"

#include <bit>

namespace sporos::detail::expr {

/// Numbers the segment of each position, and gives -1 to one that is in none.
struct SegmentOf {
  Scalars offsets;
  Index stride;
  Index count;
  Index* segments;

  KOKKOS_FUNCTION void operator()(Index position) const {
    Index low = 0;
    for (Index high = count; low < high;) {
      Index const middle = low + ((high - low) / 2);
      if (offsets.integer(middle * stride) <= position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    segments[position] = low < count ? low - 1 : -1;
  }
};

/// Divides by the `length` of a run, or by the part of it that lies between two offsets.
struct DivideByCount {
  Scalars values;
  Scalars offsets;
  Index stride;
  Index length;
  bool is_ragged;

  KOKKOS_FUNCTION void operator()(Offsets<2> const& at) const {
    auto const edge = [&](Index i) { return Kokkos::clamp<Index>(offsets.integer(i), 0, length); };
    Index const count = is_ragged ? edge(at[1] + stride) - edge(at[1]) : length;
    values.set(at[0], values.get<double>(at[0]) / static_cast<double>(count));
  }
};

namespace {

int axis_of(Grouping const& grouping) {
  return std::countr_zero(grouping.axes);
}

Array find_segments(Context& context, Shape const& terms, Grouping const& grouping) {
  Array const& offsets = grouping.offsets;
  Index const length = terms.extent[axis_of(grouping)];
  Array const segments{context.take<Index>(length), Type::int64, {2, {length, 1}}, {1, 1}, {}};
  if (length > 0) {
    for_each(context, "find_segments", length,
             SegmentOf{Scalars(offsets), offsets.stride[0], offsets.shape.extent[0],
                       segments.as<Index>()});
  }
  return segments;
}

/// Sends each term to its result.
Selectors selection_for(Context& context, Shape const& terms, Grouping const& grouping) {
  if (!grouping.offsets) return collapsing(context, terms, grouping.axes);
  Selectors where;
  for (int r = 0; r < axis_of(grouping); ++r) where.add(Selector::Kind::whole);
  where.add(Selector::Kind::indices).indices = find_segments(context, terms, grouping);
  return where;
}

void divide_by_counts(Context const& context, Array const& results, Shape const& terms,
                      Grouping const& grouping) {
  Array edges = results;
  edges.stride = {};
  edges.stride[axis_of(grouping)] = grouping.offsets.stride[0];
  for_each_element(context, "divide",
                   DivideByCount{Scalars(results), Scalars(grouping.offsets),
                                 grouping.offsets.stride[0],
                                 size_along(terms, row_major_order(terms, grouping.axes)),
                                 static_cast<bool>(grouping.offsets)},
                   results, edges);
}

} // namespace

void sum_reproducibly(Context& context, Array const& out, Array const& terms,
                      Grouping const& grouping) {
  Context::Scope const scope(context);
  run_scatter(context, with_collapsed_axes(out, terms.shape.rank(), grouping.axes),
              selection_for(context, terms.shape, grouping), terms,
              {.bounds = Bounds::skip, .overwrite = true, .reproducible = true});
}

TermGradients gradients_of_terms(Context& context, Operation operation, Array const& terms,
                                 Array const& incoming, Grouping const& grouping) {
  int const rank = terms.shape.rank();
  Array results = with_collapsed_axes(incoming, rank, grouping.axes);
  Shape wanted = results.shape;
  wanted.extent[rank] = terms.shape.extent[rank];
  if (operation == Operation::mean || results.type != terms.type || results.on_host ||
      results.shape != wanted) {
    Array const given = results;
    results = temporary(context, terms.type, wanted, row_major_order(wanted));
    copy(context, results, given);
  }

  if (operation == Operation::mean) divide_by_counts(context, results, terms.shape, grouping);
  if (operation == Operation::sum || operation == Operation::mean) {
    if (!grouping.offsets) return {results.broadcast(terms.shape)};
    return {results, find_segments(context, terms.shape, grouping).as<Index>()};
  }
  Array const gradient = temporary_like(context, terms.type, terms);
  Context::Scope const scope(context);
  // Under `exclude_old` the old values do not count, so any array stands for them.
  run_scatter_adjoint(
      context,
      {.d_target = {},
       .d_values = gradient,
       .target_before = results,
       .values = terms,
       .d_result = results},
      selection_for(context, terms.shape, grouping),
      {.operation = operation, .bounds = Bounds::skip, .include_old = false, .overwrite = true});
  return {gradient};
}

} // namespace sporos::detail::expr
