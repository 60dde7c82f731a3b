// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Goes through a round's entries from the last to the first. The user's gradients are written only
// at the end, when nothing can fail any more.

#include <sporos/core/detail/overlap.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "tape/recorder.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace sporos::detail::tape {
namespace {

class CallReversal final : public Reversal {
public:
  /// Takes the gradients of the assigned outputs away, so that an input in the same place starts
  /// from 0, and then gives room to all others.
  CallReversal(Context& context, Pool& pool, Gradients& gradients, Uses const& uses)
      : context_(context), pool_(pool), gradients_(gradients), uses_(uses) {
    for (Use const& use : uses) {
      if (!use.is_output() || !gradients.has(use.held)) continue;
      reached_.insert(&use);
      if (use.role == Role::assigned) own_[&use] = gradients.take(context, use.held);
    }
    for (Use const& use : uses) {
      if (is_shared(use)) gradients.make_room(context, use.held);
    }
  }

  [[nodiscard]] Array values(Array const& input) const override {
    Use const* const use =
        uses_.find(input, [](Use const& one) { return !one.is_output() && one.kept; });
    return use != nullptr ? use->kept->array : input;
  }

  [[nodiscard]] Array result(Array const& output) const override {
    Use const& use = find(output, true);
    return use.kept ? use.kept->array : output;
  }

  [[nodiscard]] bool is_followed(Array const& input) const override {
    return uses_.find(input, [&](Use const& use) {
      return use.role == Role::input && is_shared(use);
    }) != nullptr;
  }

  [[nodiscard]] bool is_reached(Array const& output) const override {
    return reached_.contains(&find(output, true));
  }

  Array incoming(Array const& output) override {
    Use const& use = find(output, true);
    if (is_shared(use)) return gradients_.at(context_, use.held);
    if (!own_.contains(&use)) clear_array(context_, own(use));
    return own(use);
  }

  Array gradient(Array const& input) override {
    Use const& use = find(input, false);
    return is_shared(use) ? gradients_.at(context_, use.held) : own(use);
  }

  Target target(Array const& input) override {
    Use const& use = find(input, false);
    return is_shared(use) ? gradients_.target(context_, use.held) : Target{own(use), true};
  }

  Array temporary(Array const& model) override {
    Pooled packed{model, pool_.take(model.shape.size() * size_of(model.type))};
    packed.array.data = packed.block.get();
    packed.array.stride = packed_strides(model.shape, memory_order(model));
    return temporaries_.emplace_back(std::move(packed)).array;
  }

  [[nodiscard]] Context& context() override { return context_; }

private:
  /// Whether its gradient is the one that other calls see.
  [[nodiscard]] bool is_shared(Use const& use) const {
    return use.role == Role::input ? use.is_followed && use.has_gradient()
                                   : use.role == Role::added_to && reached_.contains(&use);
  }

  [[nodiscard]] Use const& find(Array const& array, bool is_output) const {
    Use const* const found = uses_.find(array, [&](Use const& use) {
      return is_output ? use.is_output() : use.role == Role::input;
    });
    if (found != nullptr) return *found;
    fail<Error>(context_.function(), "an adjoint asks for ", array.name,
                ", which its call did not name");
  }

  Array own(Use const& use) {
    if (!own_.contains(&use)) own_[&use] = pool_.take_like(use.held);
    return own_[&use].array;
  }

