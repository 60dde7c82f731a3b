// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/layers/activations.hpp>
#include <sporos/ad/detail/local_tape.hpp>
#include <sporos/ad/detail/long_tape.hpp>
#include <sporos/ad/detail/method.hpp>
#include <sporos/ad/detail/slopes.hpp>
#include <sporos/ad/reverse.hpp>
#include <sporos/core/forward.hpp>

#include <Kokkos_Core.hpp>

// The ways to get a call's gradient in the number type `T`. All give the same, up to rounding.

namespace sporos::detail::ad {

/// A value, and its derivatives by the leaves of the `Varied` inputs.
template <class T, int Leaves>
struct Derivatives : Slopes<T, Leaves> {
  Widened<T> value;
  bool met_kink = false; ///< known if `T` is an AD scalar
};

template <class T, class Tape, class Call, class Result>
SPOROS_INLINE auto recorder(Call const& call, Result& result) {
  return [&](Tape const& tape) {
    using S = Reverse<T, Tape, std::conditional_t<Call::is_body, Call, void>>;
    auto const y = call.template run<S>([tape](auto const& x, int leaf) {
      return in_place_of(x, S(static_cast<T>(x), T(1), tape, leaf < Call::leaves ? leaf : ~leaf));
    });
    result.value = y.value();
    result.met_kink = met_kink(y);
    return core_of(y).edge_on(tape);
  };
}

template <class T, int Leaves>
SPOROS_INLINE auto taker(Derivatives<T, Leaves>& result) {
  return [&](auto const& derivative, auto const& is_reached) {
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Leaves; ++i) {
      result.by[i] = derivative(i);
      result.reached[i] = is_reached(i);
    }
  };
}

/// Returns false if the function has more than `Nodes` nodes.
template <int Nodes, class Call, class T>
SPOROS_INLINE bool sweep_locally(Call const& call, Derivatives<T, Call::leaves>& result) {
  static_assert(!Call::has_outside);
  using Tape = LocalTape<T, Call::leaves + Nodes>;
  return Tape::differentiate(Call::leaves, recorder<T, Tape>(call, result), taker(result));
}

/// Returns the nodes that the function needs. If `room` has fewer, only the value is known.
template <class Call, class T>
SPOROS_INLINE int sweep_in(TapeRoom<T> const& room, Call const& call,
                           Derivatives<T, Call::leaves>& result) {
  return LongTape<T>::differentiate(
      room, Call::leaves, recorder<T, LongTape<T>>(call, result), taker(result),
      [&](int leaf, T const& term) { call.emit(leaf, term); },
      [&](TapedLayer<T> const& layer) {
        call.with_owner(layer.first_weight, [&]<class Input>([[maybe_unused]] Input const& input,
                                                             [[maybe_unused]] int own) {
          if constexpr (SharedWeights<Input>) input.add_products(own, layer);
        });
      });
}

/// A room in which `sweep_in` is sure to succeed.
template <class Call, class T>
SPOROS_INLINE int nodes_needed(Call const& call, Derivatives<T, Call::leaves>& result) {
  using Tape = LongTape<T, true>;
  return Tape::measure(Call::leaves, recorder<T, Tape>(call, result));
}

/// Starts in `room`, and moves to `memory` if the function is longer. For the host.
template <class Call, class T>
SPOROS_INLINE void sweep_growing(TapeRoom<T> room, [[maybe_unused]] HostTapeMemory& memory,
                                 Call const& call, Derivatives<T, Call::leaves>& result) {
  for (int nodes = 0; (nodes = sweep_in(room, call, result)) > room.capacity;) {
    KOKKOS_IF_ON_HOST((memory.grow(nodes, sizeof(TapeNode<T>));))
    room = memory.room<T>();
  }
}

template <class T, class Call>
inline constexpr int usual_width = forward_width(Call::leaves, Call::has_outside, AdScalar<T>);

/// Seeds a run in forward mode, in which the leaves from `first` on move.
template <class T, class Call, int Width = usual_width<T, Call>>
struct ForwardSeed {
  static constexpr int width = Width;
  using Moving = Forward<T, width, Call>;

  int first;

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const {
    return in_place_of(
        x, Moving(static_cast<T>(x), leaf % width, T(1), leaf - (leaf % width) == first));
  }
};

/// Needs no tape, but runs the function once for every few leaves.
template <class Call, class T, int Width = usual_width<T, Call>>
SPOROS_INLINE void sweep_forward(Call const& call, Derivatives<T, Call::leaves>& result) {
  using Seed = ForwardSeed<T, Call, Width>;
  constexpr int leaves = Call::leaves;
  constexpr int width = Seed::width;
  int const all_leaves = call.all_leaves();
  int first = 0;
  SPOROS_NO_UNROLL
  do {
    auto const returned = call.template run<typename Seed::Moving>(Seed{first});
    auto const& y = core_of(returned);
    result.value = returned.value();
    result.met_kink = met_kink(y);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < leaves; ++i) {
      if (i - (i % width) != first) continue;
      result.by[i] = y.tangent(i % width);
      result.reached[i] = y.moves_along(i % width);
    }
    if constexpr (Call::has_outside) {
      for (int k = 0; k < width; ++k) {
        if (first + k >= leaves && y.moves_along(k)) call.emit(first + k, y.tangent(k));
      }
    }
    first += width;
  } while (first < all_leaves);
}

/// For the few terms that another way cannot serve. On a CPU it takes one leaf at a time, since a
/// wider run would take most of the compiler's time.
template <class Call, class T>
SPOROS_SELDOM void sweep_seldom(Call const& call, Derivatives<T, Call::leaves>& result) {
  sweep_forward<Call, T, on_device ? usual_width<T, Call> : 1>(call, result);
}

/// The best way that needs no memory from the caller.
template <class T, int Nodes, class Call>
SPOROS_INLINE Derivatives<T, Call::leaves> differentiate(Call const& call) {
  constexpr int nodes = Call::is_body ? nodes_for_body(Nodes, Call::leaves) : nodes_for(Nodes);
  Derivatives<T, Call::leaves> result;
  constexpr Method method = method_for<T, Call, on_device, Nodes>;
  if constexpr (method == Method::forward) {
    sweep_forward(call, result);
  } else if constexpr (method == Method::growing) {
    constexpr int capacity = nodes + Call::leaves < 1024 ? nodes + Call::leaves : 1024;
    TapeNode<T> own[capacity];
    HostTapeMemory memory;
    sweep_growing({own, capacity}, memory, call, result);
  } else if constexpr (method == Method::limited) {
    constexpr int capacity = nodes + Call::leaves;
    TapeNode<T> own[capacity];
    if (sweep_in({own, capacity}, call, result) > capacity) sweep_seldom(call, result);
  } else {
    // Beside a wide run, though it is never taken, nvcc may leave the caller's tape in memory.
    constexpr int width = Call::is_body ? 1 : usual_width<T, Call>;
    if (!sweep_locally<nodes>(call, result)) sweep_forward<Call, T, width>(call, result);
  }
  return result;
}

} // namespace sporos::detail::ad
