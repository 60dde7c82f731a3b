// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/expr/detail/stored.hpp>

namespace sporos {

/// A View as an expression, which holds it by value. Nothing is computed or allocated.
template <class T>
SPOROS_INLINE auto lazy(T const& values) {
  return detail::expr::node_of(values);
}

/// The same, for a View whose gradient `backward` adds to `gradient`. That may be `none`.
template <InputArray View, GradientArray GradientView>
// NOLINTNEXTLINE(performance-unnecessary-value-param): `none` has no address in device code
SPOROS_INLINE auto lazy(View const& values, [[maybe_unused]] GradientView gradient) {
  using namespace detail;
  using namespace detail::expr;
  if constexpr (std::same_as<GradientView, None>) {
    return node_of(values);
  } else {
    constexpr int rank = rank_of<View>;
    static_assert(CanHaveGradient<Element<View>, Element<GradientView>>,
                  "sporos::lazy takes gradients of float, double and half precision, and of small "
                  "arrays of float or double");
    static_assert(rank_of<GradientView> == rank,
                  "sporos::lazy needs a gradient of the rank of its values");
    require_shape_of<false>("lazy", node_of(gradient), node_of(values));
    using Wanted = Gradient<Element<GradientView>, rank_of<GradientView>, GradientView>;
    return Stored<Element<View>, rank, View, Wanted>{
        {},
        strided(values),
        Owner<View>(values),
        {strided(gradient), Owner<GradientView>(gradient)}};
  }
}

} // namespace sporos
