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
