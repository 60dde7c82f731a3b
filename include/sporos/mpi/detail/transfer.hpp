// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/mpi/detail/erased_call.hpp>

#include <memory>

// The compiled side of a halo's split calls.

namespace sporos::detail::mpi {

class HaloTransfer;

/// Reads what is to be sent, and starts the messages. A call that cannot be split is done whole,
/// and gives null. `where` has `pattern`.
std::shared_ptr<HaloTransfer> start_transfer(Context& context,
                                             std::shared_ptr<Pattern const> const& pattern,
                                             Across const& where, Array const& array, bool gathers,
                                             IndexingOptions const& options);

/// Waits for the messages, and writes to `array`.
void finish_transfer(Context& context, HaloTransfer& transfer, Array const& array);

} // namespace sporos::detail::mpi
