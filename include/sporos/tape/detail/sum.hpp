// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum.hpp>
#include <sporos/tape/detail/terms.hpp>
#include <sporos/tape/tape.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

// A recorded `autodiff_sum`. What comes in by its value and its terms weights one more such sum,
// and what comes in by its gradients is the direction of an `hvp_sum`.

namespace sporos::detail::tape {

/// The part of the View of `sporos::terms` that a sum assigns.
template <class View>
auto assigned_terms(View const& values, Index terms) {
  auto const count = std::clamp<Index>(terms, 0, static_cast<Index>(values.extent(0)));
  return Kokkos::subview(values, std::pair<Index, Index>(0, count));
}

template <class Exec, class F, class... Arguments>
class SumReversal {
public:
  SumReversal(Exec exec, Index terms, F f, Arguments const&... arguments)
      : exec_(std::move(exec)), terms_(terms), f_(std::move(f)),
        arguments_(tuple_of(arguments...)) {}

  void operator()([[maybe_unused]] Backward<Exec> const& back) const {
    if constexpr (any_varies<Arguments...>) {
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
    sum<2>(back, seed_then(back, all...), all...);
  }

  template <int Order>
  void sum(Backward<Exec> const& back, auto const& seeding, Arguments const&... all) const {
    // A value that is stored needs no fence.
    Kokkos::View<double, typename Exec::memory_space> const model;
    auto const unused = into(back.temporary(model));
    unpack(joined(arguments_then<Order>(back, all...), seeding), [&](auto const&... adjoint) {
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

template <class Exec, class... Arguments>
void name_sum(Call<Exec>& call, [[maybe_unused]] Index terms, Arguments const&... arguments) {
  static_assert(!has_option<ad::KeptTerms, Arguments...> || !has_option<ad::Over, Arguments...>,
                "sporos::terms together with sporos::over cannot be recorded on a tape");
  name_arguments(call, arguments...);
  if constexpr (has_option<ad::Into, Arguments...>)
    call.assigns(ad::setting<ad::Into>(arguments...));
  if constexpr (has_option<ad::KeptTerms, Arguments...>)
    call.assigns(assigned_terms(ad::setting<ad::KeptTerms>(arguments...), terms));
}

} // namespace sporos::detail::tape
