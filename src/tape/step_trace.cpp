// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/step_trace.hpp"

#include "core/messages.hpp"
#include "tape/tuning.hpp"

#include <algorithm>

namespace sporos::detail::tape {

void StepTrace::begin_step(int step) {
  step_ = step;
  erase_abandoned();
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
    if (use.role == Role::assigned) continue;
    if (use.role != Role::added_to) require_fresh(context.function(), held);
    if (scratch_.around(held) != nullptr) continue;
    if (Given* const given = given_.around(held)) {
      if (is_same(given->held.array, held.array)) compare_with_copy(context, use, *given);
    } else {
      given_.insert({held, recorder_.keep(context, held, false), copies_++,
                     held.is_dense && held.bytes() >= tuning::least_steady_bytes});
    }
  }
}

void StepTrace::compare_with_copy(Context const& context, Use const& use, Given& given) const {
  given.may_be_steady = given.may_be_steady && use.is_kept && given.kept->block;
  if (!given.may_be_steady) return;
  // The tape checks a followed array anyway, or has the user's promise.
  Followed const* const around = recorder_.mode.recording->followed.around(use.held);
  if (around != nullptr && !around->has_unfollowed_parts) return;
  Checksums& checksums = recorder_.checksums;
  if (!given.of_copy) {
    given.has_changed = checksums.blank(context);
    given.of_copy = checksums.blank(context);
    Checksums::add_copy(context, given.of_copy, given.held, given.kept->array.data);
  }
  Checksum const now = checksums.blank(context);
  Checksums::add(context, now, given.held);
  checksums.compare(context, given.of_copy, now, given.has_changed);
}

ArrayMap<Steady> StepTrace::steady(Context const& context) const {
  ArrayMap<Steady> found;
  given_.for_each([&](Given const& given) {
    if (!given.may_be_steady || !given.kept->block || !scratch_.overlapping(given.held).empty())
      return;
    if (!given.has_changed || !recorder_.checksums.is_set(context, given.has_changed))
      found.insert({given.held, given.kept});
  });
  return found;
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

void StepTrace::erase_abandoned() {
  given_.erase_abandoned();
  scratch_.erase_abandoned();
  recorder_.mode.recording->followed.erase_abandoned();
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

void StepTrace::require_fresh(char const* function, HeldArray const& held) const {
  std::vector<Scratch*> const written = scratch_.overlapping(held);
  auto const is_all_new = [&](Scratch const* part) {
    return part->step == step_ && part->held.contains(held) && part->is_assigned;
  };
  auto const is_old = [&](Scratch const* part) { return part->step < step_; };
  if (std::any_of(written.begin(), written.end(), is_all_new) ||
      std::none_of(written.begin(), written.end(), is_old))
    return;
  fail<Error>(function, "step ", step_, " reads what an earlier step left in ", held.array.name,
              "; put that in the state of repeat, or assign it on the tape in each step");
}

} // namespace sporos::detail::tape
