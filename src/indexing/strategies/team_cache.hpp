// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/cuda/scratch_atomics.hpp>
#include <sporos/core/cuda/warp.hpp>

#include "indexing/reductions.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// The size and kind of a `TeamCache`. Cells are numbered `(row - first_row) * width + column`.
struct CacheShape {
  std::uint32_t slots = 0;  ///< 0 for no cache
  std::uint32_t copies = 0; ///< of each cell, a power of 2; 0 if cells compete for slots by a hash
  std::uint32_t width = 1;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_hashed() const { return copies == 0; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index bytes(Index cell_bytes) const {
    return slots * (cell_bytes + (is_hashed() ? 4 : 0));
  }
};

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
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION TeamCache(Team const& team, Op const& op, CacheShape const& shape,
                                        std::uint32_t first_row)
      : op_(op), shape_(shape), first_row_(first_row),
        totals_(static_cast<Total*>(team.team_shmem().get_shmem(shape.bytes(sizeof(Total))))),
        cells_(reinterpret_cast<std::uint32_t*>(totals_ + shape.slots)),
        multiplier_(warp::read_lane(mix(team.league_rank()) | 1U, 0)) {
    for (std::uint32_t slot = team.team_rank(); slot < shape.slots; slot += team.team_size()) {
      totals_[slot] = op.identity();
      if (shape.is_hashed()) cells_[slot] = no_cell;
    }
    team.team_barrier();
  }

  /// False if the cell has no slot. `spread` should differ between lanes with the same column.
  KOKKOS_FORCEINLINE_FUNCTION bool absorb(std::uint32_t row, std::uint32_t column,
                                          std::uint32_t spread, Total total) const {
    if (shape_.slots == 0) return false;
    std::uint32_t const cell = ((row - first_row_) * shape_.width) + column;
    std::uint32_t slot = (cell * shape_.copies) + (spread & (shape_.copies - 1));
    if (shape_.is_hashed()) {
      // A row's columns get neighbouring slots, and so different banks.
      slot = ((((row + 1) * multiplier_) >> 16) + column) & (shape_.slots - 1);
      std::uint32_t const holder = ScratchAtomics::exchange_if(cells_ + slot, no_cell, cell);
      if (holder != no_cell && holder != cell) return false;
    }
    op_.join_in_scratch(totals_ + slot, total);
    return true;
  }

  /// Calls `emit(row, column, total)` for each cell that has a total.
  template <class Team, class Emit>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Team const& team, Emit const& emit) const {
    team.team_barrier();
    std::uint32_t const copies = Kokkos::max(shape_.copies, 1U);
    for (std::uint32_t i = team.team_rank(); i * copies < shape_.slots; i += team.team_size()) {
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
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t mix(std::uint32_t seed) {
    seed = (seed + 1) * 0x9E3779B1U;
    return (seed ^ (seed >> 15)) * 0x85EBCA77U;
  }

  Op const& op_;
  CacheShape shape_;
  std::uint32_t first_row_;
  Total* totals_;
  std::uint32_t* cells_;
  std::uint32_t multiplier_; ///< read from a lane, or the compiler computes it anew for each use
};

} // namespace sporos::detail
