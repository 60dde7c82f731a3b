// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/atomics.hpp>
#include <sporos/core/cuda/pack_atomics.hpp>
#include <sporos/expr/elementwise.hpp>
#include <sporos/expr/take_reader.hpp>
#include <sporos/expr/walk.hpp>

#include <concepts>
#include <type_traits>

// The readers of arrays that want a gradient, and the loop that brings it to them.

namespace sporos::detail::expr {

/// Adds to `cells` in place. A thread sums its terms for as long as they go to the same cells, so a
/// broadcast array or a run of equal indices costs few atomics.
template <class T, class G, int L>
struct Sink {
  using value_type = Computed<T>;
  static constexpr bool has_gradient = true;

  template <int N>
  struct State {
    /// A thread of a CPU may have millions of terms.
    using Sum = std::conditional_t<(N > widest_gpu_pack) && std::same_as<G, float>, double, G>;

    Entries<T, N> values;
    Entries<Sum, N> sums;
    Index first;
    Index step;
    bool is_pack;
    Live held;
  };

  Load<T, L> source;
  Store<G, L> cells;
  G const* lowest;
  G const* highest;
  bool is_shared = true;

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    source.fetch(state.values, place);
  }

  template <int N>
  SPOROS_INLINE value_type value(State<N> const& state, int i) const {
    return source.value(state.values, i);
  }

  template <int N, class Incoming>
  SPOROS_INLINE void pull(State<N>& state, Place<L, N> const& place,
                          Entries<Incoming, N> const& incoming) const {
    if (place.live == 0) return;
    Index const first = cells.offset(place);
    if (first != state.first && state.held != 0) drain(state);
    state.first = first;
    state.step = cells.offset.entry(place, 0, 1);
    state.is_pack = state.step == 1 && place.is_aligned;
    state.held |= place.live;
    for_each_live<N>(place.live,
                     [&](int i) { state.sums.entry[i] += static_cast<G>(incoming.entry[i]); });
  }

  template <int N>
  SPOROS_INLINE void drain(State<N>& state) const {
    G* const first = cells.data + state.first;
    auto const take = [&](int i) {
      auto const term = static_cast<G>(state.sums.entry[i]);
      state.sums.entry[i] = 0;
      return term;
    };
    if (N > 1 && state.held == all_live<N> && state.is_pack) {
      Entries<G, N> terms;
      SPOROS_UNROLL_SMALL // or g++ clears the sums by a slow string instruction
      for (int i = 0; i < N; ++i) terms.entry[i] = take(i);
      add(first, terms);
    } else if (state.step != 0) {
      for_each_live<N>(state.held, [&](int i) { add(first + (i * state.step), take(i)); });
    } else if (state.held != 0) {
      G total = 0;
      for_each_live<N>(state.held, [&](int i) { total += take(i); });
      add(first, total);
    }
    state.held = 0;
  }

  template <int N>
  SPOROS_INLINE void add(G* first, Entries<G, N> const& terms) const {
    if (is_shared) {
      add_pack_atomically(first, terms.entry);
    } else if constexpr (N > widest_gpu_pack) {
      for (int i = 0; i < N; ++i) first[i] += terms.entry[i];
    } else {
      Pack<G, N> pack = load<N>(first);
      for_each_live<N>(all_live<N>, [&](int i) { pack.entry[i] += terms.entry[i]; });
      *reinterpret_cast<Pack<G, N>*>(first) = pack;
    }
  }

  SPOROS_INLINE void add(G* cell, G term) const {
    if (is_shared) {
      DeviceAtomics::add(cell, term);
    } else {
      *cell += term;
    }
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return source.moves(); }

  void collect(Forms& forms) {
    source.collect(forms);
    cells.collect(forms);
    forms.sinks.push_back(
        {forms.list.back(), lowest, highest, has_pack_atomics<G, widest_gpu_pack>, &is_shared});
  }
};

