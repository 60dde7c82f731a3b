// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/expr/detail/elementwise.hpp>
#include <sporos/expr/detail/stand_ins.hpp>
#include <sporos/expr/detail/take_reader.hpp>
#include <sporos/expr/detail/walk.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// The readers of arrays that want a gradient, and the loop that brings it to them.

namespace sporos::detail::expr {

/// In place of a table's number: the gradient has no cells, since only the run has shown that it is
/// not wanted.
inline constexpr int unwanted = -1;

/// Passes gradients to a `Writer`. A thread sums its terms for as long as they go to the same
/// cells, so a broadcast array or a run of equal indices costs few writes.
template <class T, class G, int L>
struct Receiver {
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
  Affine<L> offset;
  int number;
  Writer writer{};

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
    if (place.live == 0 || number == unwanted) return;
    Index const first = offset(place);
    if (!on_device && takes_single_terms() && is_one_entry(place.live)) {
      return for_each_live<N>(place.live, [&](int i) {
        writer.add<Ways{.atomic = false}>(place.thread, first, static_cast<G>(incoming.entry[i]));
      });
    }
    if (first != state.first && state.held != 0) drain(state, place.thread);
    state.first = first;
    state.step = place.row == Row::taken ? 1 : offset.entry(place, 0, 1);
    state.is_pack = state.step == 1 && place.is_aligned;
    state.held |= place.live;
    for_each_live<N>(place.live,
                     [&](int i) { state.sums.entry[i] += static_cast<G>(incoming.entry[i]); });
  }

  /// Whether holding a lone term back would cost a CPU more than writing it.
  [[nodiscard]] SPOROS_INLINE bool takes_single_terms() const {
    return offset.step[0] == 0 && !writer.is_atomic && number != unwanted;
  }

  template <int N, class Incoming>
  SPOROS_INLINE void add_single_terms(WriterThread const& thread, Live live,
                                      Index const (&cells)[N],
                                      Entries<Incoming, N> const& incoming) const {
    for_each_live<N>(live, [&](int i) {
      writer.add<Ways{.atomic = false}>(thread, cells[i], static_cast<G>(incoming.entry[i]));
    });
  }

  template <int N>
  SPOROS_INLINE void drain(State<N>& state, WriterThread const& thread) const {
    auto const take = [&](int i) {
      auto const term = state.sums.entry[i];
      state.sums.entry[i] = 0;
      return term;
    };
    constexpr Ways ways{.merged = 1, .holds_runs = true};
    if (N > 1 && state.held == all_live<N> && state.is_pack &&
        (!on_device || thread.is_direct || writer.takes_packs)) {
      G terms[N];
      SPOROS_UNROLL_SMALL // or g++ clears the sums by a slow string instruction
      for (int i = 0; i < N; ++i) terms[i] = static_cast<G>(take(i));
      writer.add_pack(thread, state.first, terms);
    } else if (state.step == 0) {
      typename State<N>::Sum total = 0;
      for_each_live<N>(state.held, [&](int i) { total += take(i); });
      if (state.held != 0) add_total<ways>(state, thread, static_cast<G>(total));
    } else if (N > widest_gpu_pack || thread.is_direct) {
      for_each_live<N>(state.held, [&](int i) {
        writer.add(thread, state.first + (i * state.step), static_cast<G>(take(i)));
      });
    } else if constexpr (N <= widest_gpu_pack) {
      // The sums move up one by one, so that the writer is compiled once and they stay in
      // registers.
      SPOROS_NO_UNROLL
      for (Index at = state.first; state.held != 0; state.held >>= 1U, at += state.step) {
        auto const term = static_cast<G>(take(0));
        SPOROS_UNROLL
        for (int i = 1; i < N; ++i) state.sums.entry[i - 1] = take(i);
        if ((state.held & 1U) != 0) writer.add(thread, at, term);
      }
    }
    state.held = 0;
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return source.moves(); }

  void collect(Forms& forms) {
    source.collect(forms);
    if (number == unwanted) return;
    forms.add(static_cast<G const*>(writer.words), offset);
    forms.tables.push_back({forms.list.back(), number, &writer});
  }

private:
  /// Where a whole pack goes to one cell, so do those of the next lanes, as with one weight for a
  /// row. A direct writer would not merge them by itself.
  template <Ways Possible, int N>
  SPOROS_INLINE void add_total(State<N> const& state, WriterThread const& thread, G total) const {
    if constexpr (on_device && N > 1) {
      if (thread.is_direct && state.held == all_live<N> && warp::is_whole()) {
        Runs const runs(
            warp::lane(),
            reinterpret_cast<std::uintptr_t>(static_cast<G*>(writer.words) + state.first), true);
        total = runs.joined(Sum<G>{}, total);
        if (!runs.leads()) return;
      }
    }
    writer.add<Possible>(thread, state.first, total);
  }

