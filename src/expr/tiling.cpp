// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/core/backend/pack.hpp>
#include <sporos/expr/detail/tiling.hpp>

#include "expr/tuning.hpp"
#include "expr/variables.hpp"

#include <algorithm>

namespace sporos::detail::expr {

std::optional<Tiling> tiling_for(DeviceLimits const& device, Index batch, Index batch_stride,
                                 Index rows, Index columns, Index inner, int bytes) {
  Index const room = tile_bytes / bytes;
  if (std::max({rows, columns, inner}) > room) return {};
  Index const pack = Index{pack_bytes} / bytes;
  // Lanes that are a whole number of lines apart would wait for one bank.
  auto const padded = [&](Index size) {
    return size > 0 && size * bytes % tuning::line_bytes == 0 ? size + pack : size;
  };
  Index const row_steps[] = {padded(inner), columns, columns};
  Index const sizes[] = {padded(rows * row_steps[0]), padded(inner * columns),
                         padded(rows * columns)};
  auto const fitting = [&](Index elements) {
    return (elements - (3 * pack)) / (sizes[0] + sizes[1] + sizes[2]);
  };
  if (fitting(room) == 0) return {};

  Index matrices =
      std::clamp<Index>(tile_threads * tile_packs * pack / (rows * columns), 1, fitting(room));
  // Where the matrices interleave, a tile needs enough of them to use the sectors that it reads.
  if (device.is_gpu && batch_stride == 1) {
    Index const most = fitting(scratch_share(device, 2) / bytes);
    matrices = std::max(matrices, std::min(tuning::sector_bytes / bytes, most));
  }
  if (matrices > pack) matrices -= matrices % pack; // so that each tile begins aligned
  matrices = std::min(matrices, batch);

  Tiling tiling{};
  tiling.rows = static_cast<int>(rows);
  tiling.columns = static_cast<int>(columns);
  tiling.inner = static_cast<int>(inner);
  tiling.tiles = ceil_div(batch, matrices);
  tiling.matrices[0] = static_cast<int>(matrices);
  tiling.matrices[1] = static_cast<int>(batch - ((tiling.tiles - 1) * matrices));
  int i = 0;
  for (Tiling::Part* const part : {&tiling.a, &tiling.b, &tiling.product}) {
    *part = {tiling.elements, static_cast<int>(sizes[i]), static_cast<int>(row_steps[i])};
    tiling.elements += static_cast<int>(ceil_div(sizes[i++] * matrices, pack) * pack);
  }
  tiling.row_groups = Divisor(ceil_div(rows, block_rows));
  tiling.column_groups = Divisor(ceil_div(columns, block_columns));
  return tiling;
}

std::optional<Boxes> arrange_tile(DeviceLimits const& device, Forms& forms, Tiling const& tiling,
                                  Loop const& tiles, Index rows, Index columns, int pack) {
  if (rows == 0 || columns == 0) return Boxes{};
  Shape full{3, {columns, rows, tiling.matrices[0]}};
  Shape all = full;
  for (int v = 0; all.axes < forms.list.back().variables; ++v)
    all.extent[all.axes++] = tiles.extent[v].value();
  if (device.is_gpu && !are_offsets_narrow(forms, all)) return {};

  Shape last{3, {columns, rows, tiling.matrices[1]}};
  Order const order = order_in_memory(forms, full, false);
  reorder(forms, 3, order);
  reorder(full, order);
  reorder(last, order);
  // In scratch the matrix is the slowest variable, so what merges does so for the last tile too.
  unsigned const continued = continuations(forms, full, 0, 3);
  merge(full, continued);
  merge(last, continued);
  bool const is_spread = device.is_gpu && !are_packs_aligned(forms, full, pack);
  auto const box = [&](Shape const& extents) {
    Index const packs = ceil_div(extents.extent[0], pack);
    return Box{static_cast<int>(packs * extents.extent[1] * extents.extent[2]),
               static_cast<int>(extents.extent[0]), Divisor(packs), Divisor(extents.extent[1]),
               is_spread};
  };
  return Boxes{{box(full), box(last)}};
}

} // namespace sporos::detail::expr
