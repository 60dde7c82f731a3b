// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/cuda/pack.hpp>
#include <sporos/core/cuda/warp.hpp>

#include "indexing/batch.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/strategies/team_cache.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// What a warp does with its panel.
struct WarpShare {
  Index first; ///< the update at which its first tile starts
  Index step;  ///< from one of its tiles to the next
  Index end;
  std::uint32_t first_row; ///< of the window
  std::uint32_t rows;      ///< in the window
  bool striped;            ///< a thread's updates are a group apart, instead of consecutive
};

/// One lane's way down one column of the `cached` kernel. The kernel is bound by the instructions
/// that it issues, so rows are 32 bits wide here, and the bounds check is the window's test.
template <class Op>
class ColumnWalk {
  using Row = std::uint32_t;
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  static constexpr Row no_row = ~Row{0};
  static constexpr int n = updates_per_load;

  struct Updates {
    Pack<std::uint32_t, n> index;
    Pack<Value, n> value;
  };

  struct Run {
    Row row;
    Total total;
  };

public:
  KOKKOS_FORCEINLINE_FUNCTION ColumnWalk(Op const& op, Batch const& batch,
                                         CachedLayout const& layout, TeamCache<Op> const& cache,
                                         WarpShare share, int lane, Index panel)
      : op_(op), batch_(batch), layout_(layout), cache_(cache), share_(share), lane_(lane),
        group_(lane / layout.lanes) {
    Index const column = (panel * layout.lanes) + (lane - (group_ * layout.lanes));
    if (column >= batch.width() || group_ >= layout.groups) share_.rows = 0;
    column_ = static_cast<std::uint32_t>(Kokkos::min(column, batch.width() - 1));
    auto const offset = batch.columns(column_);
    cells_ = static_cast<Total*>(batch.table) + offset[0];
    if (batch.values != nullptr) values_ = static_cast<Value const*>(batch.values) + offset[1];
  }

  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    int const own = Kokkos::min(group_, layout_.groups - 1) * (share_.striped ? 1 : n);
    Index first = share_.first;
    Updates next = load(first + own);
    while (first < share_.end) {
      Updates const now = next;
      first += share_.step;
      if (first < share_.end) next = load(first + own); // in flight during the work below
      apply(now);
    }
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Updates load(Index k) const {
    RowIndex const& index = batch_.index;
    int const step = share_.striped ? layout_.groups : 1;
    bool const whole = k + ((n - 1) * step) < batch_.count();
    Updates updates;
    if (whole && layout_.all_packed && !share_.striped) {
      updates.index = load_streaming<n>(static_cast<std::uint32_t const*>(index.data) + k);
      updates.value = load_streaming<n>(values_ + k);
      return updates;
    }

    if (whole && layout_.values_packed && !share_.striped) {
      updates.value = load_streaming<n>(values_ + k);
    } else if (whole && values_ != nullptr) {
      updates.value = load_strided<n>(values_ + (k * batch_.value_stride), step * batch_.value_stride);
    } else {
      SPOROS_UNROLL
      for (int j = 0; j < n; ++j) {
        updates.value.entry[j] = values_ != nullptr && k + (j * step) < batch_.count()
                                     ? values_[(k + (j * step)) * batch_.value_stride]
                                     : batch_.constant_as<Value>();
      }
    }

    auto const* const words = static_cast<std::uint32_t const*>(index.data);
    if (whole && layout_.index_is_words) {
      updates.index = index.packed && !share_.striped
                          ? load_streaming<n>(words + k)
                          : load_strided<n>(words + (k * index.stride), step * index.stride);
      return updates;
    }
    Index row[n];
    index.load_rows(k, step, row);
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      updates.index.entry[j] = static_cast<Row>(row[j] < 0 ? batch_.rows() : row[j]) + index.rule.origin;
    }
    return updates;
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply(Updates const& updates) const {
    Run term[n];
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      Row const row = (updates.index.entry[j] & batch_.index.mask) - batch_.index.rule.origin;
      bool const inside = row - share_.first_row < share_.rows;
      term[j] = {inside ? row : no_row, op_.lift(inside ? cell(row) : cells_)(updates.value.entry[j])};
    }
    // A run that has ended waits for the next to end, so that lanes mostly emit at the same time.
    Run out[n];
    Run closed{no_row, op_.identity()};
    Run open = term[0];
    SPOROS_UNROLL
    for (int j = 1; j < n; ++j) {
      bool const ends = term[j].row != open.row;
      if (j > 1) out[j - 2] = {ends ? closed.row : no_row, closed.total};
      if (ends) closed = open;
      open = {term[j].row, ends ? term[j].total : op_.join(open.total, term[j].total)};
    }
    out[n - 2] = closed;
    out[n - 1] = join_across_groups(open);
    emit(out);
  }

  /// The first of neighbouring groups with the same row gets their total, and the others nothing.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Run join_across_groups(Run run) const {
    int const lanes = layout_.lanes;
    Row const before = warp::read_lane(run.row, lane_ - lanes);
    bool const follows = group_ > 0 && run.row == before && run.row != no_row;
    warp::Mask const followers = warp::ballot(follows);
    if (followers == 0) return run;
    // The bits of this lane's column in the later groups; the lowest that is set ends the run.
    warp::Mask const stops = (~followers >> lane_) & layout_.later_groups;
    int const reach = Kokkos::min(Kokkos::Experimental::countr_zero_builtin(stops), warp::size - lane_);
    SPOROS_UNROLL
    for (int times = 1; times < warp::size; times *= 2) {
      if (times >= layout_.groups) break;
      Total const other = warp::read_lane(run.total, lane_ + (times * lanes));
      if (times * lanes < reach) run.total = op_.join(run.total, other);
    }
    return {follows ? no_row : run.row, run.total};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total* cell(Row row) const {
    return cells_ + (row * batch_.row_stride);
  }

  /// All the looks at the table go out before any is waited for.
  KOKKOS_FORCEINLINE_FUNCTION void emit(Run (&runs)[n]) const {
    Total seen[n] = {};
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      if (runs[j].row == no_row) continue;
      if (cache_.absorb(runs[j].row, column_, group_, runs[j].total)) {
        runs[j].row = no_row;
      } else if constexpr (Op::looks) {
        seen[j] = peek(cell(runs[j].row));
      } else {
        op_.apply_atomic(cell(runs[j].row), runs[j].total, seen[j]);
      }
    }
    SPOROS_UNROLL
    for (int j = 0; Op::looks && j < n; ++j) {
      if (runs[j].row != no_row) op_.apply_atomic(cell(runs[j].row), runs[j].total, seen[j]);
    }
  }

  Op const& op_;
  Batch const& batch_;
  CachedLayout const& layout_;
  TeamCache<Op> const& cache_;
  WarpShare share_;
  int lane_;
  int group_;
  std::uint32_t column_ = 0;
  Total* cells_ = nullptr;
  Value const* values_ = nullptr;
};

} // namespace sporos::detail
