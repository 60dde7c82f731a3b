// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/kinks.hpp>
#include <sporos/ad/detail/leaves.hpp>
#include <sporos/ad/detail/outside.hpp>
#include <sporos/core/detail/tuple.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// One call of a user's function. Its inputs are of three kinds:
//
//   `Fixed`    is passed on as it is.
//   `Varied`   has leaves that the compiler can count. They are numbered first.
//   `Held`     gives AD scalars, but as constants.
//   outside    ones stand for memory, whose leaves are counted as the program runs. Such a type has
//              `size()`, `lift(seed, first)`, and `add(leaf, term)` for the terms of its gradient.
//
// `seed(value, number)` makes the AD scalar of a leaf.

namespace sporos::detail::ad {

/// The sum of the first `I` of `Counts`.
template <std::size_t I, int... Counts>
inline constexpr int sum_before = 0;

template <std::size_t I, int First, int... Rest>
  requires(I > 0)
inline constexpr int sum_before<I, First, Rest...> = First + sum_before<I - 1, Rest...>;

template <class X>
struct Fixed {
  static constexpr int leaves = 0;
  X value; ///< may be a reference

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto const& lift(Seed const& /*seed*/, int /*first*/) const {
    return value;
  }
};

template <class X>
struct Varied {
  static constexpr int leaves = leaves_in<X>;
  X value;

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto lift(Seed const& seed, int first) const {
    return map_numbered(value, first, seed);
  }
};

template <class T, class Input>
struct Held {
  static constexpr int leaves = 0;
  Input input;

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto lift(Seed const& seed, int /*first*/) const {
    return input.lift(Constants<CoreOf<decltype(seed(std::declval<T>(), 0))>>{}, 0);
  }
};

template <class Input>
concept Outside = requires(Input const& input) { input.size(); };

template <class Input>
SPOROS_INLINE int outside_leaves(Input const& input) {
  if constexpr (Outside<Input>) {
    return input.size();
  } else {
    return 0;
  }
}

SPOROS_MAY_CALL_HOST
template <class F, class... Arguments>
SPOROS_INLINE auto invoke(F const& f, Arguments&&... arguments) {
  return f(arguments...);
}

/// A constant with AD scalars for its leaves, unless it is a lone number and those are not `Lone`.
/// If they are `Widest`, the leaves of all arguments get one precision.
template <class S, bool Lone, bool Widest, class X>
SPOROS_INLINE decltype(auto) promoted(X& x) {
  using Plain = std::remove_const_t<X>;
  if constexpr (Differentiable<Plain> && (std::is_const_v<X> ? Lone || !RealLeaf<Plain> : Widest)) {
    return map_leaves(x, []<class T>(T const& leaf) {
      return ScalarFor<std::conditional_t<Widest, double, Primal<T>>, S>(leaf);
    });
  } else {
    return x;
  }
}

template <class F, class S, bool Lone, bool Widest, class... Arguments>
concept TakesPromoted =
    std::is_invocable_v<F const&,
                        decltype(promoted<S, Lone, Widest>(std::declval<Arguments&>()))&...>;

/// Constants stay plain numbers, unless `f` insists on one scalar type for all its arguments.
template <class S, class F, class... Arguments>
SPOROS_INLINE auto call_with(F const& f, Arguments&&... arguments) {
  if constexpr (std::is_invocable_v<F const&, Arguments&...>) {
    return ad::invoke(f, arguments...);
  } else if constexpr (TakesPromoted<F, S, true, false, Arguments...>) {
    return ad::invoke(f, promoted<S, true, false>(arguments)...);
  } else if constexpr (TakesPromoted<F, S, false, false, Arguments...>) {
    return ad::invoke(f, promoted<S, false, false>(arguments)...);
  } else if constexpr (TakesPromoted<F, S, true, true, Arguments...>) {
    return ad::invoke(f, promoted<S, true, true>(arguments)...);
  } else if constexpr (TakesPromoted<F, S, false, true, Arguments...>) {
    return ad::invoke(f, promoted<S, false, true>(arguments)...);
  } else {
    static_assert(never<F>, "sporos: the function cannot be called with AD scalars; it must be "
                            "const, take these arguments, and be a template in its scalar type. "
                            "The body of sum_over takes its int indices first. On a tape, every "
                            "array of reals holds AD scalars, unless it is in sporos::constant");
    return S(0);
  }
}

/// Passes a scalar result on.
struct ScalarResult {
  template <class Result>
  SPOROS_INLINE Result operator()(Result const& result) const {
    return result;
  }
};

/// `Unpack` takes the scalar to differentiate from what the function returns.
template <class F, class Unpack, class... Inputs>
struct Call {
  static constexpr int leaves = (0 + ... + Inputs::leaves);
  static constexpr bool has_outside = (Outside<Inputs> || ...);
  static constexpr bool is_body = false;

