// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/runs.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/warp.hpp>

#include "indexing/batch.hpp"
#include "indexing/reductions.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include <sporos/accumulate/detail/team_cache.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>

namespace sporos::detail {

/// What a warp does with its panel.
struct WarpShare {
  Index first; ///< the update at which its first tile starts
  Index step;  ///< from one of its tiles to the next
  int tiles;
  int whole_tiles;         ///< all but the batch's last, if that is cut short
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
  using Number = StoredValue<Op>;
  using Total = typename Op::Total;
  static constexpr bool has_packs = !std::same_as<Number, Value>;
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
    if (batch.values != nullptr) values_ = static_cast<Number const*>(batch.values) + offset[1];
  }

  /// The usual cases have loops of their own, which leave room in registers for the next tile.
  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    int const step = share_.striped ? layout_.groups : 1;
    Index k = share_.first + (Kokkos::min(group_, layout_.groups - 1) * (share_.striped ? 1 : n));
    int left = share_.tiles;
    if (layout_.index_is_words && share_.whole_tiles > 0) {
      !has_packs&& layout_.is_one_packed_column && !share_.striped
          ? run_whole_tiles<!has_packs>(k, 1)
          : run_whole_tiles<false>(k, step);
      k += share_.whole_tiles * share_.step;
      left -= share_.whole_tiles;
    }
    for (; left > 0; --left, k += share_.step) apply<false>(load_any(k, step));
  }

private:
  template <bool Simple>
  KOKKOS_FORCEINLINE_FUNCTION void run_whole_tiles(Index k, int step) const {
    Index const index_stride = Simple ? 1 : batch_.index.stride;
    Index const value_stride = Simple ? 1 : batch_.value_stride;
    auto const* words = static_cast<std::uint32_t const*>(batch_.index.data) + (k * index_stride);
    Number const* values = values_ + (k * value_stride);
    auto const load = [&]() -> Updates {
      if constexpr (Simple) return {load_streaming<n>(words), load_streaming<n>(values)};
      return {batch_.index.packed && step == 1 ? load_streaming<n>(words)
                                               : load_strided<n>(words, step * index_stride),
              load_values(values, step)};
    };
    Updates next = load();
    for (int left = share_.whole_tiles; left > 0; --left) {
      Updates const now = next;
      if (left > 1) {
        words += share_.step * index_stride;
        values += share_.step * value_stride;
        next = load();
      }
      apply<Simple>(now);
    }
  }

  /// The values of a thread's updates, where `load` gives their numbers in one column.
  template <class Load>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Pack<Value, n> by_columns(Number const* first,
                                                                      Load const& load) const {
    if constexpr (has_packs) {
      Pack<Value, n> values;
      SPOROS_UNROLL
      for (int c = 0; c < Op::pack; ++c) {
        Pack<Number, n> const column = load(first + (c * batch_.value_spacing));
        SPOROS_UNROLL
        for (int j = 0; j < n; ++j) values.entry[j].entry[c] = column.entry[j];
      }
      return values;
    } else {
      return load(first);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Pack<Value, n> load_values(Number const* values,
                                                                       int step) const {
    if (layout_.values_packed && step == 1)
      return by_columns(values, [](Number const* from) { return load_streaming<n>(from); });
    if (has_packs || batch_.values != nullptr) {
      return by_columns(values, [&](Number const* from) {
        return load_strided<n>(from, step * batch_.value_stride);
      });
    }
    auto const constant = batch_.constant_as<Value>();
    return {constant, constant, constant, constant};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Updates load_any(Index k, int step) const {
    Updates updates;
    if (k + ((n - 1) * step) < batch_.count()) {
      updates.value = load_values(values_ + (k * batch_.value_stride), step);
    } else {
      updates.value = by_columns(values_, [&](Number const* from) {
        Pack<Number, n> column;
        SPOROS_UNROLL
        for (int j = 0; j < n; ++j) {
          Index const own = Kokkos::min(k + (j * step), batch_.count() - 1);
          column.entry[j] = batch_.values != nullptr ? from[own * batch_.value_stride]
                                                     : batch_.constant_as<Number>();
        }
        return column;
      });
    }
    Index row[n];
    batch_.index.load_rows(k, step, row);
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      updates.index.entry[j] =
          static_cast<Row>(row[j] < 0 ? batch_.rows() : row[j]) + batch_.index.rule.origin;
    }
    return updates;
  }

  template <bool Simple>
  KOKKOS_FORCEINLINE_FUNCTION void apply(Updates const& updates) const {
    Run term[n];
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      Row const row = (updates.index.entry[j] & batch_.index.mask) - batch_.index.rule.origin;
      bool const inside = row - share_.first_row < share_.rows;
      term[j] = {inside ? row : no_row,
                 op_.lift(inside ? cell<Simple>(row) : cells_)(updates.value.entry[j])};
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
    out[n - 1] = join_across_groups<Simple>(open);
    emit<Simple>(out);
  }

  /// The first of neighbouring groups with the same row gets their total, and the others nothing.
  template <bool Simple>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Run join_across_groups(Run run) const {
    if constexpr (warp::size == 1) {
      return run;
    } else {
      int const lanes = Simple ? 1 : layout_.lanes;
      Runs const runs(lane_, run.row, run.row != no_row, lanes, layout_.later_groups);
      return {runs.leads() ? run.row : no_row, runs.joined(op_, run.total)};
    }
  }

  template <bool Simple>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total* cell(Row row) const {
    return Simple ? static_cast<Total*>(batch_.table) + row : cells_ + (row * batch_.row_stride);
  }

  /// All the looks at the table go out before any is waited for.
  template <bool Simple>
  KOKKOS_FORCEINLINE_FUNCTION void emit(Run (&runs)[n]) const {
    Total seen[n] = {};
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      if (runs[j].row == no_row) continue;
      if (cache_.absorb(runs[j].row, Simple ? 0 : column_, Simple ? lane_ : group_,
                        runs[j].total)) {
        runs[j].row = no_row;
      } else if constexpr (Op::looks) {
        seen[j] = peek(cell<Simple>(runs[j].row));
      } else {
        op_.apply_atomic(cell<Simple>(runs[j].row), runs[j].total, seen[j]);
      }
    }
    SPOROS_UNROLL
    for (int j = 0; Op::looks && j < n; ++j) {
      if (runs[j].row != no_row)
        op_.apply_atomic(cell<Simple>(runs[j].row), runs[j].total, seen[j]);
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
  Number const* values_ = nullptr;
};

} // namespace sporos::detail
