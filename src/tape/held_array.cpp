// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/held_array.hpp"

#include <sporos/core/detail/overlap.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <numeric>

namespace sporos::detail::tape {
namespace {

Index address_of(void const* pointer) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(pointer));
}

std::string label_of(void const* allocation) {
  return allocation != nullptr ? static_cast<Allocation const*>(allocation)->label : "";
}

} // namespace

HeldArray::HeldArray(Array const& array, std::shared_ptr<Allocation const> allocation)
    : array(array), allocation(std::move(allocation)), run(size_of(array.type)) {
  this->array.name = {this->allocation.get(), &label_of};
  if (!array || array.shape.size() == 0) return;
  addresses = {address_of(array.data), address_of(array.data) + run};
  std::array<std::pair<Index, Index>, max_axes> steps{}; // in bytes, with their extents
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    Index const step = array.stride[axis] * size_of(array.type);
    (step < 0 ? addresses.begin : addresses.end) += (array.shape.extent[axis] - 1) * step;
    steps[axis] = {std::abs(step), array.shape.extent[axis]};
  }
  std::sort(steps.begin(), steps.end());
  for (auto const& [step, extent] : steps) {
    if (extent < 2) continue;
    is_dense = is_dense && step == run;
    if (is_dense) {
      run *= extent;
    } else {
      period = std::gcd(period, step);
    }
  }
}

bool HeldArray::overlaps(HeldArray const& other) const {
  if (!addresses.meets(other.addresses)) return false;
  if (is_dense && other.is_dense) return true;
  // Rows or columns that interleave are told apart without a search.
  if (Index const common = std::gcd(period, other.period); common > 0) {
    Index const ahead = (((other.addresses.begin - addresses.begin) % common) + common) % common;
    if (ahead >= run && ahead + other.run <= common) return false;
  }
  return overlap(array, other.array);
}

bool HeldArray::contains(HeldArray const& other) const {
  if (other.is_empty() || !addresses.holds(other.addresses)) return false;
  if (is_dense || identical(array, other.array)) return true;
  // It is one row of evenly spaced runs, and each run of the other lies inside one of those.
  bool const is_regular = period > run && (addresses.bytes() - run) / period * run + run == bytes();
  return is_regular && other.period % period == 0 &&
         ((other.addresses.begin - addresses.begin) % period) + other.run <= run;
}

Array HeldArray::moved(Index origin, std::byte* place) const {
  Array other = array;
  other.data = place + (address_of(array.data) - origin);
  return other;
}

bool is_same(Array const& a, Array const& b) {
  return a.type == b.type && identical(a, b);
}

HeldArray Allocations::hold(Memory const& memory) {
  auto const* const record = memory.share.get_record<void>();
  if (record == nullptr) {
    HeldArray const unmanaged(memory.array);
    auto const after = by_address_.upper_bound(unmanaged.addresses.begin);
    auto const around = after != by_address_.begin() ? std::prev(after)->second.lock() : nullptr;
    return around && around->addresses.holds(unmanaged.addresses) ? HeldArray(memory.array, around)
                                                                  : unmanaged;
  }
  Index const begin = address_of(record->data());
  std::weak_ptr<Allocation const>& known = by_address_[begin];
  std::shared_ptr<Allocation const> allocation = known.lock();
  if (!allocation) {
    Interval const addresses{begin, begin + static_cast<Index>(record->size())};
    auto const release = [this, begin](Allocation const* last) {
      by_address_.erase(begin);
      delete last;
    };
    allocation = {new Allocation{memory.share, addresses, record->get_label()}, release};
    known = allocation;
  }
  return HeldArray(memory.array, allocation);
}

} // namespace sporos::detail::tape
