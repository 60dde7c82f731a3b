// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Three filters stand in front of the table, each nearly free where it does not help: equal
// neighbours merge in registers, hot cells in team scratch, and a table too large for the cache is
// taken a window at a time. So this kernel needs to know nothing about the indices.

#include <sporos/core/cuda/warp.hpp>

#include "core/parallel.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/strategies/column_walk.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/strategies/team_cache.hpp"
#include "indexing/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <variant>

namespace sporos::detail {
namespace {

template <class Op>
struct CachedScatter {
  using Total = typename Op::Total;

  Op op;
  Batch batch;
  CachedLayout layout;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    TeamCache<Op> const cache(team, op, layout.cache);
    int const lane = team.team_rank() % warp::size;
    int const pass = team.league_rank() / layout.teams_per_window;
    Index const team_number = team.league_rank() - (pass * layout.teams_per_window);
    Index const warp_number = ((team_number * team.team_size()) + team.team_rank()) / warp::size;
    Index const panel = layout.warps_per_panel.quotient(warp_number);
    Index const first =
        (warp_number - (panel * layout.warps_per_panel.value())) * layout.groups * updates_per_load;
    if (panel * layout.lanes < batch.width()) {
      WarpPlan const plan = plan_for(pass, first, lane);
      if (plan.rows > 0) ColumnWalk<Op>(op, batch, layout, cache, plan, lane, panel).run(first);
    }
    cache.flush(team, [&](std::uint32_t row, std::uint32_t column, Total total) {
      op.apply_atomic(static_cast<Total*>(batch.table) + (row * batch.row_stride) +
                          batch.columns(column)[0],
                      total);
    });
  }

  /// Any plan is correct. Each pass sees the same sample, and so agrees with the others.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION WarpPlan plan_for(int pass, Index first, int lane) const {
    WarpPlan plan{0, layout.rows, false};
    if (!layout.samples) return plan;
    Index const row = batch.index(Kokkos::min(first + lane, batch.count() - 1));
    // Where rows rise steadily, neighbouring lanes should take neighbouring updates, since atomics
    // on one sector cost as much as one.
    Index const rise = warp::read_lane(row, lane + updates_per_load) - row;
    plan.striped = 2 * Kokkos::Experimental::popcount_builtin(warp::ballot(
                           rise >= updates_per_load / 2 && rise <= 2 * updates_per_load)) > warp::size;
    // Updates that lie near each other, as a mesh's do, need no windows. They are all done on the
    // first pass, and not read again.
    if (warp::all(Kokkos::abs(row - warp::read_lane(row, 0)) < layout.window_rows / 8)) {
      if (pass > 0) plan.rows = 0;
    } else {
      plan.first_row = Kokkos::min(pass * layout.window_rows, layout.rows);
      plan.rows = Kokkos::min(layout.window_rows, layout.rows - plan.first_row);
    }
    return plan;
  }
};

} // namespace

void scatter_cached(Context const& context, Batch const& batch, Reduction const& reduction) {
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (Op::has_atomics) {
          constexpr Index cell_bytes = sizeof(typename Op::Total);
          constexpr Index scale_bytes = ReadsScales<Op> ? sizeof(std::int32_t) : 0;
          CachedLayout const layout =
              lay_out_cached(batch, context.limits(), sizeof(typename Op::Value), cell_bytes,
                             cell_bytes + scale_bytes);
          for_each_team<tuning::resident_teams>(
              context, "cached", Index{layout.teams_per_window} * layout.windows,
              layout.cache.bytes(cell_bytes), CachedScatter<Op>{op, batch, layout});
        }
      },
      reduction);
}

} // namespace sporos::detail
