// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/stack/detail/member_table.hpp>
#include <sporos/stack/device_stack.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

// What `Stack` and `TextureStack` share.

namespace sporos::detail::stack {

/// Names a slot: `{i, j}`, in any mix of integer types, or `k` alone at rank 1.
template <int Rank>
struct Position {
  Index at[Rank];

  template <Subscript... I>
    requires(sizeof...(I) == Rank)
  Position(I... position) : at{static_cast<Index>(position)...} {} // NOLINT(*-explicit-*)
};

/// A View whose elements are not numbers, with a last axis over their bytes.
template <class View>
Array describe_bytes(View const& view) {
  using Bytes = unsigned char;
  constexpr int rank = static_cast<int>(View::rank());
  constexpr Index size = sizeof(typename View::value_type);
  Array array;
  array.data = const_cast<typename View::non_const_value_type*>(view.data());
  array.type = type_of<Bytes>;
  array.shape.axes = rank + 1;
  for (int axis = 0; axis < rank; ++axis) {
    array.shape.extent[axis] = static_cast<Index>(view.extent(axis));
    array.stride[axis] = static_cast<Index>(view.stride(axis)) * size;
  }
  array.shape.extent[rank] = size;
  array.stride[rank] = 1;
  array.name = {&view, [](void const* from) { return static_cast<View const*>(from)->label(); }};
  return array;
}

/// A View in any memory space, whose last axis runs over the real parts of an element.
template <class View>
Array describe_member(View const& view) {
  if constexpr (InputArray<View>) {
    return describe<typename View::memory_space::execution_space>(view).as_reals();
  } else {
    return describe_bytes(view);
  }
}

template <class Space>
auto bytes_of(Array const& packed) {
  return Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>(
      packed.as<char>(), packed.shape.size() * size_of(packed.type));
}

/// Queues `to = from` on `exec`. `to` is packed, and `from` is in the memory space `From`.
template <class From, class Exec>
void copy_from(Exec const& exec, Context const& context, Array const& to, Array const& from) {
  if constexpr (can_access<Exec, From>) {
    copy_member(context, to, from);
  } else {
    Context near(context.function(), typename From::execution_space());
    Array const run = packed(near, to.type, from);
    bool const waits =
        run.data != from.data || !can_access<Kokkos::DefaultHostExecutionSpace, From>;
    if (waits) near.fence("pack");
    Kokkos::deep_copy(exec, bytes_of<typename Exec::memory_space>(to), bytes_of<From>(run));
    if (waits) context.fence("transfer");
  }
}

template <int Rank, class Space>
class SlotTable {
  static_assert(Rank >= 1 && Rank <= max_rank, "sporos: a stack has 1 to 6 axes");

public:
  using memory_space = Space;
  using Slot = Position<Rank>;

  // A stack that was moved from still shares its members, as a copy does.
  SlotTable(SlotTable const&) = default;
  SlotTable& operator=(SlotTable const&) = default;
  ~SlotTable() = default;

  static constexpr int rank() { return Rank; }
  [[nodiscard]] std::string const& label() const { return table_->label(); }
  [[nodiscard]] Index size() const { return table_->size(); }
  [[nodiscard]] Index extent(int axis) const {
    return axis < Rank ? table_->shape().extent[axis] : 1;
  }

  /// What it holds in its memory space, with the members that wait for `reclaim`.
  [[nodiscard]] Index bytes() const { return table_->bytes(); }

  /// Empties a slot, whose extents are then 0.
  template <ExecutionSpace Exec>
  void clear(Exec const& exec, Slot const& slot) const {
    Context const context = call("Stack::clear", exec);
    table_->replace(context, table_->locate(context.function(), slot.at), {}, nullptr,
                    Storage::borrowed);
  }

  /// Keeps the members whose slots remain. It fences. Growing by steps takes amortised constant
  /// time for each new slot.
  template <ExecutionSpace Exec, Subscript... Extents>
  void resize(Exec const& exec, Extents... extents) const {
    static_assert(sizeof...(Extents) == Rank, "sporos: give one extent for each axis of the stack");
    Index const all[] = {static_cast<Index>(extents)...};
    table_->resize(call("Stack::resize", exec), all);
  }

  /// Waits for `exec`, and frees the members that were replaced.
  template <ExecutionSpace Exec>
  void reclaim(Exec const& exec) const {
    table_->reclaim(call("Stack::reclaim", exec));
  }

  [[nodiscard]] MemberTable& table() const { return *table_; }

protected:
  SlotTable(std::string label, Format format)
      : table_(std::make_shared<MemberTable>(std::move(label), Rank, format, &allocate<Space>)) {}

  template <class Exec>
  static Context call(char const* function, Exec const& exec) {
    static_assert(can_access<Exec, Space>,
                  "sporos: the stack is not accessible from the execution space");
    return {function, exec};
  }

private:
  std::shared_ptr<MemberTable> table_;
};

} // namespace sporos::detail::stack
