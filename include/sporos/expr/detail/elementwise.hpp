// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/tuple.hpp>
#include <sporos/expr/detail/integers.hpp>
#include <sporos/expr/detail/small_slopes.hpp>
#include <sporos/expr/leaves.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// The node of every function that works entry by entry. Its operation has
//
//     operator()(operands...), name()
//     partial<K>(y, operands...)   the derivative by operand K, if the result is a real number
//     selects                      whether an operand is left out where that derivative is 0

namespace sporos::detail::expr {

/// The type of a choice between two. Beside a small array, a scalar stands for each of its entries.
template <class A, class B>
struct Either : std::common_type<A, B> {};

template <SmallArray A, LeafNumber B>
struct Either<A, B> : std::type_identity<A> {};

template <LeafNumber A, SmallArray B>
struct Either<A, B> : std::type_identity<B> {};

template <class A, class B>
  requires MixedSigns<A, B>
struct Either<A, B> : std::type_identity<Promoted<A, B>> {};

/// The one operation that does not compute all its operands. A branch that it guards is not even
/// fetched unless it is chosen, so its loads wait for the condition.
template <bool GuardsFirst, bool GuardsSecond>
struct Choose {
  static constexpr bool selects = true;
  static constexpr bool guards_first = GuardsFirst;
  static constexpr bool guards_second = GuardsSecond;
  SPOROS_INLINE static char const* name() { return "where"; }

  template <class C, class A, class B>
  typename Either<A, B>::type operator()(C condition, A a, B b) const;
};

template <class Op>
inline constexpr bool chooses = false;

template <bool GuardsFirst, bool GuardsSecond>
inline constexpr bool chooses<Choose<GuardsFirst, GuardsSecond>> = true;

template <class Op>
inline constexpr bool guards = chooses<Op> && !std::same_as<Op, Choose<false, false>>;

/// Whether an operation only changes the type of its operand.
template <class Op>
inline constexpr bool converts = false;

/// Whether an operation is a function of the user's.
template <class Op>
inline constexpr bool is_call = false;

template <class Op, class... E>
using ResultOf =
    Computed<std::remove_cvref_t<std::invoke_result_t<Op const&, typename E::value_type...>>>;

/// A complex result counts, so that `backward` can refuse it.
template <class Op, class... E>
inline constexpr bool passes_gradient =
    // NOLINTNEXTLINE(misc-redundant-expression): two operands may have one type
    (Differentiable<ResultOf<Op, E...>> || Complex<Leaf<ResultOf<Op, E...>>>) &&
    (E::has_gradient || ...);

template <class Op, class Numbers, class... E>
struct Applied;

template <class Op, std::size_t... I, class... E>
struct Applied<Op, std::index_sequence<I...>, E...> {
  using value_type = ResultOf<Op, E...>;
  static constexpr bool has_gradient = passes_gradient<Op, E...>;

  template <int N>
  using State = Tuple<StateOf<N, E>...>;

  Op op;
  Tuple<E...> operands;

  template <class S, int L, int N>
  SPOROS_INLINE void fetch(S& state, Place<L, N> const& place) const {
    if constexpr (guards<Op>) {
      slot<0>(operands).fetch(slot<0>(state), place);
      Live chosen = 0;
      for_each_live<N>(place.live, [&](int i) { chosen |= is_true(state, i) ? 1U << i : 0; });
      Place<L, N> branch = place;
      branch.live = Op::guards_first ? chosen : place.live;
      slot<1>(operands).fetch(slot<1>(state), branch);
      branch.live = Op::guards_second ? place.live & ~chosen : place.live;
      slot<2>(operands).fetch(slot<2>(state), branch);
    } else {
      (slot<I>(operands).fetch(slot<I>(state), place), ...);
    }
  }

  template <std::size_t K, class S>
  SPOROS_INLINE auto operand(S const& state, int i) const {
    return slot<K>(operands).value(slot<K>(state), i);
  }

  /// The condition of a choice.
  template <class S>
  SPOROS_INLINE bool is_true(S const& state, int i) const {
    return !is_zero(operand<0>(state, i));
  }

  template <class S>
  SPOROS_INLINE value_type value(S const& state, int i) const {
    if constexpr (chooses<Op>) {
      return is_true(state, i) ? convert<value_type>(operand<1>(state, i))
                               : convert<value_type>(operand<2>(state, i));
    } else {
      return convert<value_type>(op(operand<I>(state, i)...));
    }
  }

  template <std::size_t K, class S>
  SPOROS_INLINE value_type partial(S const& state, int i) const {
    if constexpr (chooses<Op>) {
      return is_true(state, i) == (K == 1) ? 1 : 0;
    } else {
      return op.template partial<K>(value(state, i), operand<I>(state, i)...);
    }
  }

  template <class S, int L, int N, class G>
  SPOROS_INLINE void pull(S& state, Place<L, N> const& place, Entries<G, N> const& incoming) const {
    (pull_through<I, E>(state, place, incoming), ...);
  }

