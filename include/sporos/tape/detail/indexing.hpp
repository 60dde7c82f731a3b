// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/selections.hpp>
#include <sporos/tape/detail/updates.hpp>
#include <sporos/tape/tape.hpp>

#include <concepts>

// The adjoints of recorded scatters and gathers. Views go straight to the compiled kernels.

namespace sporos::detail::tape {

template <class Where, class... Options>
constexpr IndexingOptions adjoint_options() {
  IndexingOptions options = indexing_options<Where, Options...>();
  options.bounds = adjoint_bounds<Options...>.value;
  return options;
}

/// Whether an adjoint may read or add through this selection by `take`, and so store no terms.
template <class Where, class... Options>
inline constexpr bool goes_by_take = !is_plan<Where> && !has_option<AxisOption, Options...>;

template <class Exec, class Source, class Where, class Result, class... Options>
void reverse_gather(Exec const& exec, Backward<Exec> const& back, Result const& result,
                    Source const& source, Where const& where, Options const&... options) {
  auto const indices = placed_then(back, source, where, options...);
  constexpr auto bounds = adjoint_bounds<Options...>;
  auto const workspace = options_of<Arena>(options...);
  unpack(workspace, [&](auto const&... ws) {
    if constexpr (InputArray<Source>) {
      sporos::gather_adjoint(exec, back.gradient(source), indices, back.incoming(result), bounds,
                             ws...);
    } else if constexpr (!pulls<Exec, Result, Source>) {
      return;
    } else if constexpr (!goes_by_take<Where, Options...>) {
      auto const sums = gradient_room(back, source);
      Context context("gather_adjoint", exec, ws...);
      Written const nothing{};
      auto const& stored = settled_selection(exec, context, indices, nothing);
      with_selection<Exec>(context, stored, bounds.value, [&](auto&& selection) {
        run_scatter(context, sums.erased(), selection, back.erased.incoming(describe<Exec>(result)),
                    {.bounds = bounds.value, .overwrite = true});
      });
      pull(exec, back, source, expr::stored(sums), ws...);
    } else {
      sporos::backward(exec, take(as_it_was<Role::input>(back, source), indices, bounds),
                       back.incoming(result), ws...);
    }
  });
}

/// What a recorded scatter does with its arrays.
template <class... Options>
struct Scattering {
  static constexpr Operation operation = picked<Operation::sum, Options...>;

  /// The old target's gradient is then the new one's.
  static constexpr bool only_adds =
      operation == Operation::sum && picked<OldValue::include, Options...> == OldValue::include;

