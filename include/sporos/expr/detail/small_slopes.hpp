// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/forward.hpp>
#include <sporos/expr/detail/node_traits.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

// The gradient through an operation that takes or gives small arrays. Each entry of an operand is
// one run in forward mode, of which the compiler keeps the paths that the entry reaches.

namespace sporos::detail::expr {

/// Entry `i` of a small array, or a number itself.
template <class T>
SPOROS_INLINE auto& entry_in(T& x, [[maybe_unused]] int i) {
  if constexpr (SmallArray<std::remove_const_t<T>>) {
    return x.entries[i];
  } else {
    return x;
  }
}

/// `x` in the scalars `S`, where its entry `moving` has the rate 1. Integers stay as they are.
template <class S, class X>
SPOROS_INLINE auto with_moving_entry(X const& x, [[maybe_unused]] int moving) {
  if constexpr (!Differentiable<X>) {
    return x;
  } else if constexpr (SmallArray<X>) {
    int i = 0;
    return map_entries([&](auto const& entry) { return with_moving_entry<S>(entry, moving - i++); },
                       x);
  } else {
    return ad::in_place_of(x, S(static_cast<typename S::Inner>(x), 0, 1, moving == 0));
  }
}

/// Adds to `outgoing` the gradient of operand `K` of `op`, given that of its result. An entry of
/// `incoming` that is 0 is left out. Returns whether any is not, and depends on the operand.
template <std::size_t K, class Op, class Outgoing, class Incoming, std::size_t... I, class... X>
SPOROS_INLINE bool pull_small(Op const& op, Outgoing& outgoing, Incoming const& incoming,
                              std::index_sequence<I...> /*numbers*/, X const&... x) {
  using Real = std::common_type_t<sporos::Leaf<Outgoing>, sporos::Leaf<Incoming>>;
  using S = Forward<Real, 1, Op>;
  bool is_reached = false;
  SPOROS_UNROLL_SMALL
  for (int j = 0; j < leaf_count<Outgoing>; ++j) {
    auto const y = op(with_moving_entry<S>(x, I == K ? j : -1)...);
    SPOROS_UNROLL_SMALL
    for (int m = 0; m < leaf_count<Incoming>; ++m) {
      S const result(ad::core_of(entry_in(y, m)));
      if (!result.moves() || is_zero(entry_in(incoming, m))) continue;
      entry_in(outgoing, j) +=
          static_cast<sporos::Leaf<Outgoing>>(entry_in(incoming, m) * result.tangent(0));
      is_reached = true;
    }
  }
  return is_reached;
}

/// The gradient of an `Operand` that was only converted. A number has stood for all entries.
template <class Operand, class Incoming>
SPOROS_INLINE Operand through_conversion(Incoming const& incoming) {
  if constexpr (SmallArray<Incoming> && !SmallArray<Operand>) {
    return static_cast<Operand>(sporos::sum(incoming));
  } else {
    return convert<Operand>(incoming);
  }
}

} // namespace sporos::detail::expr
