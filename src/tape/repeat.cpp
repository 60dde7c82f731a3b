// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reverses many steps from a few copies of their state. A step works on the user's own arrays each
// time that it runs, so these are set back for that, and afterwards set to what they were.

#include "core/messages.hpp"
#include "tape/recorder.hpp"
#include "tape/replay.hpp"
#include "tape/schedule.hpp"
#include "tape/step_trace.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>

namespace sporos::detail::tape {
namespace {

/// Copies of some arrays.
class Snapshot {
public:
  void add(Context const& context, Pool& pool, HeldArray const& held) {
    copies_.emplace_back(held, copy_of(context, pool, held));
  }

  void restore(Context const& context) const {
    for (auto const& [held, copy] : copies_) copy_bits(context, held.array, copy.array);
  }

  /// The same for arrays that may be read-only.
  void restore_changes(Context const& context) const {
    for (auto const& [held, copy] : copies_) copy_changes(context, held.array, copy.array);
  }

private:
  std::vector<std::pair<HeldArray, Pooled>> copies_;
};

class Repetition {
public:
  Repetition(Recorder& recorder, int steps, std::vector<HeldArray> state,
             std::function<void(int)> step, Index checkpoints)
      : recorder_(recorder), steps_(steps), step_(std::move(step)), most_(checkpoints),
        trace_(recorder, std::move(state)) {}

  /// The first run, which also stores the checkpoints on the way to the last step. Returns whether
  /// the steps need reversing. If one throws, the state and all that is followed are as they were.
  bool run(Context const& context) {
    Recording& recording = *recorder_.mode.recording;
    recording.followed.for_each([&](Followed const& part) {
      auto const holds_it = [&](HeldArray const& carried) { return carried.contains(part.held); };
      if (std::none_of(trace_.state().begin(), trace_.state().end(), holds_it))
        followed_throughout_.insert({part.held});
    });
    store(context, 0);
    Recorder::InMode const tracing(recorder_, {&recording, &trace_});
    try {
      advance(context, steps_, [&](int k) { trace(context, k); });
      trace(context, steps_ - 1);
      changed_ = trace_.changed(context);
    } catch (...) {
      checkpoints_.front().state.restore(context);
      trace_.undo(context);
      throw;
    }
    trace_.forget_undoing();
    return trace_.counts();
  }

  void reverse(Context& context, Gradients& gradients) {
    Snapshot written;
    Snapshot read;
    for (HeldArray const& carried : trace_.state()) written.add(context, recorder_.pool, carried);
    trace_.scratch().for_each(
        [&](StepTrace::Scratch const& part) { written.add(context, recorder_.pool, part.held); });
    steady_ = trace_.steady(changed_);
    Replay replay(context, trace_, changed_, gradients);
    rewritten_.clear();
    for (StepTrace::Given const* const given : trace_.copied()) {
      read.add(context, recorder_.pool, given->held);
      if (!trace_.scratch().overlapping(given->held).empty()) rewritten_.push_back(given);
    }
    auto const restore = [&] {
      read.restore_changes(context);
      written.restore(context);
    };
    try {
      set_back(context, trace_.copied());
      for (int end = steps_; end > 0; --end) reverse_step(context, gradients, replay, end - 1);
      replay.require_all_used();
    } catch (...) {
      restore();
      throw;
    }
    restore();
  }

private:
  /// How much of an array of the state is followed.
  enum class Portion : std::uint8_t { none, some, all };

  struct Checkpoint {
    int step;       ///< that comes next
    Snapshot state; ///< with what the steps have changed by themselves
  };

  void store(Context const& context, int step) {
    Checkpoint added{step, {}};
    for (HeldArray const& carried : trace_.state())
      added.state.add(context, recorder_.pool, carried);
    if (step > 0 && recorder_.mode.trace == &trace_) changed_ = trace_.changed(context);
    for (StepTrace::Given const* const given : changed_)
      added.state.add(context, recorder_.pool, given->held);
    checkpoints_.push_back(std::move(added));
  }

  /// Goes from the last checkpoint to the start of step `end - 1`, and stores those on the way.
  void advance(Context const& context, int end, FunctionRef<void(int)> run_step) {
    for (int at = checkpoints_.back().step; at < end - 1;) {
      Index const available = most_ - static_cast<Index>(checkpoints_.size()) + 1;
      int const next = at + static_cast<int>(steps_to_next_checkpoint(end - at, available));
      for (; at < next; ++at) run_step(at);
      if (at < end - 1) store(context, at);
    }
  }

