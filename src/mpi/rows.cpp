// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/rows.hpp"

#include "core/elementwise.hpp"
#include "indexing/operations.hpp"

namespace sporos::detail::mpi {
namespace {

template <class T>
struct MoveBits {
  T* listed;
  T* selected;
  Flow flow;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index in_list, Index in_selection) const {
    if (flow == Flow::reads) {
      listed[in_list] = selected[in_selection];
    } else {
      selected[in_selection] = listed[in_list];
    }
  }
};

struct MoveScalars {
  Scalars listed;
  Scalars selected;
  Flow flow;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index in_list, Index in_selection) const {
    if (flow == Flow::reads) {
      listed.assign(in_list, selected, in_selection);
    } else if (flow == Flow::writes) {
      selected.assign(in_selection, listed, in_list);
    } else {
      selected.add(in_selection, listed, in_list);
    }
  }
};

/// Calls `move` with the two offsets of each scalar of each crossing update.
template <class Move>
void for_each_crossing(Context const& context, Pattern const& pattern, Array const& listed,
                       Array const& selected, Move const& move) {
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
  for_each_element(
      context, "move_crossing",
      KOKKOS_LAMBDA(Offsets<3> at) { move(at[0], updates(number[at[1]])[0] + at[2]); }, listed,
      numbers, columns);
}

} // namespace

Array rows_like(Context& context, Type type, Array const& model, Index rows) {
  Shape shape = model.shape;
  shape.extent[0] = rows;
  return temporary(context, type, shape, row_major_order(shape));
}

Array packed_run(Array const& array, std::optional<Index> first, Index count) {
  if (!first) return {};
  Array const run = array.slice(0, *first, count);
  PerAxis const packed = packed_strides(run.shape, row_major_order(run.shape));
  for (int axis = 0; axis < run.shape.axes; ++axis) {
    if (run.shape.extent[axis] > 1 && run.stride[axis] != packed[axis]) return {};
  }
  return run;
}

Array ghosts_in_place(Pattern const& pattern, Array const& values, Array const& table, Type type) {
  bool const are_rows =
      pattern.indices().shape.rank() == 1 && values.shape.axes == table.shape.axes;
  if (!are_rows || values.type != type || !pattern.has_one_update_a_ghost()) return {};
  Shape wanted = table.shape;
  wanted.extent[0] = pattern.indices().shape.extent[0];
  return values.shape == wanted ? packed_run(values, pattern.first_crossing, pattern.ghost_count())
                                : Array{};
}

void join_ghosts(Context& context, Pattern const& pattern, Array const& ghosts, Array const& values,
                 Operation operation) {
  if (pattern.has_one_update_a_ghost() && values.shape.rank() > 0)
    return move_crossing(context, pattern, ghosts, values, Flow::reads);
  Context::Scope const scope(context);
  // An update hits every ghost, so leaving out the old values would do. A sum has a shorter way.
  bool const is_sum = operation == Operation::sum;
  if (is_sum) fill(context, ghosts.as_reals(), -0.0);
  join_through(context, *pattern.ghosts, ghosts, crossing_values(context, pattern, ghosts, values),
               operation, is_sum);
}

void join_incoming(Context& context, Pattern const& pattern, Array const& table, Array const& rows,
                   Operation operation) {
  if (operation == Operation::sum && pattern.first_incoming && !is_integer(table.type))
    return add(context,
               table.slice(0, *pattern.first_incoming, pattern.incoming_count()).as_reals(),
               rows.as_reals());
  join_through(context, operation == Operation::last ? *pattern.incoming_last : *pattern.incoming,
               table, rows, operation);
}

void join_through(Context& context, PlanData const& plan, Array const& table, Array const& values,
                  Operation operation, bool include_old) {
  Selected const selected = bind(context.function(), table, selection_of(plan), Bounds::skip);
  if (selected.reaches_nothing) return;
  scatter_into(context, {table, selected.map, values},
               {.operation = operation, .bounds = Bounds::skip, .include_old = include_old});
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
  if (flow != Flow::adds && same_bits(listed.type, selected.type)) {
    with_size(size_of(listed.type), [&]<class T>(T) {
      for_each_crossing(context, pattern, listed, selected,
                        MoveBits<T>{listed.as<T>(), selected.as<T>(), flow});
    });
  } else {
    for_each_crossing(context, pattern, listed, selected,
                      MoveScalars{Scalars(listed), Scalars(selected), flow});
  }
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
  if (pattern.has_one_update_a_ghost())
    return move_crossing(context, pattern, ghosts, values, flow);
  Context::Scope const scope(context);
  Array const listed = rows_like(context, ghosts.type, ghosts, pattern.crossing_count());
  gather_through(context, *pattern.ghosts, listed, ghosts, Flow::writes);
  move_crossing(context, pattern, listed, values, flow);
}

} // namespace sporos::detail::mpi
