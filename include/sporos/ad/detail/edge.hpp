// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

// What both kinds of tape share. A tape's first nodes are the inputs, and the others have two
// edges.

namespace sporos::detail::ad {

/// `condition ? a : b` of values, which unlike that of variables keeps neither in memory.
template <class T>
SPOROS_INLINE T pick(bool condition, T a, T b) {
  return condition ? a : b;
}

/// One operand of a node: the node that it comes from, and the derivative by that.
template <class T>
struct Edge {
  int source;
  T weight;
  bool open; ///< whether it counts at all
};

/// A node's gates as bits, of which the first is the left edge's.
SPOROS_INLINE unsigned char gates_of(bool left, bool right) {
  return (left ? 1 : 0) | (right ? 2 : 0);
}

} // namespace sporos::detail::ad
