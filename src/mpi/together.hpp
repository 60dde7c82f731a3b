// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/function_ref.hpp>
#include <sporos/mpi/detail/erased_call.hpp>

namespace sporos::detail::mpi {

inline Signature signature_of(Array const& table, IndexingOptions const& options) {
  return Signature{}
      .with(options.operation, options.include_old, options.reproducible)
      .with_rows_of(table);
}

/// The ranks agree between the rehearsal of `steps` and their run.
inline void run_together(Context& context, Agreement& agreement, Signature const& signature,
                         FunctionRef<void()> steps) {
  context.rehearse_and_run([&] {
    if (!context.is_rehearsing()) agreement.reach(signature);
    steps();
  });
}

} // namespace sporos::detail::mpi
