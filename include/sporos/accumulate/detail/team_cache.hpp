// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/reduction.hpp>
#include <sporos/accumulate/detail/write_plan.hpp>
#include <sporos/core/backend/scratch_atomics.hpp>
#include <sporos/core/backend/warp.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail {

/// An odd multiplier of a team's own. It is read from a lane, or the compiler would compute it anew
/// for each use.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t team_hash(Team const& team) {
  std::uint32_t const seed = (static_cast<std::uint32_t>(team.league_rank()) + 1) * 0x9E3779B1U;
  return warp::read_lane(((seed ^ (seed >> 15)) * 0x85EBCA77U) | 1U, 0);
}

/// Totals in team scratch, which reach the table once, when the team ends.
///
/// A small table is there whole, in several copies that keep lanes apart. Of a larger one, a slot
/// goes to the first cell that asks for it, which is likely to be a hot one. Each team hashes in
/// its own way, so two hot cells seldom compete in more than a few teams.
template <class Op>
class TeamCache {
  using Total = typename Op::Total;
  static constexpr std::uint32_t no_cell = ~0U;

public:
  /// Cells are numbered `(row - first_row) * width + column`.
  KOKKOS_FORCEINLINE_FUNCTION TeamCache(Op const& op, CacheShape const& shape, std::byte* scratch,
                                        std::uint32_t hash, std::uint32_t first_row = 0)
      : op_(op), shape_(shape), first_row_(first_row), totals_(reinterpret_cast<Total*>(scratch)),
        cells_(reinterpret_cast<std::uint32_t*>(totals_ + shape.slots)), multiplier_(hash) {}

  /// A barrier must follow.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear(Team const& team) const {
    SPOROS_NO_UNROLL
    for (std::uint32_t slot = team.rank(); slot < shape_.slots; slot += team.size()) {
      totals_[slot] = op_.identity();
      if (shape_.is_hashed()) cells_[slot] = no_cell;
    }
  }

  /// False if the cell has no slot. `spread` should differ between lanes with the same column.
  KOKKOS_FORCEINLINE_FUNCTION bool absorb(std::uint32_t row, std::uint32_t column,
                                          std::uint32_t spread, Total total) const {
    if (shape_.slots == 0) return false;
    std::uint32_t const cell = ((row - first_row_) * shape_.width) + column;
    std::uint32_t slot = (cell * shape_.copies) + (spread & (shape_.copies - 1));
    if (shape_.is_hashed()) {
      slot = hashed_slot(row, column);
      std::uint32_t const holder = ScratchAtomics::exchange_if(cells_ + slot, no_cell, cell);
      if (holder != no_cell && holder != cell) return false;
    }
    op_.join_in_scratch(totals_ + slot, total);
    return true;
  }

  /// Whether the cell had a slot before it asked for one now.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_met(std::uint32_t row,
                                                         std::uint32_t column) const {
    if (shape_.slots == 0 || !shape_.is_hashed()) return shape_.slots > 0;
    std::uint32_t const cell = ((row - first_row_) * shape_.width) + column;
    std::uint32_t* const slot = cells_ + hashed_slot(row, column);
    std::uint32_t const holder =
        *static_cast<std::uint32_t volatile*>(slot); // it changes only once
    if (holder == no_cell) ScratchAtomics::exchange_if(slot, no_cell, cell);
    return holder == cell;
  }

  /// Calls `emit(row, column, total)` for each cell that has a total, after a barrier.
  template <class Team, class Emit>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Team const& team, Emit const& emit) const {
    std::uint32_t const copies = Kokkos::max(shape_.copies, 1U);
    for (std::uint32_t i = team.rank(); i * copies < shape_.slots; i += team.size()) {
      Total total = op_.identity();
      for (std::uint32_t copy = 0; copy < copies; ++copy) {
        total = op_.join(total, totals_[(i * copies) + ((copy + i) & (copies - 1))]);
      }
      if (have_same_bits(total, op_.identity())) continue;
      std::uint32_t const cell = shape_.is_hashed() ? cells_[i] : i;
      emit(first_row_ + (cell / shape_.width), cell % shape_.width, total);
    }
  }

private:
  /// A row's columns get neighbouring slots, and so different banks.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t hashed_slot(std::uint32_t row,
                                                                      std::uint32_t column) const {
    return ((((row + 1) * multiplier_) >> 16) + column) & (shape_.slots - 1);
  }

  Op op_;
  CacheShape shape_;
  std::uint32_t first_row_;
  Total* totals_;
  std::uint32_t* cells_;
  std::uint32_t multiplier_;
};

} // namespace sporos::detail
