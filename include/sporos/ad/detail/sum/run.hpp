// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <algorithm>
#include <cstddef>
#include <sporos/ad/detail/sum/arguments.hpp>
#include <sporos/ad/detail/sum/launcher.hpp>
#include <sporos/ad/detail/sum/options.hpp>
#include <sporos/ad/results.hpp>
#include <sporos/core/errors.hpp>
#include <type_traits>
#include <utility>
#include <vector>

// The steps of every call over terms.

namespace sporos::detail::ad {

template <class Input>
inline constexpr bool is_returned = requires { requires Input::is_returned; };

/// Who takes part in a sum: one process, unless an argument names other `Peers`, which then have
/// these members too.
struct Alone {
  template <class Run, class... Inputs>
  static auto enter(char const* /*function*/, Bounds /*bounds*/, Run const& run,
                    Inputs const&... /*inputs*/) {
    return run(Alone{});
  }

  template <class Exec, class Input>
  static void announce(SumDriver& sum, Input& input) {
    input.template announce<Exec>(sum);
  }

  /// Before the first launch, once the tapes have their memory, and between the passes of a
  /// reproducible sum.
  static void agree(auto const&... /*unused*/) {}
  static void confirm(auto const&... /*unused*/) {}
  static void share_scales(auto const&... /*unused*/) {}

