// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/outside.hpp>
#include <sporos/ad/detail/sweeps.hpp>

#include <climits>

// Differentiates a function of lists or weights without a tape in memory.
//
// The derivative by an entry of a list can leave only when that of the result by the entry's sum is
// known. So the function runs twice. Each number that comes from an outside input, as the result of
// a `sum_over` or by a subscript, takes the next *slot*. The first run has a forward direction for
// each slot, and so finds their adjoints. The second hands each its adjoint: a subscript passes it
// to its input, and a sum differentiates its iterations, each again in two runs if need be.
//
// The first run's value is not used. So where the result is linear in a sum, the compiler drops
// that run's loop, and elsewhere it keeps the plain numbers alone.

namespace sporos::detail::ad {

/// The slots of one round of two runs. A function that has more takes further rounds.
inline constexpr int slots_at_once = 16;

/// Seeds a first run, whose scalar is `S`.
template <class S>
struct Observer {
  static constexpr Role role = Role::observing;
  using T = typename S::Inner;

  int* slots; ///< taken so far, counted from the first of this round

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const { return Constants<S>{}(x, leaf); }

  [[nodiscard]] SPOROS_INLINE auto read(auto const& x, auto const& /*input*/, int /*leaf*/) const {
    return in_place_of(x, next_slot(static_cast<T>(x)));
  }

  /// The result of `sum()`, whose numbers each move with a slot too. What a body reads through a
  /// captured view cannot reach that result, and takes no slot.
  [[nodiscard]] SPOROS_INLINE auto in_slots(auto const& sum) const {
    int const before = *slots;
    auto const y = sum();
    *slots = before;
    if constexpr (leaves_in<std::remove_const_t<decltype(y)>> > slots_at_once) note_wide<S>();
    using Unit = Path<S, Primal<S>>;
    return map_leaves(y, [&](auto const& leaf) {
      S const& core = core_of(leaf);
      return in_guise_of(leaf, S::template chain<false>(core.value(), Unit{core, 1, true},
                                                        Unit{next_slot(T(0)), 1, true}));
    });
  }

private:
  [[nodiscard]] SPOROS_INLINE S next_slot(T const& value) const {
    int const slot = (*slots)++;
    return S(value, slot, T(1), slot >= 0 && slot < S::directions);
  }
};

/// The adjoints of the slots, which are the tangents of a first run's result.
template <class S>
struct SlotTangents {
  S result;

  template <int N>
  [[nodiscard]] SPOROS_INLINE Slopes<typename S::Inner, N> from(int first) const {
    Slopes<typename S::Inner, N> taken;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N; ++i) {
      int const slot = first + i;
      taken.by[i] = result.tangent(slot);
      taken.reached[i] = slot >= 0 && slot < S::directions && result.moves_along(slot);
    }
    return taken;
  }
};

/// What the sums and subscripts of a second run share.
template <class S, class Adjoints>
struct Emission {
  Adjoints const& adjoints;
  int next_slot;
  bool writes; ///< false if the run is a repetition
  bool is_in_body;
  S by_sums; ///< moves as the result does through the arguments of the sums

  template <int N>
  SPOROS_INLINE Slopes<typename S::Inner, N> take_slots() {
    next_slot += N;
    return adjoints.template from<N>(next_slot - N);
  }

  /// Returns `sum()`, in which a captured view finds no slot; see `Observer::in_slots`.
  SPOROS_INLINE auto without_slots(auto const& sum) {
    int const before = next_slot;
    next_slot = INT_MIN;
    auto const y = sum();
    next_slot = before;
    return y;
  }
};

/// Seeds a second run. `Seed` serves the inputs of fixed size.
template <class S, class Adjoints, class Seed>
struct Emitter {
  static constexpr Role role = Role::emitting;

  Seed seed;
  Emission<S, Adjoints>* emission;

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const { return seed(x, leaf); }

  [[nodiscard]] SPOROS_INLINE auto read(auto const& x, auto const& input, int leaf) const {
    auto const adjoint = emission->template take_slots<1>();
    if (emission->writes && adjoint.reached[0]) input.add(leaf, adjoint.by[0]);
    return Constants<S>{}(x, leaf);
  }
};

/// The second run, as a function of the inputs of fixed size alone.
template <class Call, class Adjoints>
struct SecondRun : ClosedCall<Call::leaves, true> {
  Call const& call;
  Adjoints const& adjoints;
  int first_slot;
  bool* writes; ///< a sweep may repeat the run, and only the first time counts
  int* slots;   ///< as of the first run

  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE auto run(Seed const& seed) const {
    using Unit = Path<S, Primal<S>>;
    Emission<S, Adjoints> emission{adjoints, -first_slot, *writes, Call::is_body, S(0)};
    *writes = false;
    auto const y = call.template run<S>(Emitter<S, Adjoints, Seed>{seed, &emission});
    *slots = emission.next_slot;
    S const& core = core_of(y);
    return in_guise_of(y, S::template chain<true>(core.value(), Unit{core, 1, first_slot == 0},
                                                  Unit{emission.by_sums, 1, true}));
  }
};

/// Finds what passes through the slots from `first` on, and returns whether there are more.
template <int Nodes, class Call, class T>
SPOROS_INLINE bool run_twice(Call const& call, int first, bool writes,
                             Derivatives<T, Call::leaves>& result) {
  using S = Forward<T, slots_at_once, FirstRun<Call>>;
  int slots = -first;
  SlotTangents<S> const adjoints{core_of(call.template run<S>(Observer<S>{&slots}))};
  int again = 0;
  result = differentiate<T, Nodes>(
      SecondRun<Call, SlotTangents<S>>{{}, call, adjoints, first, &writes, &again});
  if (again != slots) { // it took another path, and so some adjoints may have gone astray
    T const lost(unknown<Primal<T>>());
    result.value = lost;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Call::leaves; ++i) result.by[i] *= lost;
  }
  return slots > slots_at_once;
}

/// The derivatives by the outside inputs go to those, if it `writes`.
template <class T, int Nodes, class Call>
SPOROS_INLINE Derivatives<T, Call::leaves> sweep_by_iteration(Call const& call, bool writes) {
  Derivatives<T, Call::leaves> result;
  // The first round stands apart, so that the compiler knows the numbers of its slots.
  bool has_more = run_twice<Nodes>(call, 0, writes, result);
  SPOROS_NO_UNROLL
  for (int first = slots_at_once; has_more; first += slots_at_once) {
    Derivatives<T, Call::leaves> further;
    has_more = run_twice<Nodes>(call, first, writes, further);
    result.add(further, 0);
  }
  return result;
}

} // namespace sporos::detail::ad
