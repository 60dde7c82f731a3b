// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/allocation.hpp>
#include <sporos/core/detail/packed_members.hpp>
#include <sporos/tape/detail/recorder.hpp>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

// To a tape, a stack is its members: each is followed by its memory, as any array is. An adjoint
// gets a stack of its own, whose members are theirs as they were, or their gradients.

namespace sporos::detail::tape {

using SharedTable = std::shared_ptr<stack::MemberTable const>;

/// A stack with its types erased.
struct StackMemory {
  SharedTable table;
  Share (*share_of)(void const* owner);
  Allocator allocator;
};

/// For a stack whose `member_type` is `Member`.
template <class Member>
StackMemory stack_memory(SharedTable table) {
  return {
      std::move(table),
      [](void const* owner) -> Share { return static_cast<Member const*>(owner)->impl_track(); },
      &allocate<typename Member::memory_space>};
}

template <stack::AnyStack Stack>
StackMemory stack_memory(Stack const& members) {
  return stack_memory<typename Stack::member_type>(members.table().shared_from_this());
}

/// The members that have elements, in the order of their slots.
std::vector<Memory> members_of(StackMemory const& stack);

enum class Side : std::uint8_t { values, incoming, gradient };

/// A stack as a call found it. The user may replace its members before `backward`.
class NamedStack {
public:
  /// Adds the members to the operands of `call`.
  NamedStack(Recorder& recorder, CallSummary& call, StackMemory stack, Role role, bool is_kept);

  [[nodiscard]] bool is(stack::MemberTable const& table) const {
    return &table == stack_.table.get();
  }
  [[nodiscard]] bool is_followed(Reversal const& reversal) const;

  /// A stack of what `reversal` has for each member.
  [[nodiscard]] SharedTable side(Reversal& reversal, Side side) const;

private:
  StackMemory stack_;
  std::uint64_t version_;
  Shape shape_;
  std::vector<std::pair<Index, Array>> members_; ///< with their slots
};

/// The entry of a list for `table`, which must have one.
NamedStack const& find_stack(std::vector<NamedStack> const& stacks,
                             stack::MemberTable const& table);

/// Watches the members that `values` has now, and those that replace them between rounds.
void watch(Recorder& recorder, StackMemory const& values, StackMemory const& gradient);

/// Whether a call would now find any member followed.
bool follows(Recorder& recorder, stack::MemberTable const& table);

} // namespace sporos::detail::tape
