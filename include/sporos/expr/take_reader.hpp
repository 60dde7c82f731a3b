// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/options.hpp>
#include <sporos/core/tuple.hpp>
#include <sporos/expr/loop.hpp>
#include <sporos/expr/node.hpp>
#include <sporos/indexing/axis_rule.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace sporos::detail::expr {

/// Reads the indices for one axis.
template <class Reader>
struct Picker {
  Reader indices;
  Index extent;
  int origin;

  /// Finds the position of entry `i`, unless it is skipped.
  template <Bounds Outside, class S>
  SPOROS_INLINE bool locate(S const& state, int i, Index& position) const {
    using T = typename Reader::value_type;
    AxisRule rule;
    rule.extent = extent;
    rule.origin = origin;
    rule.bounds = Outside;
    rule.is_uint64 = std::unsigned_integral<T> && sizeof(T) == 8;
    auto const index = static_cast<std::int64_t>(indices.value(state, i));
    if constexpr (Outside > Bounds::skip) {
      position = rule(index);
      return true;
    } else {
      bool const is_inside = rule.is_inside(index);
      if (Outside == Bounds::check && !is_inside)
        Kokkos::abort("sporos::take: an index is outside its axis");
      position = static_cast<Index>(static_cast<std::uint64_t>(index) - origin);
      return is_inside;
    }
  }
};

/// Gives each index a variable of its own, with which it reads the source.
template <Bounds Outside, int L, class Source, class Numbers, class... Indices>
struct Taken;

template <Bounds Outside, int L, class Source, std::size_t... I, class... Indices>
struct Taken<Outside, L, Source, std::index_sequence<I...>, Indices...> {
  using value_type = typename Source::value_type;
  static constexpr bool has_gradient = Source::has_gradient;

  template <int N>
  struct State {
    StateOf<N, Source> source;
    Tuple<StateOf<N, Indices>...> indices;
    Live inside;
  };

  Source source;
  Tuple<Picker<Indices>...> pickers;

  [[nodiscard]] SPOROS_INLINE bool indices_move() const {
    return (slot<I>(pickers).indices.moves() || ...);
  }

  /// Calls `f(place in the source)` for what is not skipped: once if the pack lies in one row, and
  /// else for each entry. If the state does not hold the indices, it `loads` them first.
  template <int N, class F>
  SPOROS_INLINE void follow(State<N>& state, Place<L, N> const& place, bool loads,
                            F const& f) const {
    auto const visit = [&](int i, Live live) {
      auto inner = place.template widened<sizeof...(I)>();
      inner.live = live;
      if ((slot<I>(pickers).template locate<Outside>(slot<I>(state.indices), i, inner.at[L + I]) &&
           ...))
        f(inner);
    };
    auto const load = [&](Live live) {
      Place<L, N> wanted = place;
      wanted.live = live;
      (slot<I>(pickers).indices.fetch(slot<I>(state.indices), wanted), ...);
    };
    if (N == 1 || !indices_move()) {
      if (place.live == 0) return;
      // A `take` above this one may go entry by entry, and each replaces the one index.
      if (loads || place.live != all_live<N>) load(1);
      visit(0, place.live);
    } else if constexpr (N > 1) {
      if (loads) load(place.live);
      for_each_live<N>(place.live, [&](int i) { visit(i, 1U << i); });
    }
  }

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    state.inside &= all_live<N> & ~place.live;
    follow(state, place, true, [&](auto const& inner) {
      source.fetch(state.source, inner);
      state.inside |= inner.live;
    });
  }

  template <int N>
  SPOROS_INLINE value_type value(State<N> const& state, int i) const {
    if constexpr (Outside > Bounds::skip) {
      return source.value(state.source, i);
    } else {
      return ((state.inside >> i) & 1U) != 0 ? source.value(state.source, i) : value_type{};
    }
  }

  template <int N, class G>
  SPOROS_INLINE void pull(State<N>& state, Place<L, N> const& place,
                          Entries<G, N> const& incoming) const {
    follow(state, place, false,
           [&](auto const& inner) { source.pull(state.source, inner, incoming); });
  }

  template <int N>
  SPOROS_INLINE void drain(State<N>& state) const {
    source.drain(state.source);
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return source.moves() || indices_move(); }

  void collect(Forms& forms) {
    std::size_t const ends[] = {forms.list.size(),
                                (slot<I>(pickers).indices.collect(forms), forms.list.size())...};
    source.collect(forms);
    (forms.add_index(ends[I], ends[I + 1], ends[sizeof...(I)], L + static_cast<int>(I),
                     slot<I>(pickers).extent),
     ...);
  }
};

template <Bounds Outside, int L, class Source, class... Indices>
SPOROS_INLINE auto taken(Source const& source, Picker<Indices> const&... pickers) {
  if constexpr (sizeof...(Indices) == 0) {
    return source;
  } else {
    return Taken<Outside, L, Source, std::index_sequence_for<Indices...>, Indices...>{
        source, {{pickers}...}};
  }
}

} // namespace sporos::detail::expr
