// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/replay.hpp"

#include "core/messages.hpp"

#include <algorithm>
#include <iterator>

namespace sporos::detail::tape {
namespace {

[[noreturn]] void fail_replaced(Context const& context, HeldArray const& held) {
  fail<Error>(context.function(), "the steps of repeat read ", held.array.name,
              " but no longer do; leave the Views and the members of stacks that they use in place "
              "until backward");
}

} // namespace

Replay::Replay(Context const& context, StepTrace const& trace,
               std::vector<StepTrace::Given const*> const& changed, Gradients const& gradients)
    : context_(context), trace_(trace), changed_(changed) {
  trace.given().for_each([&](StepTrace::Given const& given) {
    if (given.held.is_abandoned() && trace.scratch().overlapping(given.held).empty())
      fail_replaced(context, given.held);
    unused_.insert(&given);
  });
  trace.scratch().for_each([&](StepTrace::Scratch const& part) {
    if (gradients.has(part.held)) unwritten_.insert(&part);
  });
}

void Replay::begin_step(int step) {
  step_ = step;
  signature_ = 0;
  unread_.clear();
  std::ranges::copy_if(changed_, std::back_inserter(unread_),
                       [&](auto* given) { return given->step == step; });
}

void Replay::before(CallSummary const& call) {
  for (Operand const& operand : call.operands) {
    HeldArray const held(operand.memory.array);
    trace_.sign(signature_, held, operand.role);
    if (!unused_.empty()) {
      for (auto const* const given : trace_.given().overlapping(held)) unused_.erase(given);
    }
    if (!unwritten_.empty()) {
      for (auto const* const part : trace_.scratch().overlapping(held)) unwritten_.erase(part);
    }
    // The step may have changed it on the way here, from values that the tape never saw.
    std::erase_if(unread_, [&](StepTrace::Given const* given) {
      bool const is_read = is_same(given->held.array, held.array);
      if (is_read) copy_changes(context_, given->held.array, given->kept->array);
      return is_read;
    });
  }
}

void Replay::end_step() const {
  if (signature_ == trace_.signature_of(step_)) return;
  fail<Error>(context_.function(), "step ", step_,
              " of repeat used its state in another way when it ran again; a step must ",
              "not swap Views, but may choose between them by its number");
}

void Replay::require_all_used() const {
  for (auto const* const given : unused_) {
    // One that a step has made for itself was replaced as that step ran again.
    if (given->is_carried || !given->held.is_abandoned()) fail_replaced(context_, given->held);
  }
  if (unwritten_.empty()) return;
  fail<Error>(context_.function(), "a step of repeat made ", (*unwritten_.begin())->held.array.name,
              ", and another in its place when it ran again; make an array that is used after the "
              "steps before them");
}

} // namespace sporos::detail::tape
