// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/step_trace.hpp"

#include "core/messages.hpp"

#include <algorithm>

namespace sporos::detail::tape {

void StepTrace::begin_step(int step) {
  step_ = step;
  signatures_.push_back(0);
}

void StepTrace::prepare(Context const& context, Uses const& uses) {
  for (Use const& use : uses) {
    HeldArray const& held = use.held;
    if (held.is_empty() || is_state(held)) continue;
    for (HeldArray const& carried : state_) {
      if (!carried.overlaps(held)) continue;
      fail<Error>(context.function(), "only a part of ", held.array.name,
                  " is in the state of repeat; name all that the call uses as one array there");
    }
    if (use.is_output() && scratch_.around(held) == nullptr &&
        !followed_before_.overlapping(held).empty())
      overwritten_.emplace_back(held, copy_of(context, recorder_.pool, held));
    if (use.role == Role::assigned || is_assigned_now(held)) continue;
    if (use.role != Role::added_to) require_fresh(context.function(), held);
    if (scratch_.around(held) == nullptr) note_read(context, held);
  }
}

void StepTrace::note_read(Context const& context, HeldArray const& held) {
  Given* const given = given_.around(held);
  if (given == nullptr) {
    given_.insert({held, recorder_.keep(context, held, false), copies_++, step_, held.is_dense});
    return;
  }
  given->is_carried |= given->step < step_;
  if (is_same(given->held.array, held.array)) compare_with_copy(context, *given);
}

void StepTrace::compare_with_copy(Context const& context, Given& given) {
  if (!given.kept->block || !scratch_.overlapping(given.held).empty()) return;
  // The tape checks a followed array anyway, or has the user's promise.
  Followed const* const around = recorder_.mode.recording->followed.around(given.held);
  if (around != nullptr && !around->has_unfollowed_parts) return;
  Checksums& checksums = recorder_.checksums;
  if (!any_has_changed_) any_has_changed_ = checksums.blank(context);
  if (!given.of_copy) {
    given.has_changed = checksums.blank(context);
    given.of_copy = checksums.blank(context);
    Checksums::add_copy(context, given.of_copy, given.held, given.kept->array.data);
  }
  Checksum const now = checksums.blank(context);
  Checksums::add(context, now, given.held);
  checksums.compare(context, given.of_copy, now, given.has_changed);
  checksums.compare(context, given.of_copy, now, any_has_changed_);
}

std::vector<StepTrace::Given const*> StepTrace::changed(Context const& context) {
  given_.for_each([&](Given& given) { compare_with_copy(context, given); });
  if (!any_has_changed_ || !recorder_.checksums.is_set(context, any_has_changed_)) return {};
  std::vector<Given const*> found = copied();
  std::erase_if(found, [&](Given const* given) {
    return !given->has_changed || !recorder_.checksums.is_set(context, given->has_changed);
  });
  return found;
}

ArrayMap<Steady> StepTrace::steady(std::vector<Given const*> const& changed) const {
  ArrayMap<Steady> found;
  for (Given const* const given : copied()) {
    if (given->may_be_steady && scratch_.overlapping(given->held).empty() &&
        std::ranges::count(changed, given) == 0)
      found.insert({given->held, given->kept});
  }
  return found;
}

void StepTrace::sign(std::uint64_t& signature, HeldArray const& held, Role role) const {
  if (held.is_empty() || !is_state(held)) return;
  signature = (signature ^
               static_cast<std::uint64_t>((held.addresses.begin * 8) + static_cast<Index>(role))) *
              0x9E3779B97F4A7C15U;
  signature ^= signature >> 32U;
}

void StepTrace::note_operands(CallSummary const& call) {
  for (Operand const& operand : call.operands)
    sign(signatures_.back(), HeldArray(operand.memory.array), operand.role);
}

void StepTrace::note(Uses const& uses, bool counts, Peers const& peers) {
  counts_ |= counts;
  note_peers(peers_, peers);
  for (Use const& use : uses) {
    if (!use.is_output() || use.held.is_empty() || is_state(use.held)) continue;
    if (use.role == Role::assigned) {
      scratch_.erase_inside(use.held);
    } else if (scratch_.around(use.held) != nullptr) {
      continue;
    }
    scratch_.insert({use.held, step_, use.role == Role::assigned});
  }
}

void StepTrace::end_step(char const* function) {
  given_.for_each([&](Given const& given) {
    if (!given.is_carried || !given.held.is_abandoned()) return;
    fail<Error>(function, "step ", step_, " drops ", given.held.array.name,
                ", which several steps have read, so they could ",
                "not run again; keep one View for all steps, and change its entries");
  });
  given_.erase_abandoned();
  scratch_.erase_abandoned();
  recorder_.mode.recording->followed.erase_abandoned();
}

void StepTrace::undo(Context const& context) {
  for (; !overwritten_.empty(); overwritten_.pop_back())
    copy_bits(context, overwritten_.back().first.array, overwritten_.back().second.array);
  recorder_.mode.recording->followed = followed_before_;
}

void StepTrace::forget_undoing() {
  overwritten_.clear();
  followed_before_ = {};
}

std::vector<StepTrace::Given const*> StepTrace::copied() const {
  std::vector<Given const*> all;
  given_.for_each([&](Given const& given) {
    if (given.kept->block) all.push_back(&given);
  });
  std::sort(all.begin(), all.end(), [](auto* a, auto* b) { return a->order > b->order; });
  return all;
}

bool StepTrace::is_state(HeldArray const& held) const {
  return std::any_of(state_.begin(), state_.end(),
                     [&](HeldArray const& carried) { return carried.contains(held); });
}

/// By one call of this step, by some that follow each other, or by some that make it up.
bool StepTrace::is_assigned_now(HeldArray const& held) const {
  Index reached = held.addresses.begin;
  Index bytes = 0;
  std::vector<HeldArray const*> counted;
  for (Scratch const* const part : scratch_.overlapping(held)) { // by their first addresses
    if (part->step != step_ || !part->is_assigned) continue;
    HeldArray const& own = part->held;
    if (own.contains(held)) return true;
    if (own.is_dense && own.addresses.begin <= reached)
      reached = std::max(reached, own.addresses.end);
    if (!held.contains(own) ||
        std::ranges::any_of(counted, [&](auto* other) { return other->overlaps(own); }))
      continue;
    counted.push_back(&own);
    bytes += own.bytes();
  }
  return reached >= held.addresses.end || bytes >= held.bytes();
}

void StepTrace::require_fresh(char const* function, HeldArray const& held) const {
  if (std::ranges::none_of(scratch_.overlapping(held),
                           [&](Scratch const* part) { return part->step < step_; }))
    return;
  fail<Error>(function, "step ", step_, " reads what an earlier step left in ", held.array.name,
              "; put that in the state of repeat, or assign it on the tape in each step");
}

} // namespace sporos::detail::tape
