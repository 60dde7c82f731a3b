// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/stack/member_table.hpp>

#include <sporos/core/overlap.hpp>
#include <sporos/stack/taps.hpp>

#include "core/messages.hpp"
#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <sstream>
#include <utility>

namespace sporos::detail::stacks {
namespace {

/// What a replaced member weighs beyond its elements, so that tiny ones cannot pile up.
constexpr Index retired_overhead = 256;

std::uint64_t next_version() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

/// The scalars from an array's first to its last.
Index span_of(Array const& array) {
  if (!array || array.shape.size() == 0) return 0;
  Index span = 1;
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    span += (array.shape.extent[axis] - 1) * array.stride[axis];
  }
  return span;
}

Index address_of(Array const& array) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data));
}

void tally(std::map<Index, Index>& counts, Index key, int change) {
  counts[key] += change;
  if (counts[key] == 0) counts.erase(key);
}

bool same_extents(Shape const& a, Shape const& b) {
  return a.axes == b.axes &&
         std::equal(a.extent.begin(), a.extent.begin() + a.axes, b.extent.begin());
}

/// The record travels as a kernel argument, so the change is queued and waits for nothing.
void queue_record(Context const& context, Index* to, Index const* from, int size) {
  Kokkos::Array<Index, record_size(max_rank)> words{};
  std::copy_n(from, size, words.data());
  for_each(context, "record", size, KOKKOS_LAMBDA(Index i) { to[i] = words[i]; });
}

} // namespace

void write_record(Array const& member, Index* record) {
  int const rank = member.shape.rank();
  record[0] = member.shape.size() > 0 ? address_of(member) : 0;
  for (int axis = 0; axis < rank; ++axis) {
    record[1 + (2 * axis)] = member.shape.extent[axis];
    record[2 + (2 * axis)] = member.stride[axis] / member.shape.extent[rank];
  }
}

bool is_small(Array const& member) {
  Index reach = 0;
  for (int axis = 0; axis < member.shape.axes; ++axis) {
    if (member.shape.extent[axis] >= extent_limit<int>) return false;
    // A tap that is left out has the index -1.
    reach += std::max<Index>(member.shape.extent[axis] - 1, 1) * member.stride[axis];
  }
  return reach < std::numeric_limits<int>::max();
}

MemberTable::MemberTable(std::string label, int stack_rank, Format format, Allocator allocator)
    : label_(std::move(label)), format_(format), allocator_(allocator), shape_{stack_rank + 1, {}},
      version_(next_version()) {
  shape_.extent[stack_rank] = 1;
}

Name MemberTable::name() const {
  return {this, [](void const* table) { return static_cast<MemberTable const*>(table)->label(); }};
}

Index const* MemberTable::device_records() const {
  return static_cast<Index const*>(device_records_.memory.get());
}

Index MemberTable::locate(char const* function, Index const* position) const {
  Index slot = 0;
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    if (position[axis] < 0 || position[axis] >= shape_.extent[axis]) {
      fail<IndexError>(function, "index ", position[axis], " is outside ", name(), " (axis ", axis,
                       " has ", shape_.extent[axis], " entries; indices start at 0)");
    }
    slot = (slot * shape_.extent[axis]) + position[axis];
  }
  return slot;
}

Shape MemberTable::position_of(Index slot) const {
  Shape position = shape_;
  for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
    position.extent[axis] = slot % shape_.extent[axis];
    slot /= shape_.extent[axis];
  }
  return position;
}

std::string MemberTable::allocation_label(Index slot) const {
  std::ostringstream text;
  text << "sporos::Stack::" << label_ << position_of(slot);
  return text.str();
}

Array MemberTable::member(Index slot) const {
  Index const* const record = &records_[slot * record_size(format_.rank)];
  Array array;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a record holds its address as a word
  array.data = reinterpret_cast<void*>(static_cast<std::uintptr_t>(record[0]));
  array.type = format_.type;
  array.shape.axes = format_.rank + 1;
  for (int axis = 0; axis < format_.rank; ++axis) {
    array.shape.extent[axis] = record[1 + (2 * axis)];
    array.stride[axis] = record[2 + (2 * axis)] * format_.parts;
  }
  array.shape.extent[format_.rank] = format_.parts;
  array.stride[format_.rank] = 1;
  array.name = name();
  return array;
}

bool MemberTable::owns_one_like(Index slot, Array const& image) const {
  return slots_[slot].is_own && same_extents(member(slot).shape, image.shape);
}

void MemberTable::count(Index slot, int change) {
  Array const array = member(slot);
  Index const elements = array.shape.size() / format_.parts;
  if (elements == 0) return;
  Index const span = span_of(array) * size_of(format_.type);
  elements_ += change * elements;
  large_members_ += is_small(array) ? 0 : change;
  tally(sizes_, elements, change);
  tally(channels_, array.shape.extent[format_.rank - 1], change);
  tally(spans_, span, change);
  if (change > 0) {
    ends_[{address_of(array), slot}] = address_of(array) + span;
  } else {
    ends_.erase({address_of(array), slot});
  }
}

void MemberTable::replace(Context const& context, Index slot, Array const& member,
                          std::shared_ptr<void const> owner, bool is_own) {
  int const words = record_size(format_.rank);
  Index record[record_size(max_rank)] = {};
  if (member) write_record(member, record);
  queue_record(context, static_cast<Index*>(device_records_.memory.get()) + (slot * words), record,
               words);
  if (slots_[slot].owner) {
    retired_.push_back(slots_[slot].owner);
    retired_bytes_ += (this->member(slot).shape.size() * size_of(format_.type)) + retired_overhead;
  }
  count(slot, -1);
  std::copy_n(record, words, &records_[slot * words]);
  slots_[slot] = {std::move(owner), is_own};
  count(slot, +1);
  version_ = next_version();
  if (retired_bytes_ > elements_ * element_bytes()) reclaim(context);
}

