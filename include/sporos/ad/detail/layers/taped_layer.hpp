// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/tape_room.hpp>
#include <sporos/core/forward.hpp>

#include <concepts>

// A matrix product as one step of a tape in memory. It takes a node for each of its inputs and
// results, and none for the weights, which the sweep reads again where they lie.

namespace sporos::detail::ad {

/// A matrix of `float` or `double` in memory.
struct WeightTable {
  void const* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  bool is_double = false;

  template <class Real>
  [[nodiscard]] SPOROS_INLINE Real at(int row, int column) const {
    Index const place = (row * row_stride) + (column * column_stride);
    return is_double ? static_cast<Real>(static_cast<double const*>(data)[place])
                     : static_cast<Real>(static_cast<float const*>(data)[place]);
  }
};

/// What a tape keeps of the product `W x`, besides its nodes.
struct Layer {
  WeightTable weights;
  WeightTable rates; ///< of the weights along a ray, if they move
  int rows = 0;
  int columns = 0;
  int first_node = 0; ///< the inputs come first, and then the results
  int first_weight =
      -1; ///< its number among the leaves of the call, if the weights have a gradient
  bool has_varied_input = false;
};

/// Such a product during the sweep, when the adjoints of its results are known.
template <class T>
struct TapedLayer : Layer {
  /// The columns that a thread has in its registers at a time.
  static constexpr int block = 8;

  TapeRoom<T> room;

  [[nodiscard]] SPOROS_INLINE T input(int j) const { return room[first_node + j].right_weight; }
  [[nodiscard]] SPOROS_INLINE T adjoint(int i) const {
    return room[first_node + columns + i].adjoint;
  }

  /// Gives the inputs their adjoints.
  SPOROS_INLINE void pull_back() const {
    int first = 0;
    for (; first + block <= columns; first += block) pull_back<block>(first);
    for (; first < columns; ++first) pull_back<1>(first);
  }

private:
  template <int Count>
  SPOROS_INLINE void pull_back(int first) const {
    T sums[Count];
    SPOROS_UNROLL_SMALL
    for (T& sum : sums) sum = T(0);
    bool is_any_reached = false;
    for (int i = 0; i < rows; ++i) {
      T const factor = adjoint(i);
      if (!is_reached(factor)) continue;
      is_any_reached = true;
      SPOROS_UNROLL_SMALL
      for (int j = 0; j < Count; ++j) sums[j] += weight(i, first + j) * factor;
    }
    SPOROS_UNROLL_SMALL
    for (int j = 0; j < Count; ++j) {
      if (is_any_reached) reach(room[first_node + first + j].adjoint, sums[j]);
    }
  }

  [[nodiscard]] SPOROS_INLINE auto weight(int i, int j) const {
    using Real = Primal<T>;
    if constexpr (OnRay<T> && depth<T> == 1) {
      Real const rate = rates.data != nullptr ? rates.at<Real>(i, j) : 0;
      return T(weights.at<Real>(i, j), 0, rate, rate != 0);
    } else {
      return weights.at<Real>(i, j);
    }
  }
};

/// An outside input that takes the gradient of a layer's weights, by `add_products`.
template <class Input>
concept SharedWeights = Input::is_shared;

} // namespace sporos::detail::ad
