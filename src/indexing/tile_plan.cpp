// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/indexing/detail/tile_plan.hpp>

#include <sporos/indexing/plan.hpp>

#include "core/elementwise.hpp"
#include "core/sort.hpp"
#include "indexing/bind.hpp"
#include "indexing/plan_data.hpp"

#include <bit>
#include <memory>
#include <mutex>

namespace sporos::detail {
namespace {

/// Reads a plan's indices in row-major order.
struct PlannedRows {
  Grid<1> grid;
  std::uint32_t const* indices;
  std::uint32_t mask;

  KOKKOS_FUNCTION std::uint32_t operator()(Index update) const {
    return indices[grid(update)[0]] & mask;
  }
};

/// The updates' numbers by tile, then by row, then in their own order.
std::uint32_t const* sort_within_tiles(Context& context, PlannedRows const& rows, Index extent,
                                       int tile_size) {
  Index const count = rows.grid.size;
  auto const bits = [](Index most) { return static_cast<int>(std::bit_width(most | 1ULL)); };
  KeyedValues const pairs{context.take<std::uint32_t>(count), context.take<std::uint32_t>(count)};
  for_each(
      context, "tile_rows", count, KOKKOS_LAMBDA(Index i) {
        pairs.keys[i] = rows(i);
        pairs.values[i] = static_cast<std::uint32_t>(i);
      });
  KeyedValues const by_row = stable_sort(context, pairs, count, bits(extent));
  for_each(
      context, "tile_numbers", count,
      KOKKOS_LAMBDA(Index i) { by_row.keys[i] = by_row.values[i] / tile_size; });
  return stable_sort(context, by_row, count, bits(count / tile_size)).values;
}

std::shared_ptr<TileData> build_tiles(Context& context, PlanData const& plan, int tile_size) {
  Context::Scope const scope(context);
  Selector const& selector = plan.selectors.list[0];
  Shape const& shape = selector.indices.shape;
  PlannedRows const rows{{shape, row_major_order(shape), {selector.indices.stride}},
                         selector.indices.as<std::uint32_t>(),
                         selector.mask};
  Index const count = shape.size();
  Index const tile_count = ceil_div(count, tile_size);
  std::uint32_t const* const order =
      sort_within_tiles(context, rows, plan.extents.extent[0], tile_size);

  auto* const started = context.take<std::uint32_t>(count); // groups, up to and with each place
  scan(
      context, "tile_groups", count, KOKKOS_LAMBDA(Index i, std::uint32_t& sum, bool is_final) {
        sum += i % tile_size == 0 || rows(order[i]) != rows(order[i - 1]) ? 1 : 0;
        if (is_final) started[i] = sum;
      });
  std::uint32_t groups = 0;
  context.download(&groups, started + count - 1, sizeof(groups));

  auto built = std::make_shared<TileData>();
  built->storage = plan.allocator(context, "sporos::Plan::tiles",
                                  (4 * (tile_count + 1)) + (2 * (count + groups)));
  auto* const first = static_cast<std::uint32_t*>(built->storage.memory.get());
  auto* const places = reinterpret_cast<std::uint16_t*>(first + tile_count + 1);
  auto* const ends = places + count;
  auto* const group_rows = context.take<std::uint32_t>(groups);
  for_each(
      context, "store_tiles", count, KOKKOS_LAMBDA(Index i) {
        std::uint32_t const group = started[i] - 1;
        auto const place = static_cast<std::uint16_t>(i % tile_size);
        places[order[i]] = place;
        if (place == 0) first[i / tile_size] = group;
        if (i + 1 == count) first[tile_count] = group + 1;
        if (i + 1 < count && started[i + 1] == started[i]) return;
        ends[group] = place + 1;
        group_rows[group] = rows(order[i]);
      });

  Array const indices{group_rows, Type::uint32, {2, {groups, 1}}, {1, 1}, {}};
  Array const model{nullptr, Type::float32, {2, {plan.extents.extent[0], 1}}, {1, 1}, {}};
  build_plan(context, built->sums, plan.allocator, model, selection_of(indices), Bounds::skip);
  built->tiles = {places, first, ends, groups, built->sums.get()};
  return built;
}

} // namespace

TilePlan tiles_of(Context& context, PlanData const& plan, int updates) {
  if (plan.selectors.list[0].indices.shape.size() == 0) return {};
  std::scoped_lock const lock(plan.mutex);
  auto found = plan.tiles.find(updates);
  if (found == plan.tiles.end())
    found = plan.tiles.emplace(updates, build_tiles(context, plan, updates)).first;
  return found->second->tiles;
}

void add_group_sums(Context& context, Array const& target, TilePlan const& tiles,
                    Array const& sums) {
  if (tiles.groups == 0) return;
  run_scatter(context, target, selection_of(*tiles.sums), sums, {.bounds = Bounds::skip});
}

} // namespace sporos::detail
