// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array.hpp>
#include <sporos/core/context.hpp>
#include <sporos/core/workspace.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace sporos::detail::stacks {

/// The words that describe a member to kernels: its address, or 0 if it has no elements, and then
/// the extent and the stride of each axis. Strides count elements.
KOKKOS_FORCEINLINE_FUNCTION constexpr int record_size(int rank) {
  return 1 + (2 * rank);
}

/// What all members of a stack have in common. An element is `parts` scalars of `type`.
struct Format {
  int rank;
  Type type;
  int parts;
};

/// Writes the record of an array whose last axis runs over the parts of an element.
void write_record(Array const& member, Index* record);

/// Whether the extents and offsets of an array leave room to spare in 32 bits.
bool is_small(Array const& member);

/// A stack with its types erased: who owns each member, and their records on the host and on the
/// device. It keeps counts as members come and go, so that checking a call need not visit them.
class MemberTable {
public:
  /// A table of no slots, until it is resized.
  MemberTable(std::string label, int stack_rank, Format format, Allocator allocator);

  [[nodiscard]] std::string const& label() const { return label_; }
  [[nodiscard]] Name name() const;
  [[nodiscard]] Format const& format() const { return format_; }
  [[nodiscard]] Shape const& shape() const { return shape_; }
  [[nodiscard]] Index size() const { return std::ssize(slots_); }
  [[nodiscard]] Index const* device_records() const;

  /// Changes whenever a record does. No two tables have the same.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// The row-major number of a slot, or an `IndexError`.
  [[nodiscard]] Index locate(char const* function, Index const* position) const;
  [[nodiscard]] Shape position_of(Index slot) const;
  [[nodiscard]] std::string allocation_label(Index slot) const;

  [[nodiscard]] Array member(Index slot) const;
  [[nodiscard]] void const* owner(Index slot) const { return slots_[slot].owner.get(); }

  /// Whether the slot holds storage of the stack's own making, of this shape.
  [[nodiscard]] bool owns_one_like(Index slot, Array const& image) const;

  /// Queues the change of one record. `owner` keeps `member` alive, and is null for an empty slot.
  void replace(Context const& context, Index slot, Array const& member,
               std::shared_ptr<void const> owner, bool is_own);
  void resize(Context const& context, Index const* extents);
  void reclaim(Context const& context);

  [[nodiscard]] Index elements() const { return elements_; }
  [[nodiscard]] Index most_elements() const { return sizes_.empty() ? 0 : sizes_.rbegin()->first; }
  [[nodiscard]] bool all_small() const { return large_members_ == 0; }

  /// The members, those that wait for `reclaim`, and the records.
  [[nodiscard]] Index bytes() const;

  /// A member with elements whose last extent is not `channels`, or -1.
  [[nodiscard]] Index find_other_channels(Index channels) const;

  /// A member other than `except` that shares a byte with `array`, or -1.
  [[nodiscard]] Index find_overlap(Array const& array, Index except = -1) const;

  /// What a call learns by visiting every member. It holds until the stack changes.
  struct Findings {
    std::uint64_t version = 0;
    std::uint64_t gradient_of = 0; ///< the version of a stack whose gradient this one can hold
    bool members_overlap = false;
  };

  /// Throws unless the stack can be written, as the gradient of `images` if that is given.
  Findings require_writable(char const* function, MemberTable const* images) const;

private:
  struct Slot {
    std::shared_ptr<void const> owner;
    bool is_own = false;
  };

  void count(Index slot, int change);
  [[nodiscard]] Index element_bytes() const { return format_.parts * size_of(format_.type); }

  std::string label_;
  Format format_;
  Allocator allocator_;
  Shape shape_;
  std::vector<Slot> slots_;
  std::vector<Index> records_;
  Buffer device_records_;
  std::uint64_t version_;

  std::vector<std::shared_ptr<void const>> retired_;
  Index retired_bytes_ = 0;

  // These count the members that have elements.
  Index elements_ = 0;
  Index large_members_ = 0;
  std::map<Index, Index> sizes_;    ///< how many have each number of elements
  std::map<Index, Index> channels_; ///< how many have each last extent
  std::map<Index, Index> spans_;    ///< how many reach over each number of bytes
  std::map<std::pair<Index, Index>, Index>
      ends_; ///< by first byte and slot, the byte past the last

  mutable std::mutex mutex_;
  mutable Findings findings_;
};

/// `to = from`, converting, for arrays that the context reaches.
void copy_member(Context const& context, Array const& to, Array const& from);

/// `from` in row-major order and of `type`: itself, or a temporary copy.
Array packed(Context& context, Type type, Array const& from);

/// Gives every element of every member the bits at `element`.
void fill_members(Context const& context, MemberTable const& table, void const* element);

/// Throws `ShapeError` unless `image` has the extents that are not 0 in `fixed`.
void require_fixed_extents(char const* function, MemberTable const& table, Array const& image,
                           PerAxis const& fixed);

} // namespace sporos::detail::stacks
