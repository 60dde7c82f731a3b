// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Each operation starts its messages, does the rank's own updates, and then takes what has come.

#include "mpi/operations.hpp"

#include "core/elementwise.hpp"
#include "indexing/operations.hpp"
#include "mpi/exact.hpp"
#include "mpi/exchange.hpp"
#include "mpi/rows.hpp"

namespace sporos::detail::mpi {

Array Operations::joined_ghosts(Type type, Array const& table, Array const& values,
                                Operation operation) const {
  if (Array const in_place = ghosts_in_place(pattern_, values, table, type)) return in_place;
  Array const ghosts = rows_like(context_, type, table, pattern_.ghost_count());
  join_ghosts(context_, pattern_, ghosts, values, operation);
  return ghosts;
}

void Operations::scatter(Array const& table, Array const& values,
                         IndexingOptions const& options) const {
  Context::Scope const scope(context_);
  bool const is_mean = options.operation == Operation::mean;
  bool const is_last = options.operation == Operation::last;
  Operation const operation = is_mean ? Operation::sum : options.operation;
  Type const type = is_last ? table.type : working_type(options.operation, table.type);
  bool const forgets = !options.include_old && !is_last;

  Array const cells = type == table.type ? table : converted(context_, type, table);
  Array const parts = multiplies(operation) ? cells : cells.as_reals();
  Array const counts = is_mean || forgets ? hits(parts) : Array{};
  if (forgets) forget_old_values(context_, parts, counts, operation);

  if (options.reproducible && operation == Operation::sum && !is_integer(type)) {
    sum_reproducibly(context_, pattern_, cells, values, options.strategy);
  } else {
    Exchange exchange =
        to_owners(context_, pattern_, joined_ghosts(type, table, values, operation));
    if (!pattern_.all_cross()) join_through(context_, *pattern_.own, cells, values, operation);
    join_incoming(context_, pattern_, cells, exchange.wait(context_), operation);
  }

  if (is_mean) divide_by_hits(context_, parts, counts, options.include_old);
  if (type != table.type) copy(context_, table, cells);
}

void Operations::gather(Array const& values, Array const& table, Flow flow) const {
  Context::Scope const scope(context_);
  bool const only_receives = flow == Flow::writes && pattern_.all_cross();
  Array const in_place =
      only_receives ? ghosts_in_place(pattern_, values, table, table.type) : Array{};
  Array const ghosts =
      in_place ? in_place : rows_like(context_, table.type, table, pattern_.ghost_count());
  Exchange exchange = to_ghosts(context_, pattern_, ghosts, table, *pattern_.incoming);
  if (!pattern_.all_cross()) gather_through(context_, *pattern_.own, values, table, flow);
  exchange.wait(context_);
  if (!in_place) spread_ghosts(context_, pattern_, values, ghosts, flow);
}

Array Operations::hits(Array const& table) const {
  Array const& incoming = pattern_.incoming_hits.array;
  Array counts = rows_like(context_, Type::int64, incoming, pattern_.rows);
  fill(context_, counts, 0);
  int const one = 1;
  join_through(context_, *pattern_.own, counts, describe<void>(one), Operation::sum);
  join_through(context_, *pattern_.incoming, counts, incoming, Operation::sum);
  counts.shape = table.shape;
  counts.stride = {1};
  return counts;
}

void Operations::last_adjoint(Array const& gradient, Array const& d_values) const {
  Context::Scope const scope(context_);
  auto const pass_on = [&](PlanData const& plan, Array const& table, Array const& values) {
    Selected const selected = bind(context_.function(), table, selection_of(plan), Bounds::skip);
    if (!selected.reaches_nothing)
      adjoint_of_last(context_, {table, selected.map, values}, Strategy::automatic);
  };
  if (!d_values) {
    pass_on(*pattern_.incoming, gradient, {});
    pass_on(*pattern_.own, gradient, {});
    return;
  }
  // A rank whose update is not the last gets 0 for that row, and so does this one.
  Array const ghosts = rows_like(context_, gradient.type, gradient, pattern_.ghost_count());
  Exchange exchange = to_ghosts(context_, pattern_, ghosts, gradient, *pattern_.incoming_last);
  pass_on(*pattern_.incoming_last, gradient, {});
  pass_on(*pattern_.own, gradient, d_values);

  Array const listed = rows_like(context_, gradient.type, gradient, pattern_.crossing_count());
  fill(context_, listed, -0.0);
  pass_on(*pattern_.ghosts, exchange.wait(context_), listed);
  move_crossing(context_, pattern_, listed, d_values, Flow::adds);
}

} // namespace sporos::detail::mpi
