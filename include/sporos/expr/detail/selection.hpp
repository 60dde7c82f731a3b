// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/tuple.hpp>
#include <sporos/expr/leaves.hpp>
#include <sporos/indexing/detail/description.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

// Takes a selection apart, into a route for each axis of the source and the indices that it has.

namespace sporos::detail::expr {

/// How a position in the result gives the one on an axis of the source.
struct Route {
  int dim = -1; ///< the axis of the result that it follows; -1 if it is indexed
  Index begin = 0;
  Index step = 0;
};

template <int SourceRank, int Rank>
struct Routes {
  Route route[at_least_one<SourceRank>];
  Index shape[at_least_one<Rank>] = {};

  SPOROS_INLINE void walk(int axis, int dim, Index length, Index begin = 0, Index step = 1) {
    route[axis] = {dim, length > 0 ? begin : 0, length > 1 ? step : 0};
    shape[dim] = length;
  }
};

/// Indices whose axes are those of the result from `First` on.
template <class Indices, int First>
struct Pick {
  static constexpr int first = First;
  static constexpr Contents contents = Indices::contents;

  Indices indices;
  int axis;
  int origin;
  Index extent; ///< of the source's axis
};

template <class Pick>
inline constexpr bool is_planned = false;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;

template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// Where selector `Number` of several begins, in the source and in the result.
template <std::size_t Number, class Parts>
struct Before;

template <std::size_t Number, std::size_t... I, class... S>
struct Before<Number, Slots<std::index_sequence<I...>, S...>> {
  static constexpr int axes = (0 + ... + (I < Number ? SelectorTraits<S>::axes : 0));
  static constexpr int rank = (0 + ... + (I < Number ? SelectorTraits<S>::rank : 0));
};

/// Reads a selection of rank `Rank` from `source`.
template <class Source, int Rank>
struct Dissection {
  char const* function;
  Source const& source;
  Routes<rank_of<Source>, Rank> routes{};

  /// Gives the picks of a selector that begins at `Axis` of the source and `Dim` of the result.
  template <int Axis, int Dim, class S>
  SPOROS_INLINE auto read([[maybe_unused]] S const& selector, [[maybe_unused]] int origin = 0) {
    if constexpr (std::same_as<S, Kokkos::ALL_t>) {
      routes.walk(Axis, Dim, source.extent(Axis));
      return Tuple<>{};
    } else if constexpr (std::same_as<S, Range>) {
      routes.walk(Axis, Dim, length_of(selector, source.extent(Axis)), selector.begin,
                  selector.step);
      return Tuple<>{};
    } else if constexpr (requires { selector.second; }) {
      return read<Axis, Dim>(range(selector.first, selector.second));
    } else if constexpr (is_a<S, OneBased>) {
      return read<Axis, Dim>(selector.indices, 1);
    } else if constexpr (is_a<S, At>) {
      return read_each<Axis, Dim, true>(selector.selectors, origin);
    } else if constexpr (is_a<S, Points>) {
      auto picks = read_each<Axis, Dim, false>(selector.indices, origin);
      unpack(picks, [&](auto const& first, auto const&... others) {
        (require_shape_of<false>(function, others.indices, first.indices), ...);
      });
      return picks;
    } else if constexpr (is_along<S>) {
      return read_along(selector);
    } else if constexpr (SmallArray<Element<S>>) {
      return read_entries<Axis, Dim>(node_of(selector), origin,
                                     std::make_index_sequence<leaf_count<Element<S>>>{});
    } else {
      return tuple_of(pick<Dim>(node_of(selector), Axis, origin));
    }
  }

  template <int Dim, class Indices>
  SPOROS_INLINE Pick<Indices, Dim> pick(Indices const& indices, int axis, int origin) {
    if constexpr (rank_of<Indices> > 0) {
      SPOROS_UNROLL
      for (int r = 0; r < rank_of<Indices>; ++r) routes.shape[Dim + r] = indices.extent(r);
    }
    return {indices, axis, origin, source.extent(axis)};
  }

  template <int Axis, int Dim, bool IsOuter, std::size_t... I, class... S>
  SPOROS_INLINE auto read_each([[maybe_unused]] Slots<std::index_sequence<I...>, S...> const& parts,
                               [[maybe_unused]] int origin) {
    using Parts [[maybe_unused]] = Slots<std::index_sequence<I...>, S...>;
    static_assert(IsOuter || ((SelectorTraits<S>::rank == Before<1, Parts>::rank) && ...),
                  "sporos::points takes Views of one shape");
    static_assert((!is_along<S> && ...),
                  "sporos::along and plans are whole selections, and cannot stand in sporos::at");
    return joined(read<Axis + Before<I, Parts>::axes, Dim + (IsOuter ? Before<I, Parts>::rank : 0)>(
        slot<I>(parts), origin)...);
  }

  /// A View of `Vector`s is one array of indices for each of their entries.
  template <int Axis, int Dim, class T, int R, class View, std::size_t... I>
  SPOROS_INLINE auto read_entries(Stored<T, R, View> const& all, int origin,
                                  std::index_sequence<I...> /*entries*/) {
    using Number = sporos::Leaf<T>;
    auto const entry = [&](std::size_t i) {
      Stored<Number, R, View> one{{}, {}, all.owner};
      if (all.values.data != nullptr)
        one.values.data = reinterpret_cast<Number*>(all.values.data) + i;
      SPOROS_UNROLL
      for (int r = 0; r != R; ++r)
        one.values.set(r, all.values.extent[r], all.values.stride[r] * leaf_count<T>);
      return one;
    };
    return tuple_of(pick<Dim>(entry(I), Axis + static_cast<int>(I), origin)...);
  }

  template <class Indices>
  SPOROS_INLINE auto read_along(Along<Indices> const& selector) {
    static_assert(SelectorTraits<Indices>::axes == 1, "sporos::along takes one View of integers");
    auto picks = read<0, 0>(selector.indices);
    auto& only = slot<0>(picks);
    only.axis = axis_number(function, source, selector.axis);
    only.extent = source.extent(only.axis);
    bool fit = true;
    SPOROS_UNROLL
    for (int r = 0; r < Rank; ++r) {
      if (r == only.axis) continue;
      fit = fit && routes.shape[r] <= source.extent(r);
      routes.walk(r, r, routes.shape[r]);
    }
    require_fit(fit, function, only.indices, source,
                "do not fit: along needs the first within the second on the other axes");
    return picks;
  }

  SPOROS_INLINE Index length_of(Range const& range, Index extent) const {
    require_that(range.step != 0, function, {false, "a range has step 0 in", {}}, source);
    bool const rising = range.step > 0;
    if (rising ? range.end <= range.begin : range.end >= range.begin) return 0;
    auto const gap = [rising](Index from, Index to) {
      auto const ahead = static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
      return rising ? ahead : 0 - ahead;
    };
    std::uint64_t const steps = (gap(range.begin, range.end) - 1) / gap(0, range.step);
    require_that(range.begin >= 0 && range.begin < extent &&
                     steps <= gap(range.begin, rising ? extent - 1 : 0) / gap(0, range.step),
                 function,
                 {true, "range(#, #, #) is outside", {range.begin, range.end, range.step}}, source);
    return static_cast<Index>(steps) + 1;
  }
};

} // namespace sporos::detail::expr
