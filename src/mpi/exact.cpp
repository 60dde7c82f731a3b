// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/exact.hpp"

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/operations.hpp"
#include "mpi/exchange.hpp"
#include "mpi/rows.hpp"

#include <optional>

namespace sporos::detail::mpi {
namespace {

Array owned_part(Pattern const& pattern, Array const& all) {
  return all.slice(0, 0, pattern.rows);
}

Array ghost_part(Pattern const& pattern, Array const& all) {
  return all.slice(0, pattern.rows, pattern.ghost_count());
}

/// Terms as the passes take them, or none if they reach nothing.
std::optional<Transfer> terms_for(Context& context, PlanData const& plan, Array const& table,
                                  Array const& values) {
  Selected const selected = bind(context.function(), table, selection_of(plan), Bounds::skip);
  if (selected.reaches_nothing) return std::nullopt;
  Transfer terms{table, selected.map, values};
  prepare_values(context, terms, Operation::sum);
  return terms;
}

} // namespace

ExactCells exact_cells(Context& context, Pattern const& pattern, Type real, Array const& table) {
  Index const rows = pattern.rows + pattern.ghost_count();
  ExactCells const cells{rows_like(context, Type::int32, table, rows),
                         rows_like(context, limbs_type(real), table, rows)};
  fill(context, cells.scales, FixedPoint<float>::empty_scale);
  fill(context, cells.sums, 0);
  return cells;
}

void share_scales(Context& context, Pattern const& pattern, Array const& scales,
                  FunctionRef<void()> meanwhile) {
  Context::Scope const scope(context);
  Array const owned = owned_part(pattern, scales);
  Array const ghosts = ghost_part(pattern, scales);
  Exchange exchange = to_owners(context, pattern, ghosts);
  meanwhile();
  join_through(context, *pattern.incoming, owned, exchange.wait(context), Operation::max);
  to_ghosts(context, pattern, ghosts, owned, *pattern.incoming).wait(context);
}

void collect_sums(Context& context, Pattern const& pattern, Type real, Array const& table,
                  ExactCells const& cells, FunctionRef<void()> meanwhile) {
  Context::Scope const scope(context);
  Array limbs = cells.sums.as_reals();
  limbs.type = Type::uint64;
  Exchange exchange = to_owners(context, pattern, ghost_part(pattern, limbs));
  meanwhile();
  join_through(context, *pattern.incoming, owned_part(pattern, limbs), exchange.wait(context),
               Operation::sum);
  round_sums(context, real, table, owned_part(pattern, cells.scales),
             owned_part(pattern, cells.sums));
}

void sum_reproducibly(Context& context, Pattern const& pattern, Array const& table,
                      Array const& values, Strategy strategy) {
  Context::Scope const scope(context);
  Array ghosts = table; // for its type and shape alone
  ghosts.shape.extent[0] = pattern.ghost_count();
  auto const own = terms_for(context, *pattern.own, table, values);
  auto const crossing = terms_for(context, *pattern.ghosts, ghosts,
                                  crossing_values(context, pattern, ghosts, values));
  Array const reals = table.as_reals();
  ExactCells const cells = exact_cells(context, pattern, reals.type, reals);

  auto const first_pass = [&](std::optional<Transfer> const& terms, auto part) {
    if (!terms) return;
    raise_scales(context, reals.type, {part(pattern, cells.scales), terms->map, terms->values},
                 strategy);
  };
  auto const second_pass = [&](std::optional<Transfer> const& terms, auto part) {
    if (!terms) return;
    add_limbs(context, reals.type, {part(pattern, cells.sums), terms->map, terms->values},
              part(pattern, cells.scales), strategy);
  };
  first_pass(crossing, ghost_part);
  share_scales(context, pattern, cells.scales, [&] { first_pass(own, owned_part); });
  second_pass(crossing, ghost_part);
  collect_sums(context, pattern, reals.type, reals, cells, [&] { second_pass(own, owned_part); });
}

} // namespace sporos::detail::mpi
