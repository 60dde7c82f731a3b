// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/batch.hpp"

#include "core/elementwise.hpp"
#include "indexing/resolve.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <optional>

namespace sporos::detail {
namespace {

/// The stride of which the offset of every row is a multiple.
Index common_row_stride(Array const& table, IndexMap const& map) {
  Index stride = 0;
  for (int const axis : row_major_order(table.shape, map.row_axes())) {
    stride = std::gcd(stride, table.stride[axis]);
  }
  return stride > 0 ? stride : 1;
}

/// Sets the batch to read the user's own indices, where that is possible.
bool use_own_indices(Batch& batch, Transfer const& transfer, AxisOrder const& updates) {
  AxisSet const row_axes = transfer.map.row_axes();
  if (!std::has_single_bit(row_axes)) return false;
  int const axis = std::countr_zero(row_axes);
  IndexMap::Axis const& indexed = transfer.map.axes[axis];
  AxisRule const rule(transfer.table.shape.extent[axis], indexed.origin, transfer.map.bounds,
                      indexed.indices.type);
  auto const stride = update_stride(indexed.indices, updates);
  if (!stride || !IndexReader::can_read(indexed.indices.type, rule)) return false;
  batch.index = IndexReader(indexed.indices.data, indexed.indices.type, transfer.map.update_count(),
                            *stride, rule, indexed.mask);
  batch.row_stride = transfer.table.stride[axis];
  return true;
}

void use_resolved_rows(Context& context, Batch& batch, Transfer const& transfer,
                       AxisOrder const& updates) {
  batch.row_stride = common_row_stride(transfer.table, transfer.map);
  PerAxis weights = transfer.table.stride;
  for (Index& weight : weights) weight /= batch.row_stride;
  Index const rows = addressable_rows(transfer.table, transfer.map);
  Type const type = rows <= INT32_MAX ? Type::int32 : Type::int64;
  Array const resolved = temporary(context, type, transfer.map.shape, updates);
  resolve_rows(context, resolved, transfer.table.shape, transfer.map, weights, -1);
  batch.index = IndexReader(resolved.data, type, transfer.map.update_count(), 1,
                            AxisRule(rows, 0, Bounds::skip, type));
}

} // namespace

bool Batch::table_is_by_rows() const {
  return width() > 1 && std::abs(columns.stride[0][0]) < row_stride;
}

bool Batch::values_are_by_rows() const {
  if (values == nullptr || value_stride == 0) return table_is_by_rows();
  return width() > 1 && columns.stride[0][1] < value_stride;
}

bool has_packed_columns(Batch const& batch, Index value_bytes) {
  Index const alignment = std::min<Index>(pack_bytes, updates_per_load * value_bytes);
  bool packed = batch.values != nullptr && batch.value_stride == 1 &&
                batch.value_spacing * value_bytes % alignment == 0 &&
                reinterpret_cast<std::uintptr_t>(batch.values) % alignment == 0;
  for (int axis = 0; axis < batch.columns.rank; ++axis) {
    packed = packed && batch.columns.stride[axis][1] * value_bytes % alignment == 0;
  }
  return packed;
}

std::optional<Index> update_stride(Array const& array, AxisOrder const& updates) {
  Grid<1> const grid(array.shape, updates, {array.stride});
  return grid.rank == 1 ? std::optional(grid.stride[0][0]) : std::nullopt;
}

bool is_fastest_along(Array const& array, AxisSet dims) {
  AxisOrder const order = memory_order(array);
  return order.count > 0 && contains(dims, order.axis[0]);
}

Index batch_limit(DeviceLimits const& device) {
  return device.is_gpu ? tuning::gpu_batch : tuning::cpu_batch;
}

Index addressable_rows(Array const& table, IndexMap const& map) {
  Index last = 0;
  for (int const axis : row_major_order(table.shape, map.row_axes())) {
    last += (table.shape.extent[axis] - 1) * table.stride[axis];
  }
  return (last / common_row_stride(table, map)) + 1;
}

Grid<2> columns_of(Transfer const& transfer) {
  Array table = transfer.values;
  table.stride = transfer.map.strides_by_dim(transfer.table.stride);
  return {table.shape,
          memory_order(table, transfer.map.column_dims()),
          {table.stride, transfer.values.stride}};
}

void for_each_batch(Context& context, Transfer const& transfer, Type type, Flow flow,
                    FunctionRef<void(Batch const&, Flow)> kernel) {
  Array const& values = transfer.values;
  IndexMap const& map = transfer.map;
  AxisOrder const updates =
      values.on_host ? map.index_order() : memory_order(values, map.update_dims);
  AxisOrder const columns = memory_order(values, map.column_dims());
  bool const can_flow = flow != Flow::adds || type == Type::float32 || type == Type::float64;
  bool const own_values = values.on_host || (can_flow && same_bits(values.type, type) &&
                                             update_stride(values, updates));

  auto const run = [&](Batch& batch, Transfer const& part, Flow how) {
    batch.table = part.table.data;
    batch.columns = columns_of(part);
    if (part.values.on_host) {
      batch.constant = bits_as<std::uint64_t>(type, part.values, 0);
    } else {
      batch.values = part.values.data;
      batch.value_stride = update_stride(part.values, updates).value_or(0);
    }
    kernel(batch, how);
  };
  if (Batch batch; own_values && use_own_indices(batch, transfer, updates)) {
    run(batch, transfer, flow);
    return;
  }

  bool const by_rows = is_fastest_along(values, map.column_dims());
  AxisOrder const cut = own_values ? updates : columns + updates;
  for_each_box(map.shape, cut, batch_limit(context.limits()), [&](Region const& box) {
    Context::Scope const scope(context);
    Transfer part = transfer.part(box);
    Batch batch;
    if (!use_own_indices(batch, part, updates)) use_resolved_rows(context, batch, part, updates);
    if (own_values) {
      run(batch, part, flow);
      return;
    }
    Array const own = part.values;
    part.values =
        temporary(context, type, own.shape, by_rows ? columns + updates : updates + columns);
    if (flow == Flow::reads) copy(context, part.values, own);
    run(batch, part, flow == Flow::adds ? Flow::writes : flow);
    if (flow == Flow::writes) copy(context, own, part.values);
    if (flow == Flow::adds) add(context, own, part.values);
  });
}

} // namespace sporos::detail