  SPOROS_INLINE static bool is_one_entry(Live live) { return (live & (live - 1)) == 0; }
};

/// Passes on the gradients of small arrays, entry by entry.
template <class T, class G, int L>
struct SmallReceiver : Load<T, L> {
  static constexpr bool has_gradient = true;

  Affine<L> cell;
  int number;
  Writer writer{};

  template <class S, int N, class Incoming>
  SPOROS_INLINE void pull(S& /*state*/, Place<L, N> const& place,
                          Entries<Incoming, N> const& incoming) const {
    if (number == unwanted) return;
    Index const first = cell(place);
    for_each_live<N>(place.live, [&](int i) {
      Index const at = cell.entry(place, first, i) * G::entry_count;
      SPOROS_UNROLL_SMALL
      for (int j = 0; j < G::entry_count; ++j)
        writer.add(place.thread, at + j,
                   static_cast<sporos::Leaf<G>>(incoming.entry[i].entries[j]));
    });
  }

  template <class S>
  SPOROS_INLINE void drain(S& /*state*/, WriterThread const& /*thread*/) const {}

  void collect(Forms& forms) {
    Load<T, L>::collect(forms);
    if (number == unwanted) return;
    forms.add(static_cast<G const*>(writer.words), cell);
    forms.tables.push_back({forms.list.back(), number, &writer});
  }
};

template <class T, class G, int Rank, int L>
std::conditional_t<SmallArray<G>, SmallReceiver<T, G, L>, Receiver<T, G, L>>
receiver_for(StandIns& tables, Load<T, L> const& source, Strided<G, Rank> const& cells,
             AxisMap<Rank, L> const& frame) {
  int const number = cells.data != nullptr ? tables.expect(cells.erased()) : unwanted;
  return {source, cells.offset(frame), number, {.words = cells.data}};
}

/// Notes each term and the number of its cell, for a scatter to add.
template <class T, class G, int L>
struct Recorder : Load<T, L> {
  static constexpr bool has_gradient = true;

  Store<G, L> terms;
  Store<Index, L> numbers;
  Affine<L> number;

  template <class S, int N, class Incoming>
  SPOROS_INLINE void pull(S& /*state*/, Place<L, N> const& place,
                          Entries<Incoming, N> const& incoming) const {
    if (terms.data == nullptr) return;
    Index const first = number(place);
    terms.put(place, [&](int i) { return incoming.entry[i]; });
    numbers.put(place, [&](int i) { return number.entry(place, first, i); });
  }

  template <class S>
  SPOROS_INLINE void drain(S& /*state*/, WriterThread const& /*thread*/) const {}

  void collect(Forms& forms) {
    Load<T, L>::collect(forms);
    terms.collect(forms);
    numbers.collect(forms);
    forms.add(number);
  }
};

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
  static constexpr bool is_indexed = adds_by_index<Tree>;
  using Term = sporos::Leaf<typename Tree::value_type>;

  struct State {
    StateOf<N, Seed> seeds;
    StateOf<N, Tree> tree;
    WriterThread thread;
  };

  Seed seed;
  Tree tree;
  TeamCaches caches{};

  SPOROS_INLINE void operator()(State& state, Place<L, N> place) const {
    using T = typename Tree::value_type;
    place.thread = state.thread;
    place.streams = adds_by_index<Tree>;
    refresh<N>(state.seeds);
    // A bare `take` needs only its indices, which are then in flight while the seed waits for its
    // own.
    if constexpr (is_taken<Tree>) tree.fetch_for_pull(state.tree, place);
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

  SPOROS_INLINE void finish(State& state) const { tree.drain(state.tree, state.thread); }
};

/// Brings what `seed` gives to the receivers of `tree`. Both are in the plain frame of `extents`.
/// `clear` runs when all memory has been taken.
template <int Rank, bool LeavesOutZeros = false, class Exec, class Seed, class Tree>
void push(Exec const& exec, Context const& context, char const* step, StandIns& tables,
          Strategy strategy, Shape const& extents, Seed const& seed, Tree const& tree,
          FunctionRef<void()> clear) {
  using Body = Push<Seed, Tree, at_least_one<Rank>, pack_size<Exec, typename Tree::value_type>,
                    LeavesOutZeros>;
  Body body{seed, tree};
  Forms forms;
  body.seed.collect(forms);
  body.tree.collect(forms);
  Loop loop;
  body.caches = tables.open(forms, extents, Body::pack, strategy, loop);
  clear();
  walk(exec, context, step, loop, body);
  tables.finish();
}

} // namespace sporos::detail::expr
