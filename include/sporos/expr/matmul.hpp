// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/product.hpp>

namespace sporos {

/// The matrix product over the last two axes. Those before them are batches, and broadcast: shapes
/// (7, 2, 3) and (3, 4) give (7, 2, 4). An operand of rank 1 is a vector: {{1, 2}, {3, 4}} times
/// {1, 10} is {21, 43}. Integers are multiplied and summed in 64 bits.
template <class A, class B>
SPOROS_INLINE auto matmul(A const& a, B const& b) {
  using namespace detail::expr;
  constexpr bool are_arrays = detail::rank_of<NodeOf<A>> > 0 && detail::rank_of<NodeOf<B>> > 0;
  static_assert(are_arrays, "sporos::matmul needs two arrays with an axis or more");
  if constexpr (are_arrays) return product_of(node_of(a), node_of(b));
}

} // namespace sporos
