// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/loops/body.hpp>
#include <sporos/ad/detail/two_runs.hpp>

#include <type_traits>
#include <utility>

// The ways to differentiate a sum, of which `sum_of_bodies` chooses one. `S` is the caller's core
// scalar, and `Nodes` what `sporos::tape` asks for.

namespace sporos::detail::ad {

/// Sums in forward mode, along the directions that `seed` gives.
template <class Range, class Body, class Seed, class... Inputs>
SPOROS_INLINE auto sum_forward(Range const& range, Body const& body, Seed const& seed,
                               Inputs const&... inputs) {
  using S = typename Seed::Moving;
  return add_up(range, [&](auto const&... own) {
    return result_of<S>(make_call(body, ScalarResult{}, own..., inputs...), seed);
  });
}

/// Returns the sum, and adds to `slopes` the derivatives of its `weights` times it by the passed
/// arguments. Those by outside inputs go to them, if it `writes`.
template <int Nodes, class T, int Results, int Leaves, class Range, class Body, class... Inputs>
SPOROS_INLINE auto sum_weighted(Range const& range, Body const& body,
                                Slopes<T, Results> const& weights, Slopes<T, Leaves>& slopes,
                                [[maybe_unused]] bool writes, Inputs const&... inputs) {
  using Call = Iteration<Range, Body, Inputs...>;
  ValueOf<T, Call> total{};
  range.walk([&](auto const&... own) {
    Call const call = make_call(body, ScalarResult{}, own..., inputs...);
    ValueOf<T, Call> value;
    Weighted<T, Call> const weighted{{}, call, weights, &value};
    Derivatives<T, Call::leaves> found;
    if constexpr (Call::has_outside) {
      found = sweep_by_iteration<T, Nodes>(weighted, writes);
      if (is_nan(primal(found.value))) value *= primal(found.value); // else that is 0
    } else if (!on_device && Range::leaves > 0 && is_constant<T>(call, value)) {
      static_cast<Slopes<T, Call::leaves>&>(found) = Slopes<T, Call::leaves>::zero();
    } else {
      found = differentiate<T, Nodes>(weighted);
    }
    if constexpr (std::same_as<Range, Once>) {
      total = value;
    } else {
      total += value;
    }
    slopes.add(found, Range::leaves);
    return found;
  });
  return total;
}

/// The sum as one step of its caller, with outside inputs as constants.
template <class S, int Nodes, class Range, class Body, class... Inputs>
SPOROS_INLINE auto sum_preaccumulated(Range const& range, Body const& body,
                                      Inputs const&... inputs) {
  using T = typename S::Inner;
  using Call = Iteration<Range, Body, Inputs...>;
  constexpr int leaves = Call::leaves;
  constexpr BodyMode mode = choose_body_mode(leaves, directions_of<S>, Nodes);
  if constexpr (mode == BodyMode::as_caller) {
    // The compiler sees this even where it loses track of the directions inside the loop.
    bool moves = false;
    for_each_passed([&](S const& x, int /*number*/) { moves |= x.moves(); }, inputs...);
    return map_leaves(sum_forward(range, body, SameDirections<S, Call>{}, inputs...),
                      [&](auto const& y) {
                        return in_guise_of(y, moves ? S::like(core_of(y)) : S(core_of(y).value()));
                      });
  } else if constexpr (mode == BodyMode::forward) {
    return map_leaves(sum_forward(range, body, ForwardSeed<T, Call>{0}, inputs...),
                      [&](auto const& y) {
                        Slopes<T, leaves> slopes;
                        SPOROS_UNROLL_SMALL
                        for (int i = 0; i < leaves; ++i) {
                          slopes.by[i] = core_of(y).tangent(i);
                          slopes.reached[i] = core_of(y).moves_along(i);
                        }
                        return in_guise_of(y, following(S(core_of(y).value()), slopes, inputs...));
                      });
  } else {
    constexpr int results = leaves_in<ValueOf<T, Call>>;
    ValueOf<T, Call> total;
    Slopes<T, leaves> rows[results];
    SPOROS_NO_UNROLL
    for (int row = 0; row < results; ++row) {
      rows[row] = Slopes<T, leaves>::zero();
      total = sum_weighted<Nodes>(range, body, Slopes<T, results>::unit(row), rows[row], false,
                                  inputs...);
    }
    return map_numbered(total, 0, [&](auto const& y, int row) {
      return in_guise_of(y, following(S(core_of(y).value()), rows[row], inputs...));
    });
  }
}

/// The sum in a second run, which knows its adjoint.
template <int Nodes, class S, class Adjoints, class Range, class Body, class... Inputs>
SPOROS_INLINE auto sum_emitting(Emission<S, Adjoints>& emission, Range const& range,
                                Body const& body, Inputs const&... inputs) {
  using T = typename S::Inner;
  using Call = Iteration<Range, Body, Inputs...>;
  auto const adjoints = emission.template take_slots<leaves_in<ValueOf<T, Call>>>();
  auto slopes = Slopes<T, Call::leaves - Range::leaves>::zero();
  auto const total = emission.without_slots([&] {
    return sum_weighted<Nodes>(range, body, adjoints, slopes, emission.writes, inputs...);
  });
  emission.by_sums = following(emission.by_sums, slopes, inputs...);
  return detached<S>(total);
}

/// The plain loop over `term(own..., arguments...)`.
template <class Over, class Term, class... Arguments>
SPOROS_INLINE auto sum_plainly(Over const& over, Term const& term, Arguments const&... arguments) {
  return add_up(as_given<Unrolling::free>(over),
                [&](auto const&... own) { return term(own.value..., arguments...); });
}

template <int Nodes, class Over, class Body, class... Arguments>
SPOROS_INLINE auto sum_of_bodies(Over const& over, Body const& body, Arguments const&... arguments);

/// An iteration over variables of the caller. One that returns a small array is mostly a linear
/// map, such as a node's part of a Jacobian, whose every entry would take a node for each input.
template <class S, int Nodes, class Body, class... Arguments>
SPOROS_INLINE auto step_of_caller(Body const& body, Arguments const&... arguments) {
  using Y = decltype(sum_of_bodies<Nodes>(Once{}, body, arguments...));
  if constexpr (SmallArray<Y>) {
    return as_scalars<S>(call_with<S>(body, arguments...));
  } else {
    return sum_of_bodies<Nodes>(Once{}, body, arguments...);
  }
}

/// Whether `X` has the AD scalars of `S`.
template <class X, class S>
concept Follows = AdScalar<S> && OfOneCall<ScalarOf<X>, S>;

template <class X, class S>
concept ViewFor = OutsideView<X> && Follows<X, S>;

template <class X, class S>
concept WeightsFor = ViewFor<X, S> && requires(X const& x) { x.input().array(); };

/// A list of the caller's scalars that a body cannot get in its own, such as a `std::vector`.
template <class X, class S>
concept Unliftable = Follows<X, S> && !OutsideView<X> && !Differentiable<X>;

/// The seed of the first of `x` that is a view for `S`. The others have the same.
template <class S, class First, class... Rest>
SPOROS_INLINE auto seed_among([[maybe_unused]] First const& first,
                              [[maybe_unused]] Rest const&... rest) {
  if constexpr (ViewFor<First, S>) {
    return first.seed();
  } else if constexpr (sizeof...(Rest) > 0) {
    return seed_among<S>(rest...);
  } else {
    return Constants<S>{};
  }
}

/// An argument as an input of the body.
template <class S, bool Emits, class X>
SPOROS_INLINE auto body_input(X const& x) {
  if constexpr (ViewFor<X, S> && Emits) {
    return x.input();
  } else if constexpr (ViewFor<X, S>) {
    return Held<typename S::Inner, std::remove_cvref_t<decltype(x.input())>>{x.input()};
  } else if constexpr (Differentiable<X> && Follows<X, S>) {
    return Passed<X>{x};
  } else {
    return Fixed<X const&>{x};
  }
}

/// The range of a sum in AD scalars. `emission` is `None` unless this is a second run.
template <class S, class Over, class Emission>
SPOROS_INLINE auto body_range(Over const& over, [[maybe_unused]] Emission const& emission) {
  if constexpr (ViewFor<ListIn<Over>, S>) {
    using T = typename S::Inner;
    auto const& source = list_in(over).input();
    using Source = std::remove_cvref_t<decltype(source)>;
    if constexpr (std::same_as<Emission, None>) {
      return through<Over>(HeldEntries<T, Source>{source});
    } else {
      return through<Over>(VariedEntries<T, Source>{source, emission.writes, emission.is_in_body});
    }
  } else {
    return as_given<Unrolling::never>(over);
  }
}

/// The plain loop, in which the entries that the sum itself reads do not count.
template <class S, class Counter, class Over, class Body, class... Arguments>
SPOROS_INLINE auto sum_counting(Counter const& counter, Over const& over, Body const& body,
                                Arguments const&... arguments) {
  auto const term = [&](auto const&... x) {
    return counter.apart([&] { return as_scalars<S>(call_with<S>(body, x...)); });
  };
  if constexpr (ViewFor<ListIn<Over>, S>) {
    return add_up(body_range<S>(over, None{}), [&](auto const&... own) {
      return term(own.lift(Constants<S>{}, 0)..., arguments...);
    });
  } else {
    return sum_plainly(over, term, arguments...);
  }
}

template <int Nodes, class Over, class Body, class... Arguments>
SPOROS_INLINE auto sum_of_bodies(Over const& over, Body const& body,
                                 Arguments const&... arguments) {
  using S = CoreOf<OutermostOf<ScalarOf<Over>, ScalarOf<Arguments>...>>;
  using Entries = ListIn<Over>;
  note_habit<S, Habit::has_bodies>();
  [[maybe_unused]] auto const seed = seed_among<S>(list_in(over), arguments...);
  constexpr Role role = role_of<std::remove_const_t<decltype(seed)>>;
  // What a body does with weights is on the tape, where a layer is one step.
  constexpr bool stays_on_tape =
      role == Role::numbered ||
      ((role == Role::recording || role == Role::resuming) && (WeightsFor<Arguments, S> || ...));
  if constexpr (!AdScalar<S>) {
    auto const term = [&](auto const&... x) { return as_scalars<double>(ad::invoke(body, x...)); };
    return sum_plainly(over, term, arguments...);
  } else if constexpr (stays_on_tape || (Unliftable<Arguments, S> || ...)) {
    auto const term = [&](auto const&... x) { return as_scalars<S>(call_with<S>(body, x...)); };
    return sum_plainly(over, term, arguments...);
  } else if constexpr (role == Role::counting) {
    auto const sum = sum_counting<S>(seed, over, body, arguments...);
    if constexpr (leaves_in<std::remove_const_t<decltype(sum)>> > slots_at_once) note_wide<S>();
    return sum;
  } else if constexpr (Follows<Entries, S> && !OutsideView<Entries>) {
    auto const term = [&](auto const&... x) { return step_of_caller<S, Nodes>(body, x...); };
    return sum_plainly(over, term, arguments...);
  } else if constexpr (role == Role::emitting || role == Role::resuming) {
    return sum_emitting<Nodes>(*seed.emission, body_range<S>(over, *seed.emission), body,
                               body_input<S, true>(arguments)...);
  } else {
    auto const sum = [&] {
      return sum_preaccumulated<S, Nodes>(body_range<S>(over, None{}), body,
                                          body_input<S, false>(arguments)...);
    };
    if constexpr (role == Role::observing || role == Role::recording) {
      return seed.in_slots(sum);
    } else {
      return sum();
    }
  }
}

} // namespace sporos::detail::ad
