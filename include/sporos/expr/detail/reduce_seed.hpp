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

/// Repeats each entry of the gradient along `axis`, for the `length` positions of its segments.
template <class T, int Rank>
auto over_segments(TermGradients const& found, int axis, Index length) {
  auto const results = typed<T, Rank>(found.gradient);
  Strided<Index, Rank> indices{found.segments};
  Routes<Rank, Rank> routes;
  for (int r = 0; r != Rank; ++r) {
    indices.set(r, r == axis ? length : 1, 1);
    if (r != axis) routes.walk(r, r, results.extent[r]);
  }
  routes.shape[axis] = length;
  return routed<Bounds::skip>(
      stored(results), routes,
      Pick<Stored<Index, Rank>, 0>{stored(indices), axis, 0, results.extent[axis]});
}

/// Only an operation that is not linear reads the terms, and stores a gradient for each.
template <class Asked, class Exec, class Terms>
auto seed_of_terms(Exec const& exec, Context& context, Terms const& terms, Array const& incoming,
                   Grouping const& grouping) {
  using T = Element<Terms>;
  constexpr int rank = rank_of<Terms>;
  constexpr bool is_linear = Asked::operation == Operation::sum;
  Strided<T, rank> values;
  if constexpr (is_linear) {
    for (int r = 0; r != rank; ++r) values.set(r, terms.extent(r), 0);
  } else {
    values = in_memory<T>(exec, context, terms);
  }
  TermGradients const found =
      gradients_of_terms(context, Asked::asked, values.erased(), incoming, grouping);
  if constexpr (is_linear && Asked::is_ragged) {
    int const axis = last_of(grouping.axes);
    return over_segments<T, rank>(found, axis, terms.extent(axis));
  } else {
    return stored(typed<T, rank>(found.gradient));
  }
}

} // namespace sporos::detail::expr
