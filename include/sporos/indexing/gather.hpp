// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/errors.hpp>
#include <sporos/indexing/engine.hpp>

#include <concepts>

namespace sporos {

/// Copies the entries of `source` that `where` selects: `result(k, ...) = source(where(k), ...)`.
/// Options: `bounds`, a `Workspace`.
template <ExecutionSpace Exec, OutputArray Result, InputArray Source, Selection Where,
          class... Options>
void gather(Exec const& exec, Result const& result, Source const& source, Where const& where,
            Options const&... options) {
  using namespace detail;
  Takes<Bounds, Arena>::check<Options...>();
  require_ranks<Source, Where, Result>();
  require_convertible<Result, Source>();
  Context context("gather", exec, options...);
  run_gather(context, describe<Exec>(result), describe<Exec>(source),
             describe_selection<Exec>(where), indexing_options<Where, Options...>());
}

/// Adds the gradient of `gather` to `d_source`: an entry gets the sum over the places that read it.
/// Options: `bounds`, `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, GradientArray SourceGradient, Selection Where,
          InputArray ResultGradient, class... Options>
void gather_adjoint(Exec const& exec, SourceGradient const& d_source, Where const& where,
                    ResultGradient const& d_result, Options const&... options) {
  using namespace detail;
  Takes<Bounds, Strategy, Overwrite, Reproducible, Arena>::check<Options...>();
  if constexpr (!std::same_as<SourceGradient, None>) {
    require_ranks<SourceGradient, Where, ResultGradient>();
    require_convertible<SourceGradient, ResultGradient>();
    require_summable<SourceGradient>();
    Context context("gather_adjoint", exec, options...);
    run_scatter(context, describe<Exec>(d_source), describe_selection<Exec>(where),
                describe<Exec>(d_result), indexing_options<Where, Options...>());
  }
}

} // namespace sporos
