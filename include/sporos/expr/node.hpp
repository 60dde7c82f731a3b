// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/math.hpp>
#include <sporos/expr/detail/node_traits.hpp>

#include <concepts>

namespace sporos {

/// The base of every lazy expression: an array whose entries are computed when they are read.
template <class Node, class T, int Rank>
struct Expression { // NOLINT(bugprone-crtp-constructor-accessibility): nodes are aggregates
  using IsLazyArray = void;
  using LiftsRules = void;
  using value_type = T;

  KOKKOS_FUNCTION static constexpr int rank() { return Rank; }

  [[nodiscard]] SPOROS_INLINE int extent_int(int axis) const {
    return static_cast<int>(static_cast<Node const&>(*this).extent(axis));
  }

  [[nodiscard]] SPOROS_INLINE Index size() const {
    Index product = 1;
    if constexpr (Rank > 0) {
      SPOROS_UNROLL
      for (int r = 0; r < Rank; ++r) product *= static_cast<Node const&>(*this).extent(r);
    }
    return product;
  }

  /// One entry, computed here and now. As with a View, the indices must be inside the array.
  template <class... Indices>
  SPOROS_INLINE T operator()([[maybe_unused]] Indices... indices) const {
    constexpr bool are_integers = (std::integral<Indices> && ...);
    static_assert(sizeof...(Indices) == Rank,
                  "sporos: an expression takes one index for each axis");
    static_assert(are_integers, "sporos: an expression is indexed by integers");
    detail::expr::AxisMap<Rank, 1> frame;
    if constexpr (sizeof...(Indices) == Rank && are_integers && Rank > 0)
      frame = {{{static_cast<Index>(indices)}...}};
    return detail::expr::entry_at(static_cast<Node const&>(*this), frame);
  }

  SPOROS_OWN_EXTREMA(Node)
};

} // namespace sporos
