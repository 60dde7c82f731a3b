// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "sparse/search.hpp"

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/divisor.hpp>

namespace sporos::detail::sparse {
namespace {

/// A few lanes of a GPU share a node.
struct CompareRows {
  Graph graph;
  Findings* findings;
  Index first_row;
  int block;
  int lane_bits;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const row = first_row + ((i >> lane_bits) * block);
    Index const begin = graph.offsets[row];
    auto const length = static_cast<int>(graph.offsets[row + 1] - begin);
    auto const lane = static_cast<int>(i & ((1 << lane_bits) - 1));
    Index const rest = Index{length} * (block - 1);
    bool const fits = graph.offsets[row + block] == begin + length + rest && rest < INT32_MAX;
    std::uint32_t differ = fits ? 0 : 1;
    for (int c = 2 + lane; c < block; c += 1 << lane_bits)
      differ |= graph.offsets[row + c] != begin + (Index{length} * c) ? 1 : 0;
    std::uint32_t const* const first = graph.columns + begin;
    std::uint32_t const* const second = first + length;
    SPOROS_UNROLL_BY_4
    for (int at = lane; at < (fits ? static_cast<int>(rest) : 0); at += 1 << lane_bits)
      differ |= first[at] ^ second[at];
    if (differ != 0) DeviceAtomics::max(&findings->has_unlike_rows, 1);
  }
};

/// Finds the blocks of one field of rows with one of columns. A thread takes a corner of the rows,
/// and searches for a few of the columns side by side, so that their loads overlap.
template <int AtOnce>
struct FindBlocks {
  Graph graph;
  Places places;
  Findings* findings;
  Divisor row_corners;
  int column_corners;
  int height;
  int width;
  Divisor step; ///< between the blocks of a usual row
  Before rows_before;
  Before columns_before;
  Before all_rows;
  Before all_columns;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const term = row_corners.quotient(i);
    auto const a = static_cast<int>(i - (term * row_corners.value()));
    std::uint32_t const row = places.rows[(term * all_rows.corners) + rows_before.corners + a];
    Index const first = (term * all_columns.corners) + columns_before.corners;
    std::uint16_t* const within =
        places.within + (first * all_rows.corners) + rows_before.corners + a;
    bool const is_usual = row != Places::skipped && findings->has_unlike_rows == 0;
    Index const begin = is_usual ? graph.offsets[row] : 0;
    Index const length = is_usual ? graph.offsets[row + 1] - begin : 0;
    for (int at = 0; on_device && at < Kokkos::min<Index>(length, 64); at += 8)
      prefetch(graph.columns + begin + at);
    for (int b = 0; b < column_corners; b += AtOnce) {
      std::uint32_t wanted[AtOnce];
      int found[AtOnce];
      SPOROS_UNROLL
      for (int k = 0; k < AtOnce; ++k)
        wanted[k] = places.columns[first + Kokkos::min(b + k, column_corners - 1)];
      guess(graph.columns + begin, length < Places::apart ? static_cast<int>(length) : 0, wanted,
            found);
      unsigned missed = 0;
      SPOROS_UNROLL
      for (int k = 0; k < AtOnce; ++k) {
        if (b + k >= column_corners) break;
        within[(b + k) * all_rows.corners] = static_cast<std::uint16_t>(found[k]);
        missed |= found[k] < 0 ? 1U << k : 0;
      }
      for (int k = b; missed != 0; ++k, missed >>= 1U) {
        if ((missed & 1U) != 0)
          within[k * all_rows.corners] = place_of(row, places.columns[first + k], term, a, k);
      }
    }
  }

private:
  /// The places in a sorted row of whole blocks, or -1.
  KOKKOS_FORCEINLINE_FUNCTION void guess(std::uint32_t const* keys, int length,
                                         std::uint32_t const (&wanted)[AtOnce],
                                         int (&found)[AtOnce]) const {
    int blocks = length;
    step.split(blocks);
    SPOROS_UNROLL
    for (int& place : found) place = 0;
    for (; blocks > 1; blocks -= blocks >> 1) {
      int const half = (blocks >> 1) * static_cast<int>(step.value());
      SPOROS_UNROLL
      for (int k = 0; k < AtOnce; ++k) found[k] += keys[found[k] + half] <= wanted[k] ? half : 0;
    }
    std::uint32_t differ[AtOnce];
    SPOROS_UNROLL
    for (int k = 0; k < AtOnce; ++k)
      differ[k] = found[k] + width > length || wanted[k] == Places::skipped ? 1 : 0;
    SPOROS_NO_UNROLL
    for (int c = 0; c < width; ++c) {
      SPOROS_UNROLL
      for (int k = 0; k < AtOnce; ++k) {
        if (found[k] + c < length) differ[k] |= keys[found[k] + c] ^ (wanted[k] + c);
      }
    }
    SPOROS_UNROLL
    for (int k = 0; k < AtOnce; ++k) found[k] = differ[k] == 0 ? found[k] : -1;
  }

  /// For any rows. It notes the entries that are missing.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint16_t
  place_of(std::uint32_t row, std::uint32_t column, Index term, int a, int b) const {
    if (row == Places::skipped || column == Places::skipped) return Places::absent;
    Index const place = graph.find(row, column) - graph.offsets[row];
    bool is_whole = place >= 0 && place < Places::apart;
    SPOROS_NO_UNROLL
    for (int r = 0; r < height; ++r) {
      Index const at = graph.offsets[row + r] + place;
      is_whole = is_whole && at + width <= graph.offsets[row + r + 1];
      SPOROS_NO_UNROLL
      for (int c = 0; c < width; ++c) {
        is_whole = is_whole && graph.columns[at + c] == column + c;
        if (is_whole || graph.find(row + r, column + c) >= 0) continue;
        Index const line = (term * all_rows.leaves) + rows_before.leaves + (a * height) + r;
        DeviceAtomics::min(&findings->missing,
                           (line * all_columns.leaves) + columns_before.leaves + (b * width) + c);
      }
    }
    return is_whole ? static_cast<std::uint16_t>(place) : Places::apart;
  }
};

} // namespace

void compare_rows(Context const& context, Search const& search, Graph const& graph,
                  NumberedSide const& rows) {
  int const lane_bits = context.limits().is_gpu ? 3 : 0;
  for (NumberedField const& field : rows.fields()) {
    for_each_if_needed(context, "compare_rows", search,
                       field.block > 1 ? field.nodes << lane_bits : 0,
                       CompareRows{graph, search.now, field.before.lines, field.block, lane_bits});
  }
}

void find_blocks(Context const& context, Search const& search, Graph const& graph,
                 Places const& places, NumberedSide const& rows, NumberedSide const& columns,
                 Index terms) {
  for (NumberedField const& field : rows.fields()) {
    for (NumberedField const& other : columns.fields()) {
      Divisor const step(columns.fields().size() == 1 ? other.block : 1);
      auto const find = [&]<int AtOnce>(std::integral_constant<int, AtOnce>) {
        for_each_if_needed<AtOnce == 2 ? 5 : 4>(
            context, "find_blocks", search, terms * field.corners,
            FindBlocks<AtOnce>{graph, places, search.now, Divisor(field.corners), other.corners,
                               field.block, other.block, step, field.before, other.before,
                               rows.all(), columns.all()});
      };
      other.corners <= 2 ? find(std::integral_constant<int, 2>{})
                         : find(std::integral_constant<int, 4>{});
    }
  }
}

} // namespace sporos::detail::sparse
