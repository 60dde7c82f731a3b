// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Three filters stand in front of the table, each nearly free where it does not help: equal
// neighbours merge in registers, hot cells in team scratch, and a table too large for the cache is
// taken a window at a time. So this kernel needs to know nothing about the indices.

#include <sporos/core/cuda/pack.hpp>
#include <sporos/core/cuda/warp.hpp>

#include "core/parallel.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/strategies/strategies.hpp"
#include "indexing/strategies/team_cache.hpp"
#include "indexing/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <variant>

namespace sporos::detail {
namespace {

using Row = std::uint32_t;
constexpr Row no_row = ~Row{0};

/// The rows that a warp adds to on this pass.
struct Window {
  Row begin;
  Row size;
};

/// One lane's way down one column.
template <class Op>
class ColumnWalk {
  using Value = typename Op::Value;
  using Total = typename Op::Total;

public:
  KOKKOS_FORCEINLINE_FUNCTION ColumnWalk(Op const& op, Batch const& batch,
                                         CachedLayout const& layout, TeamCache<Op> const& cache,
                                         int lane, Index panel)
      : op_(op), batch_(batch), layout_(layout), cache_(cache), lane_(lane),
        group_(lane / layout.lanes), total_(op.identity()) {
    Index const column = (panel * layout.lanes) + (lane - (group_ * layout.lanes));
    active_ = column < batch.width() && group_ < layout.groups;
    column_ = static_cast<std::uint32_t>(column);
    auto const offset = batch.columns(active_ ? column : 0);
    cells_ = static_cast<Total*>(batch.table) + offset[0];
    if (batch.values != nullptr) values_ = static_cast<Value const*>(batch.values) + offset[1];
  }

  KOKKOS_FORCEINLINE_FUNCTION void step(Index tile, Window window) {
    // Lanes that are left over repeat the last group, and emit nothing.
    Index const k =
        ((tile * layout_.groups) + Kokkos::min(group_, layout_.groups - 1)) * updates_per_load;
    std::int64_t index[updates_per_load];
    batch_.index.load_raw(k, index);
    auto const value = load_values(k);
    if (layout_.prefetch > 0) {
      Index const ahead = k + layout_.prefetch * layout_.groups * updates_per_load;
      if (ahead < batch_.count()) {
        prefetch(static_cast<char const*>(batch_.index.data) + ahead * batch_.index.stride * (batch_.index.wide ? 8 : 4));
        if (values_ != nullptr) prefetch(values_ + ahead * batch_.value_stride);
      }
    }
    Row row[updates_per_load];
    batch_.index.to_rows(k, index, row);

    Total term[updates_per_load];
    SPOROS_UNROLL
    for (int j = 0; j < updates_per_load; ++j) {
      if (row[j] - window.begin >= window.size) row[j] = no_row;
      term[j] = op_.lift(row[j] == no_row ? cells_ : cell(row[j]))(value.entry[j]);
    }
    SPOROS_UNROLL
    for (int j = 0; j < updates_per_load; ++j) {
      if (row[j] == row_) {
        total_ = op_.join(total_, term[j]);
      } else {
        emit();
        row_ = row[j];
        total_ = term[j];
      }
    }
    // A run that fills the warp is likely to go on, and is carried into the next tile.
    if (!warp::all(row_ == warp::read_lane(row_, 0))) end_runs();
  }

  /// Joins the open runs of neighbouring groups that have the same row, and emits them.
  KOKKOS_FORCEINLINE_FUNCTION void end_runs() {
    int const lanes = layout_.lanes;
    Row const before = warp::read_lane(row_, lane_ - lanes);
    bool const is_head = group_ == 0 || group_ >= layout_.groups || row_ != before || row_ == no_row;
    if (!warp::all(is_head)) {
      int const next_group = (group_ + 1) * lanes;
      warp::Mask const heads = warp::ballot(is_head);
      warp::Mask const later = next_group < warp::size ? heads >> next_group : 0;
      int const end = later != 0 ? next_group + Kokkos::Experimental::countr_zero_builtin(later)
                                 : warp::size;
      for (int distance = lanes; distance < warp::size; distance *= 2) {
        Total const other = warp::read_lane(total_, lane_ + distance);
        if (lane_ + distance < end) total_ = op_.join(total_, other);
      }
    }
    if (is_head) emit();
    row_ = no_row;
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total* cell(Row row) const {
    return cells_ + (row * batch_.row_stride);
  }

  KOKKOS_FORCEINLINE_FUNCTION void emit() const {
    if (row_ == no_row || !active_) return;
    if (!cache_.absorb(row_, column_, group_, total_)) op_.apply_atomic(cell(row_), total_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Pack<Value, updates_per_load>
  load_values(Index k) const {
    if (layout_.values_packed && k + updates_per_load <= batch_.count()) {
      return load_streaming<updates_per_load>(values_ + k);
    }
    Pack<Value, updates_per_load> pack;
    SPOROS_UNROLL
    for (int j = 0; j < updates_per_load; ++j) {
      pack.entry[j] = values_ != nullptr && k + j < batch_.count()
                          ? load_streaming<1>(values_ + ((k + j) * batch_.value_stride)).entry[0]
                          : batch_.constant_as<Value>();
    }
    return pack;
  }

  Op const& op_;
  Batch const& batch_;
  CachedLayout const& layout_;
  TeamCache<Op> const& cache_;
  int lane_;
  int group_;
  bool active_ = false;
  std::uint32_t column_ = 0;
  Total* cells_ = nullptr;
  Value const* values_ = nullptr;
  Row row_ = no_row; ///< of the open run
  Total total_;
};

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
    Index first = warp_number * layout.tiles_per_warp;
    Index const end = Kokkos::min(first + layout.tiles_per_warp, layout.tiles);

    while (first < end) {
      Index const panel = layout.tiles_per_panel.quotient(first);
      Index const begin = first - (panel * layout.tiles_per_panel.value());
      Index const count = Kokkos::min(end - first, layout.tiles_per_panel.value() - begin);
      first += count;
      Window const window = window_for(pass, begin, lane);
      if (window.size == 0) continue;
      ColumnWalk<Op> walk(op, batch, layout, cache, lane, panel);
      for (Index tile = begin; tile < begin + count; ++tile) walk.step(tile, window);
      walk.end_runs();
    }

    cache.flush(team, [&](Row row, std::uint32_t column, Total total) {
      op.apply_atomic(static_cast<Total*>(batch.table) + (row * batch.row_stride) +
                          batch.columns(column)[0],
                      total);
    });
  }

  /// Updates that start out near each other, as a mesh's do, need no windows. They are all done on
  /// the first pass, and not read again.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window window_for(int pass, Index tile, int lane) const {
    if (layout.windows == 1) return {0, no_row};
    Index const k = (tile * layout.groups * updates_per_load) + lane;
    Index const row = batch.index(Kokkos::min(k, batch.count() - 1));
    if (warp::all(Kokkos::abs(row - warp::read_lane(row, 0)) < layout.window_rows / 8)) {
      return {0, pass == 0 ? no_row : 0};
    }
    return {pass * layout.window_rows, layout.window_rows};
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
