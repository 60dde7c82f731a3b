// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/gradients.hpp"

#include "core/elementwise.hpp"

#include <algorithm>
#include <cstdint>

namespace sporos::detail::tape {
namespace {

/// `bytes` from `place` on, in the widest words that fit.
Array stretch(std::byte* place, Index bytes) {
  Index const alignment = bytes | static_cast<Index>(reinterpret_cast<std::uintptr_t>(place));
  Type const type = alignment % 4 == 0 ? Type::uint32 : Type::uint8;
  return rows_at(place, type, bytes / size_of(type));
}

bool fills(HeldArray const& held, Interval const& addresses) {
  return held.is_dense && held.addresses == addresses;
}

Interval hull(Interval const& a, Interval const& b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

} // namespace

bool Gradients::meets(Spans::const_iterator span, Interval const& addresses) const {
  return span != spans_.end() && span->second.addresses.meets(addresses);
}

bool Gradients::has(HeldArray const& held) const {
  for (auto at = spans_.upper_bound(held.addresses.begin); meets(at, held.addresses); ++at) {
    if (!at->second.is_blank) return true;
  }
  return false;
}

void Gradients::make_room(Context const& context, HeldArray const& held) {
  if (held.is_empty()) return;
  Interval wanted = held.addresses;
  auto const nearest = spans_.upper_bound(wanted.begin);
  if (meets(nearest, wanted)) {
    auto& known = nearest->second.allocations;
    if (nearest->second.addresses.holds(wanted)) {
      if (std::ranges::count(known, held.allocation) == 0) known.push_back(held.allocation);
      return;
    }
    // Growing by one subview after another would copy the span each time.
    if (held.allocation) wanted = hull(wanted, held.allocation->addresses);
  }

  Span joined{wanted, {}, {held.allocation}, true};
  auto const first = spans_.upper_bound(wanted.begin);
  auto last = first;
  for (; meets(last, wanted); ++last) {
    Span const& part = last->second;
    joined.addresses = hull(joined.addresses, part.addresses);
    joined.is_blank = joined.is_blank && part.is_blank;
    for (auto const& allocation : part.allocations) {
      if (std::count(joined.allocations.begin(), joined.allocations.end(), allocation) == 0)
        joined.allocations.push_back(allocation);
    }
  }
  joined.block = pool_.take_for(joined.addresses);
  if (!joined.is_blank) fill(context, stretch(joined.block.get(), joined.addresses.bytes()), 0);
  for (auto at = first; at != last; ++at) {
    Span const& part = at->second;
    if (part.is_blank) continue;
    std::byte* const place = joined.block.get() + (part.addresses.begin - joined.addresses.begin);
    copy_bits(context, stretch(place, part.addresses.bytes()),
              stretch(part.block.get(), part.addresses.bytes()));
  }
  spans_.erase(first, last);
  Index const end = joined.addresses.end;
  spans_.emplace(end, std::move(joined));
}

Target Gradients::target(Context const& context, HeldArray const& held) {
  if (held.is_empty()) return {held.array, false};
  Span& span = spans_.upper_bound(held.addresses.begin)->second;
  bool const overwrite = span.is_blank && fills(held, span.addresses);
  if (span.is_blank && !overwrite)
    fill(context, stretch(span.block.get(), span.addresses.bytes()), 0);
  span.is_blank = false;
  return {held.moved(span.addresses.begin, span.block.get()), overwrite};
}

Array Gradients::at(Context const& context, HeldArray const& held) {
  auto const [array, is_blank] = target(context, held);
  if (is_blank) fill(context, array, 0);
  return array;
}

Pooled Gradients::take(Context const& context, HeldArray const& held) {
  if (held.is_empty()) return {held.array};
  make_room(context, held);
  Pooled taken{at(context, held)};
  Span const& span = spans_.upper_bound(held.addresses.begin)->second;
  if (fills(held, span.addresses)) {
    taken.block = span.block;
  } else {
    taken = copy_of(context, pool_, HeldArray(taken.array));
    taken.array.name = held.array.name;
  }
  forget(context, held);
  return taken;
}

void Gradients::forget(Context const& context, HeldArray const& held) {
  if (held.is_dense) {
    for (auto at = spans_.upper_bound(held.addresses.begin); meets(at, held.addresses);)
      at = held.addresses.holds(at->second.addresses) ? spans_.erase(at) : std::next(at);
  }
  if (!has(held)) return;
  make_room(context, held);
  fill(context, at(context, held), 0);
}

void Gradients::erase_abandoned() {
  std::erase_if(spans_, [](auto const& entry) {
    Span const& span = entry.second;
    auto const is_abandoned = [](auto const& one) { return one && one->is_abandoned(); };
    auto const ends_it = [&](auto const& one) {
      return is_abandoned(one) && one->addresses.holds(span.addresses);
    };
    return std::ranges::all_of(span.allocations, is_abandoned) ||
           std::ranges::any_of(span.allocations, ends_it);
  });
}

} // namespace sporos::detail::tape
