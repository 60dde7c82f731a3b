// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>

// This tape is written so that nvcc can make it vanish. After unrolling loops, that compiler has
// three rounds in which to turn memory into registers: for the AD scalars, for the sources and
// weights, and for the adjoints. Hence the arrays that are separate variables, the count that
// changes outside any branch, and sources that serve as subscripts without being widened. The
// benchmarks report local memory, which shows whether a change here keeps that up.

namespace sporos::detail::ad {

/// A tape of `Capacity` nodes in a thread's own variables. Copies refer to the same one.
template <class T, int Capacity>
class LocalTape {
  struct Arrays {
    Index* left;
    Index* right;
    T* left_weight;
    T* right_weight;
    unsigned char* gates;
  };

public:
  LocalTape() = default;

  /// Calls `record(tape)`, which returns the edge to the result, and then `take(derivative,
  /// is_reached)` with functions of an input's number. Returns false instead if the tape is too
  /// short.
  template <class Record, class Take>
  SPOROS_INLINE static bool differentiate(int inputs, Record const& record, Take const& take) {
    int count = inputs;
    Index left[Capacity];
    Index right[Capacity];
    T left_weight[Capacity];
    T right_weight[Capacity];
    unsigned char gates[Capacity];
    Arrays const arrays{left, right, left_weight, right_weight, gates};
    Edge<T> const result = record(LocalTape(&count, &arrays));
    int const nodes = count;
    if (nodes > Capacity) return false;

    // `x + -0.0` is `x`, so the first addition to each adjoint costs nothing. A node that the
    // result does not reach is left out, NaN or not.
    T adjoint[Capacity];
    bool reached[Capacity];
    for_each_node(nodes, [&](int node) {
      reached[node] = result.open && node == result.source;
      adjoint[node] = pick(reached[node], result.weight, T(-0.0));
    });
    auto const pass = [&](Index source, T const& term, bool counts) {
      adjoint[source] += pick(counts, term, T(-0.0));
      reached[source] = pick(counts, true, reached[source]);
    };
    for_each_node(nodes, [&](int node) {
      if (node < inputs) return;
      int const open = pick<int>(reached[node], gates[node], 0);
      pass(left[node], left_weight[node] * adjoint[node], (open & 1) != 0);
      pass(right[node], right_weight[node] * adjoint[node], (open & 2) != 0);
    });
    take([&](int input) { return adjoint[input]; }, [&](int input) { return reached[input]; });
    return true;
  }

  /// False in a constant.
  SPOROS_INLINE explicit operator bool() const { return count_ != nullptr; }
  SPOROS_INLINE bool operator==(LocalTape const& other) const { return count_ == other.count_; }

  [[nodiscard]] SPOROS_INLINE LocalTape or_else(LocalTape const& other) const {
    return {pick(count_ != nullptr, count_, other.count_),
            pick(count_ != nullptr, arrays_, other.arrays_)};
  }

  /// Adds a node and returns its number, if it is `wanted`.
  [[nodiscard]] SPOROS_INLINE int push(bool wanted, Edge<T> const& a, Edge<T> const& b) const {
    int spare = 0;
    int* const count = pick(count_ != nullptr, count_, &spare);
    int const node = *count;
    *count += wanted && node <= Capacity ? 1 : 0;
    if (wanted && node < Capacity) {
      arrays_->left[node] = a.source;
      arrays_->right[node] = b.source;
      arrays_->left_weight[node] = a.weight;
      arrays_->right_weight[node] = b.weight;
      arrays_->gates[node] = gates_of(a.open, b.open);
    }
    return node;
  }

private:
  SPOROS_INLINE LocalTape(int* count, Arrays const* arrays) : count_(count), arrays_(arrays) {}

  /// From the last to the first.
  template <class F>
  SPOROS_INLINE static void for_each_node(int nodes, F const& f) {
    if constexpr (Capacity <= 1024) {
      SPOROS_UNROLL
      for (int node = Capacity - 1; node >= 0; --node) {
        if (node < nodes) f(node);
      }
    } else {
      for (int node = nodes - 1; node >= 0; --node) f(node);
    }
  }

  int* count_;
  Arrays const* arrays_;
};

} // namespace sporos::detail::ad