  F const& f;
  Unpack unpack;
  Tuple<Inputs...> inputs;

  /// The number of the first leaf of input `I`, if it is `Varied`.
  template <std::size_t I>
  static constexpr int first = sum_before<I, Inputs::leaves...>;

  [[nodiscard]] SPOROS_INLINE int all_leaves() const {
    return first_outside<sizeof...(Inputs)>(std::index_sequence_for<Inputs...>{});
  }

  /// What the function returns, in its own type. `S` is the core scalar that `seed` makes.
  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE auto evaluate(Seed const& seed) const {
    return unpack(call<S>(seed, std::index_sequence_for<Inputs...>{}));
  }

  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE Widened<S> run(Seed const& seed) const {
    auto const result = evaluate<S>(seed);
    using Result = std::remove_const_t<decltype(result)>;
    static_assert(Number<Result> && !Complex<Result>,
                  "sporos: the function must return one real number; for more, see "
                  "sporos::jacobian and sporos::output");
    if constexpr (Number<Result> && !Complex<Result>) {
      return typename Outermost<Widened<S>, Result>::type(result);
    } else {
      return S(0);
    }
  }

  /// The leaves of the `Varied` inputs.
  template <class T>
  SPOROS_INLINE void flatten_inputs(T* flat) const {
    [[maybe_unused]] auto const take = [&]<class Input>([[maybe_unused]] Input const& input) {
      if constexpr (Input::leaves > 0) flatten(input.value, flat);
      flat += Input::leaves;
    };
    detail::unpack(inputs, [&](auto const&... input) { (take(input), ...); });
  }

  /// Calls `visit(input, the leaf's number there)` for the input of an outside leaf.
  template <class Visit>
  SPOROS_INLINE void with_owner(int leaf, Visit const& visit) const {
    with_owner(leaf, visit, std::index_sequence_for<Inputs...>{});
  }

  /// Hands a term of the derivative by an outside leaf to its input.
  template <class T>
  SPOROS_INLINE void emit(int leaf, T const& term) const {
    with_owner(leaf, [&](auto const& input, int own) { input.add(own, term); });
  }

private:
  template <std::size_t I, std::size_t... J>
  [[nodiscard]] SPOROS_INLINE int first_outside(std::index_sequence<J...> /*all*/) const {
    return (int{leaves} + ... + (J < I ? outside_leaves(slot<J>(inputs)) : 0));
  }

  template <class S, class Seed, std::size_t... I>
  [[nodiscard]] SPOROS_INLINE auto call([[maybe_unused]] Seed const& seed,
                                        [[maybe_unused]] std::index_sequence<I...> all) const {
    return call_with<S>(
        f, slot<I>(inputs).lift(seed, Outside<Inputs> ? first_outside<I>(all) : int{first<I>})...);
  }

  template <class Visit, std::size_t... I>
  SPOROS_INLINE void with_owner([[maybe_unused]] int leaf, [[maybe_unused]] Visit const& visit,
                                [[maybe_unused]] std::index_sequence<I...> all) const {
    (visit_if_owner(slot<I>(inputs), leaf - first_outside<I>(all), visit), ...);
  }

  template <class Input, class Visit>
  SPOROS_INLINE static void visit_if_owner(Input const& input, int leaf, Visit const& visit) {
    if constexpr (Outside<Input>) {
      if (leaf >= 0 && leaf < input.size()) visit(input, leaf);
    }
  }
};

template <class F, class Unpack, class... Inputs>
SPOROS_INLINE Call<F, Unpack, Inputs...> make_call(F const& f, Unpack const& unpack,
                                                   Inputs const&... inputs) {
  return {f, unpack, {{inputs}...}};
}

/// The base of what stands for a call without outside inputs, and has a `run` of its own.
template <int Leaves, bool IsBody>
struct ClosedCall {
  static constexpr int leaves = Leaves;
  static constexpr bool has_outside = false;
  static constexpr bool is_body = IsBody;

  [[nodiscard]] SPOROS_INLINE int all_leaves() const { return leaves; }
  SPOROS_INLINE void emit(int /*leaf*/, auto const& /*term*/) const {}
  SPOROS_INLINE void with_owner(int /*leaf*/, auto const& /*visit*/) const {}
};

/// A call whose leaves pass through `change(leaf, number)` before they are seeded.
template <class Call, class Change>
struct ChangedCall : ClosedCall<Call::leaves, false> {
  Call const& call;
  Change change;

  template <class S, class Seed>
  [[nodiscard]] SPOROS_INLINE auto run(Seed const& seed) const {
    return call.template run<S>(
        [&](auto const& x, int leaf) { return seed(change(x, leaf), leaf); });
  }
};

} // namespace sporos::detail::ad
