// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

#include "core/grid.hpp"
#include "indexing/index_map.hpp"
#include <sporos/core/detail/function_ref.hpp>
#include <sporos/core/detail/index_reader.hpp>

#include <cstdint>
#include <optional>

namespace sporos::detail {

/// The one form that scatter and gather kernels see. Update `k` pairs, for each column `c`,
///
///     table[index(k) * row_stride + columns(c)[0]]  and  values[k * value_stride + columns(c)[1]].
struct Batch {
  IndexReader index;
  void* table = nullptr;
  Index row_stride = 0;
  void* values = nullptr; ///< null if every value is `constant`
  Index value_stride = 0;
  Index value_spacing = 0; ///< between the numbers of a value, if that is a pack
  Grid<2> columns;
  std::uint64_t constant = 0; ///< the value's bits

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index count() const { return index.count; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index rows() const { return index.rule.extent; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index width() const { return columns.size; }

  /// Whether an update's columns lie closer together than consecutive updates.
  [[nodiscard]] bool table_is_by_rows() const;
  [[nodiscard]] bool values_are_by_rows() const;

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T constant_as() const {
    T value;
    SPOROS_MEMCPY(static_cast<void*>(&value), &constant, sizeof(T) < 8 ? sizeof(T) : 8);
    return value;
  }

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T value(Index offset) const {
    return values != nullptr ? static_cast<T const*>(values)[offset] : constant_as<T>();
  }
};

/// Whether `updates_per_load` consecutive values of a column make an aligned pack.
bool has_packed_columns(Batch const& batch, Index value_bytes);

/// Whether the columns come in aligned packs of `P`, in array `n` of the grid, from `data` on.
template <class T, int P>
bool has_packed_rows(void const* data, Grid<2> const& columns, int n) {
  bool packed =
      columns.stride[0][n] == 1 && columns.extent[0].value() % P == 0 && holds_packs<T, P>(data);
  for (int axis = 1; axis < columns.rank; ++axis) {
    packed = packed && holds_packs<T, P>(data, columns.stride[axis][n]);
  }
  return packed;
}

/// What a batch's kernel does with its values.
enum class Flow : std::uint8_t { reads, writes, adds };

/// Presents a transfer as batches whose values have `type`. A plain index View with values of that
/// type is one batch, in place. Anything else goes through buffers of a bounded size, so an outer
/// product of indices is never stored whole. A kernel is asked to add only `float` or
/// `double` in place. Otherwise it writes a buffer, which is then added for it.
void for_each_batch(Context& context, Transfer const& transfer, Type type, Flow flow,
                    FunctionRef<void(Batch const&, Flow)> kernel);

/// How many elements a buffer may hold.
Index batch_limit(DeviceLimits const& device);

/// How many rows a batch of this table has. Rows over several axes count the gaps between them too.
Index addressable_rows(Array const& table, IndexMap const& map);

/// The columns of a transfer, with the table's strides and then those of the values.
Grid<2> columns_of(Transfer const& transfer);

/// The stride between updates, if they are equally spaced in `array`.
std::optional<Index> update_stride(Array const& array, AxisOrder const& updates);

/// Whether a dim of `dims` has the smallest stride.
bool is_fastest_along(Array const& array, AxisSet dims);

} // namespace sporos::detail
