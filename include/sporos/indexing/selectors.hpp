// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/tuple.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

namespace sporos {

/// See `range`.
struct Range {
  Index begin;
  Index end;
  Index step;
};

/// See `one_based`.
template <class Indices>
struct OneBased {
  Indices indices;
};

/// See `points`.
template <class... Indices>
struct Points {
  detail::Tuple<Indices...> indices;
};

/// See `along`.
template <class Indices>
struct Along {
  int axis;
  Indices indices;
};

/// See `at`.
template <class... Selectors>
struct At {
  detail::Tuple<Selectors...> selectors;
};

namespace detail {

template <class T>
concept Integer = LeafNumber<T> && type_rules::can_index(type_rules::kind_of<T>);

/// An integer View or expression, a View of integer `Vector`s, or `points`. Any of them may be
/// `one_based`.
template <class T>
inline constexpr bool holds_indices = false;

template <InputArray View>
inline constexpr bool holds_indices<View> = Integer<Leaf<Element<View>>>;

template <LazyArray Lazy>
inline constexpr bool holds_indices<Lazy> = Integer<Element<Lazy>>;

template <class Indices>
inline constexpr bool holds_indices<OneBased<Indices>> = true;

template <class... Indices>
inline constexpr bool holds_indices<Points<Indices...>> = true;

} // namespace detail

/// Entries of an axis, without `end`: `range(1, 7, 2)` is 1, 3, 5, and `range(2, -1, -1)` 2, 1, 0.
template <detail::Integer Begin, detail::Integer End, detail::Integer Step = int>
KOKKOS_FUNCTION constexpr Range range(Begin begin, End end, Step step = 1) {
  return {static_cast<Index>(begin), static_cast<Index>(end), static_cast<Index>(step)};
}

/// Marks indices as starting at 1, as in Fortran and Julia: {3, 1} then selects `A(2)` and `A(0)`.
template <class Indices>
KOKKOS_FUNCTION OneBased<Indices> one_based(Indices const& indices) {
  static_assert(detail::holds_indices<Indices>, "sporos::one_based takes a View of integers");
  return {indices};
}

/// Zips index Views of one shape over consecutive axes: {0, 2} and {1, 3} select (0, 1) and (2, 3).
template <class... Indices>
KOKKOS_FUNCTION Points<Indices...> points(Indices const&... indices) {
  static_assert(sizeof...(Indices) > 0 && (detail::holds_indices<Indices> && ...),
                "sporos::points takes one or more Views of integers");
  return {{{indices}...}};
}

/// Indexes one axis with a View of the array's own rank: `along(1, I)` is `A(i, I(i, j))`. With
/// `I` = {{2}, {0}} it selects `A(0, 2)` and `A(1, 0)`.
template <class Indices>
KOKKOS_FUNCTION Along<Indices> along(int axis, Indices const& indices) {
  static_assert(detail::holds_indices<Indices>, "sporos::along takes a View of integers");
  return {axis, indices};
}

/// One selector an axis, as an outer product. Axes that are not named are whole. With `A` of shape
/// (5, 6, 3) and `I` of shape (7), `at(range(0, 2), I)` has shape (2, 7, 3), and `at(4, I)` (7, 3).
template <class... Selectors>
// NOLINTNEXTLINE(performance-unnecessary-value-param): Kokkos::ALL has no address in device code
KOKKOS_FUNCTION At<Selectors...> at(Selectors... selectors) {
  return {{{selectors}...}};
}

} // namespace sporos