  Context& context_;
  Pool& pool_;
  Gradients& gradients_;
  Uses const& uses_;
  std::set<Use const*> reached_;
  std::map<Use const*, Pooled> own_;
  std::vector<Pooled> temporaries_;
};

void require_no_change(Recorder& recorder, Context const& context) {
  std::optional<Checksums::Change> const change = recorder.checksums.first_change(context);
  if (!recorder.checks || !on_any_rank(recorder.peers, change.has_value())) return;
  recorder.end_round();
  if (!change)
    fail<Error>(context.function(), "something unrecorded changed an array on another rank");
  fail<Error>(context.function(), "something unrecorded changed ", change->array,
              " before sporos::", change->reader,
              " read it; make the change by a call on the tape, such as assign or record");
}

/// A rank may have no part in the loss, as long as another has.
void require_recorded(Recorder const& recorder, char const* function, HeldArray const& output) {
  enum Origin : std::uint8_t { empty, unrecorded, recorded };
  Recording const& round = recorder.round;
  bool const is_known =
      !round.followed.overlapping(output).empty() || !round.written.overlapping(output).empty();
  Origin const unknown = output.is_empty() ? empty : unrecorded;
  if (most_of_ranks(recorder.peers, is_known ? recorded : unknown) != unrecorded) return;
  fail<Error>(function, "no recorded call has computed ", output.array.name,
              " in this round, and it is not watched, so it has no gradient; compute it by a call "
              "on the tape, such as reduce or record");
}

/// The gradient of each watch, or nothing where it is 0.
std::vector<Pooled> sweep(Recorder& recorder, Context& context, Gradients& gradients) {
  std::vector<Watch> const& watches = recorder.watches;
  std::vector<Entry> const& entries = recorder.round.entries;
  std::vector<Pooled> found(watches.size());
  auto const is_due = [&](std::size_t watch, std::size_t left) {
    return watches[watch].entries == left && gradients.has(watches[watch].values);
  };
  for (std::size_t left = entries.size(); left > 0; --left) {
    for (std::size_t i = 0; i < watches.size(); ++i) {
      if (!is_due(i, left)) continue; // unless it began in the middle of the round
      gradients.make_room(context, watches[i].values);
      found[i] =
          copy_of(context, recorder.pool, HeldArray(gradients.at(context, watches[i].values)));
    }
    entries[left - 1](context, gradients);
  }
  for (std::size_t i = 0; i < watches.size(); ++i) {
    if (is_due(i, 0)) gradients.make_room(context, watches[i].values);
  }
  for (std::size_t i = 0; i < watches.size(); ++i) {
    if (!is_due(i, 0)) continue;
    gradients.make_room(context, watches[i].values);
    found[i].array = gradients.at(context, watches[i].values);
  }
  return found;
}

} // namespace

Entry entry_of(Recorder& recorder, Uses uses, Adjoint adjoint, bool is_collective) {
  return [&recorder, uses = std::move(uses), adjoint = std::move(adjoint),
          is_collective](Context& context, Gradients& gradients) {
    auto const is_reached = [&](Use const& use) {
      return use.is_output() && gradients.has(use.held);
    };
    if (adjoint && (is_collective || std::any_of(uses.begin(), uses.end(), is_reached))) {
      CallReversal reversal(context, recorder.pool, gradients, uses);
      return adjoint(reversal);
    }
    for (Use const& use : uses) {
      if (use.role == Role::assigned) gradients.forget(context, use.held);
    }
  };
}

void run_backward(Recorder& recorder, Memory const& output, Array const& incoming) {
  Context context("Tape::backward", recorder.instance);
  recorder.require_outside_steps(context.function());
  require_shape(context.function(), incoming, output.array.shape, output.array.name);
  require_distinct_elements(context.function(), output.array);
  refresh_stack_gradients(recorder, context.function());
  require_no_change(recorder, context);
  require_recorded(recorder, context.function(), recorder.allocations.hold(output));
  {
    Recorder::InMode const busy(recorder, {.is_busy = true});
    Gradients gradients(recorder.pool);
    HeldArray const last = recorder.allocations.hold(output);
    if (!recorder.round.followed.overlapping(last).empty()) {
      gradients.make_room(context, last);
      copy(context, gradients.target(context, last).array, incoming);
    }
    std::vector<Pooled> const found = sweep(recorder, context, gradients);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].array) add(context, recorder.watches[i].gradient.array, found[i].array);
    }
  }
  recorder.end_round();
}

} // namespace sporos::detail::tape
