// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/layers/arithmetic.hpp>
#include <sporos/ad/detail/long_tape.hpp>
#include <sporos/ad/detail/scalar_of.hpp>
#include <sporos/ad/detail/small_view.hpp>
#include <sporos/ad/reverse.hpp>
#include <sporos/core/backend/global_memory.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// Puts a layer on a tape in memory, as taped_layer.hpp will find it.

namespace sporos::detail::ad {

template <class S>
inline constexpr bool is_on_long_tape = false;

template <class T, bool OnlyCounts, class Tag>
inline constexpr bool is_on_long_tape<Reverse<T, LongTape<T, OnlyCounts>, Tag>> = true;

template <class S>
inline constexpr bool is_on_counting_tape = false;

template <class T, class Tag>
inline constexpr bool is_on_counting_tape<Reverse<T, LongTape<T, true>, Tag>> = true;

template <class S>
using TapeOf = std::remove_cvref_t<decltype(std::declval<S>().tape())>;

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

/// Constants, or the leaves of an outside input.
template <class Bias, class S>
concept TabulatedBias = !OfOneCall<ScalarOf<Bias>, S> || OutsideView<Bias>;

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

template <class S, class T, class X, int Columns>
SPOROS_INLINE void record_inputs(TapeRoom<T> const& room, Layer const& layer,
                                 Vector<X, Columns> const& x, auto const& edge_of) {
  SPOROS_UNROLL
  for (int j = 0; j < Columns; ++j) {
    Edge<T> const edge = edge_of(x[j]);
    int const node = layer.first_node + j;
    if (layer.has_varied_input) {
      room.set_sources(node, {TapeOf<S>::source_of(edge), 0});
      room.set_left_weight(node, edge.weight);
    }
    if (layer.first_weight >= 0) room.set_right_weight(node, S(x[j]).value());
  }
}

/// Copies the weights of `layer` to the nodes after its results, where the sweep will then read.
template <class T>
SPOROS_INLINE void keep_weights(TapeRoom<T> const& room, Layer& layer) {
  using Word = typename TapeRoom<T>::Word;
  Word* const kept = room.word(layer.first_node + layer.columns + layer.rows);
  Word* to = kept;
  SPOROS_NO_UNROLL
  for (int i = 0; i < layer.rows; ++i) {
    SPOROS_NO_UNROLL
    for (int j = 0; j < layer.columns; ++j, to += room.stride) *to = layer.weights.at<Word>(i, j);
  }
  layer.weights = {kept, Index{layer.columns} * room.stride, room.stride, sizeof(Word) == 8};
}

/// The product as one step of the tape of `Y`, if anything in it is on that.
template <class Y, int Rows, class Weights, class Bias, class X, int Columns>
SPOROS_APART_ON_HOST Vector<Y, Rows> dense_on_tape(Weights const& weights, Bias const& bias,
                                                   Vector<X, Columns> const& x, auto... species) {
  using S = CoreOf<Y>;
  using T = typename S::Inner;
  TapeOf<S> tape{};
  auto const edge_of = [&]<class Z>(Z const& z) {
    if constexpr (OfOneCall<Z, S>) {
      tape = tape.or_else(core_of(z).tape());
      return core_of(z).edge_on(tape);
    } else {
      return Edge<T>{0, T(0), false};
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
  if constexpr (!std::same_as<Bias, None>) {
    if (Edge<T> const first = edge_of(bias(species..., 0)); first.open)
      layer.first_bias = ~first.source;
  }

  // A View that the function has made may show variables that are gone by the time of the sweep.
  bool const keeps_weights = Tabulated<Weights> && layer.has_varied_input &&
                             !is_known_global(layer.weights.data) && !tape.is_outlived_by(&weights);
  constexpr int weight_nodes = ceil_div(Rows * Columns, TapeRoom<T>::node_words);
  auto const fill = [&](TapeRoom<T> const& room, Layer& placed) {
    record_inputs<S>(room, placed, x, edge_of);
    SPOROS_UNROLL
    for (int i = 0; i < Rows; ++i)
      room.set_adjoint(placed.first_node + Columns + i, unreached<T>());
    if (keeps_weights) keep_weights(room, placed);
  };
  int const nodes = Columns + Rows + (keeps_weights ? weight_nodes : 0);
  int const first_result = tape ? tape.push_layer(layer, nodes, fill) + Columns : 0;

  // nvcc drops a product that has no use only if it is unrolled.
  constexpr bool unrolled = is_short(Rows, Columns) || is_on_counting_tape<S>;
  auto const values = dense_by_arithmetic<Rows, unrolled>(
      untaped_array<S>(weights), untaped_array<S>(bias), untaped<S>(x), species...);
  Vector<Y, Rows> y;
  SPOROS_UNROLL
  for (int i = 0; i < Rows; ++i) y[i] = at_node<Y>(values[i], tape, first_result + i);
  return y;
}

} // namespace sporos::detail::ad
