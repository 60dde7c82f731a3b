// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>
#include <sporos/ad/detail/reached.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <limits>

namespace sporos::detail::ad {

template <class T>
struct alignas(16) TapeNode {
  T adjoint; ///< `unreached` at first
  int left;
  int right;
  T left_weight;
  T right_weight;
};

/// Memory for a tape: `capacity` nodes, `stride` apart so that those of a warp can be neighbours.
template <class T>
struct TapeRoom {
  TapeNode<T>* nodes = nullptr;
  int capacity = 0;
  int stride = 1;

  SPOROS_INLINE TapeNode<T>& operator[](int node) const { return nodes[Index{node} * stride]; }
};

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

public:
  static constexpr int most_nodes = std::numeric_limits<int>::max();

  LongTape() = default;

  /// As that of `LocalTape`, and calls `emit(input, term)` for each term of an outside input's
  /// derivative. Returns the nodes that the run needs; if `room` has fewer, it does nothing else.
  template <class Record, class Take, class Emit>
  SPOROS_INLINE static int differentiate(TapeRoom<T> const& room, int inputs, Record const& record,
                                         Take const& take, Emit const& emit) {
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

private:
  SPOROS_INLINE explicit LongTape(State* state) : state_(state) {}

  SPOROS_INLINE static int source_of(Edge<T> const& edge) {
    return edge.open ? edge.source : int{closed};
  }

  State* state_;
};

/// Memory of the host that grows to hold a tape. A GPU's kernel may own one, but not make it grow.
class HostTapeMemory {
public:
  HostTapeMemory() = default;
  HostTapeMemory(HostTapeMemory const&) = delete;
  HostTapeMemory& operator=(HostTapeMemory const&) = delete;
  KOKKOS_FUNCTION ~HostTapeMemory() { KOKKOS_IF_ON_HOST((release();)) }

  template <class T>
  [[nodiscard]] SPOROS_INLINE TapeRoom<T> room() const {
    return {static_cast<TapeNode<T>*>(memory_), capacity_};
  }

  /// Forgets the contents, and makes room for at least `nodes`. Returns false if it cannot.
  [[nodiscard]] bool try_to_grow(int nodes, std::size_t node_bytes) noexcept;

  /// The same, but throws `MemoryError` or `LimitError`. Inside an OpenMP kernel it aborts instead.
  void grow(int nodes, std::size_t node_bytes);

private:
  void release();

  void* memory_ = nullptr;
  int capacity_ = 0;
};

} // namespace sporos::detail::ad
