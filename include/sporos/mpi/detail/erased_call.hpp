// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/allocation.hpp>
#include <sporos/indexing/detail/erased_call.hpp>
#include <sporos/mpi/detail/collective.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>

// The compiled side of calls across ranks, with their types erased.

namespace sporos::detail::mpi {

/// As `allocate`. Programs end Kokkos before MPI, so what outlives MPI cannot be given back.
template <class Space>
Buffer allocate_lasting(Context const& context, char const* label, std::size_t bytes) {
  auto const release = [](Buffer const* owner) {
    if (!Kokkos::is_finalized()) delete owner;
  };
  return allocating(label, bytes, [&] {
    Buffer const buffer = allocate<Space>(context, label, bytes);
    std::shared_ptr<Buffer const> const owner(new Buffer(buffer), release);
    return Buffer{{owner, buffer.memory.get()}, bytes};
  });
}

// The two builders run under the guard of their `agreement`, and reach it.

/// `indices` count from `origin` through the blocks that the ranks' `owned` arrays make.
std::shared_ptr<Pattern const> build_pattern(Context& context, Agreement& agreement,
                                             std::shared_ptr<Communicator const> const& comm,
                                             Allocator allocator, Array const& owned,
                                             Array const& indices, int origin, Bounds bounds);

/// The pattern whose updates are the ghosts, and whose rows are the owned entries.
std::shared_ptr<Pattern const> build_halo(Context& context, Agreement& agreement,
                                          std::shared_ptr<Communicator const> const& comm,
                                          Allocator allocator, Array const& owned_ids,
                                          Array const& ghost_ids);

/// Throws for a plan or a halo that was never built, whose pattern is null.
std::shared_ptr<Communicator const> const& communicator_of(char const* function,
                                                           Pattern const* pattern);

struct Sizes {
  Index first_owned = 0;
  Index global = 0;
  std::size_t bytes = 0;
};

/// Zeros for a null pattern.
Sizes sizes_of(Pattern const* pattern);

/// What stands for the selection in a call with a plan.
struct Across {
  Pattern const& pattern;
  Agreement& agreement;
};

/// Calls `run(across)`, and shares what that throws before the ranks have agreed.
template <class Run>
void enter(char const* function, Pattern const* pattern, Bounds bounds, Run const& run) {
  Agreement agreement(function, *communicator_of(function, pattern), bounds != Bounds::skip);
  agreement.concerns(pattern);
  agreement.guard([&] { run(Across{*pattern, agreement}); });
}

void run_scatter(Context& context, Array const& target, Across const& where, Array const& values,
                 IndexingOptions const& options);

void run_gather(Context& context, Array const& result, Array const& source, Across const& where,
                IndexingOptions const& options);

void run_scatter_adjoint(Context& context, ScatterGradients const& arrays, Across const& where,
                         IndexingOptions const& options);

/// The two parts of an array that a halo serves.
struct HaloParts {
  Array owned;
  Array ghosts;
};

HaloParts halo_parts(char const* function, Pattern const& pattern, Array const& array);

} // namespace sporos::detail::mpi
