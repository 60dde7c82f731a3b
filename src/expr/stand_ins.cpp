// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/expr/detail/stand_ins.hpp>

#include <sporos/core/detail/overlap.hpp>
#include <sporos/expr/detail/walk.hpp>

#include "core/elementwise.hpp"
#include "expr/tuning.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sporos::detail::expr {
namespace {

bool has_aligned_rows(Array const& table, AxisSet indexed) {
  AxisOrder const rows = memory_order(table, indexed);
  return reinterpret_cast<std::uintptr_t>(table.data) % pack_bytes == 0 &&
         std::all_of(rows.begin(), rows.end(), [&](int axis) {
           return table.stride[axis] * size_of(table.type) % pack_bytes == 0;
         });
}

} // namespace

StandIns::StandIns(Context& context, Shape const& extents, Forms const& forms)
    : context_(context), variables_(std::max(extents.axes, 1)), entries_(extents.size()) {
  for (int v = 0; v < extents.axes; ++v) row_ *= forms.jumps[v] == 0 ? extents.extent[v] : 1;
}

bool StandIns::rows_pay(Array const& table, unsigned indexed) const {
  AxisOrder const columns = memory_order(table, ~indexed);
  Index const bytes = size_of(table.type);
  Index const row_bytes = std::min(row_, size_along(table.shape, columns)) * bytes;
  if (indexed == 0 || row_bytes < tuning::sector_bytes) return false;
  Index const visits = entries_ / table.shape.size();
  bool const transposes =
      contains(indexed, memory_order(table).axis[0]) && visits >= tuning::transposed_visits;
  // Rows that end in a part of a pack gain nothing: fused-rows of 127 take 2.07 ms either way.
  bool const aligns = context_.limits().is_gpu && table.type == Type::float32 &&
                      row_bytes >= tuning::line_bytes && row_bytes % pack_bytes == 0 &&
                      visits >= tuning::aligned_visits && !has_aligned_rows(table, indexed);
  return transposes || aligns;
}

Array StandIns::stand_in(Array const& table, unsigned indexed, bool adds) {
  Index const cells = table.shape.size();
  if (cells == 0) return table;
  bool const by_rows = rows_pay(table, indexed);
  bool const closes_gaps = adds && entries_ > 2 * cells && facts_of(table).span != cells;
  if (!by_rows && !closes_gaps) return table;
  for (StandIn const& known : made_) {
    if (identical(known.table, table) && known.indexed == indexed && known.adds == adds)
      return known.copy;
  }

  AxisOrder const columns = memory_order(table, ~indexed);
  Index const bytes = size_of(table.type);
  Shape padded = table.shape;
  Index& width = padded.extent[columns.axis[0]];
  // Padding would leave gaps again.
  if (by_rows && width * bytes >= tuning::sector_bytes && (!adds || cells > small_table))
    width = ceil_div(width * bytes, pack_bytes) * pack_bytes / bytes;
  Index const taken = padded.size() * bytes;
  if (bytes_ + taken > tuning::stand_in_budget) return table;
  bytes_ += taken;
  Array other = temporary(context_, table.type, padded, columns + memory_order(table, indexed));
  other.shape = table.shape;
  if (adds) {
    fill(context_, other, -0.0);
  } else {
    copy(context_, other, table);
  }
  made_.push_back({table, indexed, adds, other});
  return other;
}

int StandIns::expect(Array const& cells) {
  added_.push_back(cells);
  return static_cast<int>(added_.size()) - 1;
}

TeamCaches const& StandIns::open(Forms& forms, Shape const& extents, int pack, Strategy strategy,
                                 Loop& loop) {
  for (Forms::AddedTable& table : forms.tables) {
    Array const& cells = added_[table.number];
    Index ends[2] = {};
    for (int const axis : row_major_order(cells.shape))
      ends[cells.stride[axis] > 0 ? 1 : 0] += (cells.shape.extent[axis] - 1) * cells.stride[axis];
    table.lowest = cells.as<std::byte>() + (ends[0] * size_of(cells.type));
    table.highest = cells.as<std::byte>() + (ends[1] * size_of(cells.type));
    table.has_pack_atomics = cells.type == Type::float32;
  }
  DeviceLimits const& device = context_.limits();
  loop = arrange(device, forms, extents, pack, false);
  Destinations& to =
      destinations_.emplace(context_, WriteSettings{.strategy = strategy,
                                                    .workers = cpu_threads(device, loop, pack),
                                                    .team_size = gpu_team_size});
  for (Forms::AddedTable const& table : forms.tables) {
    Array const& cells = added_[table.number];
    // The lanes of a warp spread over a wide row by themselves.
    to.expect(cells,
              {.term = cells.type,
               .terms = entries_,
               .is_exclusive = !table.is_shared,
               .keeps_layout = true,
               .is_even = !table.is_indexed || row_ * size_of(cells.type) >= tuning::sector_bytes});
  }
  for (Forms::AddedTable const& table : forms.tables) {
    *table.writer = to.open(added_[table.number]).writer();
    loop.is_direct = loop.is_direct && table.writer->is_direct();
    loop.is_one_wave = loop.is_one_wave || (table.is_indexed && table.writer->cache.slots > 0);
  }
  loop.scratch_bytes = to.scratch_bytes();
  if (!made_.empty()) context_.rehearse([this] { add_stand_ins(); });
  return to.caches();
}

void StandIns::finish() {
  if (destinations_) destinations_->close();
  add_stand_ins();
}

void StandIns::add_stand_ins() {
  for (auto const& [table, indexed, adds, sums] : made_) {
    if (!adds) continue;
    Context::Scope const scope(context_);
    bool const is_transposed = memory_order(table) != memory_order(sums);
    Array const alike = is_transposed ? temporary_like(context_, table.type, table) : sums;
    if (is_transposed) copy(context_, alike, sums);
    add(context_, table, alike);
  }
}

} // namespace sporos::detail::expr