  void trace(Context const& context, int k) {
    trace_.begin_step(k);
    ArrayMap<Followed> const& followed = recorder_.mode.recording->followed;
    std::vector<Portion> portions;
    for (HeldArray const& carried : trace_.state()) {
      portions.push_back(followed.around(carried) != nullptr     ? Portion::all
                         : followed.overlapping(carried).empty() ? Portion::none
                                                                 : Portion::some);
    }
    if (k == 0 || portions != followed_state_.rbegin()->second) followed_state_[k] = portions;
    step_(k);
    trace_.end_step(context.function());
  }

  static void set_back(Context const& context, std::vector<StepTrace::Given const*> const& arrays) {
    for (auto const* const given : arrays)
      copy_changes(context, given->held.array, given->kept->array);
  }

  void run_again(Context const& context, Replay& replay, int k, Recording* recording) {
    set_back(context, rewritten_);
    Recorder::InMode const mode(recorder_, {recording});
    replay.begin_step(k);
    recorder_.replay = &replay;
    try {
      step_(k);
    } catch (...) {
      recorder_.replay = nullptr;
      throw;
    }
    recorder_.replay = nullptr;
    replay.end_step();
  }

  void reverse_step(Context& context, Gradients& gradients, Replay& replay, int k) {
    while (checkpoints_.back().step > k) checkpoints_.pop_back();
    set_back(context, changed_);
    checkpoints_.back().state.restore(context);
    advance(context, k + 1, [&](int earlier) { run_again(context, replay, earlier, nullptr); });
    {
      Recording again{.followed = followed_throughout_, .steady = &steady_, .is_replay = true};
      std::vector<Portion> const& portions = std::prev(followed_state_.upper_bound(k))->second;
      for (std::size_t i = 0; i < portions.size(); ++i) {
        if (portions[i] == Portion::none) continue;
        again.followed.insert(
            {.held = trace_.state()[i], .has_unfollowed_parts = portions[i] == Portion::some});
      }
      run_again(context, replay, k, &again);
      for (; !again.entries.empty(); again.entries.pop_back())
        again.entries.back()(context, gradients);
    }
    gradients.erase_abandoned();
  }

  Recorder& recorder_;
  int steps_;
  std::function<void(int)> step_;
  Index most_;
  StepTrace trace_;
  std::vector<Checkpoint> checkpoints_;
  ArrayMap<Followed> followed_throughout_;
  ArrayMap<Steady> steady_;
  std::map<int, std::vector<Portion>> followed_state_; ///< from each step on at which that changes
  std::vector<StepTrace::Given const*> rewritten_;     ///< those that steps also write
  std::vector<StepTrace::Given const*> changed_;       ///< those that they change unrecorded
};

} // namespace

void run_repeat(Recorder& recorder, Index steps, std::vector<Memory> const& state,
                std::function<void(int)> step, Index checkpoints) {
  Context const context("Tape::repeat", recorder.instance);
  char const* const function = context.function();
  recorder.require_free(function);
  if (steps < 0) fail<Error>(function, "the number of steps is ", steps);
  if (steps > std::numeric_limits<int>::max())
    fail<LimitError>(function, steps, " steps are more than an int counts");
  if (checkpoints < 1) fail<Error>(function, "it needs a checkpoint, and was given ", checkpoints);

  Recording* const recording = recorder.mode.recording;
  if (recording == nullptr || recorder.mode.trace != nullptr || steps == 0) {
    for (int k = 0; k < steps; ++k) step(k); // inside a step that is not being recorded
    if (recording == nullptr) return;
    for (Memory const& memory : state) recording->note_written(recorder.allocations.hold(memory));
    return;
  }
  std::vector<HeldArray> carried;
  carried.reserve(state.size());
  for (Memory const& memory : state) carried.push_back(recorder.allocations.hold(memory));
  auto const repetition = std::make_shared<Repetition>(
      recorder, static_cast<int>(steps), std::move(carried), std::move(step), checkpoints);
  if (!repetition->run(context)) return;
  recording->entries.emplace_back([repetition](Context& backward, Gradients& gradients) {
    repetition->reverse(backward, gradients);
  });
}

} // namespace sporos::detail::tape
