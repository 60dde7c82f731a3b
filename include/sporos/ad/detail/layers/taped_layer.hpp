// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/tape_room.hpp>
#include <sporos/core/forward.hpp>

#include <concepts>
#include <cstdint>

// A matrix product as one step of a tape in memory. It takes a node for each of its inputs and
// results, and fills only those parts of them that its sweep will read. The weights take none.

namespace sporos::detail::ad {

/// What is wrong with the arrays of a layer.
enum class LayerFault : std::uint8_t { none, species, shape };

/// A matrix of `float` or `double` in memory.
struct WeightTable {
  void const* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  bool is_double = false;

  template <class Stored>
  [[nodiscard]] SPOROS_INLINE Stored const* row(int i) const {
    return static_cast<Stored const*>(data) + (i * row_stride);
  }

  template <class Real>
  [[nodiscard]] SPOROS_INLINE Real at(int i, int j) const {
    return is_double ? static_cast<Real>(row<double>(i)[j * column_stride])
                     : static_cast<Real>(row<float>(i)[j * column_stride]);
  }
};

/// What a tape keeps of the product `W x + b`, besides its nodes.
struct Layer {
  WeightTable weights;
  WeightTable rates; ///< of the weights along a ray, if they move
  int rows = 0;
  int columns = 0;
  int first_node = 0; ///< the inputs come first, and then the results

  /// Their numbers among the leaves of the call, if they have a gradient.
  int first_weight = -1;
  int first_bias = -1;

  bool has_varied_input = false;
};

/// Such a product on its tape.
template <class T>
struct TapedLayer : Layer {
  TapeRoom<T> room;

  /// It is there if the weights have a gradient.
  [[nodiscard]] SPOROS_INLINE T input(int j) const { return room.right_weight(first_node + j); }
  [[nodiscard]] SPOROS_INLINE T adjoint(int i) const {
    return room.adjoint(first_node + columns + i);
  }

  /// Calls `pass(source, term)` with the adjoint of each input, or adds that to the source itself.
  SPOROS_INLINE void pull_back(auto const& pass) const {
    SPOROS_NO_UNROLL
    for (int first = 0; first < columns; first += block) {
      int const count = Kokkos::min(+block, columns - first);
      T sums[block];
      if (!(weights.is_double ? sum_rows<double>(first, count, sums)
                              : sum_rows<float>(first, count, sums)))
        return;
      hand_on(first_node + first, count, sums, pass);
    }
  }

private:
  /// The columns and the rows that a thread takes at a time. It waits once for all their loads.
  static constexpr int block = 8;
  static constexpr int batch = on_device ? 4 : 1;

  /// Returns whether any result is reached. Beyond `count`, it repeats the last column.
  template <class Stored>
  SPOROS_INLINE bool sum_rows(int first, int count, T (&sums)[block]) const {
    SPOROS_UNROLL_SMALL
    for (T& sum : sums) sum = T(0);
    bool is_any_reached = false;
    SPOROS_NO_UNROLL
    for (int top = 0; top < rows; top += batch) {
      T factors[batch];
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < batch; ++i)
        factors[i] = top + i < rows ? adjoint(top + i) : unreached<T>();
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < batch; ++i) {
        if (!is_reached(factors[i])) continue;
        is_any_reached = true;
        Stored const* stored = weights.row<Stored>(top + i) + (first * weights.column_stride);
        SPOROS_UNROLL_SMALL
        for (int j = 0; j < block; ++j) {
          sums[j] += weight(*stored, top + i, first + Kokkos::min(j, count - 1)) * factors[i];
          if (j + 1 < count) stored += weights.column_stride;
        }
      }
    }
    return is_any_reached;
  }

  SPOROS_INLINE void hand_on(int first, int count, T (&sums)[block], auto const& pass) const {
    int sources[block];
    bool are_distinct_nodes = true;
    SPOROS_UNROLL_SMALL
    for (int j = 0; j < block; ++j) {
      int const node = first + Kokkos::min(j, count - 1);
      sources[j] = room.sources(node).left;
      sums[j] = room.left_weight(node) * sums[j];
      are_distinct_nodes &= j >= count || sources[j] > (j > 0 ? sources[j - 1] : -1);
    }
    if (are_distinct_nodes) {
      T adjoints[block];
      SPOROS_UNROLL_SMALL
      for (int j = 0; j < block; ++j) adjoints[j] = room.adjoint(sources[j]);
      SPOROS_UNROLL_SMALL
      for (int j = 0; j < block; ++j) {
        reach(adjoints[j], sums[j]);
        if (j < count) room.set_adjoint(sources[j], adjoints[j]);
      }
    } else {
      // The terms wait on the tape, since a loop that is not unrolled cannot subscript registers.
      SPOROS_UNROLL_SMALL
      for (int j = 0; j < block; ++j) {
        if (j < count) room.set_adjoint(first + j, sums[j]);
      }
      SPOROS_NO_UNROLL
      for (int node = first; node < first + count; ++node)
        pass(room.sources(node).left, room.adjoint(node));
    }
  }

  [[nodiscard]] SPOROS_INLINE auto weight(auto stored, [[maybe_unused]] int i,
                                          [[maybe_unused]] int j) const {
    using Real = Primal<T>;
    auto const value = static_cast<Real>(stored);
    if constexpr (OnRay<T> && depth<T> == 1) {
      Real const rate = rates.data != nullptr ? rates.at<Real>(i, j) : 0;
      return T(value, 0, rate, rate != 0);
    } else {
      return value;
    }
  }
};

/// An outside input that takes the gradient of a layer's weights, by `add_products`.
template <class Input>
concept SharedWeights = Input::is_shared;

} // namespace sporos::detail::ad
