// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "tape/recorder.hpp"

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
    bool may_be_steady;     ///< each use so far has been compared with the copy
    Checksum of_copy{};     ///< from its second use on
    Checksum has_changed{}; ///< a flag, likewise
  };

  /// An array outside the state that a step writes.
  struct Scratch {
    HeldArray held;
    int step; ///< the last that assigned it, or else the first that added to it
    bool is_assigned;
  };

  StepTrace(Recorder& recorder, std::vector<HeldArray> state)
      : recorder_(recorder), state_(std::move(state)) {}

  void begin_step(int step);

  /// Before a call, copies what it is the first to read. Throws if it reads what another step has
  /// left outside the state.
  void prepare(Context const& context, Uses const& uses);

  /// After that call. It `counts` if it would have been recorded.
  void note(Uses const& uses, bool counts, Peers const& peers);

  /// Lets go of the arrays that steps have made for themselves.
  void erase_abandoned();

  /// Whether the steps change any gradient. Collective, if a call in them is.
  [[nodiscard]] bool counts() const { return on_any_rank(peers_, counts_); }

  [[nodiscard]] std::vector<HeldArray> const& state() const { return state_; }
  [[nodiscard]] ArrayMap<Scratch> const& scratch() const { return scratch_; }

  /// Those that may have changed since, from the latest to the earliest.
  [[nodiscard]] std::vector<Given const*> copied() const;

  /// The copies of those that every use found as the first did. It may fence.
  [[nodiscard]] ArrayMap<Steady> steady(Context const& context) const;

private:
  void compare_with_copy(Context const& context, Use const& use, Given& given) const;
  [[nodiscard]] bool is_state(HeldArray const& held) const;
  void require_fresh(char const* function, HeldArray const& held) const;

  Recorder& recorder_;
  std::vector<HeldArray> state_;
  ArrayMap<Given> given_;
  ArrayMap<Scratch> scratch_;
  std::vector<Peers> peers_;
  Index copies_ = 0;
  int step_ = 0;
  bool counts_ = false;
};

} // namespace sporos::detail::tape
