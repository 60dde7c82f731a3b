// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/expr/by_rows.hpp>

#include <sporos/core/overlap.hpp>

#include "core/elementwise.hpp"
#include "expr/tuning.hpp"

#include <algorithm>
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

ByRows::ByRows(Context& context, Extents const& extents, Forms const& forms)
    : context_(context), variables_(std::max(extents.rank, 1)), entries_(extents.size()) {
  for (int v = 0; v < extents.rank; ++v) row_ *= forms.jumps[v] == 0 ? extents.extent[v] : 1;
}

Array ByRows::stand_in(Array const& table, unsigned indexed, bool adds) {
  AxisOrder const columns = memory_order(table, ~indexed);
  Index const bytes = size_of(table.type);
  Index const row_bytes = std::min(row_, size_along(table.shape, columns)) * bytes;
  if (!context_.has_workspace() || indexed == 0 || table.shape.size() == 0 ||
      row_bytes < tuning::sector_bytes)
    return table;
  Index const visits = entries_ / table.shape.size();
  bool const transposes =
      contains(indexed, memory_order(table).axis[0]) && visits >= tuning::transposed_visits;
  // Rows that end in a part of a pack gain nothing: fused-rows of 127 take 2.07 ms either way.
  bool const aligns = context_.limits().is_gpu && table.type == Type::float32 &&
                      row_bytes >= tuning::line_bytes && row_bytes % pack_bytes == 0 &&
                      visits >= tuning::aligned_visits && !has_aligned_rows(table, indexed);
  if (!transposes && !aligns) return table;
  for (StandIn const& known : made_) {
    if (identical(known.table, table) && known.indexed == indexed && known.adds == adds)
      return known.copy;
  }

  Shape padded = table.shape;
  Index& width = padded.extent[columns.axis[0]];
  if (width * bytes >= tuning::sector_bytes)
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

void ByRows::reserve() {
  context_.rehearse([this] { finish(); });
}

void ByRows::finish() {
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
