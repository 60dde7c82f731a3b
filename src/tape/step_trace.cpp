// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/step_trace.hpp"

#include "core/messages.hpp"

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
    if (scratch_.around(held) == nullptr && given_.around(held) == nullptr)
      given_.insert({held, recorder_.keep(context, held, false), copies_++});
  }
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