  static Array finish(SumDriver& sum, int /*totals*/, Array const& value,
                      auto const&... /*inputs*/) {
    return sum.finish(value);
  }
};

template <class... Inputs>
struct PeersOf : std::type_identity<Alone> {};

template <class First, class... Rest>
struct PeersOf<First, Rest...> : PeersOf<Rest...> {};

template <class First, class... Rest>
  requires requires { typename First::Peers; }
struct PeersOf<First, Rest...> : std::type_identity<typename First::Peers> {};

template <class Argument>
concept OnlyWritten = !Argument::is_read;

/// The arrays of the outputs among `arguments`, once those are bound.
template <class... Arguments>
std::vector<Array> written_by(Arguments const&... arguments) {
  std::vector<Array> targets;
  auto const take = [&]<class X>([[maybe_unused]] X const& x) {
    if constexpr (OnlyWritten<X>) targets.push_back(x.target);
  };
  (take(arguments), ...);
  return targets;
}

template <Goal What, int Outputs, class Peers, class Exec, class F, std::size_t... I,
          class... Arguments, class... Options>
auto run_terms(Peers& peers, char const* function, Exec const& exec, Index terms, F const& f,
               Slots<std::index_sequence<I...>, Arguments...> arguments,
               Options const&... options) {
  using Known = Compiled<What, Outputs, decltype(arguments), Options...>;
  using Mode = typename Known::Mode;
  auto const list = setting<Over>(options...);
  auto const sum_view = setting<Into>(options...);
  auto const seeds = setting<Seeding>(options...);
  auto const values = setting<KeptTerms>(options...);
  auto const states = setting<Output>(options...);
  auto const mask = setting<FixedRows>(options...);

  Contexts contexts(function, exec, options...);
  SumDriver sum(contexts.main(), terms, Known::settings);
  announce_terms<Exec>(sum, list);
  (peers.template announce<Exec>(sum, slot<I>(arguments)), ...);
  sum.reads(per_term<Exec>(sum, seeds));
  sum.reads(describe<Exec>(mask));
  sum.writes(per_term<Exec>(sum, sum_view));
  sum.writes(per_term<Exec>(sum, values), true);
  sum.writes(per_term<Exec>(sum, states), true);
  sum.check();

  // Braces fix the order in which the arguments take their temporaries.
  Tuple<decltype(slot<I>(arguments).template bind<Mode>(sum, exec))...> const bound{
      {slot<I>(arguments).template bind<Mode>(sum, exec)}...};
  if constexpr (has_option<FixedRows, Options...> && What != Goal::hessian)
    sum.fix_rows(describe<Exec>(mask), written_by(slot<I>(arguments)...));
  auto const job =
      bind_function<Mode>(f, bind_terms(sum, list), seeds, values, states, slot<I>(bound)...);
  using BoundFunction = std::remove_const_t<decltype(job)>;
  constexpr int total_count = BoundFunction::total_count;
  Launcher<Exec, BoundFunction, Options...> launcher(sum, contexts.tapes(), job, options...);
  launcher.reserve();
  peers.agree(sum, total_count, decltype(launcher)::measures_tapes, slot<I>(arguments)...);
  bool const can_undo = launcher.secure_tapes();
  if (Mode::reproducible) launcher.run(Pass::scales);
  if (!can_undo) peers.confirm(sum, total_count, slot<I>(arguments)...);
  if (Mode::reproducible) peers.share_scales(sum, total_count, slot<I>(arguments)...);
  launcher.run(Pass::terms);
  if (can_undo) peers.confirm(sum, total_count, slot<I>(arguments)...);
  Array const totals =
      peers.finish(sum, total_count, describe<Exec>(sum_view), slot<I>(arguments)...);
  sum.restore_fixed_rows();

  constexpr bool returns_value = Mode::has_value && !has_option<Into, Options...>;
  typename Known::Sum on_host[std::max(total_count, 1)] = {};
  if constexpr (returns_value || (is_returned<Arguments> || ...))
    sum.context().download(on_host, totals.data, sizeof(on_host));
  auto const gradients = joined(slot<I>(arguments).finish(
      Mode{}, sum, exec, totals, on_host, BoundFunction::template first_total<I>)...);
  launcher.report();
  if constexpr (returns_value) {
    return results_of(joined(tuple_of(on_host[0]), gradients));
  } else {
    return results_of(gradients);
  }
}

/// The options that a call takes: those of `More`, and those of all calls over terms.
template <class... More>
using TermOptions =
    Takes<Over, Reporting, Bounds, Strategy, Overwrite, Reproducible, Arena, More...>;

template <Goal What, class... Inputs>
constexpr void require_inputs_for() {
  constexpr bool varies = (Inputs::varies || ...);
  constexpr bool moves = (Inputs::has_direction || ...);
  constexpr bool takes_direction = What == Goal::hessian_product || What == Goal::tangent;
  static_assert(takes_direction || !moves,
                "sporos::direction belongs to hvp_sum and assemble_tangent");
  static_assert(What != Goal::hessian_product || moves,
                "sporos::hvp_sum needs a sporos::direction in one of its arrays");
  static_assert(What != Goal::tangent || moves,
                "sporos::assemble_tangent needs a sporos::direction in one of its arrays");
  static_assert((What != Goal::values && What != Goal::tangent) || !varies,
                "sporos: gradients, virials and active arguments belong to assemble_adjoint. On a "
                "tape, watch a View and pass it as sporos::shared(p)");
  static_assert(What != Goal::adjoint || varies,
                "sporos::assemble_adjoint needs an array with a gradient, or an active argument");
}

/// `outputs` and `inputs` are tuples of arguments.
template <Goal What, class Exec, class F, class OutputNumbers, class... Outputs, class InputNumbers,
          class... Inputs, class... Options>
auto enter_terms(char const* function, Exec const& exec, Index terms, F const& f,
                 Slots<OutputNumbers, Outputs...> const& outputs,
                 Slots<InputNumbers, Inputs...> const& inputs, Options const&... options) {
  require_inputs_for<What, Inputs...>();
  auto const all = joined(outputs, inputs);
  auto const run = [&](auto&& peers) {
    return run_terms<What, sizeof...(Outputs)>(peers, function, exec, terms, f, all, options...);
  };
  return unpack(all, [&](auto const&... arguments) {
    return PeersOf<Outputs..., Inputs...>::type::enter(function, picked<Bounds::check, Options...>,
                                                       run, arguments...);
  });
}

/// Sorts the user's `arguments` into inputs and options, of which the call takes the `Allowed`.
template <Goal What, class Allowed, class Exec, class Outputs, class F, class... Arguments>
auto over_terms(char const* function, Exec const& exec, Outputs const& outputs, Index terms,
                F const& f, Arguments const&... arguments) {
  static_assert(options_are_checked<Allowed, Arguments...>);
  return unpack(pointers_to<true>(arguments...), [&](auto const*... options) {
    return enter_terms<What>(function, exec, terms, f, outputs, inputs_among(arguments...),
                             *options...);
  });
}

using SumOptions = TermOptions<Into, Seeding, KeptTerms, Output, TapeSize>;

} // namespace sporos::detail::ad
