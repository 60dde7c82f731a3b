// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/stack/detail/member_table.hpp>
#include <sporos/tape/detail/members.hpp>

#include "core/messages.hpp"
#include "tape/recorder.hpp"

#include <algorithm>
#include <cstddef>
#include <map>

namespace sporos::detail::tape {
namespace {

using stack::MemberTable;

/// Calls `f(slot, member)` for the members that have elements.
void for_each_member(MemberTable const& table, auto const& f) {
  for (Index slot = 0, count = table.slot_numbers(); slot < count; ++slot) {
    if (Array const member = table.member(slot); member.shape.size() > 0) f(slot, member);
  }
}

Memory member_of(StackMemory const& stack, Index slot) {
  return {stack.table->member(slot), stack.share_of(stack.table->owner(slot))};
}

/// Gives each member of the stack a watch. One that has it already only changes its gradient.
void watch_members(Recorder& recorder, char const* function, WatchedStack& watched) {
  MemberTable const& values = *watched.values.table;
  MemberTable const& gradient = *watched.gradient.table;
  if (gradient.format().parts != values.format().parts) {
    fail<ShapeError>(function, gradient.name(), " has ", gradient.format().parts,
                     " numbers an element, but ", values.name(), " has ", values.format().parts);
  }
  gradient.require_writable(function, &values);

  std::map<void const*, std::size_t> began;
  for (Watch const& old : recorder.watches) {
    if (old.stack == &values) began.emplace(old.values.array.data, old.entries);
  }
  std::erase_if(recorder.watches, [&](Watch const& old) { return old.stack == &values; });
  for_each_member(values, [&](Index slot, Array const& member) {
    auto const old = began.find(member.data);
    recorder.watches.push_back({recorder.allocations.hold(member_of(watched.values, slot)),
                                recorder.allocations.hold(member_of(watched.gradient, slot)),
                                old != began.end() ? old->second : recorder.round.entries.size(),
                                &values});
    HeldArray const& held = recorder.watches.back().values;
    if (recorder.round.followed.around(held) == nullptr) recorder.round.followed.insert({held});
  });
  watched.values_version = values.version();
  watched.gradient_version = gradient.version();
}

WatchedStack* find_watched(Recorder& recorder, MemberTable const& table) {
  auto const found =
      std::ranges::find(recorder.watched_stacks, &table,
                        [](WatchedStack const& stack) { return stack.values.table.get(); });
  return found != recorder.watched_stacks.end() ? &*found : nullptr;
}

/// `set` gives a slot a new member while the tape holds the old one, so the watches must follow.
void catch_up(Recorder& recorder, char const* function, WatchedStack& watched) {
  MemberTable const& table = *watched.values.table;
  if (table.version() == watched.values_version) return;
  if (watched.was_used) {
    fail<Error>(function, "a member of ", table.name(),
                " was replaced after this round had used the stack; change it by a call on the "
                "tape, such as assign");
  }
  watch_members(recorder, function, watched);
}

} // namespace

std::vector<Memory> members_of(StackMemory const& stack) {
  std::vector<Memory> members;
  for_each_member(*stack.table, [&](Index slot, Array const& /*member*/) {
    members.push_back(member_of(stack, slot));
  });
  return members;
}

NamedStack::NamedStack(Recorder& recorder, CallSummary& call, StackMemory stack, Role role,
                       bool is_kept)
    : stack_(std::move(stack)), version_(stack_.table->version()), shape_(stack_.table->shape()) {
  MemberTable const& table = *stack_.table;
  if (role == Role::assigned && table.require_writable(call.function, nullptr).members_overlap)
    fail<AliasError>(call.function, "the members of the output ", table.name(), " share elements");
  if (WatchedStack* const watched = find_watched(recorder, table)) {
    catch_up(recorder, call.function, *watched);
    watched->was_used = true;
  }
  for_each_member(table, [&](Index slot, Array const& member) {
    members_.emplace_back(slot, member);
    call.operands.push_back({member_of(stack_, slot), role, is_kept});
  });
}

bool NamedStack::is_followed(Reversal const& reversal) const {
  return std::ranges::any_of(
      members_, [&](auto const& member) { return reversal.is_followed(member.second); });
}

SharedTable NamedStack::side(Reversal& reversal, Side side) const {
  std::vector<Array> arrays;
  bool is_unchanged = stack_.table->version() == version_;
  for (auto const& [slot, member] : members_) {
    arrays.push_back(side == Side::values     ? reversal.values(member)
                     : side == Side::incoming ? reversal.incoming(member)
                                              : reversal.gradient(member));
    is_unchanged = is_unchanged && arrays.back().data == member.data;
  }
  if (is_unchanged) return stack_.table;

  Context const& context = reversal.context();
  auto table = std::make_shared<MemberTable>(stack_.table->label(), shape_.rank(),
                                             stack_.table->format(), stack_.allocator);
  table->resize(context, shape_.extent);
  for (std::size_t i = 0; i < arrays.size(); ++i)
    table->replace(context, members_[i].first, arrays[i], stack_.table, stack::Storage::borrowed);
  return table;
}

NamedStack const& find_stack(std::vector<NamedStack> const& stacks, MemberTable const& table) {
  return *std::ranges::find_if(stacks, [&](NamedStack const& named) { return named.is(table); });
}

void watch(Recorder& recorder, StackMemory const& values, StackMemory const& gradient) {
  char const* const function = "Tape::watch";
  recorder.require_outside_steps(function);
  WatchedStack* const known = find_watched(recorder, *values.table);
  WatchedStack watched{
      .values = values, .gradient = gradient, .was_used = known != nullptr && known->was_used};
  watch_members(recorder, function, watched);
  (known != nullptr ? *known : recorder.watched_stacks.emplace_back()) = watched;
}

void refresh_stack_gradients(Recorder& recorder, char const* function) {
  for (WatchedStack& watched : recorder.watched_stacks) {
    if (watched.gradient.table->version() == watched.gradient_version) continue;
    catch_up(recorder, function, watched);
    watch_members(recorder, function, watched);
  }
}

bool follows(Recorder& recorder, MemberTable const& table) {
  bool found = find_watched(recorder, table) != nullptr;
  for_each_member(table, [&](Index /*slot*/, Array const& member) {
    found = found || follows(recorder, member);
  });
  return found;
}

} // namespace sporos::detail::tape
