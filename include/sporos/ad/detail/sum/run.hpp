// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <sporos/ad/detail/sum/each.hpp>
#include <sporos/ad/detail/sum/gathered.hpp>
#include <sporos/ad/detail/sum/launcher.hpp>
#include <sporos/ad/detail/sum/options.hpp>
#include <sporos/ad/detail/sum/ragged.hpp>
#include <sporos/ad/detail/sum/shared.hpp>
#include <sporos/ad/results.hpp>
#include <sporos/core/errors.hpp>
#include <type_traits>
#include <utility>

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

template <int Order, class Peers, class Exec, class F, std::size_t... I, class... Inputs,
          class... Options>
auto run_sum(Peers& peers, char const* function, Exec const& exec, Index terms, F const& f,
             Slots<std::index_sequence<I...>, Inputs...> inputs, Options const&... options) {
  Takes<Over, Into, Seeding, KeptTerms, Output, Reporting, TapeSize, Bounds, Strategy, Overwrite,
        Reproducible, Arena>::check<Options...>();
  static_assert(Order == 1 || (Inputs::has_direction || ...),
                "sporos::hvp_sum needs a sporos::direction in one of its arrays");
  using Known = Compiled<Order, decltype(inputs), Options...>;
  using Mode = typename Known::Mode;
  auto const list = setting<Over>(options...);
  auto const sum_view = setting<Into>(options...);
  auto const seeds = setting<Seeding>(options...);
  auto const values = setting<KeptTerms>(options...);
  auto const states = setting<Output>(options...);

  Contexts contexts(function, exec, options...);
  SumDriver sum(contexts.main(), terms, Known::settings(1));
  announce_terms<Exec>(sum, list);
  (peers.template announce<Exec>(sum, slot<I>(inputs)), ...);
  sum.reads(per_term<Exec>(sum, seeds));
  sum.writes(per_term<Exec>(sum, sum_view));
  sum.writes(per_term<Exec>(sum, values), true);
  sum.writes(per_term<Exec>(sum, states), true);
  sum.check();

  // Braces fix the order in which the arguments take their temporaries.
  Tuple<decltype(slot<I>(inputs).template bind<Mode>(sum, exec))...> const bound{
      {slot<I>(inputs).template bind<Mode>(sum, exec)}...};
  auto const job =
      bind_function<Mode, 1>(f, bind_terms(sum, list), seeds, values, states, slot<I>(bound)...);
  using BoundFunction = std::remove_const_t<decltype(job)>;
  Launcher<Exec, BoundFunction, Options...> launcher(sum, contexts.tapes(), job, options...);
  launcher.reserve();
  peers.agree(sum, +BoundFunction::total_count, decltype(launcher)::measures_tapes,
              slot<I>(inputs)...);
  bool const can_undo = launcher.secure_tapes(terms);
  if (Mode::reproducible) launcher.run(Pass::scales, 0, terms);
  if (!can_undo) peers.confirm(sum, +BoundFunction::total_count, slot<I>(inputs)...);
  if (Mode::reproducible) peers.share_scales(sum, +BoundFunction::total_count, slot<I>(inputs)...);
  launcher.run(Pass::terms, 0, terms);
  if (can_undo) peers.confirm(sum, +BoundFunction::total_count, slot<I>(inputs)...);
  Array const totals =
      peers.finish(sum, BoundFunction::total_count, describe<Exec>(sum_view), slot<I>(inputs)...);

  constexpr bool returns_value = !has_option<Into, Options...>;
  typename Known::Sum on_host[BoundFunction::total_count] = {};
  if constexpr (returns_value || (is_returned<Inputs> || ...))
    sum.context().download(on_host, totals.data, sizeof(on_host));
  auto const gradients = joined(slot<I>(inputs).finish(Mode{}, sum, exec, totals, on_host,
                                                       BoundFunction::template first_total<I>)...);
  launcher.report();
  if constexpr (returns_value) {
    return results_of(joined(tuple_of(on_host[0]), gradients));
  } else {
    return results_of(gradients);
  }
}

template <int Order, class Exec, class F, std::size_t... I, class... Inputs, class... Options>
auto enter_sum(char const* function, Exec const& exec, Index terms, F const& f,
               Slots<std::index_sequence<I...>, Inputs...> const& inputs,
               Options const&... options) {
  auto const run = [&](auto&& peers) {
    return run_sum<Order>(peers, function, exec, terms, f, inputs, options...);
  };
  return PeersOf<Inputs...>::type::enter(function, picked<Bounds::check, Options...>, run,
                                         slot<I>(inputs)...);
}

template <int Order, class Exec, class F, class... Arguments>
auto sum_of(char const* function, Exec const& exec, Index terms, F const& f,
            Arguments const&... arguments) {
  return unpack(pointers_to<true>(arguments...), [&](auto const*... options) {
    return enter_sum<Order>(function, exec, terms, f, inputs_among(arguments...), *options...);
  });
}

} // namespace sporos::detail::ad
