// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array.hpp>
#include <sporos/core/context.hpp>
#include <sporos/core/options.hpp>
#include <sporos/indexing/description.hpp>

// The door to the compiled engine. Each function checks its arguments, then does the work.

namespace sporos::detail {

struct IndexingOptions {
  Operation operation;
  Bounds bounds;
  Strategy strategy;
  bool include_old;
  bool overwrite;
  bool reproducible;
};

template <class Where, class... Options>
constexpr IndexingOptions indexing_options() {
  constexpr Bounds bounds = picked<Bounds::check, Options...>;
  static_assert(SelectorTraits<Where>::axes != known_at_run_time || bounds <= Bounds::skip,
                "sporos::bounds::clamp and sporos::bounds::wrap belong to make_plan, and make no "
                "sense for a call that takes the plan");
  return {picked<Operation::sum, Options...>,
          bounds,
          picked<Strategy::automatic, Options...>,
          picked<OldValue::include, Options...> == OldValue::include,
          has_option<Overwrite, Options...>,
          has_option<Reproducible, Options...>};
}

struct ScatterGradients {
  Array d_target;
  Array d_values;
  Array target_before;
  Array values;
  Array d_result;
};

/// With `overwrite`, clears the target first.
void run_scatter(Context& context, Array const& target, Selectors const& where, Array const& values,
                 IndexingOptions const& options);

void run_gather(Context& context, Array const& result, Array const& source, Selectors const& where,
                IndexingOptions const& options);

void run_scatter_adjoint(Context& context, ScatterGradients const& arrays, Selectors const& where,
                         IndexingOptions const& options);

} // namespace sporos::detail
