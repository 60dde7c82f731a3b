// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Records one call. All that can fail comes before the call itself, and all that changes the tape
// comes after it.

#include "core/messages.hpp"
#include "tape/recorder.hpp"
#include "tape/replay.hpp"
#include "tape/step_trace.hpp"
#include "tape/tuning.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <map>

namespace sporos::detail::tape {
namespace {

class PendingCall {
public:
  PendingCall(Recorder& recorder, CallSummary const& call)
      : recorder_(recorder), recording_(*recorder.mode.recording), trace_(recorder.mode.trace),
        checks_(recorder.checks && !recording_.is_replay), peers_(call.peers), hidden_(call.hidden),
        context_(call.function, recorder.instance) {
    for (Operand const& operand : call.operands) add(operand);
    auto const any = [&](auto const& holds) {
      return std::any_of(uses_.begin(), uses_.end(), holds);
    };
    has_output_ = any([](Use const& use) { return use.is_output() && use.has_gradient(); });
    follows_ = has_output_ &&
               any([](Use const& use) { return use.role == Role::input && use.is_followed; });
  }

  void prepare() {
    if (!peers_) return prepare_for(follows_);
    // One message tells the ranks whether any follows an input, and whether any has failed.
    enum Outcome : std::uint8_t { unfollowed, followed, failed };
    try {
      prepare_for(has_output_);
    } catch (std::exception const&) {
      peers_.most(failed);
      throw;
    }
    int const outcome = peers_.most(follows_ ? followed : unfollowed);
    if (outcome == failed) fail<Error>(context_.function(), "another rank could not record it");
    follows_ = outcome == followed;
  }

  void commit(Adjoint adjoint) {
    for (auto const& step : afterwards_) step();
    bool ends_values = false;
    for (Use const& use : uses_) {
      if (!use.is_output()) continue;
      // A step that runs again does not know what the steps before it have left in its scratch.
      ends_values |= use.role == Role::assigned && (use.is_followed || recording_.is_replay);
      recording_.followed.erase_inside(use.held);
    }
    for (Result const& result : results_) follow(result);
    recording_.written.erase_abandoned();
    // A call that reads nothing only clears its output, perhaps for a kernel that is not recorded.
    bool const computes =
        std::any_of(uses_.begin(), uses_.end(), [](Use const& use) { return !use.is_output(); });
    for (Use const& use : uses_) {
      if (!use.is_output() || !use.has_gradient()) continue;
      computes ? recording_.note_written(use.held) : recording_.written.erase_inside(use.held);
    }
    note_peers(recorder_.peers, peers_);
    if (trace_ != nullptr) {
      trace_->note(uses_, follows_ || ends_values, peers_);
    } else if (follows_ || ends_values) {
      recording_.entries.push_back(entry_of(recorder_, std::move(uses_),
                                            follows_ ? std::move(adjoint) : nullptr,
                                            follows_ && static_cast<bool>(peers_)));
    }
  }

private:
  /// The room that an output needs if it is followed after the call.
  struct Result {
    Use* use;
    Followed followed;
    Pooled copy{};
  };

  /// An array that is named twice is one.
  void add(Operand const& operand) {
    auto const has_its_role = [&](Use const& use) { return use.role == operand.role; };
    if (Use* const known = uses_.find(operand.memory.array, has_its_role)) {
      known->is_kept |= operand.is_kept;
      return;
    }
    Use use{recorder_.allocations.hold(operand.memory), operand.role, operand.is_kept};
    use.is_followed = !recording_.followed.overlapping(use.held).empty();
    uses_.add(std::move(use));
  }

  void prepare_for(bool follows) {
    if (has_output_ && !hidden_.empty()) {
      fail<Error>(context_.function(), hidden_,
                  " is followed, but a function or a struct holds it, so it would get no gradient; "
                  "pass it as an argument, or capture a copy that the tape does not follow");
    }
    for (Use const& use : uses_) {
      if (use.role == Role::constant && use.is_followed && !recording_.is_replay) {
        fail<Error>(context_.function(), use.held.array.name,
                    " is followed, but the call takes it as a constant");
      }
    }
    if (trace_ != nullptr) trace_->prepare(context_, uses_);
    bool const keeps = follows && trace_ == nullptr;
    for (Use& use : uses_) {
      if (use.role != Role::assigned) read(use, keeps && use.is_kept);
    }
    prepare_overwritten();
    for (Use& use : uses_) {
      if (!use.is_output()) continue;
      recorder_.return_borrowed(context_, use.held);
      if (follows || use.stays_followed()) prepare_result(use, keeps);
    }
  }

  /// Checks that an array is as recorded calls have left it, and keeps it if `keeps`.
  void read(Use& use, bool keeps) {
    HeldArray const& held = use.held;
    Steady const* const steady =
        recording_.steady != nullptr ? recording_.steady->around(held) : nullptr;
    if (steady != nullptr && is_same(steady->held.array, held.array)) {
      if (keeps) use.kept = steady->kept;
      return;
    }
    Followed* around = recording_.followed.around(held);
    if (around != nullptr && around->has_unfollowed_parts) around = nullptr;
    if (!recorder_.checks || recorder_.constants.around(held) != nullptr) {
      if (keeps) use.kept = recorder_.keep(context_, held, around != nullptr);
      return;
    }
    Block image;
    if (around == nullptr) {
      for (Followed* const part : recording_.followed.overlapping(held)) check(*part, false);
    } else if (held.bytes() * tuning::small_part > around->held.bytes()) {
      image = check(*around, keeps);
    } else if (around->image) {
      image = around->image;
      check_against_image(held, *around);
    } else {
      // Reading one small part after another would otherwise check the whole each time.
      image = check(*around, checks_ && around->was_read);
      afterwards_.emplace_back([around] { around->was_read = true; });
    }
    if (!keeps) return;
    use.kept = image ? std::make_shared<Pooled>(
                           Pooled{held.moved(around->held.addresses.begin, image.get()), image})
                     : recorder_.keep(context_, held, false);
  }

