// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "tape/step_trace.hpp"

#include <cstdint>
#include <set>
#include <vector>

namespace sporos::detail::tape {

/// Sees the calls of the steps that run again, and makes sure that they use the arrays which they
/// first used. A step that swaps or replaces Views does not, and would get a wrong gradient.
class Replay {
public:
  /// `changed` is what the steps change by themselves.
  Replay(Context const& context, StepTrace const& trace,
         std::vector<StepTrace::Given const*> const& changed, Gradients const& gradients);

  void begin_step(int step);
  void before(CallSummary const& call);
  void end_step() const;

  /// After the last one.
  void require_all_used() const;

private:
  Context const& context_;
  StepTrace const& trace_;
  std::vector<StepTrace::Given const*> const& changed_;
  std::vector<StepTrace::Given const*> unread_; ///< those that this step was the first to read
  std::set<StepTrace::Given const*> unused_;
  std::set<StepTrace::Scratch const*> unwritten_; ///< of those that a gradient has reached
  int step_ = 0;
  std::uint64_t signature_ = 0;
};

} // namespace sporos::detail::tape
