// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/options.hpp>
#include <sporos/indexing/selection.hpp>

// Scatter and gather with their types erased. Each function checks its arguments, then works.

namespace sporos::detail {

struct IndexingOptions {
  Operation operation = Operation::sum;
  Bounds bounds = Bounds::check;
  Strategy strategy = Strategy::automatic;
  bool include_old = true;
  bool overwrite = false;
  bool reproducible = false;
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

/// Calls `run` with what the functions above take for `where`. A selection that brings its own
/// overloads of them, for what its `enter` passes, says `runs_its_own_calls` in its traits.
template <class Exec, class Where, class Run>
void with_selection([[maybe_unused]] Context& context, Where const& where,
                    [[maybe_unused]] Bounds bounds, Run const& run) {
  if constexpr (requires { SelectorTraits<Where>::runs_its_own_calls; }) {
    SelectorTraits<Where>::template enter<Exec>(context, where, bounds, run);
  } else {
    run(describe_selection<Exec>(where));
  }
}

/// Whether there is a lazy input, and the selection is one that an expression can follow.
template <class Where, class Source>
inline constexpr bool can_fuse =
    (LazyArray<Source> || is_lazy_selection<Where>) &&
    SelectorTraits<Where>::rank != known_at_run_time && !is_from_axis<Where>;

/// Whether lazy values may be rows of reals for a plan on one rank.
template <class Target, class Where, class Source>
concept MayBePlannedRows =
    LazyArray<Source> && SelectorTraits<Where>::axes == known_at_run_time &&
    requires(Where const& plan) { SelectorTraits<Where>::data_of(plan); } &&
    rank_of<Source> == rank_of<Target> && (rank_of<Source> > 1) &&
    std::same_as<Element<Source>, Element<Target>> && std::floating_point<Element<Target>>;

/// Lazy inputs fuse into a plain sum, and go through temporaries for all else.
template <class... Options, class Exec, class Target, class Where, class Source>
void scatter_any(Exec const& exec, Context& context, Target const& target, Where const& where,
                 Source const& values) {
  constexpr IndexingOptions settings = indexing_options<Where, Options...>();
  constexpr bool is_plain = settings.operation == Operation::sum && settings.include_old &&
                            settings.strategy != Strategy::sorted && !settings.reproducible &&
                            std::is_arithmetic_v<Element<Target>> && sizeof(Element<Target>) >= 4;
  if constexpr (can_fuse<Where, Source> && is_plain) {
    scatter_lazily(exec, context, target, where, values, Choice<settings.bounds>{}, settings);
  } else {
    if constexpr (is_plain && MayBePlannedRows<Target, Where, Source>) {
      if (scatter_rows_lazily(exec, context, target, describe_selection<Exec>(where), values,
                              settings.overwrite))
        return;
    }
    Array const out = describe<Exec>(target);
    Written const written{out};
    auto const& indices = settled_selection(exec, context, where, written);
    with_selection<Exec>(context, indices, settings.bounds, [&](auto&& selection) {
      run_scatter(context, out, selection, describe<Exec>(settled(exec, context, values, written)),
                  settings);
    });
  }
}

} // namespace sporos::detail
