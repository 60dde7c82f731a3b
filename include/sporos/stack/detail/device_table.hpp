// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <sporos/core/config.hpp>
#include <sporos/stack/detail/member_table.hpp>
#include <type_traits>
#include <utility>

// The side of a stack that runs in the user's kernel.

namespace sporos::detail::stack {

template <class T>
concept Subscript = std::integral<T> || std::is_enum_v<T>;

/// Finds a slot's record.
template <int StackRank, int MemberRank>
class DeviceTable {
public:
  DeviceTable() = default;

  /// For records like those of a stack of this shape, which the caller keeps alive.
  DeviceTable(Index const* records, Shape const& shape) : records_(records) {
    Shape const numbering = numbering_of(shape);
    for (int axis = 0; axis < StackRank; ++axis) {
      extent_[axis] = shape.extent[axis];
      pitch_[axis] = numbering.extent[axis];
    }
  }

  explicit DeviceTable(MemberTable const& table)
      : DeviceTable(table.device_records(), table.shape()) {
    block_ = table.block();
  }

  KOKKOS_FUNCTION static constexpr int rank() { return StackRank; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index extent(int axis) const {
    return axis < StackRank ? extent_[axis] : 1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index size() const {
    Index product = 1;
    for (Index const extent : extent_) product *= extent;
    return product;
  }

  template <class... I>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index const* record(I... position) const {
    static_assert(sizeof...(I) == StackRank && (Subscript<I> && ...),
                  "sporos: a slot takes one integer for each axis of the stack");
    Index const at[] = {static_cast<Index>(position)...};
    Index slot = 0;
    for (int axis = 0; axis < StackRank; ++axis) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
      if (at[axis] < 0 || at[axis] >= extent_[axis])
        Kokkos::abort("sporos: a kernel names a slot outside its stack");
#endif
      slot = (slot * pitch_[axis]) + at[axis];
    }
    return records_ + (slot * record_size(MemberRank));
  }

private:
  Index const* records_ = nullptr;
  Index extent_[StackRank] = {};
  Index pitch_[StackRank] = {};
  SharedBlock block_;
};

/// The extents and strides of a record, in registers.
template <int Rank>
class MemberShape {
public:
  MemberShape() = default;

  KOKKOS_FORCEINLINE_FUNCTION explicit MemberShape(Index const* record) {
    for (int axis = 0; axis < Rank; ++axis) {
      extent_[axis] = record[1 + (2 * axis)];
      stride_[axis] = record[2 + (2 * axis)];
    }
  }

  KOKKOS_FUNCTION static constexpr int rank() { return Rank; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index extent(int axis) const {
    return axis < Rank ? extent_[axis] : 1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int extent_int(int axis) const {
    return static_cast<int>(extent(axis));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index stride(int axis) const { return stride_[axis]; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index size() const {
    Index product = 1;
    for (Index const extent : extent_) product *= extent;
    return product;
  }

protected:
  template <class... I>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index offset(I... position) const {
    static_assert((Subscript<I> && ...), "sporos: a member is indexed by integers; read between "
                                         "its pixels with sporos::interpolate");
    static_assert(sizeof...(I) == Rank, "sporos: give one index for each axis of the member");
    Index const at[] = {static_cast<Index>(position)...};
    Index sum = 0;
    for (int axis = 0; axis < Rank; ++axis) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
      if (at[axis] < 0 || at[axis] >= extent_[axis])
        Kokkos::abort("sporos: a kernel names an element outside its member");
#endif
      sum += at[axis] * stride_[axis];
    }
    return sum;
  }

private:
  Index extent_[Rank] = {};
  Index stride_[Rank] = {};
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* address_in(Index const* record) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a record holds its address as a word
  return reinterpret_cast<T*>(static_cast<std::uintptr_t>(record[0]));
}

template <class Shaped, std::size_t... K>
KOKKOS_FUNCTION Kokkos::LayoutStride strided_layout(Shaped const& shaped,
                                                    std::index_sequence<K...> /*two an axis*/) {
  return Kokkos::LayoutStride(
      static_cast<std::size_t>(K % 2 == 0 ? shaped.extent(K / 2) : shaped.stride(K / 2))...);
}

} // namespace sporos::detail::stack
