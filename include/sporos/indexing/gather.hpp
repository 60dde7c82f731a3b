// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include <concepts>

namespace sporos {

/// Copies the entries of `source` that `where` selects: `result(k, ...) = source(where(k), ...)`.
/// Source {10, 20, 30} and indices {2, 0, 2} give {30, 10, 30}. With `axis(1)` it is
/// `result(i, k, ...) = source(i, where(k), ...)`. Options: `axis`, `bounds`, a `Workspace`.
template <ExecutionSpace Exec, OutputArray Result, ReadableArray Source, Selection Where,
          class... Options>
void gather(Exec const& exec, Result const& result, Source const& source, Where const& where,
            Options const&... options) {
  using namespace detail;
  Takes<AxisOption, Bounds, Arena>::check<Options...>();
  require_ranks<Source, Where, Result>();
  require_convertible<Result, Source>();
  Context context("gather", exec, options...);
  constexpr IndexingOptions settings = indexing_options<Where, Options...>();
  if constexpr (can_fuse<Where, Source> && !has_option<AxisOption, Options...>) {
    gather_lazily(exec, context, result, source, where, Choice<settings.bounds>{});
  } else {
    Array const out = describe<Exec>(result);
    Written const written{out};
    auto const& placed = on_axis<Exec>(context, source, where, options...);
    auto const& indices = settled_selection(exec, context, placed, written);
    with_selection<Exec>(context, indices, settings.bounds, [&](auto&& selection) {
      run_gather(context, out, describe<Exec>(settled(exec, context, source, written)), selection,
                 settings);
    });
  }
}

/// Adds the gradient of `gather` to `d_source`: an entry gets the sum over the places that read it.
/// Of three entries, indices {2, 0, 2} and `d_result` {1, 2, 3} add {2, 0, 4}.
/// Options: `axis`, `bounds`, `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, GradientArray SourceGradient, Selection Where,
          ReadableArray ResultGradient, class... Options>
void gather_adjoint(Exec const& exec, SourceGradient const& d_source, Where const& where,
                    ResultGradient const& d_result, Options const&... options) {
  using namespace detail;
  Takes<AxisOption, Bounds, Strategy, Overwrite, Reproducible, Arena>::check<Options...>();
  if constexpr (!std::same_as<SourceGradient, None>) {
    require_ranks<SourceGradient, Where, ResultGradient>();
    require_convertible<SourceGradient, ResultGradient>();
    require_summable<SourceGradient>();
    Context context("gather_adjoint", exec, options...);
    scatter_any<Options...>(exec, context, d_source,
                            on_axis<Exec>(context, d_source, where, options...), d_result);
  }
}

} // namespace sporos
