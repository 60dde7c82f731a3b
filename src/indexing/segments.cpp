// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/segments.hpp"

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "core/sort.hpp"
#include "indexing/choice.hpp"
#include "indexing/resolve.hpp"

#include <algorithm>
#include <bit>

namespace sporos::detail {
namespace {

/// One segment for each row, hit or not.
void delimit_rows(Context& context, Segments& segments, std::uint32_t const* keys, Index rows) {
  auto* const ends = context.take<std::uint32_t>(rows);
  auto const count = static_cast<std::uint32_t>(segments.updates);
  for_each(
      context, "delimit_rows", rows,
      KOKKOS_LAMBDA(Index row) {
        std::uint32_t low = 0;
        for (std::uint32_t left = count; left > 0;) {
          std::uint32_t const half = left / 2;
          bool const beyond = keys[low + half] <= row;
          low = beyond ? low + half + 1 : low;
          left = beyond ? left - half - 1 : half;
        }
        ends[row] = low;
      },
      16);
  segments.count = {rows};
  segments.ends = ends;
}

/// One segment for each row that is hit.
void delimit_runs(Context& context, Segments& segments, std::uint32_t const* keys, Index rows) {
  Index const count = segments.updates;
  auto* const ends = context.take<std::uint32_t>(count);
  auto* const hit = context.take<std::uint32_t>(count);
  auto* const total = context.take<std::uint32_t>(1);
  scan(
      context, "delimit_runs", count, KOKKOS_LAMBDA(Index i, std::uint32_t& before, bool is_final) {
        bool const is_last = i + 1 == count;
        if (keys[i] < rows && (is_last || keys[i] != keys[i + 1])) {
          if (is_final) {
            ends[before] = static_cast<std::uint32_t>(i + 1);
            hit[before] = keys[i];
          }
          ++before;
        }
        if (is_final && is_last) *total = before;
      });
  segments.count = {count, total};
  segments.ends = ends;
  segments.rows = hit;
}

void list_long_ones(Context& context, Segments& segments) {
  Index const bound = std::min(segments.count.bound, segments.updates / (piece_size + 1));
  segments.longest = segments.updates;
  if (bound == 0) return;
  auto* const list = context.take<std::uint32_t>(bound);
  auto* const total = context.take<std::uint32_t>(1);
  Segments const known = segments;
  scan(
      context, "list_long_rows", known.count.bound,
      KOKKOS_LAMBDA(Index i, std::uint32_t& before, bool is_final) {
        if (i < known.count() && known.ends[i] - known.begin(i) > piece_size) {
          if (is_final) list[before] = static_cast<std::uint32_t>(i);
          ++before;
        }
        if (is_final && i + 1 == known.count.bound) *total = before;
      });
  segments.long_count = {bound, total};
  segments.long_ones = list;
}

} // namespace

bool can_sort(Shape const& table, IndexMap const& map) {
  return map.update_count() <= most_sorted && map.row_count(table) <= most_keyed_rows;
}

void require_keyed_rows(char const* function, Shape const& table, IndexMap const& map) {
  if (map.row_count(table) <= most_keyed_rows) return;
  fail<LimitError>(function, map.update_count(), " updates over ", map.row_count(table),
                   " targets are too many to sort; the limit is ", most_keyed_rows, " targets");
}

Array row_keys(Context& context, Shape const& table, IndexMap const& map) {
  require_keyed_rows(context.function(), table, map);
  Array const keys = temporary(context, Type::uint32, map.shape, map.index_order());
  resolve_rows(context, keys, table, map,
               packed_strides(table, row_major_order(table, map.row_axes())), map.row_count(table));
  return map.first_column().of(keys);
}

Segments sort_updates(Context& context, Shape const& table, IndexMap const& map, Array const& keys,
                      Array const& places) {
  Segments segments;
  segments.updates = map.update_count();
  segments.numbering = map.index_order();

  // The sort is stable, so it must meet the updates in row-major order.
  AxisOrder const row_major = row_major_order(map.shape, map.update_dims);
  auto const in_row_major = [&](Array const& array) {
    if (segments.numbering == row_major) return array;
    Array const moved = temporary(context, Type::uint32, array.shape, row_major);
    copy(context, moved, array);
    return moved;
  };
  Array const numbers =
      places ? in_row_major(places) : temporary(context, Type::uint32, keys.shape, row_major);
  if (!places) fill_with_offsets(context, numbers, keys.stride);

  Index const rows = map.row_count(table);
  auto const highest_key = static_cast<std::uint32_t>(map.bounds == Bounds::skip ? rows : rows - 1);
  KeyedValues const sorted =
      stable_sort(context, {in_row_major(keys).as<std::uint32_t>(), numbers.as<std::uint32_t>()},
                  segments.updates, static_cast<int>(std::bit_width(highest_key)));
  segments.order = sorted.values;
  // Listing the rows takes a second word a segment, so it pays only if most rows have none.
  (rows > 4 * segments.updates ? delimit_runs : delimit_rows)(context, segments, sorted.keys, rows);
  list_long_ones(context, segments);
  return segments;
}

} // namespace sporos::detail
