// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/core/backend/pack.hpp>
#include <sporos/expr/detail/tiling.hpp>

#include "expr/tuning.hpp"
#include "expr/variables.hpp"

#include <algorithm>

namespace sporos::detail::expr {
namespace {

/// Where scratch leaves room for few teams, each is larger.
int team_for(DeviceLimits const& device, Index scratch_bytes) {
  int const factor = scratch_bytes > scratch_share(device, 2)   ? 4
                     : scratch_bytes > scratch_share(device, 3) ? 2
                                                                : 1;
  static_assert(4 * tuning::tile_threads <= resident_tile_threads);
  return std::min(factor * tuning::tile_threads, device.threads_per_team);
}

} // namespace

std::optional<Tiling> tiling_for(DeviceLimits const& device, Index batch, Index batch_stride,
                                 Index rows, Index columns, Index inner, int bytes) {
  Index const room = tile_bytes / bytes;
  if (std::max({rows, columns, inner}) > room) return {};
  Index const pack = Index{pack_bytes} / bytes;
  bool const interleaves = device.is_gpu && batch_stride == 1;
  // Lanes that are a whole number of lines apart would wait for one bank. Where the matrices
  // interleave, lanes lie along all three axes, and no pack is contiguous.
  auto const padded = [&](Index size) {
    if (interleaves) return size | 1;
    return size > 0 && size * bytes % tuning::line_bytes == 0 ? size + pack : size;
  };
  Index const width = interleaves ? padded(columns) : columns;
  Index const row_steps[] = {padded(inner), width, width};
  Index const sizes[] = {padded(rows * row_steps[0]), padded(inner * width), padded(rows * width)};
  auto const fitting = [&](Index elements) {
    return (elements - (3 * pack)) / (sizes[0] + sizes[1] + sizes[2]);
  };
  if (fitting(room) == 0) return {};

  Index matrices = std::clamp<Index>(tuning::tile_threads * tile_packs * pack / (rows * columns), 1,
                                     fitting(room));
  if (interleaves) {
    Index const most = fitting((scratch_share(device, 1) - scratch_padding) / bytes);
    Index wanted = tuning::interleaved_bytes / bytes;
    while (wanted > 1 && wanted > most) wanted /= 2;
    matrices = std::max(matrices, wanted);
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
  tiling.threads = device.is_gpu ? team_for(device, Index{tiling.elements} * bytes) : 1;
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
