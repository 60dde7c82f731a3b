// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/values.hpp>
#include <sporos/softmax/detail/rules.hpp>

#include "core/grid.hpp"
#include "core/scalars.hpp"
#include "softmax/choice.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

// Every call comes down to outer x axis x width. This is what a kernel gets, and how a group of
// threads finds its part.

namespace sporos::detail::softmax {

/// The places of a call's arrays in a `RowProblem`.
namespace operand {
enum : std::uint8_t {
  result,
  first,  ///< x, or y if the form reads the output
  second, ///< dy
  keep,
  per_row, ///< s or ds
  weights,
  d_weights,
  x, ///< only for the gradient of the weights
  count
};
} // namespace operand

using Places = Kokkos::Array<Index, operand::count>;

/// The segments of a ragged axis. The first and the last hold the entries that belong to none of
/// the caller's, and are left out like masked ones.
struct RaggedRows {
  Index count = 0;
  Index const* edges = nullptr;         ///< one more than there are segments
  Index const* owners = nullptr;        ///< the segment at each multiple of the piece
  std::uint32_t const* order = nullptr; ///< where each entry of the sorted axis lies, for groups
  Index const* firsts = nullptr;        ///< the first segment of each packed stretch
  Index per_row_stride = 0;
};

struct RowProblem {
  Form form = Form::softmax;
  Scale scale;
  bool adds = false; ///< to the result
  bool adds_to_weights = false;
  void* data[operand::count] = {};
  Type type[operand::count] = {};
  Index length = 0;
  Places along = {};
  Index width = 1;
  Places across = {};
  Grid<operand::count> outer;
  RaggedRows ragged;

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* array(int which) const {
    return static_cast<T*>(data[which]);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalars scalars(int which) const {
    return {data[which], type[which]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int which) const {
    return data[which] != nullptr;
  }

  /// Whether the terms have weights. To a form that reads the output, weights are only a mask.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool weighs_terms() const {
    return has(operand::weights) && !reads_output(form);
  }

  [[nodiscard]] bool is_weighted_log() const {
    return has(operand::weights) && form == Form::log_softmax;
  }

  /// Whether rows that lie side by side have the same weights, after any mask.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool shares_weights() const {
    return across[operand::weights] == 0 && !has(operand::keep);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index position(Index entry) const {
    return ragged.order != nullptr ? ragged.order[entry] : entry;
  }
};

/// A `shared` launch does both the stages of a split one, and its teams keep their pieces between.
enum class Phase : std::uint8_t { whole, reduce, write, shared };

/// The entries from `begin` up to `end` of the rows that start at `at`.
struct Piece {
  Places at = {};
  Index begin = 0;
  Index end = 0;
  Index column = 0;
  Index first_partial = 0; ///< of these rows; the others follow `width` apart
  int parts = 0;
  int part = 0;
  bool exists = false; ///< the same for a whole group
  bool is_left_out = false;
};

struct SoftmaxJob {
  RowProblem problem;
  RowTiling tiling;
  Phase stage = Phase::whole;
  int lane_bits = 0;
  int depth_bits = 0;
  int cluster_bits = 0;
  int piece_bits = 0; ///< if the axis is ragged
  Index units = 0;    ///< tiles x runs x outer
  Divisor tiles;
  Divisor runs;
  int group_bits = 0; ///< of the groups in a team
  void* partials = nullptr;
  std::uint64_t* tickets = nullptr;

  /// `column` counts from the start of a tile of `tile_width`; `rank` is the team's in its cluster.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Piece locate(Index unit, int tile_width, int column,
                                                         int rank) const {
    Piece piece;
    if (unit >= units) return piece;
    // The write begins where the reduction ended, with what is still in the cache.
    if (stage == Phase::write) unit = units - 1 - unit;
    if (stage == Phase::shared) unit = by_rows(unit);
    Index const rest = tiles.quotient(unit);
    Index const bundle = runs.quotient(rest);
    Index const run = rest - (bundle * runs.value());
    piece.column = ((unit - (rest * tiles.value())) * tile_width) + column;
    piece.at = problem.outer(bundle);
    SPOROS_UNROLL
    for (int i = 0; i < operand::count; ++i) piece.at[i] += piece.column * problem.across[i];

    if (problem.ragged.edges == nullptr) {
      piece.exists = true;
      piece.part = static_cast<int>(run) + rank;
      piece.parts = static_cast<int>(runs.value());
      piece.begin = piece.part * tiling.piece;
      piece.end = Kokkos::min(piece.begin + tiling.piece, problem.length);
    } else {
      cut_segment(piece, run);
    }
    piece.first_partial = ((rest - piece.part) * problem.width) + piece.column;
    if (!piece.exists || piece.column >= problem.width || piece.end < piece.begin) {
      piece.end = piece.begin;
    }
    return piece;
  }

  /// Whether there are rows at a piece's place, and this team speaks for them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_rows(Piece const& piece) const {
    return piece.exists && piece.column < problem.width;
  }

private:
  /// Renumbers the units so that the pieces of a row follow each other.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index by_rows(Index ticket) const {
    Index const row = runs.quotient(ticket);
    Index const bundle = tiles.quotient(row);
    Index const run = ticket - (row * runs.value());
    return (((bundle * runs.value()) + run - bundle) * tiles.value()) + row;
  }

  /// A long segment has one part for each whole piece in it, and the last takes the remainder.
  /// Run k serves the segment at entry k * piece, so the parts of one segment are consecutive runs.
  KOKKOS_FORCEINLINE_FUNCTION void cut_segment(Piece& piece, Index run) const {
    RaggedRows const& ragged = problem.ragged;
    Index const segment = stage == Phase::whole ? run : ragged.owners[run];
    piece.begin = ragged.edges[segment];
    piece.end = ragged.edges[segment + 1];
    piece.parts = static_cast<int>((piece.end - piece.begin) >> piece_bits);
    piece.is_left_out = segment == 0 || segment + 1 == ragged.count;
    piece.at[operand::per_row] += (segment - 1) * ragged.per_row_stride;
    piece.exists = piece.parts <= 0;
    if (stage == Phase::whole) return;
    piece.part = static_cast<int>(run - ((piece.begin + tiling.piece - 1) >> piece_bits));
    piece.exists = piece.part < piece.parts;
    piece.begin += piece.part * tiling.piece;
    if (piece.part + 1 < piece.parts) piece.end = piece.begin + tiling.piece;
  }
};

} // namespace sporos::detail::softmax
