// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/lazy.hpp>
#include <sporos/expr/detail/adjoint.hpp>
#include <sporos/expr/detail/total.hpp>

// The gradient of a reduction's terms, as an expression that `backward` can start from.

namespace sporos::detail::expr {

template <class T, int Rank>
Strided<T, Rank> typed(Array const& array) {
  Strided<T, Rank> same{array.as<T>()};
  for (int r = 0; r != Rank; ++r)
    same.set(r, array.shape.extent[r], array.stride[r] / leaf_count<T>);
  return same;
}

/// Repeats each entry of `results` along `axis`, for the `length` positions of its `segments`.
template <class T, int Rank>
auto over_segments(Strided<T, Rank> const& results, Strided<Index, Rank> segments, int axis,
                   Index length) {
  Routes<Rank, Rank> routes;
  for (int r = 0; r != Rank; ++r) {
    segments.set(r, r == axis ? length : 1, 1);
    if (r != axis) routes.walk(r, r, results.extent[r]);
  }
  routes.shape[axis] = length;
  return routed<Bounds::skip>(
      stored(results), routes,
      Pick<Stored<Index, Rank>, 0>{stored(segments), axis, 0, results.extent[axis]});
}

/// Whether a term is the extremum, where zeros of either sign tie, and so do all NaNs.
struct Wins {
  SPOROS_INLINE static char const* name() { return "reduce_adjoint"; }

  template <class T>
  SPOROS_INLINE T operator()(T term, T extremum) const {
    return (is_nan(term) || is_nan(extremum) ? is_nan(term) : term == extremum) ? 1 : 0;
  }
};

/// A winner's share of the gradient. A term in no segment has no winners.
struct Share {
  SPOROS_INLINE static char const* name() { return "reduce_adjoint"; }

  template <class T>
  SPOROS_INLINE T operator()(T wins, T gradient, T winners) const {
    return wins > 0 && winners > 0 ? gradient / winners : 0;
  }
};

/// Given the gradient `incoming` of the results. Only an operation that is not linear reads the
/// terms.
template <class Asked, class Exec, class Terms, class... Options>
auto seed_of_terms(Exec const& exec, Context& context, Terms const& terms, Array const& incoming,
                   Grouping const& grouping, [[maybe_unused]] Options const&... options) {
  using T = Element<Terms>;
  constexpr int rank = rank_of<Terms>;
  constexpr Operation operation = Asked::operation;
  Strided<T, rank> values;
  if constexpr (operation == Operation::sum) {
    for (int r = 0; r != rank; ++r) values.set(r, terms.extent(r), 0);
  } else {
    values = in_memory<T>(exec, context, terms);
  }
  Array const gradient =
      gradient_of_results(context, Asked::asked, values.erased(), incoming, grouping);

  if constexpr (operation == Operation::prod) {
    return stored(
        typed<T, rank>(gradient_of_factors(context, values.erased(), gradient, grouping)));
  } else {
    [[maybe_unused]] Strided<Index, rank> segments;
    if constexpr (Asked::is_ragged)
      segments.data = segments_of_terms(context, values.erased().shape, grouping);
    auto const for_each_term = [&](Array const& results) {
      if constexpr (Asked::is_ragged) {
        int const axis = last_of(grouping.axes);
        return over_segments(typed<T, rank>(results), segments, axis, terms.extent(axis));
      } else {
        return stored(typed<T, rank>(spread_over_terms(results, values.erased().shape, grouping)));
      }
    };
    if constexpr (operation == Operation::sum) {
      return for_each_term(gradient);
    } else {
      auto const reduced = [&]<Operation Op>(Choice<Op> /*by*/, auto const& node) {
        auto const results =
            Asked::template combined<Op>(context.function(), node, grouping.axes, options...);
        return for_each_term(in_memory<T>(exec, context, results).erased());
      };
      auto const wins =
          elementwise(Wins{}, stored(values), reduced(Choice<operation>{}, stored(values)));
      return elementwise(Share{}, wins, for_each_term(gradient), reduced(op::sum, wins));
    }
  }
}

} // namespace sporos::detail::expr
