// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "mpi/communicator.hpp"
#include "mpi/pattern.hpp"

// Rows travel between ghosts and owners while the caller goes on with local work. Ghosts are
// row-major and packed. Those of `to_owners` and `to_ghosts` take the pattern's own staging, and
// temporaries that last until the caller's scope ends.

namespace sporos::detail::mpi {

class Exchange {
public:
  /// Fences, unless there is nothing to send or receive. A rehearsal only takes its memory.
  Exchange(Context const& context, Pattern const& pattern, Staging& staging,
           Neighbours const& destinations, Array const& out, Neighbours const& sources,
           Array const& in);

  /// The rows that came, for kernels that are launched from now on.
  Array const& wait(Context const& context);

private:
  Array in_;
  void const* staged_in_ = nullptr;
  Messages messages_;
};

/// Makes `buffer` hold at least `bytes`, and returns its memory.
void* room_in(Context const& context, Buffer& buffer, std::size_t bytes, Allocator allocator);

/// Its `wait` gives the incoming rows.
Exchange to_owners(Context& context, Pattern const& pattern, Array const& ghosts);

/// Fills `ghosts` from the `owned` arrays of their owners, who pick the rows by `incoming`.
Exchange to_ghosts(Context& context, Pattern const& pattern, Array const& ghosts,
                   Array const& owned, PlanData const& incoming);

} // namespace sporos::detail::mpi
