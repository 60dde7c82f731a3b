// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "indexing/strategies/tree_kernels.hpp"

#include <algorithm>
#include <cstdint>

namespace sporos::detail {

/// Joins the segments of one piece on a CPU, by the same tree as `JoinValues`. That kernel keeps
/// many loads in flight, which costs a CPU more than a short segment does.
template <class Op>
struct JoinShortSegments {
  using Value = typename Op::Value;
  using Total = typename Op::Total;

  static constexpr int columns_at_once = 64 / sizeof(Total);

  Op op;
  TreeWork work;

  /// The rows and the columns each have one stride.
  static bool serves(TreeWork const& work) {
    return !work.long_only && !work.undo_regrouping && work.rows.rank <= 1 &&
           work.columns.rank <= 1;
  }

  void operator()(Index first, Index end) const {
    JoinShortSegments const own = *this; // no store can change a copy
    Segments const& segments = own.work.segments;
    if (segments.order == nullptr)
      return own.join(first, end, [](std::uint32_t place) { return place; });
    own.join(first, end,
             [&](std::uint32_t place) { return segments.order[place] & segments.order_mask; });
  }

private:
  template <class Update>
  [[gnu::always_inline]] void join(Index first, Index end, Update const& update) const {
    Index const width = work.columns.size;
    bool const are_packed = work.columns.stride[0][1] == 1;
    for (Index segment = first; segment < end; ++segment) {
      std::uint32_t const begin = work.segments.begin(segment);
      std::uint32_t const count = work.segments.ends[segment] - begin;
      if (count == 0 || count > piece_size) continue;
      Total* const row =
          static_cast<Total*>(work.table) + (work.segments.row(segment) * work.rows.stride[0][0]);
      Index column = 0;
      for (; are_packed && column + columns_at_once <= width; column += columns_at_once)
        join_columns<columns_at_once>(row, column, begin, count, update);
      for (; column < width; ++column) join_columns<1>(row, column, begin, count, update);
    }
  }

  /// Several columns follow each other in the values.
  template <int Width, class Update>
  [[gnu::always_inline]] void join_columns(Total* row, Index column, std::uint32_t begin,
                                           std::uint32_t count, Update const& update) const {
    Index const cell_stride = work.columns.stride[0][0];
    Total* const cells = row + (column * cell_stride);
    Value const* const values =
        static_cast<Value const*>(work.values) + (column * work.columns.stride[0][1]);
    Total chain[chains][Width];
    for (auto& totals : chain) std::fill_n(totals, Width, op.identity());
    auto const take = [&](Total(&totals)[Width], std::uint32_t i) {
      Value const* const terms = values + (update(begin + i) * work.value_stride);
      if constexpr (Width > 1) {
        std::uint32_t const last = work.segments.ends[work.segments.count() - 1] - 1;
        std::uint32_t const later = std::min(begin + i + 16, last);
        prefetch(values + (update(later) * work.value_stride));
      }
      for (int p = 0; p < Width; ++p)
        totals[p] = op.join(totals[p], op.lift(cells + (p * cell_stride))(terms[p]));
    };
    std::uint32_t i = 0;
    for (; i + chains <= count; i += chains) {
      for (int j = 0; j < chains; ++j) take(chain[j], i + j);
    }
    for (int j = 0; j < chains - 1; ++j) {
      if (i + j < count) take(chain[j], i + j);
    }
    for (int p = 0; p < Width; ++p) {
      Total const total =
          op.join(op.join(chain[0][p], chain[1][p]), op.join(chain[2][p], chain[3][p]));
      cells[p * cell_stride] = join_root(op, cells[p * cell_stride], total);
    }
  }
};

} // namespace sporos::detail
