// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/recorder.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <sstream>

namespace sporos::detail::tape {

void Recording::note_written(HeldArray const& held) {
  if (!is_replay && !held.is_empty() && followed.around(held) == nullptr &&
      written.around(held) == nullptr)
    written.insert({held});
}

void Recorder::require_free(char const* function) const {
  if (mode.is_busy)
    fail<Error>(function, "a tape cannot be used inside a kernel or an adjoint that it runs");
}

void Recorder::require_outside_steps(char const* function) const {
  require_free(function);
  if (mode.recording != &round || mode.trace != nullptr)
    fail<Error>(function, "it cannot be called inside a step of repeat");
}

Kept Recorder::keep(Context const& context, HeldArray const& held, bool may_borrow) {
  if (!may_borrow && constants.around(held) == nullptr)
    return std::make_shared<Pooled>(copy_of(context, pool, held));
  for (Borrowed* const other : mode.recording->borrowed.overlapping(held)) {
    if (!is_same(other->held.array, held.array)) continue;
    Kept kept = other->kept.lock();
    if (!kept || kept->block) other->kept = kept = std::make_shared<Pooled>(Pooled{held.array});
    return kept;
  }
  Kept kept = std::make_shared<Pooled>(Pooled{held.array});
  mode.recording->borrowed.insert({held, kept});
  return kept;
}

void Recorder::return_borrowed(Context const& context, HeldArray const& held) {
  for (Borrowed const* const loan : mode.recording->borrowed.overlapping(held)) {
    Kept const kept = loan->kept.lock();
    if (kept && !kept->block) *kept = copy_of(context, pool, loan->held);
  }
}

void Recorder::end_round() {
  round = {};
  peers.clear();
  checksums.end_round();
  pool.end_round();
  std::erase_if(watched_stacks,
                [](WatchedStack const& stack) { return stack.values.table.use_count() == 1; });
  for (WatchedStack& stack : watched_stacks) stack.was_used = false;
  constants.erase_abandoned();
  std::erase_if(watches, [](Watch const& watch) { return watch.values.is_abandoned(); });
  for (Watch& watch : watches) {
    watch.entries = 0;
    if (!watch.values.is_empty()) round.followed.insert({watch.values});
  }
}

void note_peers(std::vector<Peers>& list, Peers const& peers) {
  auto const are_same = [&](Peers const& other) { return other.group == peers.group; };
  if (peers && std::none_of(list.begin(), list.end(), are_same)) list.push_back(peers);
}

int most_of_ranks(std::vector<Peers> const& list, int number) {
  for (Peers const& peers : list) number = peers.most(number);
  return number;
}

bool on_any_rank(std::vector<Peers> const& list, bool holds) {
  return most_of_ranks(list, holds ? 1 : 0) > 0;
}

std::shared_ptr<Recorder> make_recorder(Instance const& instance, bool checks) {
  return std::make_shared<Recorder>(instance, checks);
}

void watch(Recorder& recorder, Memory const& values, Memory const& gradient) {
  char const* const function = "Tape::watch";
  recorder.require_outside_steps(function);
  require_shape(function, gradient.array, values.array.shape, values.array.name);
  require_distinct_elements(function, gradient.array);
  require_disjoint(function, gradient.array, values.array);
  Watch const added{recorder.allocations.hold(values), recorder.allocations.hold(gradient),
                    recorder.round.entries.size()};
  if (added.values.is_empty()) return;
  for (Watch& other : recorder.watches) {
    if (!identical(other.values.array, values.array)) continue;
    other.gradient = added.gradient;
    return;
  }
  recorder.watches.push_back(added);
  recorder.round.followed.insert({added.values});
}

void declare_constant(Recorder& recorder, Memory const& array) {
  recorder.require_free("Tape::constant");
  HeldArray const held = recorder.allocations.hold(array);
  if (!held.is_empty() && recorder.constants.around(held) == nullptr)
    recorder.constants.insert({held});
}

bool follows(Recorder const& recorder, Array const& array) {
  Recording const* const recording = recorder.mode.recording;
  return recording != nullptr && !recording->followed.overlapping(HeldArray(array)).empty();
}

// A View has the address of its first entry among its bytes. So may padding or a number by chance,
// but only a View makes a copy of the object take a share in that allocation.
std::string followed_view_in(Recorder const& recorder, std::span<std::byte const> object,
                             WhileCopied while_copied) {
  Recording const* const recording = recorder.mode.recording;
  if (recording == nullptr || recording->is_replay) return {};
  for (void* word = nullptr; object.size() >= sizeof(word); object = object.subspan(sizeof(word))) {
    std::memcpy(static_cast<void*>(&word), object.data(), sizeof(word));
    if (reinterpret_cast<std::uintptr_t>(word) >> 62U != 0) continue; // too large for an address
    HeldArray const first(rows_at(word, Type::uint8, 1));
    for (Followed const* const part : recording->followed.overlapping(first)) {
      if (!part->held.allocation) continue;
      Share const& share = part->held.allocation->share;
      int const before = share.use_count();
      bool is_held = false;
      while_copied([&] { is_held = share.use_count() > before; });
      if (is_held) return (std::ostringstream() << part->held.array.name).str();
    }
  }
  return {};
}

void clear(Recorder& recorder) {
  recorder.require_outside_steps("Tape::clear");
  recorder.end_round();
}

std::size_t bytes_of(Recorder const& recorder) {
  return recorder.pool.bytes();
}

} // namespace sporos::detail::tape
