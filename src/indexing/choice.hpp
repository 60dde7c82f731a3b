// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/options.hpp>

#include <cstdint>

// Choices are plain functions of sizes. They never look at an index, which would take a fence.

namespace sporos::detail {

/// What a choice may know of a scatter.
struct ScatterProblem {
  Index updates = 0;
  Index rows = 0;
  Index width = 1;
  int cell_bytes = 4;
  bool table_by_rows = true; ///< a row's cells lie closer together than a column's
  bool values_by_rows = true;
  bool has_atomics = true;
  bool is_sorted = false;    ///< a plan has done the sorting
  bool sorts_quickly = true; ///< the GPU has its maker's sort, and not only the portable one
  bool ranks_cells = false;  ///< a cell takes longer to update than a partial result does

  [[nodiscard]] Index row_bytes() const { return width * cell_bytes; }
  [[nodiscard]] Index table_bytes() const { return rows * row_bytes(); }
};

/// Rows beyond this do not fit the 32-bit keys of any method but `atomic`.
inline constexpr Index most_keyed_rows = UINT32_MAX - 1;

/// `cached` numbers columns and teams in 32 bits.
inline constexpr Index most_cached_columns = Index{1} << 30;

enum class ScatterMethod : std::uint8_t { atomic, cached, bucketed, duplicated, sorted, owned };

/// The method for a strategy. Where the one that was asked for cannot serve, it is the nearest.
ScatterMethod choose_method(ScatterProblem const& problem, DeviceLimits const& device,
                            Strategy strategy);

/// Whether `float` partial sums could get so many terms in a row that they lose their digits, if
/// `updates` go to a few rows of a small table of `cells`.
bool would_drift(Index updates, Index cells, Index width, ScatterMethod method,
                 DeviceLimits const& device);

/// How many copies of the table `duplicated` makes. They stay within `copies_budget`.
Index copy_count(ScatterProblem const& problem, DeviceLimits const& device);

/// How many threads of a CPU have enough to do.
Index busy_threads(ScatterProblem const& problem, DeviceLimits const& device);

/// If a table that is stored by columns is better handled in panels stored by rows, their width;
/// otherwise 0.
Index panel_width(ScatterProblem const& problem, DeviceLimits const& device);

} // namespace sporos::detail
