// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/arguments.hpp>
#include <type_traits>

namespace sporos {

/// Passes entry `k` of `x` to term `k`: `each(x)` as a constant, and `each(x, dx)` with its
/// gradient added to `dx`. An entry is an element or, with a `Width`, a row as a `Vector`. With `x`
/// of shape (7, 3), `each<3>(x)` gives term 5 `{x(5, 0), x(5, 1), x(5, 2)}`.
template <int Width = 0, class View, class... Rest>
auto each(View const& x, Rest const&... rest) {
  return detail::ad::with_source<Width>(
      []<class From>(From const& source, auto const&... others) {
        static_assert(sizeof...(others) == 0,
                      "sporos::each takes a View, and perhaps a gradient of real numbers");
        return detail::ad::Each<From>{source};
      },
      x, rest...);
}

/// Passes term `k` the `Vector` of the entries `cells(k, 0)` to `cells(k, N - 1)` of `x`:
/// `gathered<N>(x, cells)` as a constant, and `gathered<N>(x, dx, cells)` with its gradient added
/// to `dx`. An entry is an element or, with a `Width`, a row. `cells` may be a plan. With
/// `x` = {10, 20, 30} and `cells` = {{0, 1}, {2, 1}}, term 1 gets {30, 20}.
template <int N, int Width = 0, class View, class... Rest>
auto gathered(View const& x, Rest const&... rest) {
  return detail::ad::with_source<Width>(
      []<class From, class... Indices>(From const& source, Indices const&... cells) {
        static_assert(sizeof...(cells) == 1,
                      "sporos::gathered takes a View, perhaps its gradient, and the indices");
        return detail::ad::Gathered<N, From, Indices...>{source, cells...};
      },
      x, rest...);
}

/// The output of `assemble` that takes what `gathered<N, Width>(r, cells)` would pass, and adds it
/// to those entries. With `cells` = {{0, 1}, {2, 1}}, two results {1, 10} add {1, 20, 1} to `r`.
template <int N, int Width = 0, class View, class Indices>
auto scattered(View const& r, Indices const& cells) {
  static_assert(!detail::ad::is_gradient<Indices>(),
                "sporos::scattered takes a View and its indices");
  auto const rows = gathered<N, Width>(r, cells);
  return detail::ad::Scattered<std::remove_const_t<decltype(rows)>>{rows};
}

/// Several arguments or outputs in the place of one. The function has a parameter for each
/// argument, and returns an aggregate with a member for each output. A matrix numbers its rows and
/// its columns field after field.
template <class... Parts>
detail::ad::Fields<Parts...> fields(Parts const&... parts) {
  static_assert(sizeof...(Parts) > 0 &&
                    !((detail::ad::is_fields<Parts> || detail::Option<Parts>) || ...),
                "sporos::fields takes one or more arguments, or outputs");
  return {detail::tuple_of(parts...)};
}

/// For `ragged`: term `k` has the first `lengths(k)` neighbours of its row.
template <InputArray View>
detail::ad::Counts<View> counts(View const& lengths) {
  static_assert(detail::IntegerArray<View> && detail::rank_of<View> == 1,
                "sporos::counts takes a rank-1 View of integers");
  return {lengths};
}

/// Passes each term a list of entries of `x`, with `size()`, `[j]` and `index(j)`. After `x`, and
/// `dx` unless the list is a constant, come `neighbors, offsets`, or `neighbors_2d, counts(n)`, or
/// `offsets` alone if `x` has an entry for each edge. With `x` = {10, 20, 30},
/// `neighbors` = {1, 2, 0} and `offsets` = {0, 2, 3}, the two terms get {20, 30} and {10}.
template <int Width = 0, class View, class... Rest>
auto ragged(View const& x, Rest const&... rest) {
  return detail::ad::with_source<Width>(
      []<class From, class... Parts>(From const& source, Parts const&... parts) {
        static_assert(sizeof...(parts) == 1 || sizeof...(parts) == 2,
                      "sporos::ragged takes a View, perhaps its gradient, perhaps the neighbours, "
                      "and offsets or counts");
        if constexpr (sizeof...(parts) == 1) {
          return detail::ad::Ragged<From, None, Parts...>{source, {}, parts...};
        } else {
          return detail::ad::Ragged<From, Parts...>{source, parts...};
        }
      },
      x, rest...);
}

/// Passes every term all of `weights`, which it reads as `W(i, j)`. With a second View, the
/// gradient is added to that. With `W` = {2, 3}, five terms `W(0) * W(1)` add {15, 10}.
template <class View, class... Rest>
auto shared(View const& weights, Rest const&... rest) {
  return detail::ad::with_source<0>(
      []<class From>(From const& source, auto const&... others) {
        static_assert(sizeof...(others) == 0,
                      "sporos::shared takes a View, and perhaps a gradient of real numbers");
        if constexpr (From::varies || From::has_direction) {
          return detail::ad::Shared<From>{source};
        } else {
          return detail::ad::ConstantArgument<View>{{}, source.values};
        }
      },
      weights, rest...);
}

/// Passes each term its number, as an `Index`.
inline constexpr detail::ad::TermIndex term_index;

/// For sums: adds the gradient to a View instead of returning it. That has rank 0 and holds the
/// type of `x`, or holds its leaves.
template <class X, class View>
  requires Kokkos::is_view_v<View>
detail::ad::Active<X, View> active(X const& x, View const& gradient) {
  static_assert(!std::is_const_v<typename View::value_type>,
                "sporos: a gradient cannot be a const View");
  detail::ad::require_differentiable<detail::ad::EntryOf<View>>();
  return {active(x).value, gradient};
}

/// For `hvp_sum` and `assemble_tangent`: the last argument of `each`, `gathered`, `ragged` or
/// `shared`, with the shape of its array. An array without one does not move.
template <class View>
detail::ad::Direction<View> direction(View const& rates) {
  static_assert(Kokkos::is_view_v<View>, "sporos::direction takes a View");
  return {rates};
}

} // namespace sporos
