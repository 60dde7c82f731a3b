// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The entry points: each makes every check, and takes every temporary, before anything is written.

#include <sporos/core/detail/overlap.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/adjoint.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/checks.hpp"
#include "indexing/operations.hpp"

namespace sporos::detail {
namespace {

void require_selection_shape(char const* function, Array const& values, Selected const& selected) {
  require_shape(function, values, selected.map.shape, "the selection");
}

void require_values(char const* function, Array const& values, Selected const& selected) {
  if (values.shape.rank() > 0) require_selection_shape(function, values, selected);
}

void require_apart_from_indices(char const* function, Array const& output, Selectors const& where) {
  for (Selector const& selector : where.list) require_disjoint(function, output, selector.indices);
}

/// Without an index array each element has one place, so it may be read from where it is written.
bool is_in_place(Array const& array, Selected const& selected, Array const& values) {
  if (selected.map.row_axes() != 0 || selected.reaches_nothing) return false;
  Array table = selected.region.of(array);
  table.shape = selected.map.shape;
  table.stride = selected.map.strides_by_dim(table.stride);
  return identical(table, values);
}

/// Runs `steps`, after a rehearsal unless they take all their temporaries before they write anyway.
/// A rehearsal would add a twentieth to the time of a small call on a GPU.
template <class Steps>
void run_whole(Context& context, bool takes_first, Steps const& steps) {
  takes_first ? steps() : context.rehearse_and_run(steps);
}

} // namespace

Selected check_scatter(Context const& context, Array const& target, Selectors const& where,
                       Array const& values, Bounds bounds) {
  char const* const function = context.function();
  Selected selected = bind(function, target, where, bounds);
  require_values(function, values, selected);
  require_distinct_elements(function, target);
  if (!is_in_place(target, selected, values)) require_disjoint(function, target, values);
  require_apart_from_indices(function, target, where);
  check_indices(context, target, where, bounds);
  return selected;
}

Selected check_gather(Context const& context, Array const& result, Array const& source,
                      Selectors const& where, Bounds bounds) {
  char const* const function = context.function();
  Selected selected = bind(function, source, where, bounds);
  require_selection_shape(function, result, selected);
  require_distinct_elements(function, result);
  if (!is_in_place(source, selected, result)) require_disjoint(function, result, source);
  for (IndexMap::Axis const& axis : selected.map.axes) {
    require_disjoint_or_identical(function, result, axis.indices);
  }
  check_indices(context, source, where, bounds);
  return selected;
}

Selected check_scatter_adjoint(Context const& context, ScatterGradients const& arrays,
                               Selectors const& where, Bounds bounds) {
  char const* const function = context.function();
  auto const& [d_target, d_values, before, values, d_result] = arrays;
  Selected selected = bind(function, d_result, where, bounds);
  if (d_target) require_shape(function, d_target, d_result.shape, d_result.name);
  if (before) require_shape(function, before, d_result.shape, d_result.name);
  if (d_values) require_selection_shape(function, d_values, selected);
  if (values) require_values(function, values, selected);

  for (Array const& output : {d_target, d_values}) {
    require_distinct_elements(function, output);
    require_disjoint(function, output, values);
    require_apart_from_indices(function, output, where);
  }
  for (Array const& input : {d_result, before}) {
    require_disjoint_or_identical(function, d_target, input);
    require_disjoint(function, d_values, input);
  }
  require_disjoint_or_identical(function, d_target, d_values);
  check_indices(context, d_result, where, bounds);
  return selected;
}

void run_scatter(Context& context, Array const& target, Selectors const& where, Array const& values,
                 IndexingOptions const& options) {
  Selected const selected = check_scatter(context, target, where, values, options.bounds);
  bool const in_place = is_in_place(target, selected, values);
  run_whole(context, scatter_takes_first(target, selected.map, options), [&] {
    Array const terms = in_place ? converted(context, values.type, values) : values;
    if (options.overwrite) fill(context, target, 0);
    if (selected.reaches_nothing) return;
    scatter_into(context, {selected.region.of(target), selected.map, terms}, options);
  });
}

void run_gather(Context& context, Array const& result, Array const& source, Selectors const& where,
                IndexingOptions const& options) {
  Selected const selected = check_gather(context, result, source, where, options.bounds);
  if (selected.reaches_nothing) {
    fill(context, result, 0);
  } else {
    Transfer const transfer{selected.region.of(source), selected.map, result};
    run_whole(context, has_narrow_rows(source, selected.map),
              [&] { gather_from(context, transfer, Flow::writes); });
  }
}

void run_scatter_adjoint(Context& context, ScatterGradients const& arrays, Selectors const& where,
                         IndexingOptions const& options) {
  Selected const selected = check_scatter_adjoint(context, arrays, where, options.bounds);
  if (!arrays.d_target && !arrays.d_values) return;
  context.rehearse_and_run([&] { scatter_adjoint_of(context, arrays, selected, options); });
}

} // namespace sporos::detail
