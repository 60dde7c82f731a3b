// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/memory.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

// Arrays as sets of bytes, which a tape keeps alive and finds by their addresses.

namespace sporos::detail::tape {

/// The addresses from `begin` up to `end`.
struct Interval {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index bytes() const { return end - begin; }
  [[nodiscard]] bool meets(Interval const& other) const {
    return begin < other.end && other.begin < end;
  }
  [[nodiscard]] bool holds(Interval const& other) const {
    return begin <= other.begin && other.end <= end;
  }
  friend bool operator==(Interval const&, Interval const&) = default;
};

/// A tape has one share in an allocation, however many arrays lie in it. So it can tell when it is
/// the last to hold it.
struct Allocation {
  Share share;
  Interval addresses;
  std::string label;

  [[nodiscard]] bool is_abandoned() const { return share.use_count() == 1; }
};

struct HeldArray {
  Array array;
  std::shared_ptr<Allocation const> allocation; ///< null for an unmanaged View
  Interval addresses;
  bool is_dense = true; ///< it is all of its `addresses`

  /// Its bytes lie in runs of length `run` that begin a multiple of `period` apart.
  Index run;
  Index period = 0;

  explicit HeldArray(Array const& array, std::shared_ptr<Allocation const> allocation = {});

  [[nodiscard]] bool is_empty() const { return addresses.bytes() == 0; }
  [[nodiscard]] Index bytes() const { return array.shape.size() * size_of(array.type); }
  [[nodiscard]] bool is_abandoned() const { return allocation && allocation->is_abandoned(); }
  [[nodiscard]] bool overlaps(HeldArray const& other) const;

  /// It may miss a part of an array that has gaps itself.
  [[nodiscard]] bool contains(HeldArray const& other) const;

  /// The same array in other memory, where `place` stands for the address `origin`.
  [[nodiscard]] Array moved(Index origin, std::byte* place) const;
};

/// `count` packed rows of `leaves` numbers.
inline Array rows_at(void* data, Type type, Index count, Index leaves = 1) {
  return {data, type, {2, {count, leaves}}, {leaves, 1}, {}};
}

/// Whether two descriptions are of the same numbers at the same places.
bool is_same(Array const& a, Array const& b);

class Allocations {
public:
  /// An unmanaged View counts as one of the allocation that it lies in, if that is held.
  HeldArray hold(Memory const& memory);

private:
  std::map<Index, std::weak_ptr<Allocation const>> by_address_;
};

/// Items with a `HeldArray held`, whose addresses stay the same until they are erased.
template <class Item>
class ArrayMap {
public:
  Item& insert(Item item) {
    Interval const addresses = item.held.addresses;
    longest_ = std::max(longest_, addresses.bytes());
    return items_.emplace(addresses.begin, std::move(item))->second;
  }

  [[nodiscard]] std::vector<Item*> overlapping(HeldArray const& array) const {
    std::vector<Item*> found;
    for (auto at = first_near(array); is_near(at, array); ++at) {
      if (at->second.held.overlaps(array)) found.push_back(&at->second);
    }
    return found;
  }

  /// The smallest that contains `array`, or null.
  [[nodiscard]] Item* around(HeldArray const& array) const {
    Item* best = nullptr;
    for (auto at = first_near(array); is_near(at, array); ++at) {
      HeldArray const& held = at->second.held;
      if (held.contains(array) && (best == nullptr || held.bytes() < best->held.bytes()))
        best = &at->second;
    }
    return best;
  }

  void erase_inside(HeldArray const& array) {
    for (auto at = items_.lower_bound(array.addresses.begin); is_near(at, array);)
      at = array.contains(at->second.held) ? items_.erase(at) : std::next(at);
  }

  /// Lets go of the arrays that nobody else can name any more.
  void erase_abandoned() {
    std::erase_if(items_, [](auto const& entry) { return entry.second.held.is_abandoned(); });
  }

  template <class F>
  void for_each(F const& f) const {
    for (auto& entry : items_) f(entry.second);
  }

private:
  [[nodiscard]] auto first_near(HeldArray const& array) const {
    return items_.upper_bound(array.addresses.begin - longest_);
  }

  template <class Iterator>
  [[nodiscard]] bool is_near(Iterator at, HeldArray const& array) const {
    return at != items_.end() && at->first < array.addresses.end;
  }

  mutable std::multimap<Index, Item>
      items_; ///< a const map has the same arrays, not the same items
  Index longest_ = 0;
};

/// An item that is only its array.
struct Listed {
  HeldArray held;
};

} // namespace sporos::detail::tape
