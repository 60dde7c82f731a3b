// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The steps that go through the core's launches or through a scatter.

#include <sporos/expr/detail/erased.hpp>

#include "core/elementwise.hpp"
#include "core/scalars.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>

namespace sporos::detail::expr {
namespace {

/// Selects by `indices` on one axis.
Selectors on_axis(int axis, Array const& indices) {
  Selectors where;
  for (int r = 0; r < axis; ++r) where.add(Selector::Kind::whole);
  where.add(Selector::Kind::indices).indices = indices;
  return where;
}

} // namespace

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

struct MergeMarks {
  std::uint8_t const* from;
  std::uint8_t* to;

  KOKKOS_FUNCTION void operator()(Offsets<2> const& at) const {
    if (from[at[0]] != 0 && to[at[1]] == 0) to[at[1]] = 1;
  }
};

void merge_marks(Context const& context, Array const& to, Array const& from) {
  fill(context, to, 0);
  for_each_element(context, "reach", MergeMarks{from.as<std::uint8_t>(), to.as<std::uint8_t>()},
                   from, to);
}

void clear_gradients(Context const& context, Reads const& reads) {
  for (Read const& read : reads) {
    if (read.gradient) fill(context, read.gradient, 0);
  }
}

void fill_with(Context const& context, Array const& to, int value) {
  fill(context, to, value);
}

void add_terms(Context& context, Array const& gradient, Array const& cells, Array const& terms,
               IndexingOptions const& options) {
  if (gradient.shape.size() == 0) return;
  Context::Scope const scope(context);
  Array const packed =
      temporary(context, terms.type, gradient.shape, row_major_order(gradient.shape));
  copy(context, packed, gradient);
  Array flat = packed;
  flat.shape = {2, {gradient.shape.size(), 1}};
  flat.stride = {1, 1};
  run_scatter(
      context, flat, on_axis(0, cells), terms,
      {.bounds = Bounds::skip, .strategy = options.strategy, .reproducible = options.reproducible});
  copy(context, gradient, packed);
}

void sum_by_plan(Context& context, Array const& sums, PlanData const& plan, Array const& terms) {
  Selectors where;
  where.plan = &plan;
  run_scatter(context, sums, where, terms, {.bounds = Bounds::skip, .overwrite = true});
}

void sum_reproducibly(Context& context, Array const& out, Array const& terms, int axis,
                      Array const& offsets) {
  Context::Scope const scope(context);
  Index const length = terms.shape.extent[axis];
  Array target = out;
  Array segments{
      context.take<Index>(offsets ? length : 1), Type::int64, {2, {length, 1}}, {1, 1}, {}};
  if (offsets) {
    if (length > 0) {
      for_each(context, "find_segments", length,
               SegmentOf{Scalars(offsets), offsets.stride[0], offsets.shape.extent[0],
                         segments.as<Index>()});
    }
  } else {
    segments.stride[0] = 0;
    fill(context, segments.slice(0, 0, 1), 0);
    for (int r = target.shape.axes++; r > axis; --r) {
      target.shape.extent[r] = target.shape.extent[r - 1];
      target.stride[r] = target.stride[r - 1];
    }
    target.shape.extent[axis] = 1;
  }
  run_scatter(context, target, on_axis(axis, segments), terms,
              {.bounds = Bounds::skip, .overwrite = true, .reproducible = true});
}

} // namespace sporos::detail::expr
