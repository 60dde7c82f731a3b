// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/layers/arithmetic.hpp>
#include <sporos/ad/detail/long_tape.hpp>
#include <sporos/ad/detail/scalar_of.hpp>
#include <sporos/ad/detail/small_view.hpp>
#include <sporos/ad/reverse.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// Puts a layer on a tape in memory, as taped_layer.hpp will find it.

namespace sporos::detail::ad {

template <class S>
inline constexpr bool is_on_long_tape = false;

template <class T, class Tag>
inline constexpr bool is_on_long_tape<Reverse<T, LongTape<T>, Tag>> = true;

/// A View that a `WeightTable` can stand for.
template <class View>
concept Tabulated = Kokkos::is_view_v<View> &&
                    (std::same_as<EntryOf<View>, float> || std::same_as<EntryOf<View>, double>);

template <class Weights>
concept LiftedWeights =
    OutsideView<Weights> &&
    SharedWeights<std::remove_cvref_t<decltype(std::declval<Weights>().input())>>;

/// Those of a call around that of `S` are not: their derivatives pass through its sweep.
template <class Weights, class S>
concept TabulatedWeights =
    Tabulated<Weights> ||
    (LiftedWeights<Weights> && OfOneCall<ScalarOf<Weights>, S> &&
     Tabulated<std::remove_cvref_t<decltype(std::declval<Weights>().input().array())>>);

template <class View, class... Species>
SPOROS_INLINE WeightTable table_of(View const& view, Species... species) {
  static_assert(Tabulated<View>, "sporos::dense takes a direction of float or double");
  constexpr int axis = sizeof...(Species);
  return {view.data() + (Index{0} + ... + (species * static_cast<Index>(view.stride(0)))),
          static_cast<Index>(view.stride(axis)), static_cast<Index>(view.stride(axis + 1)),
          std::same_as<EntryOf<View>, double>};
}

/// What a value is worked out in beside the core scalar `S` of a tape. At the second order that is
/// a scalar too, which has no derivative but knows of kinks.
template <class S>
using Untaped = Forward<typename S::Inner, 1, Constants<S>>;

template <class S, class X>
SPOROS_INLINE auto untaped(X const& x) {
  if constexpr (SmallArray<X>) {
    return map_entries([](auto const& entry) { return untaped<S>(entry); }, x);
  } else if constexpr (!OfOneCall<X, S>) {
    return x;
  } else if constexpr (depth<S> > 1) {
    return in_guise_of(x, Untaped<S>(core_of(x).value()));
  } else {
    return x.value();
  }
}

template <class S, class Array>
struct UntapedArray {
  Array const& array;

  SPOROS_INLINE auto operator()(auto... i) const { return untaped<S>(array(i...)); }
};

/// Reads weights or a bias so.
template <class S, class Array>
SPOROS_INLINE auto untaped_array(Array const& array) {
  if constexpr (std::same_as<Array, None>) {
    return array;
  } else {
    return UntapedArray<S, Array>{array};
  }
}

/// The scalar `Y` with the value `y`, which is that of `node`.
template <class Y, class Tape>
SPOROS_INLINE Y at_node(auto const& y, Tape const& tape, int node) {
  using S = CoreOf<Y>;
  using T = typename S::Inner;
  if constexpr (depth<S> > 1) {
    auto const lifted = ScalarFor<Primal<Y>, Untaped<S>>(y);
    return in_guise_of(lifted, S(core_of(lifted).value(), T(1), tape, node));
  } else if constexpr (is_wide<Y>) {
    return Y(S(static_cast<T>(y), T(1), tape, node), y);
  } else {
    return Y(S(static_cast<T>(y), T(1), tape, node));
  }
}

/// The product as one step of the tape of `Y`, if anything in it is on that.
template <class Y, int Rows, class Weights, class Bias, class X, int Columns>
SPOROS_APART_ON_HOST Vector<Y, Rows> dense_on_tape(Weights const& weights, Bias const& bias,
                                                   Vector<X, Columns> const& x, auto... species) {
  using S = CoreOf<Y>;
  using T = typename S::Inner;
  LongTape<T> tape{};
  auto const edge_of = [&]<class Z>(Z const& z) {
    if constexpr (OfOneCall<Z, S>) {
      tape = tape.or_else(core_of(z).tape());
      return core_of(z).edge_on(tape);
    } else {
      return Edge<T>{0, T(0), false};
    }
  };
  auto const bias_edge = [&]([[maybe_unused]] int i) {
    if constexpr (std::same_as<Bias, None>) {
      return edge_of(0);
    } else {
      return edge_of(bias(species..., i));
    }
  };

  Layer layer{.weights = {}, .rates = {}, .rows = Rows, .columns = Columns};
  if constexpr (Tabulated<Weights>) {
    layer.weights = table_of(weights, species...);
  } else {
    layer.weights = table_of(weights.input().array(), species...);
    if constexpr (requires { weights.input().reader().rates; })
      layer.rates = table_of(weights.input().reader().rates, species...);
    if (Edge<T> const first = edge_of(weights(species..., 0, 0)); first.open)
      layer.first_weight = ~first.source;
  }
  SPOROS_UNROLL
  for (int j = 0; j < Columns; ++j) layer.has_varied_input |= edge_of(x[j]).open;
  bias_edge(0);

  auto const values = dense_by_arithmetic<Rows, true>(
      untaped_array<S>(weights), untaped_array<S>(bias), untaped<S>(x), species...);
  if (tape) {
    SPOROS_UNROLL
    for (int j = 0; j < Columns; ++j) {
      int const node = tape.push_alone(edge_of(x[j]), S(x[j]).value());
      if (j == 0) layer.first_node = node;
    }
  }
  Vector<Y, Rows> y;
  SPOROS_UNROLL
  for (int i = 0; i < Rows; ++i)
    y[i] = at_node<Y>(values[i], tape, tape ? tape.push_alone(bias_edge(i), T(0)) : 0);
  if (tape) tape.push_layer(layer);
  return y;
}

} // namespace sporos::detail::ad