  static constexpr bool needs_values =
      operation == Operation::prod || operation == Operation::min || operation == Operation::max;
};

/// Gives the gradient of the old target, and stores that of each update in `d_values`.
template <class Exec, class Table, class Where, class Source, class... Options>
void reverse_updates(Exec const& exec, Backward<Exec> const& back, Target const& d_values,
                     Table const& target, Where const& indices, Source const& values,
                     Options const&... options) {
  using Kind = Scattering<Options...>;
  Context context("scatter_adjoint", exec, options...);
  Array const table = describe<Exec>(target);
  ScatterGradients arrays{{}, d_values.array, {}, {}, back.erased.incoming(table)};
  IndexingOptions settings = adjoint_options<Where, Options...>();
  if constexpr (Kind::only_adds && !Collective<Where>) {
    settings.overwrite = d_values.overwrite;
  } else if (d_values.overwrite) {
    clear_array(context, d_values.array);
  }
  if constexpr (!Kind::only_adds) arrays.d_target = back.erased.gradient(table);
  [[maybe_unused]] auto const then = values_of(back, values);
  if constexpr (Kind::needs_values) {
    arrays.target_before = back.erased.values(table);
    arrays.values = describe<Exec>(settled(exec, context, then, {}));
  }
  Written const nothing{};
  auto const& stored = settled_selection(exec, context, indices, nothing);
  with_selection<Exec>(context, stored, settings.bounds, [&](auto&& selection) {
    run_scatter_adjoint(context, arrays, selection, settings);
  });
}

/// One value stands for all updates, so its gradient is the sum of theirs.
template <class Exec, class Table, class Where, class Source, class... Options>
void reverse_uniform_scatter(Exec const& exec, Backward<Exec> const& back, Table const& target,
                             Where const& indices, Source const& value, Options const&... options) {
  constexpr IndexingOptions settings = adjoint_options<Where, Options...>();
  Context& context = back.erased.context();
  Context::Scope const scope(context);
  Array const terms = back.erased.temporary(model_of_selection(
      context.function(), describe<Exec>(target),
      describe_selection<Exec>(settled_selection(exec, context, indices, {})), settings.bounds));
  reverse_updates(exec, back, {terms, true}, target, indices, value, options...);
  if constexpr (InputArray<Source>) {
    add_total(context, back.erased.gradient(describe<Exec>(value)), terms, settings);
  } else {
    auto const total = gradient_room(back, value);
    clear_array(context, total.erased());
    add_total(context, total.erased(), terms, settings);
    pull(exec, back, value, expr::stored(total));
  }
}

template <class Exec, class Table, class Where, class Source, class... Options>
void reverse_scatter(Exec const& exec, Backward<Exec> const& back, Table const& target,
                     Where const& where, Source const& values, Options const&... options) {
  using Kind = Scattering<Options...>;
  constexpr bool has_gradient =
      InputArray<Source> ? !std::integral<Leaf<Element<Source>>> : pulls<Exec, Table, Source>;
  auto const indices = placed_then(back, target, where, options...);
  [[maybe_unused]] auto const pull_values = [&](auto const& incoming) {
    unpack(adding_options(options...),
           [&](auto const&... adding) { pull(exec, back, values, incoming, adding...); });
  };
  if constexpr (!has_gradient || (rank_of<Source> == 0 && Collective<Where>)) {
    if (!Kind::only_adds) reverse_updates(exec, back, {}, target, indices, values, options...);
  } else if constexpr (rank_of<Source> == 0) {
    reverse_uniform_scatter(exec, back, target, indices, values, options...);
  } else if constexpr (InputArray<Source>) {
    Array const stored = describe<Exec>(values);
    bool const is_wanted = Collective<Where> || back.erased.is_followed(stored);
    reverse_updates(exec, back, is_wanted ? back.erased.target(stored) : Target{}, target, indices,
                    values, options...);
  } else if constexpr (Kind::only_adds && goes_by_take<Where, Options...>) {
    pull_values(take(back.incoming(target), indices, adjoint_bounds<Options...>));
  } else {
    auto const terms = gradient_room(back, values);
    reverse_updates(exec, back, {terms.erased(), true}, target, indices, values, options...);
    pull_values(expr::stored(terms));
  }
}

template <class Exec, class Table, class Where, class Source, class... Options>
void record_scatter(char const* function, FunctionRef<void()> forward, TapeOn<Exec> const& on,
                    Table const& target, Where const& where, Source const& values,
                    Options const&... options) {
  using Kind = Scattering<Options...>;
  Call<Exec> call(on.recorder(), function);
  name_selection(call, where);
  if constexpr (rank_of<Source> == 0 && Collective<Where>) {
    name_leaves<Role::constant>(call, expr::node_of(values), true);
  } else {
    name_input<Table>(call, values, Kind::needs_values);
  }
  if constexpr (Kind::only_adds) {
    call.adds_to(target);
  } else {
    name_input<Table>(call, target, Kind::needs_values);
    call.assigns(target);
  }
  call.run(forward, [=, exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
    if constexpr (!std::integral<Leaf<Element<Table>>>)
      reverse_scatter(exec, back, target, where, values, options...);
  });
}

} // namespace sporos::detail::tape
