// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The scatters, gathers and plans of sporos.h.

#include <sporos/indexing/plan.hpp>
#include <sporos/sporos.h>

#include "bindings/arguments.hpp"
#include "bindings/handles.hpp"
#include "core/messages.hpp"

#include <cstdlib>

namespace sporos::detail::bindings {
namespace {

/// The last axis of `indices` runs over consecutive axes of the table.
void add_points(char const* function, Array const& indices, int table_rank, int axis,
                Selectors& where) {
  int const last = indices.shape.rank() - 1;
  Index const axes = last < 0 ? 0 : indices.shape.extent[last];
  if (axes < 1 || axes > max_rank) {
    fail<ShapeError>(function, indices.name, " has shape ", indices.shape,
                     ", but the last axis of points has 1 to 6 entries");
  }
  where.count = first_selected_axis(function, table_rank, axis, static_cast<int>(axes));
  for (int i = 0; i < axes; ++i) {
    Array column = indices.slice(last, i, 1); // That axis becomes the one of the leaves.
    column.shape.extent[--column.shape.axes] = 0;
    column.stride[last] = 1;
    column.stride[last + 1] = 0;
    where.add(i == 0 ? Selector::Kind::indices : Selector::Kind::zipped).indices = column;
  }
}

Selectors selection_from(Arguments& call, Array const& table, Argument const& indices) {
  call.require_indices(indices);
  int const axis = call.options().axis;
  Selectors where;
  if (call.options().select == SPOROS_SELECT_POINTS) {
    add_points(call.function(), indices, table.shape.rank(), axis, where);
  } else {
    int const first = first_selected_axis(call.function(), table.shape.rank(), axis, 1);
    if (call.options().select == SPOROS_SELECT_ALONG) {
      where.along = first;
    } else {
      where.count = first;
    }
    where.add(Selector::Kind::indices).indices = indices;
  }
  for (Selector& selector : where.list) {
    if (!selector.indices) continue;
    selector.indices = call.readable(selector.indices);
    selector.origin = call.origin();
  }
  return where;
}

/// From indices or a plan.
Selectors read_selection(Arguments& call, Array const& table, sporos_array const* indices) {
  sporos_plan const* const plan = call.plan(indices, "indices");
  if (plan == nullptr) return selection_from(call, table, call.unstaged(indices, "indices"));
  call.refuse_clamp_and_wrap("belong to the making of a plan, and not to its calls");
  if (call.axis() || call.options().select != SPOROS_SELECT_SLICES)
    fail<Error>(call.function(),
                "axis and select belong to the making of a plan, and not to its calls");
  Selectors where;
  where.plan = &plan->data.get<PlanData>();
  return where;
}

/// Checks that values can be combined in `target` as the options say.
IndexingOptions combining(Arguments const& call, Argument const& target) {
  sporos_options const& given = call.options();
  auto const operation = static_cast<Operation>(given.op);
  if (operation == Operation::mean && given.old_value == SPOROS_OLD_DEFAULT)
    fail<Error>(call.function(), "a mean must say whether to include or exclude the old value");
  call.require(type_rules::can_combine(target.kind), target, "values cannot be combined in that");
  call.require(type_rules::is_defined(operation, target.kind), target,
               "min and max make no sense for complex numbers");
  call.require(given.reproducible == 0 || type_rules::can_reproduce(operation, target.kind), target,
               "reproducible covers only sums of those, and no products");
  return {.operation = operation,
          .bounds = call.bounds(),
          .strategy = call.strategy(),
          .include_old = given.old_value != SPOROS_EXCLUDE_OLD,
          .overwrite = given.overwrite != 0,
          .reproducible = given.reproducible != 0};
}

void scatter_values(Arguments& call, Argument const& target, sporos_array const* indices,
                    Argument const& values) {
  Selectors const where = read_selection(call, target, indices);
  IndexingOptions const settings = combining(call, target);
  call.require_convertible(target, values);
  run_scatter(call.context(), target, where, values, settings);
  call.finish();
}

sporos_status scatter_as(char const* function, unsigned taken, sporos_context const* on,
                         sporos_array const* target, sporos_array const* indices,
                         sporos_array const* values, sporos_options const* options) {
  return status_of([&] {
    Arguments call(function, on, options, taken | takes::selection | takes::old_value);
    Argument const table = call.output(target, "target");
    scatter_values(call, table, indices, call.values(values, "values"));
  });
}

} // namespace
} // namespace sporos::detail::bindings

