// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/compact.hpp"

#include <sporos/core/detail/atomics.hpp>

#include "core/elementwise.hpp"
#include "indexing/resolve.hpp"
#include "indexing/tuning.hpp"

#include <bit>
#include <cstdint>

namespace sporos::detail {
namespace {

constexpr std::int64_t vacant = -1;

/// Replaces each row with its slot in a hash table of rows, which has room for twice as many.
void number_rows(Context const& context, std::int64_t* rows, Index count, std::int64_t* slots,
                 Index slot_count) {
  for_each(
      context, "number_hit_rows", count, KOKKOS_LAMBDA(Index k) {
        std::int64_t const row = rows[k];
        if (row == vacant) return;
        std::uint64_t hash = static_cast<std::uint64_t>(row) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
        for (;; ++hash) {
          auto const slot = static_cast<Index>(hash & (slot_count - 1));
          std::int64_t holder = Kokkos::atomic_load(slots + slot);
          if (holder == vacant) holder = DeviceAtomics::exchange_if(slots + slot, holder, row);
          if (holder == vacant || holder == row) {
            rows[k] = slot;
            return;
          }
        }
      });
}

/// Moves whole rows between the table and its compact form. Vacant rows become zeros.
template <class T>
void move_rows(Context const& context, Array const& table, Array const& compact, Array const& slots,
               bool inward) {
  T* const wide = table.as<T>();
  T* const narrow = compact.as<T>();
  auto const* const row = slots.as<std::int64_t>();
  for_each_element(
      context, "move_hit_rows",
      KOKKOS_LAMBDA(Offsets<3> at) {
        std::int64_t const offset = row[at[2]];
        if (inward) narrow[at[0]] = offset == vacant ? T{} : wide[offset + at[1]];
        if (!inward && offset != vacant) wide[offset + at[1]] = narrow[at[0]];
      },
      compact, table, slots);
}

} // namespace

bool is_sparse(Shape const& table, IndexMap const& map) {
  return map.row_count(table) / tuning::sparse_ratio > map.update_count();
}

void through_hit_rows(Context& context, Transfer const& transfer,
                      FunctionRef<void(Transfer const&)> update) {
  Context::Scope const scope(context);
  auto const& [table, map, values] = transfer;
  Index const count = map.update_count();
  auto const slot_count = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * count)));

  // The first row axis runs over the slots, and the other row axes shrink to one entry.
  int const slot_axis = std::countr_zero(map.row_axes());
  Array first_row = table;
  IndexMap compact_map = map;
  compact_map.bounds = Bounds::skip;
  compact_map.segments = nullptr;
  for (int axis = 0; axis < map.axis_count; ++axis) {
    if (!contains(map.row_axes(), axis)) continue;
    first_row = first_row.slice(axis, 0, 1);
    compact_map.axes[axis] = {};
  }
  Shape shape = first_row.shape;
  shape.extent[slot_axis] = slot_count;
  AxisOrder const slot_order{1, {slot_axis}};

  Array const rows = temporary(context, Type::int64, map.shape, map.index_order());
  Shape one_column{shape.axes, {1, 1, 1, 1, 1, 1, 1}};
  one_column.extent[slot_axis] = slot_count;
  Array const slots = temporary(context, Type::int64, one_column, slot_order);
  resolve_rows(context, rows, table.shape, map, table.stride, vacant);
  fill(context, slots, vacant);
  number_rows(context, rows.as<std::int64_t>(), count, slots.as<std::int64_t>(), slot_count);
  compact_map.axes[slot_axis].indices = rows;

  Array const compact = temporary(context, table.type, shape, memory_order(first_row) + slot_order);
  auto const move = [&](bool inward) {
    with_size(size_of(table.type),
              [&]<class T>(T) { move_rows<T>(context, first_row, compact, slots, inward); });
  };
  move(true);
  update({compact, compact_map, values});
  move(false);
}

} // namespace sporos::detail
