// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/leaf_map.hpp>

namespace sporos {

/// `x` as a constant of the same type: at 3, `x * stop_gradient(x)` is 9 and has the slope 3.
template <class X>
SPOROS_INLINE X stop_gradient(X const& x) {
  if constexpr (detail::ad::Differentiable<X>) {
    return detail::ad::map_leaves(x, []<class T>(T const& leaf) { return T(primal(leaf)); });
  } else {
    static_assert(detail::PlainNumber<X> || Value<X>,
                  "sporos::stop_gradient needs a sporos::Structure for this type");
    return x;
  }
}

/// A small array or a struct with plain numbers for its AD scalars.
template <detail::ad::Differentiable X>
  requires(!detail::Number<X>)
SPOROS_INLINE auto primal(X const& x) {
  return detail::ad::map_leaves(x, [](auto const& leaf) { return primal(leaf); });
}

} // namespace sporos
