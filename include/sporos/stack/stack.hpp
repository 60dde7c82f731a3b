// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/overlap.hpp>
#include <sporos/core/detail/packed_members.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/stack/detail/slot_table.hpp>
#include <sporos/stack/interpolate.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace sporos {

/// A View of Views: `Rank` axes of slots, each holding a member with extents of its own.
/// Copies of a stack share it. `device()` is what a kernel captures.
template <class DataType, int Rank = 1,
          MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Stack : public detail::stack::SlotTable<Rank, Space> {
  using SlotTable = detail::stack::SlotTable<Rank, Space>;
  using Storage = detail::stack::Storage;

public:
  using IsStack = void;
  using member_type = Kokkos::View<DataType, Kokkos::LayoutStride, Space>;
  using value_type = typename member_type::value_type;
  using device_type = DeviceStack<DataType, Rank, Space>;
  using typename SlotTable::Slot;
  static constexpr int member_rank = static_cast<int>(member_type::rank());

  static_assert(member_rank >= 1 && member_rank <= max_rank,
                "sporos: the members of a stack have 1 to 6 axes");
  static_assert(Value<value_type> || std::is_trivially_copyable_v<value_type>,
                "sporos: the elements of a stack must be trivially copyable");

  /// A stack of no slots.
  Stack() : Stack(std::string()) {}
  explicit Stack(std::string label) : SlotTable(std::move(label), format()) {}

  /// A stack of empty slots.
  template <detail::stack::Subscript... Extents>
  Stack(std::string label, Extents... extents) : Stack(std::move(label)) {
    this->resize(typename Space::execution_space(), extents...);
  }

  /// Copies `image` into a slot, from any memory space and layout, converting its numbers.
  template <ExecutionSpace Exec, class View>
  void set(Exec const& exec, Slot const& slot, View const& image) const {
    using namespace detail::stack;
    require_member<View>();
    using From = typename View::non_const_value_type;
    if constexpr (!std::same_as<From, std::remove_const_t<value_type>>) {
      static_assert(Value<From> && Value<value_type>,
                    "sporos::Stack::set converts only between numbers");
      detail::require_convertible<member_type, View>();
      static_assert(parts_of<From> == parts_of<value_type>,
                    "sporos::Stack::set cannot make complex numbers of real ones");
    }
    detail::Context const context = SlotTable::call("Stack::set", exec);
    detail::Array const from = describe_member(image);
    Index const number = locate(context, slot, from);
    MemberTable& table = this->table();
    if (table.owns_one_like(number, from) && held(number).use_count() == 1 &&
        !detail::overlap(table.member(number), from)) {
      copy_from<typename View::memory_space>(exec, context, table.member(number), from);
      return;
    }
    member_type const member = allocate(exec, number, from.shape);
    copy_from<typename View::memory_space>(exec, context, describe_member(member), from);
    hold(context, number, member, Storage::own);
  }

  /// Puts `view` itself into a slot. An unmanaged one must outlive its time there.
  template <ExecutionSpace Exec, class View>
  void adopt(Exec const& exec, Slot const& slot, View const& view) const {
    require_member<View>();
    static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::assignable &&
                      std::convertible_to<typename View::value_type*, value_type*>,
                  "sporos::Stack::adopt needs a View of the stack's element type and memory "
                  "space; set copies from others");
    detail::Context const context = SlotTable::call("Stack::adopt", exec);
    Index const number = locate(context, slot, detail::stack::describe_member(view));
    hold(context, number, member_type(view),
         view.use_count() > 0 ? Storage::shared : Storage::borrowed);
  }

  /// The member in a slot. It shares the storage, and keeps it alive.
  [[nodiscard]] member_type get(Slot const& slot) const {
    Index const number = this->table().locate("Stack::get", slot.at);
    return this->table().owner(number) != nullptr ? held(number) : member_type();
  }

  /// What a kernel captures. It shares the members, and stays valid whatever becomes of the stack.
  [[nodiscard]] device_type device() const { return device_type(this->table()); }

  /// Gives this stack the slots of `model`, with uninitialised members of the same extents.
  template <ExecutionSpace Exec>
  void allocate_like(Exec const& exec, detail::stack::MemberTable const& model) const {
    detail::Context const context = SlotTable::call("zeros_like", exec);
    this->table().resize(context, model.shape().extent);
    for (Index number = 0, count = model.slot_numbers(); number < count; ++number) {
      if (model.owner(number) == nullptr) continue;
      hold(context, number, allocate(exec, number, model.member(number).shape), Storage::own);
    }
  }

