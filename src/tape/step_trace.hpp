// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "tape/recorder.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace sporos::detail::tape {

/// Learns, in the first run of a `repeat`, what its steps need besides the state to run again.
class StepTrace {
public:
  /// An array that a step reads as it was before the first.
  struct Given {
    HeldArray held;
    Kept kept;
    Index order; ///< among those that overlap, the earliest has the values from before the steps
    int step;    ///< the first that read it
    bool may_be_steady;      ///< its copy can stand for it, unless it `has_changed`
    bool is_carried = false; ///< another step has read it too
    Checksum of_copy{};      ///< from its first comparison on
    Checksum has_changed{};  ///< a flag, likewise
  };

  /// An array outside the state that a step writes.
  struct Scratch {
    HeldArray held;
    int step; ///< the last that assigned it, or else the first that added to it
    bool is_assigned;
  };

  StepTrace(Recorder& recorder, std::vector<HeldArray> state)
      : recorder_(recorder), state_(std::move(state)),
        followed_before_(recorder.mode.recording->followed) {}

  void begin_step(int step);

  /// Before a call, copies what it is the first to read. Throws if it reads what another step has
  /// left outside the state.
  void prepare(Context const& context, Uses const& uses);

  /// Notes how a call, which may yet throw, uses the state.
  void note_operands(CallSummary const& call);

  /// After that call. It `counts` if it would have been recorded.
  void note(Uses const& uses, bool counts, Peers const& peers);

  /// Lets go of the arrays that the step has made for itself. Throws if it has dropped one that
  /// other steps read.
  void end_step(char const* function);

  /// Sets the followed arrays that the steps have written back, and what the tape knows of them.
  void undo(Context const& context);
  void forget_undoing();

  /// Whether the steps change any gradient. Collective, if a call in them is.
  [[nodiscard]] bool counts() const { return on_any_rank(peers_, counts_); }

  [[nodiscard]] std::vector<HeldArray> const& state() const { return state_; }
  [[nodiscard]] ArrayMap<Scratch> const& scratch() const { return scratch_; }

  /// Those that may have changed since, from the latest to the earliest.
  [[nodiscard]] std::vector<Given const*> copied() const;

  /// The unfollowed ones that the steps have changed by themselves so far. It fences.
  [[nodiscard]] std::vector<Given const*> changed(Context const& context);

  /// The copies of those that are not among `changed`, and that no call writes.
  [[nodiscard]] ArrayMap<Steady> steady(std::vector<Given const*> const& changed) const;

  /// Adds an array of a call to a hash of how a step uses the state.
  void sign(std::uint64_t& signature, HeldArray const& held, Role role) const;
  [[nodiscard]] std::uint64_t signature_of(int step) const { return signatures_[step]; }

  [[nodiscard]] ArrayMap<Given> const& given() const { return given_; }

private:
  void note_read(Context const& context, HeldArray const& held);
  void compare_with_copy(Context const& context, Given& given);
  [[nodiscard]] bool is_assigned_now(HeldArray const& held) const;
  [[nodiscard]] bool is_state(HeldArray const& held) const;
  void require_fresh(char const* function, HeldArray const& held) const;

  Recorder& recorder_;
  std::vector<HeldArray> state_;
  ArrayMap<Followed> followed_before_;
  std::vector<std::pair<HeldArray, Pooled>> overwritten_; ///< of those, as they were
  std::vector<std::uint64_t> signatures_;
  Checksum any_has_changed_;
  ArrayMap<Given> given_;
  ArrayMap<Scratch> scratch_;
  std::vector<Peers> peers_;
  Index copies_ = 0;
  int step_ = 0;
  bool counts_ = false;
};

} // namespace sporos::detail::tape