using namespace sporos::detail;
using namespace sporos::detail::bindings;

sporos_status sporos_scatter_add(sporos_context const* context, sporos_array const* target,
                                 sporos_array const* indices, sporos_array const* values,
                                 sporos_options const* options) {
  return scatter_as("scatter_add", 0, context, target, indices, values, options);
}

sporos_status sporos_scatter(sporos_context const* context, sporos_array const* target,
                             sporos_array const* indices, sporos_array const* values,
                             sporos_options const* options) {
  return scatter_as("scatter", takes::operation, context, target, indices, values, options);
}

sporos_status sporos_scatter_adjoint(sporos_context const* context, sporos_array const* d_target,
                                     sporos_array const* d_values,
                                     sporos_array const* target_before, sporos_array const* indices,
                                     sporos_array const* values, sporos_array const* d_result,
                                     sporos_options const* options) {
  return status_of([&] {
    Arguments call("scatter_adjoint", context, options,
                   takes::selection | takes::operation | takes::old_value | takes::overwrite);
    Argument const incoming = call.array(d_result, "d_result");
    Argument const alike[] = {call.optional_output(d_target, "d_target"),
                              call.optional_output(d_values, "d_values"),
                              call.optional(target_before, "target_before")};
    Argument const terms = values != nullptr ? call.values(values, "values") : Argument{};
    Selectors const where = read_selection(call, incoming, indices);
    IndexingOptions const settings = combining(call, incoming);
    if (type_rules::adjoint_reads_terms(settings.operation) && (!alike[2] || !terms))
      fail<sporos::Error>(call.function(), "prod, min and max need the old target and the values");
    call.require_convertible(incoming, terms);
    for (Argument const& array : alike) {
      call.require_convertible(array, incoming);
      call.require_convertible(incoming, array);
    }
    run_scatter_adjoint(call.context(), {alike[0], alike[1], alike[2], terms, incoming}, where,
                        settings);
    call.finish();
  });
}

sporos_status sporos_gather(sporos_context const* context, sporos_array const* result,
                            sporos_array const* source, sporos_array const* indices,
                            sporos_options const* options) {
  return status_of([&] {
    Arguments call("gather", context, options, takes::selection);
    Argument const table = call.array(source, "source");
    Selectors const where = read_selection(call, table, indices);
    Argument const out = call.output(result, "result");
    call.require_convertible(out, table);
    run_gather(call.context(), out, table, where, {.bounds = call.bounds()});
    call.finish();
  });
}

sporos_status sporos_gather_adjoint(sporos_context const* context, sporos_array const* d_source,
                                    sporos_array const* indices, sporos_array const* d_result,
                                    sporos_options const* options) {
  return status_of([&] {
    Arguments call("gather_adjoint", context, options, takes::selection | takes::overwrite);
    if (d_source == nullptr) return;
    Argument const table = call.output(d_source, "d_source");
    scatter_values(call, table, indices, call.values(d_result, "d_result"));
  });
}

sporos_status sporos_plan_create(sporos_context const* context, sporos_plan** plan,
                                 sporos_array const* target, sporos_array const* indices,
                                 sporos_options const* options) {
  return status_of([&] {
    Arguments call("make_plan", context, options, takes::selection);
    require_given(call.function(), static_cast<void*>(plan), "plan");
    Argument table = call.unstaged(target, "target");
    for (sporos::Index& stride : table.stride) stride = std::abs(stride); // Only its shape counts.
    Selectors const where = selection_from(call, table, call.anywhere(indices, "indices"));
    std::shared_ptr<PlanData> data;
    build_plan(call.context(), data, allocator_for(call.memory()), table, where, call.bounds());
    *plan = new sporos_plan{Handle(data)};
    (*plan)->array = sporos_dense(*plan, SPOROS_PLAN, call.memory(), 0, nullptr);
  });
}

sporos_array const* sporos_plan_array(sporos_plan const* plan) {
  return plan != nullptr ? &plan->array : nullptr;
}

void sporos_plan_destroy(sporos_plan* plan) {
  delete plan;
}
