// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The changes to a `MemberTable`. In each, whatever can fail comes before the first write.

#include <sporos/stack/detail/member_table.hpp>

#include "core/messages.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace sporos::detail::stack {
namespace {

/// What a replaced member weighs beyond its elements, so that tiny ones cannot pile up.
constexpr Index retired_overhead = 256;

/// The record travels as a kernel argument, so the change is queued and waits for nothing.
void queue_record(Context const& context, Index* to, Index const* from, int size) {
  Kokkos::Array<Index, record_size(max_rank)> words{};
  std::copy_n(from, size, words.data());
  for_each(context, "record", size, KOKKOS_LAMBDA(Index i) { to[i] = words[i]; });
}

void require_possible_shape(char const* function, Name const& name, Shape const& shape) {
  auto const* const extents = shape.extent;
  if (std::any_of(extents, extents + shape.rank(), [](Index extent) { return extent < 0; }))
    fail<ShapeError>(function, name, " cannot have the shape ", shape);
  auto const is_too_large = [](Shape const& grid) {
    double slots = 1;
    for (int axis = 0; axis < grid.rank(); ++axis) slots *= static_cast<double>(grid.extent[axis]);
    return slots > std::numeric_limits<int>::max();
  };
  if (is_too_large(shape) || is_too_large(numbering_of(shape))) {
    fail<LimitError>(function, name, " would have the shape ", shape,
                     ", but a stack has at most 2^31 - 1 slots, spare ones included");
  }
}

/// The room for `shape`, given the present one. The first axis doubles, and shrinks to fit once
/// three quarters of it are spare.
Shape room_for(Shape const& shape, Shape const& present) {
  Shape room = numbering_of(shape);
  Index const needed = room.extent[0];
  Index const had = present.extent[0];
  if (needed > had) room.extent[0] = std::max(needed, 2 * had);
  if (needed <= had && 4 * needed > had) room.extent[0] = had;
  return room;
}

/// Calls `f(position)` for those in `before` but not in `after`, and spends no time on the others.
template <class F>
void for_each_lost_position(Shape before, Shape const& after, F const& f) {
  for (int axis = 0; axis < before.rank(); ++axis) {
    Index const kept = std::min(before.extent[axis], after.extent[axis]);
    Shape lost = before;
    lost.extent[axis] -= kept;
    for (Index number = 0, count = lost.size(); number < count; ++number) {
      Shape position = position_in(lost, number);
      position.extent[axis] += kept;
      f(position);
    }
    before.extent[axis] = kept;
  }
}

} // namespace

/// A table's contents, laid out in another room.
struct MemberTable::Moved {
  std::vector<Slot> slots;
  std::vector<Index> records;
  Ends ends;
  SharedBlock block;
};

void MemberTable::publish(Context const& context, Shape const& position,
                          Index const* record) const {
  int const words = record_size(format_.rank);
  auto const write_to = [&](RecordBlock const& block) {
    Index const number = number_in(block.room, position);
    if (number < 0) return;
    queue_record(context, static_cast<Index*>(block.records.memory.get()) + (number * words),
                 record, words);
  };
  if (block_.is_allocated()) write_to(block_());
  for (SharedBlock const& former : former_blocks_) write_to(former());
}

void MemberTable::replace(Context const& context, Index slot, Array const& member,
                          std::shared_ptr<void const> owner, Storage storage) {
  int const words = record_size(format_.rank);
  Index record[record_size(max_rank)] = {};
  if (member) write_record(member, record);
  Slot& own = (*slots_)[slot];
  Counts added = allocating(context.function(), sizeof(Counts), [&] {
    Counts counts = counts_of(member_from(record), slot);
    if (own.owner) retired_.push_back(own.owner);
    return counts;
  });

  publish(context, position_of(slot), record);
  if (own.owner)
    retired_bytes_ += (this->member(slot).shape.size() * size_of(format_.type)) + retired_overhead;
  uncount(slot);
  counts_.take_in(added);
  std::copy_n(record, words, &records_[slot * words]);
  own = {std::move(owner), storage};
  version_ = next_version();
  if (retired_bytes_ > elements() * element_bytes()) reclaim(context);
}

