// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/arrays.hpp"
#include "harness/harness.hpp"

#include <array>
#include <string>

// Two layers of graph attention, and the mean square of their error. With `z = h W`, an edge has
// the logit `leaky(z(from) . a + z(to) . b)`, and a node becomes `tanh` of the sum of `z(from)`
// over its edges, weighted by the softmax of their logits.

namespace perf::tape {

inline constexpr int layers = 2;
inline constexpr int channels = 64;
inline constexpr float leak = 0.2F;

/// The edges are sorted by the node that they go to. A node has from 1 to 31, and 16 on average.
struct Graph {
  Array<int*> from;
  Array<int*> to;
  Array<int*> offsets;
};

/// What the loss is differentiated by, or its gradient.
template <class Real>
struct Variables {
  Array<Real**> features;
  Array<Real***> matrices;  ///< `W` of each layer
  Array<Real***> attention; ///< `a` and `b` of each layer

  explicit Variables(int nodes)
      : features("features", nodes, channels), matrices("matrices", layers, channels, channels),
        attention("attention", layers, 2, channels) {}

  [[nodiscard]] std::array<Flat<Real>, 3> arrays() const {
    return {flatten(features), flatten(matrices), flatten(attention)};
  }
};

struct Network {
  Graph graph;
  Variables<float> variables;
  Array<float**> wanted;

  /// From plain kernels in `double`: the loss, and by differences its slope along a random
  /// direction in each array of the variables.
  double expected_loss = 0;
  std::array<double, 3> expected_slopes{};

  explicit Network(int nodes);

  /// How many of those four numbers a result misses.
  [[nodiscard]] int count_wrong(float loss, Variables<float> const& gradient) const;

  /// What a peer needs to make the same inputs and check its result.
  [[nodiscard]] std::string description(std::string const& name) const;
};

/// tape/message-passing/<way>
void add_message_passing_cases(Suite& suite);

} // namespace perf::tape
