// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The steps of reproducible sums and of `reduce_adjoint` that are compiled once.

#include <sporos/core/detail/launcher.hpp>
#include <sporos/expr/detail/erased.hpp>

#include "core/elementwise.hpp"
#include "core/scalars.hpp"
#include "indexing/collapse.hpp"

#include <bit>

namespace sporos::detail::expr {

/// Numbers the segment of each position, and gives -1 to one that is in none. A thread takes a few
/// positions, of which most need no search.
struct SegmentOf {
  static constexpr Index positions = 8;

  Scalars offsets;
  Index stride;
  Index count;
  Index length;
  Index* segments;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    Index const first = thread * positions;
    Index passed = offsets_up_to(first, 0);
    Index next = offset(passed);
    for (Index position = first; position < Kokkos::min(first + positions, length); ++position) {
      if (next <= position) {
        passed = offset(passed + 1) > position ? passed + 1 : offsets_up_to(position, passed);
        next = offset(passed);
      }
      segments[position] = passed < count ? passed - 1 : -1;
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION Index offset(Index i) const {
    return i < count ? offsets.integer(i * stride) : length;
  }

  /// How many offsets are at most `position`, given that `low` are.
  [[nodiscard]] KOKKOS_FUNCTION Index offsets_up_to(Index position, Index low) const {
    for (Index high = count; low < high;) {
      Index const middle = low + ((high - low) / 2);
      if (offset(middle) <= position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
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
  return std::min(std::countr_zero(grouping.axes), max_rank - 1); // g++ cannot see that it has one
}

Array find_segments(Context& context, Shape const& terms, Grouping const& grouping) {
  Array const& offsets = grouping.offsets;
  Index const length = terms.extent[axis_of(grouping)];
  Array const segments{context.take<Index>(length), Type::int64, {2, {length, 1}}, {1, 1}, {}};
  if (length > 0) {
    for_each(context, "find_segments", ceil_div(length, SegmentOf::positions),
             SegmentOf{Scalars(offsets), offsets.stride[0], offsets.shape.extent[0], length,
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

Array gradient_of_results(Context& context, Operation operation, Array const& terms,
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
  return results;
}

Array gradient_of_factors(Context& context, Array const& terms, Array const& gradient,
                          Grouping const& grouping) {
  Array const d_terms = temporary_like(context, terms.type, terms);
  Context::Scope const scope(context);
  // Under `exclude_old` the old values do not count, so any array stands for them.
  run_scatter_adjoint(context,
                      {.d_target = {},
                       .d_values = d_terms,
                       .target_before = gradient,
                       .values = terms,
                       .d_result = gradient},
                      selection_for(context, terms.shape, grouping),
                      {.operation = Operation::prod,
                       .bounds = Bounds::skip,
                       .include_old = false,
                       .overwrite = true});
  return d_terms;
}

Array spread_over_terms(Array const& results, Shape const& terms, Grouping const& grouping) {
  return with_collapsed_axes(results, terms.rank(), grouping.axes).broadcast(terms);
}

Index* segments_of_terms(Context& context, Shape const& terms, Grouping const& grouping) {
  return find_segments(context, terms, grouping).as<Index>();
}

} // namespace sporos::detail::expr
