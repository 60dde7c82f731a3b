// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include <concepts>
#include <type_traits>

namespace sporos {

/// An array with the shape of the selection, or one value (a rank-0 View too) for all of it.
template <class T>
concept Values = ReadableArray<T> || Value<T>;

namespace detail {

/// One value is copied, since it may be an element of an output.
template <class Source>
using Held = std::conditional_t<Value<Source>, Source const, Source const&>;

template <class Target, class Where, class Source>
constexpr void require_values() {
  require_summable<Target>();
  if constexpr (!std::same_as<Source, None>) {
    require_convertible<Target, Source>();
    if constexpr (static_rank<Source> > 0) require_ranks<Target, Where, Source>();
  }
  require_ranks<Target, Where>();
}

template <class Target, class... Options>
constexpr void require_operation() {
  constexpr Operation operation = picked<Operation::sum, Options...>;
  static_assert(has_option<Operation, Options...>,
                "sporos: this call needs an operation, such as sporos::op::max");
  static_assert(operation != Operation::mean || has_option<OldValue, Options...>,
                "sporos::op::mean needs sporos::include_old or sporos::exclude_old");
  static_assert(type_rules::is_defined(operation, number_kind<Target>),
                "sporos::op::min and sporos::op::max make no sense for complex numbers");
  static_assert(type_rules::can_reproduce(operation, number_kind<Target>) ||
                    !has_option<Reproducible, Options...>,
                "sporos::reproducible makes no sense for sporos::op::prod: it covers sums");
}

template <class Gradient, class Incoming>
constexpr void require_gradient_type() {
  require_convertible<Gradient, Incoming>();
  require_convertible<Incoming, Gradient>();
}

} // namespace detail

/// Adds each value to the entry of `target` that `where` selects. Every repeat counts:
/// target {0, 0, 0}, indices {2, 0, 2} and values {1, 2, 3} give {2, 0, 4}.
/// Throws IndexError, ShapeError or AliasError before it writes. Fences once, unless bounds::skip.
/// Options: `axis`, `bounds`, `strategy`, `include_old` or `exclude_old`, `reproducible`, a
/// `Workspace`.
template <ExecutionSpace Exec, OutputArray Target, Selection Where, Values Source, class... Options>
void scatter_add(Exec const& exec, Target const& target, Where const& where, Source const& values,
                 Options const&... options) {
  using namespace detail;
  Takes<AxisOption, Bounds, Strategy, OldValue, Reproducible, Arena>::check<Options...>();
  require_values<Target, Where, Source>();
  Held<Source> held = values;
  Context context("scatter_add", exec, options...);
  scatter_any<Options...>(exec, context, target, on_axis<Exec>(context, target, where, options...),
                          held);
}

/// As `scatter_add`, with an operation from `sporos::op`. Unselected entries keep their values:
/// by `op::max`, target {0, 9, 0}, indices {2, 0, 2} and values {1, 2, 3} give {2, 9, 3}.
template <ExecutionSpace Exec, OutputArray Target, Selection Where, Values Source, class... Options>
void scatter(Exec const& exec, Target const& target, Where const& where, Source const& values,
             Options const&... options) {
  using namespace detail;
  Takes<AxisOption, Operation, Bounds, Strategy, OldValue, Reproducible,
        Arena>::check<Options...>();
  require_operation<Target, Options...>();
  require_values<Target, Where, Source>();
  Held<Source> held = values;
  Context context("scatter", exec, options...);
  scatter_any<Options...>(exec, context, target, on_axis<Exec>(context, target, where, options...),
                          held);
}

/// Adds the gradients of `scatter` to `d_target` and `d_values`, given the gradient `d_result` of
/// the target after the call. Either may be `none`, and so may `target_before` and `values` for
/// `op::sum`, `op::mean` and `op::last`. Options: those of the forward call, and `overwrite`.
/// In the example of `scatter`, `d_result` {10, 20, 30} adds {0, 20, 0} and {0, 10, 30}.
template <ExecutionSpace Exec, GradientArray TargetGradient, GradientArray ValuesGradient,
          class Target, Selection Where, class Source, ReadableArray ResultGradient,
          class... Options>
  requires(ReadableArray<Target> || std::same_as<Target, None>) &&
          (Values<Source> || std::same_as<Source, None>)
void scatter_adjoint(Exec const& exec, TargetGradient const& d_target,
                     ValuesGradient const& d_values, Target const& target_before,
                     Where const& where, Source const& values, ResultGradient const& d_result,
                     Options const&... options) {
  using namespace detail;
  Takes<AxisOption, Operation, Bounds, Strategy, OldValue, Overwrite, Reproducible,
        Arena>::check<Options...>();
  require_operation<ResultGradient, Options...>();
  require_values<ResultGradient, Where, Source>();
  constexpr IndexingOptions settings = indexing_options<Where, Options...>();
  static_assert(
      !type_rules::adjoint_reads_terms(settings.operation) ||
          (ReadableArray<Target> && Values<Source>),
      "sporos::scatter_adjoint needs the old target and the values for prod, min and max");
  if constexpr (ReadableArray<Target>) require_gradient_type<Target, ResultGradient>();
  if constexpr (OutputArray<TargetGradient>)
    require_gradient_type<TargetGradient, ResultGradient>();
  if constexpr (OutputArray<ValuesGradient>) {
    require_gradient_type<ValuesGradient, ResultGradient>();
    require_ranks<ResultGradient, Where, ValuesGradient>();
  }
  Held<Source> held = values;
  Context context("scatter_adjoint", exec, options...);
  Written const written{describe<Exec>(d_target), describe<Exec>(d_values)};
  auto const read = [&](auto const& input) {
    return describe<Exec>(settled(exec, context, input, written));
  };
  auto const& placed = on_axis<Exec>(context, d_result, where, options...);
  auto const& indices = settled_selection(exec, context, placed, written);
  with_selection<Exec>(context, indices, settings.bounds, [&](auto&& selection) {
    run_scatter_adjoint(context,
                        ScatterGradients{written.first, written.second, read(target_before),
                                         read(held), read(d_result)},
                        selection, settings);
  });
}

} // namespace sporos
