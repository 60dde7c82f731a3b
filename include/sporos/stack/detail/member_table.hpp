// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/workspace.hpp>
#include <sporos/stack/detail/records.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace sporos::detail::stack {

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

/// Whose memory a member is.
enum class Storage : std::uint8_t {
  borrowed, ///< an unmanaged View's, which may be gone once it has left the stack
  shared,
  own ///< of the stack's making
};

/// A stack with its types erased: who owns each member, and their records on the host and on the
/// device. It keeps counts as members come and go, so that checking a call need not visit them.
///
/// A `slot` is a number in `numbering_of(shape())`. The numbers of no slot read as empty ones.
/// When a resize moves the records to a new block, the table goes on writing to the old one for as
/// long as a `device()` shares it.
class MemberTable : public std::enable_shared_from_this<MemberTable> {
public:
  /// A table of no slots, until it is resized.
  MemberTable(std::string label, int stack_rank, Format format, Allocator allocator);

  [[nodiscard]] std::string const& label() const { return label_; }
  [[nodiscard]] Name name() const;
  [[nodiscard]] Format const& format() const { return format_; }
  [[nodiscard]] Shape const& shape() const { return shape_; }
  [[nodiscard]] Index size() const { return shape_.size(); }
  [[nodiscard]] Index slot_numbers() const { return numbering_of(shape_).size(); }
  [[nodiscard]] SharedBlock const& block() const { return block_; }
  [[nodiscard]] Index const* device_records() const;

  /// Changes whenever a record does. No two tables have the same.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// The number of a slot, or an `IndexError`.
  [[nodiscard]] Index locate(char const* function, Index const* position) const;
  [[nodiscard]] Shape position_of(Index slot) const { return position_in(room_, slot); }
  [[nodiscard]] std::string allocation_label(Index slot) const;

  [[nodiscard]] Array member(Index slot) const;
  [[nodiscard]] void const* owner(Index slot) const { return (*slots_)[slot].owner.get(); }

  /// Whether the slot holds storage of the stack's own making, of this shape.
  [[nodiscard]] bool owns_one_like(Index slot, Array const& image) const;

  /// Queues the change of one record. `owner` keeps `member` alive, and is null for an empty slot.
  void replace(Context const& context, Index slot, Array const& member,
               std::shared_ptr<void const> owner, Storage storage);
  void resize(Context const& context, Index const* extents);
  void reclaim(Context const& context);

  [[nodiscard]] Index elements() const { return counts_.elements; }
  [[nodiscard]] Index most_elements() const {
    return counts_.sizes.empty() ? 0 : counts_.sizes.rbegin()->first;
  }
  [[nodiscard]] bool all_small() const { return counts_.large_members == 0; }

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

  /// Throws `ShapeError` unless `model` has the same slots, with members of the same extents.
  void require_like(char const* function, MemberTable const& model) const;

  struct Slot {
    std::shared_ptr<void const> owner;
    Storage storage = Storage::borrowed;
  };

  /// The members of one moment, for updates that are added to them later.
  struct Snapshot {
    std::shared_ptr<MemberTable const> table;
    Findings findings;
    Shape shape;
    std::vector<Slot> slots;
    std::vector<Index> records;
    Index elements = 0;
    Index most_elements = 0;

    /// The records, without an address for a member whose memory may be gone.
    [[nodiscard]] std::vector<Index> living_records() const;
  };

  /// Throws unless the stack can be written.
  [[nodiscard]] Snapshot snapshot(char const* function) const;

private:
  using Ends = std::map<std::pair<Index, Index>, Index>;

  /// Of the members that have elements.
  struct Counts {
    Index elements = 0;
    Index large_members = 0;
    std::map<Index, Index> sizes;    ///< how many have each number of elements
    std::map<Index, Index> channels; ///< how many have each last extent
    std::map<Index, Index> spans;    ///< how many reach over each number of bytes
    Ends ends;                       ///< by first byte and slot, the byte past the last

    /// It allocates nothing, and so cannot fail.
    void take_in(Counts& other);
  };

  struct Moved;

  static std::uint64_t next_version();
  static bool is_unshared(SharedBlock const& block) { return block.use_count() == 1; }

  [[nodiscard]] Index element_bytes() const { return format_.parts * size_of(format_.type); }
  [[nodiscard]] Array member_from(Index const* record) const;
  [[nodiscard]] Counts counts_of(Array const& member, Index slot) const;
  void uncount(Index slot);

  /// Queues the change of a record in every block that has the position.
  void publish(Context const& context, Shape const& position, Index const* record) const;
  [[nodiscard]] Moved moved_to(Context const& context, Shape const& shape, Shape const& room) const;
  void free_retired();

  std::string label_;
  Format format_;
  Allocator allocator_;
  Shape shape_;
  Shape room_; ///< the numbering, with more on the first axis
  std::shared_ptr<std::vector<Slot>> slots_ = std::make_shared<std::vector<Slot>>();
  std::vector<Index> records_;
  SharedBlock block_;
  std::list<SharedBlock> former_blocks_;
  std::uint64_t version_ = next_version();
  Counts counts_;

  std::vector<std::shared_ptr<void const>> retired_;
  Index retired_bytes_ = 0;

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

} // namespace sporos::detail::stack
