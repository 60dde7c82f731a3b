// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/gather_kernels.hpp"
#include "indexing/operations.hpp"

#include <algorithm>
#include <cstdint>

namespace sporos::detail {
namespace {

template <class T, int P>
void gather_panels(Context const& context, Batch const& batch, bool adds) {
  using Kernel = GatherPanels<T, P>;
  Index const packs = batch.width() / P;
  // Lanes lie along the values' fastest axis, unless few updates would leave most of a team idle.
  Index const most_lanes =
      batch.values_are_by_rows()
          ? gpu_team_size / 2
          : std::max<Index>(gpu_team_size / ceil_div(batch.count(), Kernel::steps), 1);
  Index const panels = ceil_div(packs, most_lanes);
  auto const lanes = static_cast<int>(ceil_div(packs, panels));
  int const fitting = gpu_team_size / lanes;
  int const groups = fitting < 32 ? fitting : fitting / 8 * 8; // so that each step starts a sector
  Index const teams = ceil_div(batch.count(), Index{groups} * Kernel::steps);
  // A few columns share the read of the indices. Many would crowd each other out of the cache.
  bool const panels_fastest = batch.values_are_by_rows() || panels <= 4;
  for_each_on_gpu(
      context, "panels", panels * teams * gpu_team_size,
      Kernel{batch, lanes, groups, Divisor(panels_fastest ? panels : teams), panels_fastest, adds});
}

template <class T>
void gather_on_gpu(Context const& context, Batch const& batch, bool adds) {
  constexpr int pack = pack_bytes / std::max<std::size_t>(sizeof(T), 2);
  bool const table_packed = has_packed_rows<T, pack>(batch.table, batch.columns, 0) &&
                            holds_packs<T, pack>(batch.table, batch.row_stride);
  if (table_packed && has_packed_rows<T, pack>(batch.values, batch.columns, 1) &&
      holds_packs<T, pack>(batch.values, batch.value_stride)) {
    gather_panels<T, pack>(context, batch, adds);
  } else if (table_packed && batch.columns.rank == 1 && !batch.values_are_by_rows()) {
    using Kernel = GatherTransposed<T, pack>;
    for_each_on_gpu(context, "transposed",
                    batch.count() * ceil_div(batch.width(), Kernel::packs * pack),
                    Kernel{batch, Divisor(batch.count()), adds});
  } else {
    gather_panels<T, 1>(context, batch, adds);
  }
}

template <bool Adds, class T>
void put_one(T& to, T from) {
  to = Adds ? static_cast<T>(to + from) : from;
}

template <class T, bool Adds>
void gather_rows(Batch const& batch, Index begin, Index end) {
  IndexReader const index = batch.index;
  auto const step = batch.columns.stride[0];
  batch.columns.for_each_stretch(0, batch.width(), [&](Offsets<2> at, Index length) {
    T const* const table = static_cast<T const*>(batch.table) + at[0];
    for (Index k = begin; k < end; ++k) {
      T* const out = static_cast<T*>(batch.values) + (k * batch.value_stride) + at[1];
      Index const row = index(k);
      T const* const in = table + (std::max<Index>(row, 0) * batch.row_stride);
      if (row < 0) {
        for (Index c = 0; !Adds && c < length; ++c) out[c * step[1]] = T{0};
      } else if (step[0] == 1 && step[1] == 1) {
        constexpr Index rows_ahead = 4;
        T const* const later =
            table +
            (std::max<Index>(index(std::min(k + rows_ahead, end - 1)), 0) * batch.row_stride);
        constexpr Index line = 64 / sizeof(T);
        for (Index c = 0; c < std::min(length, 8 * line); c += line) prefetch(later + c);
        for (Index c = 0; c < length; ++c) put_one<Adds>(out[c], in[c]);
      } else {
        for (Index c = 0; c < length; ++c) put_one<Adds>(out[c * step[1]], in[c * step[0]]);
      }
    }
  });
}

template <class T, bool Adds>
void gather_column(Batch const& batch, Index column, Index begin, Index end) {
  auto const at = batch.columns(column);
  T const* const table = static_cast<T const*>(batch.table) + at[0];
  T* const out = static_cast<T*>(batch.values) + at[1];
  Index const row_stride = batch.row_stride;
  Index const stride = batch.value_stride;
  IndexReader const index = batch.index;
  auto const general = [&](Index k) {
    Index const row = index(k);
    if (row >= 0 || !Adds)
      put_one<Adds>(out[k * stride], row >= 0 ? table[row * row_stride] : T{0});
  };
  if (!index.is_plain()) {
    for (Index k = begin; k < end; ++k) general(k);
    return;
  }
  auto const* const rows = static_cast<std::uint32_t const*>(index.data);
  auto const extent = static_cast<std::uint32_t>(index.rule.extent);
  auto const copy = [&](Index table_step, Index out_step) {
    for (Index k = begin; k < end; ++k) {
      if (rows[k] >= extent) [[unlikely]] {
        general(k);
      } else {
        put_one<Adds>(out[k * out_step], table[rows[k] * table_step]);
      }
    }
  };
  row_stride == 1 && stride == 1 ? copy(1, 1) : copy(row_stride, stride);
}

template <class T, bool Adds>
void gather_on_cpu(Context const& context, Batch const& batch) {
  Index const count = batch.count();
  Index const width = batch.width();
  if (width > 4 && !batch.values_are_by_rows()) {
    for_each_run(context, "down_columns", count * width, 1, [&](Index begin, Index end) {
      for (Index column = begin / count; column * count < end; ++column) {
        gather_column<T, Adds>(batch, column, std::max<Index>(begin - (column * count), 0),
                               std::min(end - (column * count), count));
      }
    });
    return;
  }
  for_each_run(context, "along_rows", count, width, [&](Index begin, Index end) {
    if (width > 4) return gather_rows<T, Adds>(batch, begin, end);
    Index const block = width == 1 ? count : 256; // so that narrow rows stay in the cache
    for (Index first = begin; first < end; first += block) {
      for (Index column = 0; column < width; ++column) {
        gather_column<T, Adds>(batch, column, first, std::min(first + block, end));
      }
    }
  });
}

template <class T>
void gather_batch(Context const& context, Batch const& batch, bool adds) {
  if (context.limits().is_gpu) {
    gather_on_gpu<T>(context, batch, adds);
  } else if (adds) {
    gather_on_cpu<T, std::floating_point<T>>(context, batch);
  } else {
    gather_on_cpu<T, false>(context, batch);
  }
}

void gather_batches(Context& context, Transfer const& transfer, Flow flow) {
  Type const type = transfer.table.type;
  for_each_batch(context, transfer, type, flow, [&](Batch const& batch, Flow how) {
    switch (size_of(type)) {
    case 1: return gather_batch<std::uint8_t>(context, batch, false);
    case 2: return gather_batch<std::uint16_t>(context, batch, false);
    case 4: return gather_batch<float>(context, batch, how == Flow::adds);
    default: return gather_batch<double>(context, batch, how == Flow::adds);
    }
  });
}

} // namespace

void gather_from(Context& context, Transfer const& transfer, Flow flow) {
  auto const& [table, map, values] = transfer;
  if (is_complex(table.type)) {
    gather_from(context, {table.as_reals(), map.as_reals(), values.as_reals()}, flow);
    return;
  }
  Index const width = panel_width(problem_of(transfer, size_of(table.type)), context.limits());
  if (width == 0) {
    gather_batches(context, transfer, flow);
    return;
  }
  for_each_panel(transfer, width, [&](Transfer panel) {
    Context::Scope const scope(context);
    Array const by_rows =
        temporary(context, table.type, panel.table.shape, order_by_rows(panel.table, panel.map));
    copy(context, by_rows, panel.table);
    panel.table = by_rows;
    gather_batches(context, panel, flow);
  });
}

} // namespace sporos::detail
