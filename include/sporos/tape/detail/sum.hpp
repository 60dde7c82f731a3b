// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum.hpp>
#include <sporos/tape/detail/sum_arguments.hpp>
#include <sporos/tape/tape.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

// A recorded `autodiff_sum`. What comes in by its value and its terms weights one more such sum,
// and what comes in by its gradients is the direction of an `hvp_sum`.

namespace sporos::detail::tape {

/// A tuple of the arguments that are not options.
template <class... Arguments>
auto without_options(Arguments const&... arguments) {
  return unpack(ad::pointers_to<false>(arguments...),
                [](auto const*... x) { return tuple_of(*x...); });
}

/// The options of a sum that say which terms run and how, for its adjoint.
template <class Exec, class... Arguments>
auto running_options(Backward<Exec> const& back, Arguments const&... arguments) {
  auto const same = joined(adding_options(arguments...), options_of<ad::TapeSize>(arguments...),
                           tuple_of(adjoint_bounds<Arguments...>));
  if constexpr (has_option<ad::Over, Arguments...>) {
    return joined(same, tuple_of(over(selection_then(back, ad::setting<ad::Over>(arguments...)))));
  } else {
    return same;
  }
}

/// The part of the View of `sporos::terms` that a sum assigns.
template <class View>
auto assigned_terms(View const& values, Index terms) {
  auto const count = std::clamp<Index>(terms, 0, static_cast<Index>(values.extent(0)));
  return Kokkos::subview(values, std::pair<Index, Index>(0, count));
}

template <class Exec, class F, class... Arguments>
class SumReversal {
public:
  SumReversal(Exec const& exec, Index terms, F const& f, Arguments const&... arguments)
      : exec_(exec), terms_(terms), f_(f), arguments_(tuple_of(arguments...)) {}

  void operator()([[maybe_unused]] Backward<Exec> const& back) const {
    if constexpr ((SumArgument<Arguments>::template varies<Role::input> || ...)) {
      unpack(arguments_, [&](Arguments const&... all) {
        reverse_values(back, all...);
        if constexpr ((SumArgument<Arguments>::has_output || ...)) reverse_gradients(back, all...);
      });
    }
  }

private:
  static constexpr bool is_collective = (SumArgument<Arguments>::is_collective || ...);
  static constexpr bool has_value = has_option<ad::Into, Arguments...>;

  void reverse_values([[maybe_unused]] Backward<Exec> const& back, Arguments const&... all) const {
    [[maybe_unused]] auto const value = ad::setting<ad::Into>(all...);
    if constexpr (has_option<ad::KeptTerms, Arguments...>) {
      auto const values = assigned_terms(ad::setting<ad::KeptTerms>(all...), terms_);
      bool is_reached = is_collective || back.is_reached(values);
      if constexpr (has_value) is_reached = is_reached || back.is_reached(value);
      if (!is_reached) return;
      auto const weights = back.incoming(values);
      if constexpr (has_value) assign(exec_, weights, lazy(weights) + lazy(back.incoming(value)));
      sum<1>(back, tuple_of(seed(weights)), all...);
    } else if constexpr (has_value) {
      if (is_collective || back.is_reached(value))
        sum<1>(back, tuple_of(seed(back.incoming(value))), all...);
    }
  }

  void reverse_gradients(Backward<Exec> const& back, Arguments const&... all) const {
    if (!is_collective && !(SumArgument<Arguments>::is_reached(back, all) || ...)) return;
    if constexpr (has_option<ad::Seeding, Arguments...>) {
      auto weight = ad::setting<ad::Seeding>(all...);
      auto const then =
          SumArgument<decltype(weight)>::template then<Role::constant, 2>(back, weight);
      sum<2>(back, tuple_of(seed(then)), all...);
    } else {
      sum<2>(back, Tuple<>{}, all...);
    }
  }

  template <int Order>
  void sum(Backward<Exec> const& back, auto const& seeding, Arguments const&... all) const {
    auto const inputs = unpack(without_options(all...), [&]<class... Given>(Given const&... given) {
      return tuple_of(SumArgument<Given>::template then<Role::input, Order>(back, given)...);
    });
    // A value that is stored needs no fence.
    auto const unused = into(back.zeros(Kokkos::View<double, typename Exec::memory_space>()));
    unpack(joined(inputs, running_options(back, all...), seeding), [&](auto const&... adjoint) {
      if constexpr (Order == 1) {
        autodiff_sum(exec_, terms_, f_, adjoint..., unused);
      } else {
        hvp_sum(exec_, terms_, f_, adjoint..., unused);
      }
    });
  }

  Exec exec_;
  Index terms_;
  F f_;
  Tuple<Arguments...> arguments_;
};

/// Names the arrays of the arguments and of `over`. Gradients get the role `added`.
template <class Exec, class... Arguments>
void name_arguments(Call<Exec>& call, Role added, Arguments const&... arguments) {
  unpack(without_options(arguments...), [&]<class... Given>(Given const&... given) {
    (SumArgument<Given>::template name<Role::input>(call, given, added), ...);
  });
  name_selection(call, ad::setting<ad::Over>(arguments...));
}

template <class Exec, class... Arguments>
void name_sum(Call<Exec>& call, [[maybe_unused]] Index terms, Arguments const&... arguments) {
  static_assert(!has_option<ad::Output, Arguments...>,
                "sporos::output has no derivative, and so cannot be recorded on a tape");
  static_assert(!has_option<ad::KeptTerms, Arguments...> || !has_option<ad::Over, Arguments...>,
                "sporos::terms together with sporos::over cannot be recorded on a tape");
  name_arguments(call, has_option<Overwrite, Arguments...> ? Role::assigned : Role::added_to,
                 arguments...);
  auto weight = ad::setting<ad::Seeding>(arguments...);
  SumArgument<decltype(weight)>::template name<Role::constant>(call, weight, {});
  if constexpr (has_option<ad::Into, Arguments...>)
    call.assigns(ad::setting<ad::Into>(arguments...));
  if constexpr (has_option<ad::KeptTerms, Arguments...>)
    call.assigns(assigned_terms(ad::setting<ad::KeptTerms>(arguments...), terms));
}

} // namespace sporos::detail::tape
