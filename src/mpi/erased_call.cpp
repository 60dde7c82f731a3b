// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The entry points: each makes the local checks and takes its memory, and writes nothing until the
// ranks have agreed.
// A rank without neighbours then does just what a local plan does.

#include <sporos/mpi/detail/erased_call.hpp>

#include "core/elementwise.hpp"
#include "indexing/checks.hpp"
#include "indexing/operations.hpp"
#include "mpi/operations.hpp"
#include "mpi/together.hpp"
#include <sporos/core/detail/function_ref.hpp>

namespace sporos::detail::mpi {

void run_scatter(Context& context, Array const& target, Across const& where, Array const& values,
                 IndexingOptions const& options) {
  Pattern const& pattern = where.pattern;
  Selected const selected =
      check_scatter(context, target, selection_of(*pattern.own), values, Bounds::skip);
  run_together(context, where.agreement, signature_of(target, options), [&] {
    if (options.overwrite) fill(context, target, 0);
    if (!pattern.is_isolated()) {
      Operations(context, pattern).scatter(target, values, options);
    } else if (!selected.reaches_nothing) {
      scatter_into(context, {target, selected.map, values}, options);
    }
  });
}

void run_gather(Context& context, Array const& result, Array const& source, Across const& where,
                IndexingOptions const& options) {
  Pattern const& pattern = where.pattern;
  Selected const selected =
      check_gather(context, result, source, selection_of(*pattern.own), Bounds::skip);
  run_together(context, where.agreement, signature_of(source, options), [&] {
    if (pattern.is_isolated() && !selected.reaches_nothing) {
      gather_from(context, {source, selected.map, result}, Flow::writes);
    } else {
      Operations(context, pattern).gather(result, source, Flow::writes);
    }
  });
}

void run_scatter_adjoint(Context& context, ScatterGradients const& arrays, Across const& where,
                         IndexingOptions const& options) {
  Pattern const& pattern = where.pattern;
  Selected const selected =
      check_scatter_adjoint(context, arrays, selection_of(*pattern.own), Bounds::skip);
  Signature const signature = signature_of(arrays.d_result, options)
                                  .with(bool(arrays.d_target), bool(arrays.d_values))
                                  .with_rows_of(arrays.target_before);
  run_together(context, where.agreement, signature, [&] {
    if (!arrays.d_target && !arrays.d_values) return;
    Operations const spread(context, pattern);
    scatter_adjoint_of(context, arrays, selected, options,
                       pattern.is_isolated() ? nullptr : &spread);
  });
}

} // namespace sporos::detail::mpi
