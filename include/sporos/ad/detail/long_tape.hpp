// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>
#include <sporos/ad/detail/layers/taped_layer.hpp>
#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/tape_room.hpp>
#include <sporos/core/backend/converged.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <limits>

namespace sporos::detail::ad {

/// A tape in memory, for functions whose length is known only as they run. Copies refer to the same
/// one. A negative source stands for the outside input `~source`, which has no node. One that
/// `OnlyCounts` has no code to store anything, so the compiler drops what no branch depends on.
template <class T, bool OnlyCounts = false>
class LongTape {
  struct State {
    TapeRoom<T> room;
    int count;
    LayerFault fault = LayerFault::none;
  };

  static constexpr int look_ahead = 4;
  static constexpr int closed = std::numeric_limits<int>::min();

  /// The left source of the node that ends a layer. The nodes before it hold the `Layer`'s bytes.
  static constexpr int layer_end = closed + 1;
  static constexpr int node_bytes = sizeof(TapeNode<T>);
  static constexpr int layer_nodes = ceil_div(sizeof(Layer), node_bytes);

public:
  static constexpr int most_nodes = std::numeric_limits<int>::max() - 2;

  LongTape() = default;

  /// As that of `LocalTape`, and calls `emit(input, term)` for each term of an outside input's
  /// derivative, and `emit_layer(layer)` for each whose weights have one. Returns the nodes that
  /// the run needs; if `room` has fewer, it does nothing else.
  template <class Record, class Take, class Emit, class EmitLayer>
  SPOROS_INLINE static int differentiate(TapeRoom<T> const& room, int inputs, Record const& record,
                                         Take const& take, Emit const& emit,
                                         EmitLayer const& emit_layer) {
    State state{room, inputs};
    Edge<T> const result = record(LongTape(&state));
    int const nodes = state.count;
    if (nodes > room.capacity) return nodes;

    for (int input = 0; input < inputs; ++input) room.set_adjoint(input, unreached<T>());
    auto const pass_to_memory = [&](int source, T const& term) {
      if (source >= 0) {
        T adjoint = room.adjoint(source);
        reach(adjoint, term);
        room.set_adjoint(source, adjoint);
      } else if (source != closed) {
        emit(~source, term);
      }
    };
    // The next node is loaded a step early, and most nodes pass their adjoint to just that one.
    int at = nodes - 1;
    TapeNode<T> next{};
    if (at >= inputs) next = room[at];
    auto const pass = [&](int source, T const& term) {
      if (source == at && at >= inputs) {
        reach(next.adjoint, term);
      } else {
        pass_to_memory(source, term);
      }
    };
    pass(source_of(result), result.weight);
    while (at >= inputs) {
      TapeNode<T> const node = next;
      if (node.sources.left == layer_end) [[unlikely]] {
        at = sweep_layer(room, at - layer_nodes, pass_to_memory, emit_layer) - 1;
        if (at >= inputs) next = room[at];
        continue;
      }
      if (--at >= inputs) next = room[at];
      if (on_device && at >= look_ahead) expect(room, at - look_ahead);
      if (!is_reached(node.adjoint)) continue;
      pass(node.sources.left, node.left_weight * node.adjoint);
      pass(node.sources.right, node.right_weight * node.adjoint);
    }
    take([&](int input) { return room.adjoint(input); },
         [&](int input) { return is_reached(room.adjoint(input)); });
    return nodes;
  }

  /// The nodes that `record` needs, or `most_nodes` plus the number of a fault.
  template <class Record>
  SPOROS_INLINE static int measure(int inputs, Record const& record) {
    State state{{}, inputs};
    record(LongTape(&state));
    return state.fault == LayerFault::none ? state.count
                                           : most_nodes + static_cast<int>(state.fault);
  }

  /// False in a constant.
  SPOROS_INLINE explicit operator bool() const { return state_ != nullptr; }
  SPOROS_INLINE bool operator==(LongTape const& other) const { return state_ == other.state_; }

  [[nodiscard]] SPOROS_INLINE LongTape or_else(LongTape const& other) const {
    return LongTape(pick(state_ != nullptr, state_, other.state_));
  }

  SPOROS_INLINE void note(LayerFault fault) const { state_->fault = fault; }

  /// Whether `object` is sure to be there for the sweep.
  [[nodiscard]] SPOROS_INLINE bool is_outlived_by(void const* object) const {
    return !on_device && state_->room.lasting.has(object);
  }

  /// Adds a node and returns its number, if it is `wanted`.
  [[nodiscard]] SPOROS_INLINE int push(bool wanted, Edge<T> const& a, Edge<T> const& b) const {
    if (!wanted) return 0;
    int const node = state_->count;
    state_->count += node < most_nodes ? 1 : 0;
    if (has_room(node + 1))
      state_->room.set(node, {unreached<T>(), a.weight, b.weight, {source_of(a), source_of(b)}});
    return node;
  }

  /// Adds a node that moves as `edge` does.
  [[nodiscard]] SPOROS_INLINE int push_alone(Edge<T> const& edge) const {
    return push(true, edge, {0, T(0), false});
  }

  /// Adds a layer, with `nodes` that `fill(room, layer)` must fill if there is room. Returns the
  /// first of those.
  [[nodiscard]] SPOROS_INLINE int push_layer(Layer layer, int nodes, auto const& fill) const {
    layer.first_node = Kokkos::min(state_->count, most_nodes - (nodes + layer_nodes + 1));
    state_->count = layer.first_node + nodes + layer_nodes + 1;
    if (has_room(state_->count)) {
      TapeRoom<T> const room = state_->room;
      fill(room, layer);
      room.write(layer.first_node + nodes, 0, layer);
      room.set_sources(layer.first_node + nodes + layer_nodes, {layer_end, closed});
    }
    return layer.first_node;
  }

  /// Adds a node that the sweep passes over. Its right source will be the next such node after it,
  /// and that of `previous` is this one.
  [[nodiscard]] SPOROS_INLINE int push_mark(int previous) const {
    int const node = push_alone({0, T(0), false});
    if (previous >= 0 && has_room(previous + 1)) state_->room.set_sources(previous, {closed, node});
    return node;
  }

  SPOROS_INLINE static int source_of(Edge<T> const& edge) {
    return edge.open ? edge.source : int{closed};
  }

private:
  [[nodiscard]] SPOROS_INLINE bool has_room([[maybe_unused]] int nodes) const {
    return !OnlyCounts && nodes <= state_->room.capacity;
  }

  /// The lanes of interleaved tapes each ask for another piece of their nodes.
  SPOROS_INLINE static void expect(TapeRoom<T> const& room, int node) {
    prefetch(room.word(node) + (room.stride > 1 ? warp::lane() * (room.node_words - 1) : 0));
  }

  /// Returns its first node.
  SPOROS_APART_ON_HOST static int sweep_layer(TapeRoom<T> const& room, int record, auto const& pass,
                                              auto const& emit_layer) {
    TapedLayer<T> const layer{room.template read<Layer>(record, 0), room};
    if (layer.has_varied_input) layer.pull_back(pass);
    SPOROS_NO_UNROLL
    for (int i = 0; layer.first_bias >= 0 && i < layer.rows; ++i) {
      if (T const adjoint = layer.adjoint(i); is_reached(adjoint))
        pass(~(layer.first_bias + i), adjoint);
    }
    if (layer.first_weight >= 0) emit_layer(layer);
    return layer.first_node;
  }

  SPOROS_INLINE explicit LongTape(State* state) : state_(state) {}

  State* state_;
};

} // namespace sporos::detail::ad