  /// Returns the image of `part`, which it makes in the same pass if `wants_image`.
  Block check(Followed& part, bool wants_image) {
    auto const [known, is_first] = images_.try_emplace(&part, part.image);
    Block& image = known->second;
    void* copy = nullptr;
    if (wants_image && !image && part.held.is_dense) {
      Pooled const room = recorder_.pool.take_like(part.held);
      image = room.block;
      copy = room.array.data;
      afterwards_.emplace_back([&part, image] { part.image = image; });
      if (!checks_ || !is_first) copy_bits(context_, room.array, part.held.array);
    }
    if (!checks_ || !is_first) return image;
    Checksum const now = recorder_.checksums.blank(context_);
    Checksums::add(context_, now, part.held, copy);
    afterwards_.emplace_back([this, &part, now] {
      if (part.checksum) recorder_.checksums.compare(context_, part.checksum, now, part.held);
      if (!part.checksum) part.checksum = now;
    });
    return image;
  }

  void check_against_image(HeldArray const& held, Followed const& around) {
    if (!checks_) return;
    Checksum const now = recorder_.checksums.blank(context_);
    Checksum const then = recorder_.checksums.blank(context_);
    Checksums::add(context_, now, held);
    Checksums::add_copy(context_, then, held,
                        held.moved(around.held.addresses.begin, around.image.get()).data);
    afterwards_.emplace_back(
        [this, now, then, held] { recorder_.checksums.compare(context_, then, now, held); });
  }

  /// A followed array of which the call writes some stays followed, and its checksum changes by as
  /// much as the call changes it.
  void prepare_overwritten() {
    std::map<Followed*, HeldArray const*> changed;
    std::vector<Followed*> replaced;
    for (Use const& use : uses_) {
      if (!use.is_output()) continue;
      for (Followed* const part : recording_.followed.overlapping(use.held)) {
        if (use.held.contains(part->held)) replaced.push_back(part);
        bool const is_inside = !changed.contains(part) && part->held.contains(use.held);
        changed[part] = is_inside && part->checksum ? &use.held : &part->held;
      }
    }
    for (Followed* const part : replaced) changed.erase(part);
    for (auto const& [part, where] : changed) {
      afterwards_.emplace_back([part = part] {
        part->image.reset();
        part->was_read = false;
      });
      if (checks_) prepare_correction(*part, *where);
    }
  }

  void prepare_correction(Followed& part, HeldArray const& where) {
    Checksum const before = recorder_.checksums.blank(context_);
    Checksum const after = recorder_.checksums.blank(context_);
    Checksums::add(context_, before, where);
    afterwards_.emplace_back([this, &part, &where, before, after] {
      Checksums::add(context_, after, where);
      if (part.checksum) Checksums::correct(context_, after, part.checksum, before);
      part.checksum = after;
    });
  }

  void prepare_result(Use& use, bool keeps) {
    if (!use.has_gradient()) return;
    Result result{&use, {use.held}};
    if (checks_ && !use.held.is_empty())
      result.followed.checksum = recorder_.checksums.blank(context_);
    if (keeps && use.is_kept && recorder_.checks) result.copy = recorder_.pool.take_like(use.held);
    results_.push_back(std::move(result));
  }

  void follow(Result result) {
    Use& use = *result.use;
    if (!follows_ && !use.stays_followed()) return;
    bool const is_image = result.copy.block && use.held.is_dense;
    bool const copies_while_checking = is_image && checks_;
    if (result.followed.checksum) {
      Checksums::add(context_, result.followed.checksum, use.held,
                     copies_while_checking ? result.copy.array.data : nullptr);
    }
    if (result.copy.block) {
      if (!copies_while_checking) copy_bits(context_, result.copy.array, use.held.array);
      use.kept = std::make_shared<Pooled>(result.copy);
    } else if (use.is_kept && trace_ == nullptr) {
      use.kept = recorder_.keep(context_, use.held, true);
    }
    if (is_image) result.followed.image = result.copy.block;
    if (!use.held.is_empty()) recording_.followed.insert(std::move(result.followed));
  }

  Recorder& recorder_;
  Recording& recording_;
  StepTrace* trace_;
  bool checks_;
  Peers const& peers_;
  std::string const& hidden_;
  Context context_;
  Uses uses_;
  bool has_output_ = false; ///< that can have a gradient
  bool follows_ = false;
  std::map<Followed*, Block> images_; ///< of the parts that have been checked
  std::vector<Result> results_;
  std::vector<std::function<void()>> afterwards_;
};

} // namespace

void run_call(Recorder& recorder, CallSummary const& call, FunctionRef<void()> forward,
              Adjoint adjoint) {
  recorder.require_free(call.function);
  auto const run = [&] {
    Recorder::InMode const busy(recorder, {.is_busy = true});
    forward();
  };
  if (recorder.replay != nullptr) recorder.replay->before(call);
  if (recorder.mode.trace != nullptr) recorder.mode.trace->note_operands(call);
  if (recorder.mode.recording == nullptr) return run();
  PendingCall pending(recorder, call);
  pending.prepare();
  run();
  pending.commit(std::move(adjoint));
}

} // namespace sporos::detail::tape
