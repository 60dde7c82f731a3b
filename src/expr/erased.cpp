// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The steps that go through the core's launches or through a scatter.

#include <sporos/expr/detail/erased.hpp>

#include "core/elementwise.hpp"
#include "indexing/bind.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>

namespace sporos::detail::expr {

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

void clear_gradients(Context const& context, StackReads const& stacks) {
  for (StackRead const& read : stacks) {
    if (read.gradient != nullptr) stack::clear_members(context, *read.gradient);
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
  Index const leaves = gradient.shape.extent[gradient.shape.rank()];
  flat.shape = {2, {gradient.shape.size() / leaves, leaves}};
  flat.stride = {leaves, 1};
  run_scatter(
      context, flat, selection_of(cells), terms,
      {.bounds = Bounds::skip, .strategy = options.strategy, .reproducible = options.reproducible});
  copy(context, gradient, packed);
}

void sum_by_plan(Context& context, Array const& sums, PlanData const& plan, Array const& terms) {
  Selectors where;
  where.plan = &plan;
  run_scatter(context, sums, where, terms, {.bounds = Bounds::skip, .overwrite = true});
}

} // namespace sporos::detail::expr
