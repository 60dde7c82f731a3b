// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/stack/detail/member_table.hpp>

#include <sporos/core/detail/overlap.hpp>
#include <sporos/stack/detail/taps.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <sstream>
#include <utility>

namespace sporos::detail::stack {
namespace {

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

void count_one_less(std::map<Index, Index>& counts, Index key) {
  auto const entry = counts.find(key);
  if (--entry->second == 0) counts.erase(entry);
}

void add_counts(std::map<Index, Index>& counts, std::map<Index, Index>& more) {
  counts.merge(more);
  for (auto const& [key, count] : more) counts.find(key)->second += count;
}

bool same_extents(Shape const& a, Shape const& b) {
  return a.axes == b.axes && std::equal(a.extent, a.extent + a.axes, b.extent);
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
    : label_(std::move(label)), format_(format), allocator_(allocator), shape_{stack_rank + 1, {}} {
  shape_.extent[stack_rank] = 1;
  room_ = shape_;
}

std::uint64_t MemberTable::next_version() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

Name MemberTable::name() const {
  return {this, [](void const* table) { return static_cast<MemberTable const*>(table)->label(); }};
}

Index const* MemberTable::device_records() const {
  return block_.is_allocated() ? static_cast<Index const*>(block_().records.memory.get()) : nullptr;
}

Index MemberTable::locate(char const* function, Index const* position) const {
  Index slot = 0;
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    if (position[axis] < 0 || position[axis] >= shape_.extent[axis]) {
      fail<IndexError>(function, "index ", position[axis], " is outside ", name(), " (axis ", axis,
                       " has ", shape_.extent[axis], " entries; indices start at 0)");
    }
    slot = (slot * room_.extent[axis]) + position[axis];
  }
  return slot;
}

std::string MemberTable::allocation_label(Index slot) const {
  std::ostringstream text;
  text << "sporos::Stack::" << label_ << position_of(slot);
  return text.str();
}

Array MemberTable::member(Index slot) const {
  return member_from(&records_[slot * record_size(format_.rank)]);
}

Array MemberTable::member_from(Index const* record) const {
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
  return (*slots_)[slot].storage == Storage::own && same_extents(member(slot).shape, image.shape);
}

MemberTable::Counts MemberTable::counts_of(Array const& member, Index slot) const {
  Index const elements = member.shape.size() / format_.parts;
  if (elements == 0) return {};
  Index const span = span_of(member) * size_of(format_.type);
  return {.elements = elements,
          .large_members = is_small(member) ? 0 : 1,
          .sizes = {{elements, 1}},
          .channels = {{member.shape.extent[format_.rank - 1], 1}},
          .spans = {{span, 1}},
          .ends = {{{address_of(member), slot}, address_of(member) + span}}};
}

void MemberTable::Counts::take_in(Counts& other) {
  elements += other.elements;
  large_members += other.large_members;
  add_counts(sizes, other.sizes);
  add_counts(channels, other.channels);
  add_counts(spans, other.spans);
  ends.merge(other.ends);
}

void MemberTable::uncount(Index slot) {
  Array const array = member(slot);
  Index const elements = array.shape.size() / format_.parts;
  if (elements == 0) return;
  counts_.elements -= elements;
  counts_.large_members -= is_small(array) ? 0 : 1;
  count_one_less(counts_.sizes, elements);
  count_one_less(counts_.channels, array.shape.extent[format_.rank - 1]);
  count_one_less(counts_.spans, span_of(array) * size_of(format_.type));
  counts_.ends.erase({address_of(array), slot});
}

Index MemberTable::find_other_channels(Index channels) const {
  if (counts_.channels.size() == counts_.channels.count(channels)) return -1;
  for (Index slot = 0;; ++slot) {
    Shape const shape = member(slot).shape;
    if (shape.size() > 0 && shape.extent[format_.rank - 1] != channels) return slot;
  }
}

Index MemberTable::find_overlap(Array const& array, Index except) const {
  Index const span = span_of(array) * size_of(array.type);
  if (span == 0 || counts_.spans.empty()) return -1;
  Index const begin = address_of(array);
  Index const longest = counts_.spans.rbegin()->first;
  auto const last = counts_.ends.lower_bound({begin + span, 0});
  for (auto entry = counts_.ends.lower_bound({begin - longest, 0}); entry != last; ++entry) {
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
    for (Index slot = 0, count = slot_numbers(); slot < count; ++slot) {
      Array const array = member(slot);
      require_distinct_elements(function, array);
      members_overlap = members_overlap || find_overlap(array, slot) >= 0;
    }
    findings_ = {version_, 0, members_overlap};
  }
  if (images == nullptr || findings_.gradient_of == images->version_) return findings_;

  require_like(function, *images);
  for (Index slot = 0, count = slot_numbers(); slot < count; ++slot) {
    Array const array = member(slot);
    if (Index const other = images->find_overlap(array); other >= 0) {
      fail<AliasError>(function, "member ", position_of(slot), " of the output ", name(),
                       " shares elements with member ", images->position_of(other), " of ",
                       images->name());
    }
  }
  findings_.gradient_of = images->version_;
  return findings_;
}

void MemberTable::require_like(char const* function, MemberTable const& model) const {
  if (&model == this) return;
  if (!same_extents(shape_, model.shape_)) {
    fail<ShapeError>(function, name(), " has shape ", shape_, ", but ", model.name(), " has shape ",
                     model.shape_);
  }
  int const rank = format_.rank;
  for (Index slot = 0, count = slot_numbers(); slot < count; ++slot) {
    Index const* const own = &records_[slot * record_size(rank)];
    Index const* const other = &model.records_[slot * record_size(model.format_.rank)];
    bool is_like = rank == model.format_.rank;
    for (int axis = 0; is_like && axis < rank; ++axis)
      is_like = own[1 + (2 * axis)] == other[1 + (2 * axis)];
    if (is_like || (own[0] == 0 && other[0] == 0)) continue;
    fail<ShapeError>(function, "member ", position_of(slot), " of ", name(), " has shape ",
                     member(slot).shape, ", but that of ", model.name(), " has shape ",
                     model.member(slot).shape);
  }
}

MemberTable::Snapshot MemberTable::snapshot(char const* function) const {
  Findings const findings = require_writable(function, nullptr);
  Index const count = slot_numbers();
  Index const words = count * record_size(format_.rank);
  return allocating(function, (count * sizeof(Slot)) + (words * sizeof(Index)), [&] {
    return Snapshot{.table = shared_from_this(),
                    .findings = findings,
                    .shape = shape_,
                    .slots = {slots_->begin(), slots_->begin() + count},
                    .records = {records_.begin(), records_.begin() + words},
                    .elements = elements(),
                    .most_elements = most_elements()};
  });
}

std::vector<Index> MemberTable::Snapshot::living_records() const {
  int const words = record_size(table->format_.rank);
  Shape const numbering = numbering_of(shape);
  std::vector<Index> living = records;
  for (Index slot = 0; slot < std::ssize(slots); ++slot) {
    if (slots[slot].storage != Storage::borrowed) continue;
    Index* const record = &living[slot * words];
    Index const now = number_in(table->room_, position_in(numbering, slot));
    if (now < 0 || !std::equal(record, record + words, &table->records_[now * words]))
      record[0] = 0;
  }
  return living;
}

void require_fixed_extents(char const* function, MemberTable const& table, Array const& image,
                           PerAxis const& fixed) {
  for (int axis = 0; axis < image.shape.rank(); ++axis) {
    if (fixed[axis] == 0 || fixed[axis] == image.shape.extent[axis]) continue;
    fail<ShapeError>(function, image.name, " has shape ", image.shape, ", but the members of ",
                     table.name(), " have ", fixed[axis], " entries on axis ", axis);
  }
}

} // namespace sporos::detail::stack