void MemberTable::reclaim(Context const& context) {
  if (retired_.empty() && std::ranges::none_of(former_blocks_, is_unshared)) return;
  context.fence("free_members");
  free_retired();
}

void MemberTable::free_retired() {
  retired_.clear();
  retired_bytes_ = 0;
  former_blocks_.remove_if(is_unshared);
}

MemberTable::Moved MemberTable::moved_to(Context const& context, Shape const& shape,
                                         Shape const& room) const {
  int const words = record_size(format_.rank);
  std::size_t const bytes = room.size() * words * sizeof(Index);
  Moved moved;
  allocating(context.function(), bytes, [&] {
    moved.slots.resize(room.size());
    moved.records.resize(room.size() * words);
    auto const new_number = [&](Index slot) {
      Shape const position = position_of(slot);
      return number_in(shape, position) < 0 ? -1 : number_in(room, position);
    };
    for (Index slot = 0, count = slot_numbers(); slot < count; ++slot) {
      Index const number = new_number(slot);
      if (number < 0) continue;
      moved.slots[number] = (*slots_)[slot];
      std::copy_n(&records_[slot * words], words, &moved.records[number * words]);
    }
    for (auto const& [start, end] : counts_.ends) {
      Index const number = new_number(start.second);
      if (number >= 0)
        moved.ends.emplace_hint(moved.ends.end(), std::pair(start.first, number), end);
    }
  });
  if (bytes == 0) return moved;
  moved.block = make_shared_view<RecordBlock>("sporos::Stack::device");
  moved.block() = {allocator_(context, "sporos::Stack::records", bytes), room, slots_};
  context.upload(moved.block().records.memory.get(), moved.records.data(), bytes);
  return moved;
}

void MemberTable::resize(Context const& context, Index const* extents) {
  Shape shape = shape_;
  std::copy_n(extents, shape.rank(), shape.extent);
  require_possible_shape(context.function(), name(), shape);
  Shape const room = room_for(shape, room_);
  bool const moves = room != room_;
  Moved moved = moves ? moved_to(context, shape, room) : Moved{};
  std::list<SharedBlock> outgrown;
  if (moves && block_.use_count() > 1)
    allocating(context.function(), sizeof(SharedBlock), [&] { outgrown.push_back(block_); });

  // Kernels that are queued may still read the records and the members that go.
  context.fence("free_members");
  former_blocks_.splice(former_blocks_.end(), outgrown);
  if (moves) block_ = moved.block;
  free_retired();
  int const words = record_size(format_.rank);
  bool has_queued = false;
  for_each_lost_position(shape_, shape, [&](Shape const& position) {
    Index const slot = number_in(room_, position);
    uncount(slot);
    Index* const record = &records_[slot * words];
    (*slots_)[slot] = {};
    if (std::all_of(record, record + words, [](Index word) { return word == 0; })) return;
    std::fill_n(record, words, 0);
    publish(context, position, record);
    has_queued = true;
  });
  if (has_queued) context.fence("clear_records");

  if (moves) {
    *slots_ = std::move(moved.slots);
    records_ = std::move(moved.records);
    counts_.ends = std::move(moved.ends);
  }
  room_ = room;
  shape_ = shape;
  version_ = next_version();
}

Index MemberTable::bytes() const {
  std::size_t records = block_.is_allocated() ? block_().records.bytes : 0;
  for (SharedBlock const& former : former_blocks_) records += former().records.bytes;
  return (elements() * element_bytes()) + retired_bytes_ -
         (std::ssize(retired_) * retired_overhead) + static_cast<Index>(records);
}

} // namespace sporos::detail::stack
