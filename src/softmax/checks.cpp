// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/checks.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/offsets.hpp"
#include "indexing/plan_data.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

namespace sporos::detail::softmax {
namespace {

void require_broadcast(char const* function, Array const& array, Array const& model) {
  int const extra = model.shape.axes - array.shape.axes;
  bool fits = extra >= 0;
  for (int axis = 0; fits && axis < array.shape.rank(); ++axis) {
    Index const extent = array.shape.extent[axis];
    fits = extent == 1 || extent == model.shape.extent[axis + extra];
  }
  if (fits) return;
  fail<ShapeError>(function, array.name, " has shape ", array.shape,
                   ", which does not broadcast to ", model.name, " of shape ", model.shape);
}

Index count_groups(char const* function, SoftmaxCall const& call, int axis) {
  Selectors const& where = *call.groups; // NOLINT(bugprone-unchecked-optional-access)
  Index const count = where.plan != nullptr ? where.plan->extents.extent[0] : call.group_count;
  if (count < 0) fail<ShapeError>(function, "sporos::groups was given ", count, " groups");
  Selectors const& own = where.plan != nullptr ? where.plan->selectors : where;
  Selected const selected = bind(function, group_table(count), where, call.bounds);
  if (own.along || !own.list[0].indices || selected.map.shape.rank() != 1) {
    fail<ShapeError>(function, "sporos::groups needs one rank-1 View of indices, or a plan of one");
  }
  Array const& model = model_of(call);
  if (selected.map.shape.extent[0] != model.shape.extent[axis]) {
    fail<ShapeError>(function, "the groups have ", selected.map.shape.extent[0],
                     " indices, but axis ", axis, " of ", model.name, " has ",
                     model.shape.extent[axis], " entries");
  }
  if (model.shape.extent[axis] > most_sorted) {
    fail<LimitError>(function, "the groups have ", model.shape.extent[axis],
                     " indices, and at most ", most_sorted, " can be sorted");
  }
  return count;
}

RowAxis find_axis(char const* function, SoftmaxCall const& call) {
  Array const& model = model_of(call);
  int const rank = model.shape.rank();
  bool const is_ragged = call.offsets || call.groups;
  int const given = call.axis.value_or(is_ragged ? 0 : -1);
  if (given < -rank || given >= rank) {
    fail<ShapeError>(function, "axis ", given, " is not an axis of ", model.name, " of shape ",
                     model.shape);
  }
  RowAxis axis{given < 0 ? given + rank : given, is_ragged};
  if (call.groups) axis.segments = count_groups(function, call, axis.number);
  if (call.offsets) axis.segments = call.offsets.shape.extent[0] - 1;
  if (axis.segments < 0) {
    fail<ShapeError>(function, call.offsets.name,
                     " is empty, but even no segments take one offset");
  }
  return axis;
}

Shape shape_of_sums(Shape shape, RowAxis const& axis) {
  shape.extent[axis.number] = axis.segments;
  if (axis.is_ragged) return shape;
  --shape.axes;
  for (int i = axis.number; i < shape.axes; ++i) shape.extent[i] = shape.extent[i + 1];
  shape.extent[shape.axes] = 0;
  return shape;
}

void check_overlap(char const* function, SoftmaxCall const& call, Array const& output,
                   bool is_by_entry) {
  if (!output) return;
  require_distinct_elements(function, output);
  for (Array const* input : {&call.x, &call.y, &call.dy, &call.keep, &call.weights}) {
    (is_by_entry ? require_disjoint_or_identical : require_disjoint)(function, output, *input);
  }
  require_disjoint(function, output, call.ds);
  require_disjoint(function, output, call.offsets);
  if (call.groups) require_disjoint(function, output, call.groups->list[0].indices);
}

} // namespace

Array group_table(Index count) {
  Array table;
  table.shape = {2, {count, 1}};
  table.stride = {1, 1};
  table.name.label = [](void const* /*view*/) { return std::string("groups"); };
  return table;
}

RowAxis check_arguments(char const* function, SoftmaxCall const& call) {
  Array const& model = model_of(call);
  RowAxis const axis = find_axis(function, call);
  for (Array const* array : {&call.result, &call.x, &call.dy}) {
    if (*array) require_shape(function, *array, model.shape, model.name);
  }
  for (Array const* sums : {&call.s, &call.ds}) {
    if (*sums) require_shape(function, *sums, shape_of_sums(model.shape, axis), "the logsumexp");
  }
  if (call.keep) require_broadcast(function, call.keep, model);
  if (call.weights) require_broadcast(function, call.weights, model);
  if (call.d_weights)
    require_shape(function, call.d_weights, call.weights.shape, call.weights.name);
  if (!std::isfinite(call.scale))
    fail<Error>(function, "the scale is ", call.scale, ", but must be finite");
  if (call.scratch_budget < 0) {
    fail<Error>(function, "the scratch budget is ", call.scratch_budget,
                " bytes, but must be 0 or more");
  }

  check_overlap(function, call, call.result, true);
  check_overlap(function, call, call.d_weights, true);
  if (call.result && call.d_weights)
    require_disjoint_or_identical(function, call.result, call.d_weights);
  if (call.form == Form::logsumexp) check_overlap(function, call, call.s, false);
  return axis;
}

void check_partition(Context const& context, SoftmaxCall const& call, RowAxis const& axis) {
  if (call.bounds != Bounds::check) return;
  if (call.offsets) check_offsets(context, call.offsets, model_of(call), axis.number);
  if (call.groups) check_indices(context, group_table(axis.segments), *call.groups, call.bounds);
}

} // namespace sporos::detail::softmax
