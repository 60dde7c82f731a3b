// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/axis_rule.hpp>
#include <sporos/core/detail/tuple.hpp>
#include <sporos/core/options.hpp>
#include <sporos/expr/detail/loop.hpp>
#include <sporos/expr/node.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace sporos::detail::expr {

/// Reads the indices for one axis.
template <class Reader>
struct AxisIndices {
  Reader indices;
  AxisRule rule;

  /// Finds the position of entry `i`, unless it is skipped.
  template <Bounds Outside, class S>
  SPOROS_INLINE bool locate(S const& state, int i, Index& position) const {
    bool const is_kept = rule.locate<Outside>(indices.value(state, i), position);
    if (Outside == Bounds::check && !is_kept)
      Kokkos::abort("sporos::take: an index is outside its axis");
    return is_kept;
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
  Tuple<AxisIndices<Indices>...> pickers;

  /// Whether the source is an array that wants a gradient, in the packs of a CPU.
  template <int N>
  static constexpr bool is_bare_on_cpu =
      (N > widest_gpu_pack) && requires(Source const& from) { from.takes_single_terms(); };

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
      if (place.row != Row::unknown) inner.row = Row::taken;
      if ((slot<I>(pickers).template locate<Outside>(slot<I>(state.indices), i, inner.at[L + I]) &&
           ...))
        f(inner);
    };
    auto const load = [&](Live live) {
      Place<L, N> wanted = place;
      wanted.live = live;
      (slot<I>(pickers).indices.fetch(slot<I>(state.indices), wanted), ...);
    };
    if (N == 1 || place.row != Row::unknown || !indices_move()) {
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

  /// What `pull` needs. g++ would not see that an array's own values are not among that.
  template <int N>
  SPOROS_INLINE void fetch_for_pull(State<N>& state, Place<L, N> const& place) const {
    if constexpr (is_bare_on_cpu<N>) {
      follow(state, place, true, [](auto const& /*inner*/) {});
    } else {
      fetch(state, place);
    }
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
    if constexpr (is_bare_on_cpu<N>) {
      if (place.live == all_live<N> && indices_move() && source.takes_single_terms())
        return pull_each(state, place, incoming);
    }
    follow(state, place, false,
           [&](auto const& inner) { source.pull(state.source, inner, incoming); });
  }

  /// A CPU first finds the cells of a whole pack. It then adds with no load that must wait for the
  /// address of a store.
  template <int N, class G>
  SPOROS_INLINE void pull_each(State<N> const& state, Place<L, N> const& place,
                               Entries<G, N> const& incoming) const {
    Index cells[N];
    Live inside = all_live<N>;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N; ++i) {
      auto inner = place.template widened<sizeof...(I)>();
      if ((slot<I>(pickers).template locate<Outside>(slot<I>(state.indices), i, inner.at[L + I]) &&
           ...)) {
        cells[i] = source.offset(inner);
      } else {
        cells[i] = 0;
        inside &= ~(1U << i);
      }
    }
    source.add_single_terms(place.thread, inside, cells, incoming);
  }

  template <int N>
  SPOROS_INLINE void drain(State<N>& state, WriterThread const& thread) const {
    source.drain(state.source, thread);
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return source.moves() || indices_move(); }

  void collect(Forms& forms) {
    std::size_t const ends[] = {forms.list.size(),
                                (slot<I>(pickers).indices.collect(forms), forms.list.size())...};
    source.collect(forms);
    (forms.add_index(ends[I], ends[I + 1], ends[sizeof...(I)], L + static_cast<int>(I),
                     slot<I>(pickers).rule.extent),
     ...);
  }
};

template <class Reader>
inline constexpr bool is_taken = false;

template <Bounds Outside, int L, class Source, class Numbers, class... Indices>
inline constexpr bool is_taken<Taken<Outside, L, Source, Numbers, Indices...>> = true;

template <Bounds Outside, int L, class Source, class... Indices>
SPOROS_INLINE auto taken(Source const& source, AxisIndices<Indices> const&... pickers) {
  if constexpr (sizeof...(Indices) == 0) {
    return source;
  } else {
    return Taken<Outside, L, Source, std::index_sequence_for<Indices...>, Indices...>{
        source, {{pickers}...}};
  }
}

} // namespace sporos::detail::expr
