// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>
#include <sporos/ad/detail/layers/taped_layer.hpp>
#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/tape_room.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstring>
#include <limits>

namespace sporos::detail::ad {

/// A tape in memory, for functions whose length is known only as they run. Copies refer to the same
/// one. A negative source stands for the outside input `~source`, which has no node.
template <class T>
class LongTape {
  struct State {
    TapeRoom<T> room;
    int count;
  };

  static constexpr int look_ahead = 4;
  static constexpr int closed = std::numeric_limits<int>::min();

  /// The left source of the node that ends a layer. The nodes before it hold the `Layer`'s bytes.
  static constexpr int layer_end = closed + 1;
  static constexpr int node_bytes = sizeof(TapeNode<T>);
  static constexpr int layer_nodes = ceil_div(sizeof(Layer), node_bytes);

public:
  static constexpr int most_nodes = std::numeric_limits<int>::max();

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

    for (int input = 0; input < inputs; ++input) room[input].adjoint = unreached<T>();
    // The next node is loaded a step early, and most nodes pass their adjoint to just that one.
    int at = nodes - 1;
    TapeNode<T> next{};
    if (at >= inputs) next = room[at];
    auto const pass = [&](int source, T const& term) {
      if (source < 0) {
        if (source != closed) emit(~source, term);
      } else if (source == at && at >= inputs) {
        reach(next.adjoint, term);
      } else {
        reach(room[source].adjoint, term);
      }
    };
    pass(source_of(result), result.weight);
    while (at >= inputs) {
      TapeNode<T> const node = next;
      if (--at >= inputs) next = room[at];
      if (on_device && at >= look_ahead) prefetch(&room[at - look_ahead]);
      if (!is_reached(node.adjoint)) continue;
      if (node.left == layer_end) [[unlikely]] {
        at -= layer_nodes;
        sweep_layer(room, at + 1, emit_layer);
        next = room[at];
        continue;
      }
      pass(node.left, node.left_weight * node.adjoint);
      pass(node.right, node.right_weight * node.adjoint);
    }
    take([&](int input) { return room[input].adjoint; },
         [&](int input) { return is_reached(room[input].adjoint); });
    return nodes;
  }

  /// The nodes that `record` needs.
  template <class Record>
  SPOROS_INLINE static int measure(int inputs, Record const& record) {
    State state{{}, inputs};
    record(LongTape(&state));
    return state.count;
  }

  /// False in a constant.
  SPOROS_INLINE explicit operator bool() const { return state_ != nullptr; }
  SPOROS_INLINE bool operator==(LongTape const& other) const { return state_ == other.state_; }

  [[nodiscard]] SPOROS_INLINE LongTape or_else(LongTape const& other) const {
    return LongTape(pick(state_ != nullptr, state_, other.state_));
  }

  /// Adds a node and returns its number, if it is `wanted`.
  [[nodiscard]] SPOROS_INLINE int push(bool wanted, Edge<T> const& a, Edge<T> const& b) const {
    if (!wanted) return 0;
    int const node = state_->count;
    state_->count += node < most_nodes ? 1 : 0;
    if (node < state_->room.capacity)
      state_->room[node] = {unreached<T>(), source_of(a), source_of(b), a.weight, b.weight};
    return node;
  }

  /// Adds a node that moves as `edge` does, and keeps `value` for the sweep of a layer.
  SPOROS_INLINE int push_alone(Edge<T> const& edge, T const& value) const {
    return push(true, edge, {0, value, false});
  }

  /// Ends a layer, after the nodes of its results.
  SPOROS_INLINE void push_layer(Layer const& layer) const {
    int const first = state_->count;
    state_->count += Kokkos::min(layer_nodes + 1, most_nodes - first);
    if (state_->count > state_->room.capacity) return;
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < layer_nodes; ++k) {
      std::memcpy(static_cast<void*>(&state_->room[first + k]),
                  reinterpret_cast<char const*>(&layer) + (k * node_bytes), bytes_in(k));
    }
    state_->room[first + layer_nodes] = {T(1), layer_end, closed, T(0), T(0)};
  }

  /// Adds a node that the sweep passes over. Its `right` will be the next such node after it, and
  /// that of `previous` is this one.
  [[nodiscard]] SPOROS_INLINE int push_mark(int previous) const {
    int const node = push_alone({0, T(0), false}, T(0));
    if (previous >= 0 && previous < state_->room.capacity) state_->room[previous].right = node;
    return node;
  }

private:
  SPOROS_INLINE static constexpr std::size_t bytes_in(int layer_node) {
    int const rest = int{sizeof(Layer)} - (layer_node * node_bytes);
    return rest < node_bytes ? rest : node_bytes;
  }

  SPOROS_APART_ON_HOST static void sweep_layer(TapeRoom<T> const& room, int first,
                                               auto const& emit_layer) {
    Layer kept;
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < layer_nodes; ++k) {
      std::memcpy(reinterpret_cast<char*>(&kept) + (k * node_bytes),
                  static_cast<void const*>(&room[first + k]), bytes_in(k));
    }
    TapedLayer<T> const layer{kept, room};
    if (layer.has_varied_input) layer.pull_back();
    if (layer.first_weight >= 0) emit_layer(layer);
  }

  SPOROS_INLINE explicit LongTape(State* state) : state_(state) {}

  SPOROS_INLINE static int source_of(Edge<T> const& edge) {
    return edge.open ? edge.source : int{closed};
  }

  State* state_;
};

} // namespace sporos::detail::ad
