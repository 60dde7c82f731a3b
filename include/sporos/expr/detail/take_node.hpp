// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <sporos/expr/detail/selection.hpp>
#include <sporos/expr/detail/take_reader.hpp>
#include <utility>

// The nodes that read their operand at other places.

namespace sporos::detail::expr {

template <class Source, int Rank, Bounds Outside, class... Picks>
struct Take : Expression<Take<Source, Rank, Outside, Picks...>, typename Source::value_type, Rank> {
  static constexpr bool has_gradient = Source::has_gradient;
  static constexpr int products = 0;
  static constexpr Contents contents =
      ((Source::contents + Contents{.checks = Outside == Bounds::check && sizeof...(Picks) > 0}) +
       ... + Picks::contents);

  Source source;
  Routes<rank_of<Source>, Rank> routes;
  Tuple<Picks...> picks;

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const {
    return axis < Rank ? routes.shape[axis] : 1;
  }

  SPOROS_MAY_CALL_HOST
  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<Rank, L> const& frame, Binder& binder) const {
    if constexpr (has_gradient && (is_planned<Picks> || ...) && requires { binder.later; }) {
      return binder.fold(*this, frame); // so that the gradient can go through the plan afterwards
    } else {
      return bind_picks(frame, binder.below(), std::index_sequence_for<Picks...>{});
    }
  }

  template <int L, class Binder, std::size_t... I>
  SPOROS_INLINE auto bind_picks([[maybe_unused]] AxisMap<Rank, L> const& frame, Binder& binder,
                                std::index_sequence<I...> /*numbers*/) const {
    AxisMap<rank_of<Source>, L + static_cast<int>(sizeof...(I))> inner;
    SPOROS_UNROLL
    for (int r = 0; r != rank_of<Source>; ++r) {
      Route const& route = routes.route[r];
      inner.axis[r].base = route.begin;
      SPOROS_UNROLL
      for (int d = 0; d != Rank; ++d)
        inner.axis[r].add(d == route.dim ? route.step : 0, frame.axis[d]);
      ((inner.axis[r].step[L + I] = slot<I>(picks).axis == r ? 1 : 0), ...);
    }
    return taken<Outside, L>(source.bind(inner, binder), picker(slot<I>(picks), frame, binder)...);
  }

  template <class Indices, int First, int L, class Binder>
  SPOROS_INLINE static auto picker(Pick<Indices, First> const& pick, AxisMap<Rank, L> const& frame,
                                   Binder& binder) {
    auto const reader = pick.indices.bind(frame.template part<rank_of<Indices>, First>(), binder);
    return AxisIndices<std::remove_const_t<decltype(reader)>>{reader, {pick.extent, pick.origin}};
  }

  SPOROS_MAY_CALL_HOST
  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, [[maybe_unused]] bool in_place) const {
    source.inspect(visitor, false);
    unpack(picks, [&](Picks const&... pick) {
      (pick.indices.inspect(visitor,
                            in_place && Picks::first + rank_of<decltype(Picks::indices)> == Rank),
       ...);
    });
  }
};

template <Bounds Outside, class Source, int Rank, std::size_t... I, class... Picks>
SPOROS_INLINE Take<Source, Rank, Outside, Picks...>
take_of(Source const& source, Routes<rank_of<Source>, Rank> const& routes,
        Slots<std::index_sequence<I...>, Picks...> const& picks) {
  return {{}, source, routes, picks};
}

template <class T, int SourceRank, int Rank>
SPOROS_INLINE Strided<T, Rank> rerouted(Strided<T, SourceRank> const& from,
                                        Routes<SourceRank, Rank> const& routes) {
  Strided<T, Rank> to{from.data};
  SPOROS_UNROLL
  for (int d = 0; d != Rank; ++d) to.set(d, routes.shape[d], 0);
  SPOROS_UNROLL
  for (int r = 0; r != SourceRank; ++r) {
    Route const& route = routes.route[r];
    if (from.data != nullptr) to.data += route.begin * from.stride[r];
    SPOROS_UNROLL
    for (int d = 0; d != Rank; ++d) {
      if (d == route.dim) to.set(d, routes.shape[d], route.step * from.stride[r]);
    }
  }
  return to;
}

template <class T, int SourceRank, class View, class Wanted, int Rank>
SPOROS_INLINE auto rerouted(Stored<T, SourceRank, View, Wanted> const& from,
                            Routes<SourceRank, Rank> const& routes) {
  auto const values = rerouted(from.values, routes);
  if constexpr (std::same_as<Wanted, None>) {
    return Stored<T, Rank, View>{{}, values, from.owner};
  } else {
    auto const gradient = from.gradient.over(rerouted(from.gradient.cells, routes));
    return Stored<T, Rank, View, std::remove_const_t<decltype(gradient)>>{
        {}, values, from.owner, gradient};
  }
}

/// A box of a View, or its transpose, is a View again.
template <Bounds Outside, class Source, int Rank, class... Picks>
SPOROS_INLINE auto routed(Source const& source, Routes<rank_of<Source>, Rank> const& routes,
                          Picks const&... picks) {
  if constexpr (is_stored<Source> && sizeof...(Picks) == 0) {
    return rerouted(source, routes);
  } else {
    return Take<Source, Rank, Outside, Picks...>{{}, source, routes, {{picks}...}};
  }
}

/// One bit for each axis.
using AxisBits = unsigned;

/// `source` with `Count` more axes of extent 1, which are those of the result in `added`.
template <int Count, class Source>
SPOROS_INLINE auto with_unit_axes(Source const& source, AxisBits added) {
  constexpr int rank = rank_of<Source> + Count;
  Routes<rank_of<Source>, rank> routes;
  int own = 0;
  SPOROS_UNROLL
  for (int d = 0; d < rank; ++d) {
    routes.shape[d] = 1;
    if (((added >> d) & 1U) != 0) continue;
    routes.walk(own, d, source.extent(own));
    ++own;
  }
  return routed<Bounds::skip>(source, routes);
}

template <Bounds Outside, class Source, class Where>
SPOROS_INLINE auto select(char const* function, Source const& source, Where const& where) {
  using Traits = SelectorTraits<Where>;
  constexpr int whole = rank_of<Source> - Traits::axes;
  Dissection<Source, Traits::rank + whole> parts{function, source};
  auto const picks = parts.template read<0, 0>(where);
  SPOROS_UNROLL
  for (int r = 0; r != whole; ++r)
    parts.routes.walk(Traits::axes + r, Traits::rank + r, source.extent(Traits::axes + r));
  return unpack(picks, [&](auto const&... pick) {
    (require_that(Outside <= Bounds::skip || pick.extent > 0 || pick.indices.size() == 0, function,
                  {true, "no index can be clamped or wrapped to the empty axis # of", {pick.axis}},
                  source),
     ...);
    return routed<Outside>(source, parts.routes, pick...);
  });
}

} // namespace sporos::detail::expr
