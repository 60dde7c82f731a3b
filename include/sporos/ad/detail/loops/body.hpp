// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/loops/ranges.hpp>
#include <sporos/ad/detail/sweeps.hpp>

#include <type_traits>
#include <utility>

// One iteration as a call of its own. It has its own AD scalars, with the same `Inner` as those of
// its caller. So it gets the method that suits it, and a captured scalar does not compile.

namespace sporos::detail::ad {

/// Seeds a body with the directions of its caller, which is in forward mode.
template <class S, class Tag>
struct SameDirections {
  using Moving =
      Forward<typename S::Inner, S::directions, std::conditional_t<OnRay<S>, Ray<Tag>, Tag>>;

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const {
    return Constants<Moving>{}(x, leaf);
  }
};

template <class Seed>
inline constexpr bool keeps_directions = false;

template <class S, class Tag>
inline constexpr bool keeps_directions<SameDirections<S, Tag>> = true;

/// An argument in the caller's AD scalars.
template <class X>
struct Passed {
  static constexpr int leaves = leaves_in<X>;
  X const& value;

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto lift(Seed const& seed, int first) const {
    return map_numbered(value, first, [&](auto const& leaf, [[maybe_unused]] int number) {
      if constexpr (keeps_directions<Seed>) {
        return in_guise_of(leaf, Seed::Moving::like(core_of(leaf)));
      } else {
        return in_guise_of(leaf, core_of(seed(core_of(leaf).value(), number)));
      }
    });
  }
};

/// Calls `visit(core scalar, number)` for the leaves of the `Passed` ones among `inputs`.
template <class Visit, class... Inputs>
SPOROS_INLINE void for_each_passed([[maybe_unused]] Visit const& visit, Inputs const&... inputs) {
  [[maybe_unused]] int first = 0;
  [[maybe_unused]] auto const take = [&]<class Input>([[maybe_unused]] Input const& input) {
    if constexpr (Input::leaves > 0) {
      map_numbered(input.value, first, [&](auto const& leaf, int number) {
        visit(core_of(leaf), number);
        return leaf;
      });
      first += Input::leaves;
    }
  };
  (take(inputs), ...);
}

/// `y`, which also moves with the passed arguments at `slopes`. Each takes a node of a tape whether
/// it is reached or not, so that the compiler knows that tape's length.
template <class S, int N, class... Inputs>
SPOROS_INLINE S following(S y, Slopes<typename S::Inner, N> const& slopes,
                          Inputs const&... inputs) {
  for_each_passed(
      [&](S const& x, int i) {
        y = S::template chain<true>(y.value(), Path<S, Primal<S>>{y, 1, true},
                                    Path<S, typename S::Inner>{x, slopes.by[i], slopes.reached[i]});
      },
      inputs...);
  return y;
}

/// What a body returned, in the scalars of the core `S`, which may be a plain number.
template <class S, class Y>
SPOROS_INLINE auto as_scalars(Y const& y) {
  if constexpr (SmallArray<Y>) {
    return map_entries([](auto const& entry) { return as_scalars<S>(entry); }, y);
  } else if constexpr (!Number<Y> || (AdScalar<S> && Complex<Y>)) {
    static_assert(never<Y>, "sporos: the body of sum_over or preaccumulate must return a real "
                            "number or a small array");
    return S(0);
  } else if constexpr (AdScalar<Y> && depth<Y> >= depth<S> && !OfOneCall<Y, S>) {
    static_assert(never<Y>, "sporos: the body of sum_over or preaccumulate has captured what is "
                            "differentiated; pass that as an argument");
    return S(0);
  } else if constexpr (AdScalar<S> && !OfOneCall<Y, S>) {
    return ScalarFor<std::conditional_t<std::integral<Y>, Primal<S>, Primal<Y>>, S>(y);
  } else if constexpr (std::integral<Y>) {
    return +y; // a sum of `bool` counts
  } else {
    return y;
  }
}

/// `y` as constants of the core `S`.
template <class S, class Y>
SPOROS_INLINE auto detached(Y const& y) {
  return map_leaves(y,
                    [](auto const& leaf) { return in_guise_of(leaf, S(core_of(leaf).value())); });
}

template <class Body, class Own, class... Inputs>
struct FindIteration;

template <class Body, class Numbers, class... Own, class... Inputs>
struct FindIteration<Body, Slots<Numbers, Own...>, Inputs...>
    : std::type_identity<Call<Body, ScalarResult, Own..., Inputs...>> {};

template <class Range, class Body, class... Inputs>
using Iteration = typename FindIteration<Body, typename Range::Own, Inputs...>::type;

/// What `call` returns, in the scalars that `seed` makes.
template <class S, class Call, class Seed>
SPOROS_INLINE auto result_of(Call const& call, Seed const& seed) {
  return as_scalars<S>(call.template evaluate<S>(seed));
}

/// The scalar in which the values of `Call` are kept, without their derivatives.
template <class T, class Call>
using Still = Forward<T, 1, Constants<Call>>;

template <class T, class Call>
using ValueOf =
    decltype(result_of<Still<T, Call>>(std::declval<Call const&>(), Constants<Still<T, Call>>{}));

template <class S>
struct AllMoving {
  SPOROS_INLINE auto operator()(auto const& x, int /*leaf*/) const {
    using T = typename S::Inner;
    return in_place_of(x, S(static_cast<T>(x), 0, T(1), true));
  }
};

/// Whether `call` returns a constant, which is then in `value`. Most entries of a list are beyond a
/// cut-off, and g++ would work out derivatives up to that test. Without a branch this is no code.
template <class T, class Call>
SPOROS_INLINE bool is_constant(Call const& call, ValueOf<T, Call>& value) {
  using S = Still<T, Call>;
  bool moves = false;
  value = map_leaves(result_of<S>(call, AllMoving<S>{}), [&](auto const& leaf) {
    moves |= core_of(leaf).moves();
    return in_guise_of(leaf, S(core_of(leaf).value()));
  });
  return !moves;
}

template <class S>
inline constexpr int directions_of = 0;

template <class T, int N, class Tag>
inline constexpr int directions_of<Forward<T, N, Tag>> = N;

/// The sum of the numbers that `call` returns, each times its weight. A run leaves the numbers
/// themselves in `value`.
template <class T, class Call>
struct Weighted : ClosedCall<Call::leaves, true> {
  using Value = ValueOf<T, Call>;
  using Weights = Slopes<T, leaves_in<Value>>;

  Call const& call;
  Weights const& weights;
  Value* value;

  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE S run(Seed const& seed) const {
    auto const y = result_of<S>(call, seed);
    *value = detached<Still<T, Call>>(y);
    Passed<std::remove_const_t<decltype(y)>> const results{y};
    if constexpr (on_device && directions_of<S> > 0 && leaves_in<Value> > 2) {
      // Mostly all count, and then no derivative needs a choice.
      Weights all = weights;
      bool are_all_reached = true;
      SPOROS_UNROLL_SMALL
      for (bool& reached : all.reached) {
        are_all_reached &= reached;
        reached = true;
      }
      if (are_all_reached) return following(S(0), all, results);
    }
    return following(S(0), weights, results);
  }
};

} // namespace sporos::detail::ad
