// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/rows.hpp"

#include "core/elementwise.hpp"
#include "indexing/operations.hpp"

namespace sporos::detail::ranks {

Array rows_like(Context& context, Type type, Array const& model, Index rows) {
  Shape shape = model.shape;
  shape.extent[0] = rows;
  return temporary(context, type, shape, row_major_order(shape));
}

void join_through(Context& context, PlanData const& plan, Array const& table, Array const& values,
                  Operation operation, bool include_old) {
  Selected const selected = bind(context.function(), table, selection_of(plan), Bounds::skip);
  if (selected.reaches_nothing) return;
  scatter_into(context, {table, selected.map, values},
               {operation, Bounds::skip, Strategy::automatic, include_old, false, false});
}

void gather_through(Context& context, PlanData const& plan, Array const& values, Array const& table,
                    Flow flow) {
  Selected const selected = bind(context.function(), table, selection_of(plan), Bounds::skip);
  if (!selected.reaches_nothing) {
    gather_from(context, {table, selected.map, values}, flow);
  } else if (flow == Flow::writes) {
    fill(context, values, 0);
  }
}

void move_crossing(Context const& context, Pattern const& pattern, Array const& listed,
                   Array const& selected, Flow flow) {
  if (listed.shape.size() == 0) return;
  int const dims = pattern.indices().shape.rank();
  Grid<1> const updates(selected.shape, row_major_order(selected.shape, (1U << dims) - 1),
                        {selected.stride});
  Array columns = listed; // its offsets are those of a column in `selected`
  columns.stride = {};
  for (int axis = 1; axis < listed.shape.axes; ++axis)
    columns.stride[axis] = selected.stride[dims + axis - 1];
  Array numbers = listed;
  numbers.stride = {1};

  auto const* const number = pattern.crossing.array.as<Index>();
  Scalars const row(listed);
  Scalars const value(selected);
  for_each_element(
      context, "move_crossing",
      KOKKOS_LAMBDA(Offsets<3> at) {
        Index const offset = updates(number[at[1]])[0] + at[2];
        if (flow == Flow::reads) {
          row.assign(at[0], value, offset);
        } else if (flow == Flow::writes) {
          value.assign(offset, row, at[0]);
        } else {
          value.add(offset, row, at[0]);
        }
      },
      listed, numbers, columns);
}

Array crossing_values(Context& context, Pattern const& pattern, Array const& ghosts,
                      Array const& values) {
  if (values.shape.rank() == 0) return values;
  Array const listed = rows_like(context, ghosts.type, ghosts, pattern.crossing_count());
  move_crossing(context, pattern, listed, values, Flow::reads);
  return listed;
}

void spread_ghosts(Context& context, Pattern const& pattern, Array const& values,
                   Array const& ghosts, Flow flow) {
  Context::Scope const scope(context);
  Array const listed = rows_like(context, ghosts.type, ghosts, pattern.crossing_count());
  gather_through(context, *pattern.ghosts, listed, ghosts, Flow::writes);
  move_crossing(context, pattern, listed, values, flow);
}

} // namespace sporos::detail::ranks
