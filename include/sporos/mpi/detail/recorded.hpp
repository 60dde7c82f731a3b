// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/mpi/detail/erased_call.hpp>
#include <sporos/tape/detail/recorder.hpp>

#include <memory>

// Calls across ranks on a tape.

namespace sporos::detail::mpi {

/// None for a null pattern, whose call then throws.
tape::Peers peers_of(std::shared_ptr<Pattern const> const& pattern);

struct HaloCall {
  char const* function;
  std::shared_ptr<Pattern const> pattern;
  bool gathers;
  IndexingOptions options;
};

/// Runs `forward`, which makes that call on `array`, and records it.
void record(tape::Recorder& recorder, HaloCall const& call, tape::Memory const& array,
            FunctionRef<void()> forward);

} // namespace sporos::detail::mpi
