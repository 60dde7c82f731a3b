// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/stack/detail/device_table.hpp>
#include <utility>

namespace sporos {

/// One member of a stack, in a kernel. It is indexed like a View, and owns nothing.
template <class DataType, class Space>
class DeviceMember : public detail::stack::MemberShape<Kokkos::View<DataType, Space>::rank()> {
  using Shaped = detail::stack::MemberShape<Kokkos::View<DataType, Space>::rank()>;

public:
  using view_type = Kokkos::View<DataType, Kokkos::LayoutStride, Space, Kokkos::MemoryUnmanaged>;
  using value_type = typename view_type::value_type;

  DeviceMember() = default;

  KOKKOS_FORCEINLINE_FUNCTION explicit DeviceMember(Index const* record)
      : Shaped(record), data_(detail::stack::address_in<value_type>(record)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION value_type* data() const { return data_; }

  template <class... I>
  KOKKOS_FORCEINLINE_FUNCTION value_type& operator()(I... position) const {
    return data_[this->offset(position...)];
  }

  /// For code that needs a View, such as `Kokkos::subview`.
  [[nodiscard]] KOKKOS_FUNCTION view_type view() const {
    if (data_ == nullptr) return {};
    return view_type(data_, detail::stack::strided_layout(
                                *this, std::make_index_sequence<2 * Shaped::rank()>{}));
  }

private:
  value_type* data_ = nullptr;
};

/// A whole stack as one kernel argument: `images(i, j)(row, col)`. It sees the members that the
/// stack holds when the kernel runs, and keeps them alive. Its extents stay those of its making; a
/// slot that a resize has removed is empty.
template <class DataType, int Rank, class Space>
class DeviceStack : public detail::stack::DeviceTable<Rank, Kokkos::View<DataType, Space>::rank()> {
public:
  using detail::stack::DeviceTable<Rank, Kokkos::View<DataType, Space>::rank()>::DeviceTable;

  template <class... I>
  KOKKOS_FORCEINLINE_FUNCTION DeviceMember<DataType, Space> operator()(I... position) const {
    return DeviceMember<DataType, Space>(this->record(position...));
  }
};

} // namespace sporos