template <class T, class G, int Rank, int L>
Sink<T, G, L> sink(Load<T, L> const& source, Strided<G, Rank> const& cells,
                   Frame<Rank, L> const& frame) {
  Sink<T, G, L> result{source, cells.writer(frame), cells.data, cells.data};
  for (int r = 0; r != Rank && cells.extents().size() > 0; ++r) {
    Index const span = (cells.extent[r] - 1) * cells.stride[r];
    (span < 0 ? result.lowest : result.highest) += span;
  }
  return result;
}

/// Notes each term and the number of its cell, for the indexing engine to add.
template <class T, class G, int L>
struct Recorder : Load<T, L> {
  static constexpr bool has_gradient = true;

  Store<G, L> terms;
  Store<Index, L> numbers;
  Affine<L> number;

  template <class S, int N, class Incoming>
  SPOROS_INLINE void pull(S& /*state*/, Place<L, N> const& place,
                          Entries<Incoming, N> const& incoming) const {
    Index const first = number(place);
    terms.put(place, [&](int i) { return incoming.entry[i]; });
    numbers.put(place, [&](int i) { return number.entry(place, first, i); });
  }

  template <class S>
  SPOROS_INLINE void drain(S& /*state*/) const {}

  void collect(Forms& forms) {
    Load<T, L>::collect(forms);
    terms.collect(forms);
    numbers.collect(forms);
    forms.add(number);
  }
};

template <class Tree>
inline constexpr bool is_taken = false;

template <Bounds Outside, int L, class Source, class Numbers, class... Indices>
inline constexpr bool is_taken<Taken<Outside, L, Source, Numbers, Indices...>> = true;

template <class Tree>
inline constexpr bool adds_by_index = is_taken<Tree>;

template <class Op, class Numbers, class... E>
inline constexpr bool adds_by_index<Applied<Op, Numbers, E...>> =
    // NOLINTNEXTLINE(misc-redundant-expression): two operands may have one type
    ((E::has_gradient && adds_by_index<E>) || ...);

template <class Seed, class Tree, int L, int N, bool LeavesOutZeros>
struct Push {
  static constexpr int variables = L;
  static constexpr int pack = N;

  struct State {
    StateOf<N, Seed> seeds;
    StateOf<N, Tree> tree;
  };

  Seed seed;
  Tree tree;

  SPOROS_INLINE void operator()(State& state, Place<L, N> place) const {
    using T = typename Tree::value_type;
    place.streams = adds_by_index<Tree>;
    refresh<N>(state.seeds);
    // A bare `take` needs only its indices, which are then in flight while the seed waits for its
    // own.
    if constexpr (is_taken<Tree>) tree.fetch(state.tree, place);
    seed.fetch(state.seeds, place);
    if constexpr (!is_taken<Tree>) tree.fetch(state.tree, place);
    Entries<T, N> incoming{};
    for_each_live<N>(place.live,
                     [&](int i) { incoming.entry[i] = convert<T>(seed.value(state.seeds, i)); });
    Place<L, N> kept = place;
    if constexpr (LeavesOutZeros) {
      for_each_live<N>(place.live,
                       [&](int i) { kept.live &= is_zero(incoming.entry[i]) ? ~(1U << i) : ~0U; });
    }
    tree.pull(state.tree, kept, incoming);
  }

  SPOROS_INLINE void finish(State& state) const { tree.drain(state.tree); }
};

/// Brings what `seed` gives to the sinks of `tree`. Both are in the plain frame of `extents`.
template <int Rank, bool LeavesOutZeros = false, class Exec, class Seed, class Tree>
void push(Exec const& exec, Context const& context, char const* step, Extents const& extents,
          Seed const& seed, Tree const& tree) {
  using Body = Push<Seed, Tree, at_least_one<Rank>, pack_size<Exec, typename Tree::value_type>,
                    LeavesOutZeros>;
  Body body{seed, tree};
  Forms forms;
  body.seed.collect(forms);
  body.tree.collect(forms);
  Loop const loop = arrange(context.limits(), forms, extents, Body::pack, false);
  walk(exec, context, step, loop, body);
}

} // namespace sporos::detail::expr