  template <std::size_t K, class Operand, class S, int L, int N, class G>
  SPOROS_INLINE void pull_through([[maybe_unused]] S& state,
                                  [[maybe_unused]] Place<L, N> const& place,
                                  [[maybe_unused]] Entries<G, N> const& incoming) const {
    constexpr bool passes = Operand::has_gradient && (K > 0 || !chooses<Op>);
    if constexpr (passes &&
                  (Complex<Leaf<value_type>> || Complex<Leaf<typename Operand::value_type>>)) {
      static_assert(!passes, "sporos::backward takes no gradient through complex numbers; write "
                             "their real and imaginary parts apart");
    } else if constexpr (passes &&
                         (SmallArray<value_type> || ... || SmallArray<typename E::value_type>)) {
      pull_through_small<K, typename Operand::value_type>(state, place, incoming);
    } else if constexpr (passes) {
      Entries<value_type, N> outgoing{};
      Place<L, N> kept = place;
      for_each_live<N>(place.live, [&](int i) {
        value_type const slope = partial<K>(state, i);
        if (Op::selects && is_zero(slope)) kept.live &= ~(1U << i);
        outgoing.entry[i] = static_cast<value_type>(incoming.entry[i]) * slope;
      });
      slot<K>(operands).pull(slot<K>(state), kept, outgoing);
    }
  }

  template <std::size_t K, class X, class S, int L, int N, class G>
  SPOROS_INLINE void pull_through_small(S& state, Place<L, N> const& place,
                                        Entries<G, N> const& incoming) const {
    Entries<X, N> outgoing{};
    Place<L, N> kept = place;
    for_each_live<N>(place.live, [&](int i) {
      bool is_reached = true;
      if constexpr (chooses<Op>) is_reached = is_true(state, i) == (K == 1);
      if constexpr (chooses<Op> || converts<Op>) {
        outgoing.entry[i] = through_conversion<X>(incoming.entry[i]);
      } else {
        is_reached = pull_small<K>(op, outgoing.entry[i], incoming.entry[i],
                                   std::index_sequence<I...>{}, operand<I>(state, i)...);
      }
      if (!is_reached) kept.live &= ~(1U << i);
    });
    slot<K>(operands).pull(slot<K>(state), kept, outgoing);
  }

  template <class S>
  SPOROS_INLINE void drain(S& state, WriterThread const& thread) const {
    (drain_any(slot<I>(operands), slot<I>(state), thread), ...);
  }

  template <class Operand, class S>
  SPOROS_INLINE static void drain_any([[maybe_unused]] Operand const& reader,
                                      [[maybe_unused]] S& state,
                                      [[maybe_unused]] WriterThread const& thread) {
    if constexpr (Operand::has_gradient) reader.drain(state, thread);
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return (slot<I>(operands).moves() || ...); }
  void collect(Forms& forms) { (slot<I>(operands).collect(forms), ...); }
};

template <class Op, class... Readers>
SPOROS_INLINE Applied<Op, std::index_sequence_for<Readers...>, Readers...>
applied(Op const& op, Readers const&... readers) {
  return {op, {{readers}...}};
}

template <class... E>
inline constexpr int highest_rank = std::max({rank_of<E>...});

template <class Op, class... E>
struct Elementwise : Expression<Elementwise<Op, E...>, ResultOf<Op, E...>, highest_rank<E...>> {
  static constexpr int axes = highest_rank<E...>;
  static constexpr bool has_gradient = passes_gradient<Op, E...>;
  static constexpr Contents contents = (Contents{.calls = is_call<Op>} + ... + E::contents);

  /// A guard reads its condition before a fused product is there, so one in it must not count as
  /// the only one.
  static constexpr int products =
      (E::products + ...) + (guards<Op> ? std::tuple_element_t<0, std::tuple<E...>>::products : 0);

  Op op;
  Tuple<E...> operands;

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const {
    return unpack(operands, [&](E const&... e) {
      Index result = 1;
      ((result = result == 1 ? aligned_extent<axes>(e, axis) : result), ...);
      return result;
    });
  }

  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<axes, L> const& frame, Binder& binder) const {
    return unpack(operands, [&](E const&... e) {
      return applied(op, e.bind(frame.template part<rank_of<E>>(), binder)...);
    });
  }

  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, bool in_place) const {
    unpack(operands, [&](E const&... e) { (e.inspect(visitor, in_place), ...); });
  }
};

template <class First, class... Rest>
SPOROS_INLINE void require_broadcast([[maybe_unused]] char const* function,
                                     [[maybe_unused]] First const& first, Rest const&... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    (require_fit(broadcast_together(first, rest), function, first, rest, "do not broadcast"), ...);
    require_broadcast(function, rest...);
  }
}

template <class Op, class... E>
SPOROS_INLINE Elementwise<Op, E...> elementwise(Op const& op, E const&... operands) {
  require_broadcast(Op::name(), operands...);
  return {{}, op, {{operands}...}};
}

template <class C, class X, class Y>
SPOROS_INLINE auto choice(C const& condition, X const& x, Y const& y) {
  return elementwise(Choose<needs_guard<X>, needs_guard<Y>>{}, condition, x, y);
}

} // namespace sporos::detail::expr