void MemberTable::reclaim(Context const& context) {
  if (retired_.empty()) return;
  context.fence("free_members");
  retired_.clear();
  retired_bytes_ = 0;
}

void MemberTable::resize(Context const& context, Index const* extents) {
  Shape shape = shape_;
  std::copy_n(extents, shape.rank(), shape.extent.begin());
  double slots = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (extents[axis] < 0)
      fail<ShapeError>(context.function(), name(), " cannot have the shape ", shape);
    slots *= static_cast<double>(extents[axis]);
  }
  if (slots > std::numeric_limits<int>::max()) {
    fail<LimitError>(context.function(), name(), " would have the shape ", shape,
                     ", but a stack has at most 2^31 - 1 slots");
  }

  // Whatever can fail comes first.
  int const words = record_size(format_.rank);
  std::vector<Slot> kept(shape.size());
  std::vector<Index> records(shape.size() * words);
  for (Index slot = 0; slot < size(); ++slot) {
    Shape const position = position_of(slot);
    Index moved = 0;
    for (int axis = 0; axis < shape.rank() && moved >= 0; ++axis) {
      bool const remains = position.extent[axis] < extents[axis];
      moved = remains ? (moved * extents[axis]) + position.extent[axis] : -1;
    }
    if (moved < 0) continue;
    kept[moved] = slots_[slot];
    std::copy_n(&records_[slot * words], words, &records[moved * words]);
  }
  Buffer device_records;
  if (records.empty()) {
    context.fence("free_members");
  } else {
    device_records = allocator_("sporos::Stack::records", records.size() * sizeof(Index));
    context.upload(device_records.memory.get(), records.data(), device_records.bytes);
  }

  for (Index slot = 0; slot < size(); ++slot) count(slot, -1);
  shape_ = shape;
  slots_ = std::move(kept);
  records_ = std::move(records);
  device_records_ = std::move(device_records);
  for (Index slot = 0; slot < size(); ++slot) count(slot, +1);
  version_ = next_version();
  retired_.clear();
  retired_bytes_ = 0;
}

Index MemberTable::bytes() const {
  return (elements_ * element_bytes()) + retired_bytes_ -
         (std::ssize(retired_) * retired_overhead) + static_cast<Index>(device_records_.bytes);
}

Index MemberTable::find_other_channels(Index channels) const {
  if (channels_.size() == channels_.count(channels)) return -1;
  for (Index slot = 0;; ++slot) {
    Shape const shape = member(slot).shape;
    if (shape.size() > 0 && shape.extent[format_.rank - 1] != channels) return slot;
  }
}

Index MemberTable::find_overlap(Array const& array, Index except) const {
  Index const span = span_of(array) * size_of(array.type);
  if (span == 0 || spans_.empty()) return -1;
  Index const begin = address_of(array);
  Index const longest = spans_.rbegin()->first;
  auto const last = ends_.lower_bound({begin + span, 0});
  for (auto entry = ends_.lower_bound({begin - longest, 0}); entry != last; ++entry) {
    Index const slot = entry->first.second;
    if (entry->second > begin && slot != except && overlap(array, member(slot))) return slot;
  }
  return -1;
}

MemberTable::Findings MemberTable::require_writable(char const* function,
                                                    MemberTable const* images) const {
  std::scoped_lock const lock(mutex_);
  if (findings_.version != version_) {
    bool members_overlap = false;
    for (Index slot = 0; slot < size(); ++slot) {
      Array const array = member(slot);
      require_distinct_elements(function, array);
      members_overlap = members_overlap || find_overlap(array, slot) >= 0;
    }
    findings_ = {version_, 0, members_overlap};
  }
  if (images == nullptr || findings_.gradient_of == images->version_) return findings_;

  if (!same_extents(shape_, images->shape_)) {
    fail<ShapeError>(function, name(), " has shape ", shape_, ", but ", images->name(),
                     " has shape ", images->shape_);
  }
  for (Index slot = 0; slot < size(); ++slot) {
    Array const array = member(slot);
    Shape const wanted = images->member(slot).shape;
    if (!same_extents(array.shape, wanted) && array.shape.size() + wanted.size() > 0) {
      fail<ShapeError>(function, "member ", position_of(slot), " of ", name(), " has shape ",
                       array.shape, ", but that of ", images->name(), " has shape ", wanted);
    }
    if (Index const other = images->find_overlap(array); other >= 0) {
      fail<AliasError>(function, "member ", position_of(slot), " of the output ", name(),
                       " shares elements with member ", images->position_of(other), " of ",
                       images->name());
    }
  }
  findings_.gradient_of = images->version_;
  return findings_;
}

void require_fixed_extents(char const* function, MemberTable const& table, Array const& image,
                           PerAxis const& fixed) {
  for (int axis = 0; axis < image.shape.rank(); ++axis) {
    if (fixed[axis] == 0 || fixed[axis] == image.shape.extent[axis]) continue;
    fail<ShapeError>(function, image.name, " has shape ", image.shape, ", but the members of ",
                     table.name(), " have ", fixed[axis], " entries on axis ", axis);
  }
}

} // namespace sporos::detail::stacks
