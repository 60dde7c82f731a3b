// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/two_runs.hpp>

// The two runs of two_runs.hpp, for a function that has too many slots for forward mode, such as a
// network on descriptors. The first run is on a tape in memory, where each number of a sum over a
// list is one node. Its sweep gives all that does not pass into such a sum, and leaves the adjoints
// that the second run hands to them.

namespace sporos::detail::ad {

/// The sums of a first run. The nodes of each are followed by a mark.
struct SlotMarks {
  int slots = 0;
  int first = -1;
  int last = -1;
  bool is_in_body = false; ///< where a captured view takes no slot; see `Observer::in_slots`
};

/// Seeds a first run, as `seed` does.
template <class S, class Seed>
struct Recording {
  static constexpr Role role = Role::recording;
  using T = typename S::Inner;

  Seed seed;
  SlotMarks* marks;

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const { return seed(x, leaf); }

  [[nodiscard]] SPOROS_INLINE auto in_slots(auto const& sum) const {
    bool const was_in_body = marks->is_in_body;
    marks->is_in_body = true;
    auto const y = sum();
    marks->is_in_body = was_in_body;
    if (was_in_body) return y;
    auto const tape = core_of(seed(T(0), 0)).tape();
    auto const slots = map_leaves(y, [&](auto const& leaf) {
      S const& core = core_of(leaf);
      ++marks->slots;
      return in_guise_of(leaf, S(core.value(), T(1), tape, tape.push_alone(core.edge_on(tape))));
    });
    marks->last = tape.push_mark(marks->last);
    if (marks->first < 0) marks->first = marks->last;
    return slots;
  }
};

template <class Call>
struct Slotted {
  static constexpr int leaves = Call::leaves;
  static constexpr bool is_body = false;

  Call const& call;
  SlotMarks* marks;

  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE auto run(Seed const& seed) const {
    return call.template run<S>(Recording<S, Seed>{seed, marks});
  }

  SPOROS_INLINE void emit(int leaf, auto const& term) const { call.emit(leaf, term); }
  SPOROS_INLINE void with_owner(int leaf, auto const& visit) const { call.with_owner(leaf, visit); }
};

/// The adjoints of the slots on a tape that has been swept. They are taken in their order.
template <class T>
struct SlotNodes {
  TapeRoom<T> room;
  int slots;
  int* mark; ///< of the next sum, or negative after the last

  template <int N>
  [[nodiscard]] SPOROS_INLINE Slopes<T, N> from(int first) const {
    auto taken = Slopes<T, N>::zero();
    if (first < 0 || first + N > slots || *mark < N) return taken;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N; ++i) {
      taken.by[i] = room.adjoint(*mark - N + i);
      taken.reached[i] = is_reached(taken.by[i]);
    }
    *mark = room.sources(*mark).right;
    return taken;
  }
};

/// Seeds the second run, in which all is constant.
template <class S>
struct Resuming : Constants<S> {
  static constexpr Role role = Role::resuming;

  Emission<S, SlotNodes<typename S::Inner>>* emission;
};

/// As `sweep_in`.
template <class Call, class T>
SPOROS_INLINE int sweep_with_slots(TapeRoom<T> const& room, Call const& call,
                                   Derivatives<T, Call::leaves>& result) {
  using S = Forward<T, 1, Slotted<Call>>;
  SlotMarks marks;
  int const nodes = sweep_in(room, Slotted<Call>{call, &marks}, result);
  if (nodes > room.capacity || marks.slots == 0) return nodes;
  SlotNodes<T> const adjoints{room, marks.slots, &marks.first};
  Emission<S, SlotNodes<T>> emission{adjoints, 0, true, false, S(0)};
  static_cast<void>(call.template run<S>(Resuming<S>{{}, &emission}));
  if (emission.next_slot != marks.slots) result.value = T(unknown<Primal<T>>());
  return nodes;
}

/// As `nodes_needed`.
template <class Call, class T>
SPOROS_INLINE int nodes_with_slots(Call const& call, Derivatives<T, Call::leaves>& result) {
  SlotMarks marks;
  return nodes_needed(Slotted<Call>{call, &marks}, result);
}

} // namespace sporos::detail::ad
