// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <iosfwd>
#include <sporos/core/launch.hpp>

namespace sporos {

/// How a sum over terms was launched. The strategy names the way to the derivatives. Where terms
/// took different ways, it names the one that served when the others would not.
struct SumReport : LaunchReport {
  int local_bytes = 0;   ///< what a GPU thread keeps in memory for want of registers
  int tape_nodes = 0;    ///< what the longest term needed of a tape in memory, besides its inputs
  Index taped_terms = 0; ///< the terms that took such a tape, which `sum_over` would spare them
};

std::ostream& operator<<(std::ostream& out, SumReport const& report);

} // namespace sporos
