// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The gradient of a scatter. The linear operations are here, and the others in files of their own.

#include "indexing/adjoint.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/operations.hpp"

namespace sporos::detail {
namespace {

void gather_back(Context& context, Spread const* spread, Transfer const& back, Flow flow) {
  if (!back.values) return;
  spread != nullptr ? spread->gather(back.values, back.table, flow)
                    : gather_from(context, back, flow);
}

void adjoint_of_linear(Context& context, AdjointWork work) {
  if (is_complex(work.gradient.type)) work.map = work.map.as_reals();
  Transfer const back{work.gradient.as_reals(), work.map, work.d_values.as_reals()};
  IndexingOptions const& options = work.options;
  if (options.operation == Operation::last) {
    if (back.values && work.flow == Flow::writes) fill(context, back.values, 0);
    work.spread != nullptr ? work.spread->last_adjoint(back.table, back.values)
                           : adjoint_of_last(context, back, options.strategy);
    return;
  }
  Array const hits = hits_of(context, work, back.table);
  if (options.operation == Operation::mean) {
    divide_by_hits(context, back.table, hits, options.include_old);
  }
  gather_back(context, work.spread, back, work.flow);
  int const zero = 0;
  if (!options.include_old) fill_hit_rows(context, back.table, hits, 1, describe<void>(zero));
}

} // namespace

void adjoint_of_last(Context& context, Transfer const& back, Strategy strategy) {
  Array const last = find_last_hits(context, back.table, back.map, strategy);
  if (back.values) move_last_hits(context, back, last, Flow::adds);
  int const zero = 0;
  fill_hit_rows(context, back.table, last, 0, describe<void>(zero));
}

void for_each_part(Context& context, AdjointWork const& work, FunctionRef<void(Region const&)> f) {
  auto const in_scope = [&](Region const& box) {
    Context::Scope const scope(context);
    f(box);
  };
  if (work.spread != nullptr) return in_scope(Region::whole(work.map.shape));
  AxisOrder const order = memory_order(work.values, work.map.column_dims()) +
                          memory_order(work.values, work.map.update_dims);
  for_each_box(work.map.shape, order, batch_limit(context.limits()), in_scope);
}

Array gathered(Context& context, AdjointWork const& work, Region const& box, Array const& table) {
  Array const part = temporary_like(context, table.type, box.of(work.values));
  gather_back(context, work.spread, {work.map.table_part(box, table), work.map.part(box), part},
              Flow::writes);
  return part;
}

void accumulate_part(Context& context, AdjointWork const& work, Region const& box,
                     Array const& table, Array const& part, Operation operation) {
  Strategy const strategy = work.options.strategy;
  if (work.spread != nullptr) {
    work.spread->scatter(table, part,
                         {.operation = operation, .bounds = Bounds::skip, .strategy = strategy});
  } else {
    accumulate(context, {work.map.table_part(box, table), work.map.part(box), part}, operation,
               strategy);
  }
}

Array hits_of(Context& context, AdjointWork const& work, Array const& table) {
  return work.spread != nullptr ? work.spread->hits(table)
                                : count_hits(context, table, work.map, work.options.strategy);
}

void deliver(Context const& context, AdjointWork const& work, Region const& box,
             Array const& part) {
  (work.flow == Flow::adds ? add : copy)(context, box.of(work.d_values), part);
}

void scatter_adjoint_of(Context& context, ScatterGradients const& arrays, Selected const& selected,
                        IndexingOptions const& options, Spread const* spread) {
  Context::Scope const scope(context);
  auto const& [region, map, reaches_nothing] = selected;
  Flow const flow = options.overwrite ? Flow::writes : Flow::adds;
  Operation const operation = options.operation;

  // The old values' gradient. `d_target` gets it last, since it may be one of the inputs.
  Array gradient = arrays.d_result;
  if (reaches_nothing && spread == nullptr) {
    if (arrays.d_values && options.overwrite) fill(context, arrays.d_values, 0);
  } else if (operation == Operation::sum && (options.include_old || !arrays.d_target)) {
    gather_back(context, spread, {region.of(gradient), map, arrays.d_values}, flow);
  } else {
    gradient = converted(context, summing_type(gradient.type), gradient);
    AdjointWork work{map, region.of(gradient), arrays.d_values, flow, {}, {}, options, spread};
    if (operation == Operation::prod || operation == Operation::min ||
        operation == Operation::max) {
      work.before = region.of(arrays.target_before);
      work.values = in_reach(context, arrays.values).broadcast(map.shape);
      (operation == Operation::prod ? adjoint_of_product : adjoint_of_extremum)(context, work);
    } else {
      adjoint_of_linear(context, work);
    }
  }
  if (!arrays.d_target) return;
  bool const was_written = arrays.d_values && identical(arrays.d_target, arrays.d_values);
  (options.overwrite && !was_written ? copy : add)(context, arrays.d_target, gradient);
}

} // namespace sporos::detail