private:
  static detail::stack::Format format() {
    using namespace detail::stack;
    if constexpr (Value<value_type>) {
      return {member_rank, detail::type_of<PartOf<value_type>>, parts_of<value_type>};
    } else {
      return {member_rank, detail::Type::uint8, sizeof(value_type)};
    }
  }

  template <class View>
  static constexpr void require_member() {
    static_assert(Kokkos::is_view_v<View>, "sporos: a member of a stack is a View");
    static_assert(static_cast<int>(View::rank()) == member_rank,
                  "sporos: the View must have the rank of the stack's members");
  }

  [[nodiscard]] Index locate(detail::Context const& context, Slot const& slot,
                             detail::Array const& image) const {
    detail::PerAxis fixed{};
    for (int axis = static_cast<int>(member_type::rank_dynamic()); axis < member_rank; ++axis) {
      fixed[axis] = static_cast<Index>(member_type::static_extent(axis));
    }
    detail::stack::require_fixed_extents(context.function(), this->table(), image, fixed);
    return this->table().locate(context.function(), slot.at);
  }

  [[nodiscard]] member_type const& held(Index number) const {
    return *static_cast<member_type const*>(this->table().owner(number));
  }

  void hold(detail::Context const& context, Index number, member_type const& member,
            Storage storage) const {
    auto owner = detail::allocating(context.function(), sizeof(member_type),
                                    [&] { return std::make_shared<member_type>(member); });
    this->table().replace(context, number, detail::stack::describe_member(member), std::move(owner),
                          storage);
  }

  /// An uninitialised, row-major member.
  template <class Exec>
  [[nodiscard]] member_type allocate(Exec const& exec, Index number,
                                     detail::Shape const& shape) const {
    Index record[detail::stack::record_size(member_rank)] = {};
    Index stride = 1;
    for (int axis = member_rank - 1; axis >= 0; --axis) {
      record[1 + (2 * axis)] = shape.extent[axis];
      record[2 + (2 * axis)] = stride;
      stride *= std::max<Index>(shape.extent[axis], 1);
    }
    std::string const label = this->table().allocation_label(number);
    return detail::allocating(label.c_str(), stride * sizeof(value_type), [&] {
      return Kokkos::View<typename member_type::non_const_data_type, Kokkos::LayoutStride, Space>(
          Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label),
          detail::stack::strided_layout(detail::stack::MemberShape<member_rank>(record),
                                        std::make_index_sequence<std::size_t{2} * member_rank>{}));
    });
  }
};

/// Sets every element of every member to `value`: an element, or one number for all its entries.
template <ExecutionSpace Exec, class DataType, int Rank, class Space, class T>
void fill(Exec const& exec, Stack<DataType, Rank, Space> const& stack, T const& value) {
  using Item = typename Stack<DataType, Rank, Space>::value_type;
  static_assert(detail::can_access<Exec, Space>,
                "sporos: the stack is not accessible from the execution space");
  static_assert(!std::is_const_v<Item>, "sporos::fill cannot write a stack of const elements");
  std::remove_const_t<Item> item{};
  if constexpr (Value<Item> && detail::LeafNumber<T>) {
    auto* const leaves = reinterpret_cast<Leaf<Item>*>(&item);
    std::fill_n(leaves, leaf_count<Item>, static_cast<Leaf<Item>>(value));
  } else {
    item = value;
  }
  detail::stack::fill_members(detail::Context("fill", exec), stack.table(), &item);
}

/// A new stack whose members have the extents of those of `stack`, and hold zeros.
template <ExecutionSpace Exec, class DataType, int Rank, class Space>
auto zeros_like(Exec const& exec, Stack<DataType, Rank, Space> const& stack) {
  using Member = typename Stack<DataType, Rank, Space>::member_type;
  Stack<typename Member::non_const_data_type, Rank, Space> zeros("zeros like " + stack.label());
  zeros.allocate_like(exec, stack.table());
  sporos::fill(exec, zeros, typename Member::non_const_value_type{});
  return zeros;
}

} // namespace sporos
