// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/jacobian.hpp>
#include <type_traits>

// In the examples, `g(x)` is `x[0] * x[0] * x[1]`, `x` is {3, 2} and `v` is {1, 1}.

namespace sporos {

/// The gradient, of the type of `x`: {12, 9}. Option: `tape`.
template <class G, class X, class... Rest>
SPOROS_INLINE X gradient(G const& g, X const& x, Rest const&... constants) {
  return sporos::get<1>(autodiff(g, active(x), constants...));
}

/// The derivative along `v`, of the type that `g` returns: 21.
template <class G, class X, class V, class... Rest>
SPOROS_INLINE auto jvp(G const& g, X const& x, V const& v, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  using Real = RealOf<X>;
  using S = Forward<Real, 1, G>;
  constexpr int size = leaves_in<X>;
  Real inputs[2 * size];
  flatten_with_direction(x, v, inputs);
  auto const y = call_forward<S>(g, moving<S>(x, inputs + size), constants...);
  Real slopes[leaves_in<std::remove_const_t<decltype(y)>>];
  [[maybe_unused]] bool const met = store_tangents<1>(y, slopes, 1, 1);
  if constexpr (AdScalar<Real>) {
    if (met) {
      mend_at_kink(slopes, inputs, [&]<class P>(auto const& change, P* moved) {
        using Again = Forward<P, 1, G>;
        P rates[size];
        for (int i = 0; i < size; ++i) rates[i] = change(inputs[size + i], size + i);
        auto const point = moving<Again>(map_numbered(x, 0, change), rates);
        store_tangents<1>(call_forward<Again>(g, point, constants...), moved, 1, 1);
      });
    }
  }
  return map_numbered<true>(y, 0, [&](S const& /*leaf*/, int i) { return slopes[i]; });
}

/// The `Matrix` with a row for each leaf of the result, and a column for each of `x`. For a
/// function that returns `Vector{g(x), x[1]}` it is {{12, 9}, {0, 1}}.
template <class G, class X, class... Rest>
SPOROS_INLINE auto jacobian(G const& g, X const& x, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  constexpr int columns = leaves_in<X>;
  constexpr int width = jacobian_width<X>;
  using S = Forward<RealOf<X>, width, G>;
  using Result = decltype(call_forward<S>(g, moving_from<S, width>(x, 0), constants...));
  Matrix<RealOf<X>, leaves_in<Result>, columns> result;
  [[maybe_unused]] bool const met = store_jacobian(result.entries, g, x, constants...);
  if constexpr (AdScalar<RealOf<X>>) {
    if (met) {
      RealOf<X> inputs[columns];
      flatten(x, inputs);
      mend_at_kink(result.entries, inputs, [&](auto const& change, auto* moved) {
        store_jacobian(moved, g, map_numbered(x, 0, change), constants...);
      });
    }
  }
  return result;
}

/// The Hessian times `v`, of the type of `x`: {10, 6}. Option: `tape`.
template <class G, class X, class V, class... Rest>
SPOROS_INLINE X hvp(G const& g, X const& x, V const& v, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  using S = Forward<RealOf<X>, 1, Ray<G>>;
  constexpr int size = leaves_in<X>;
  RealOf<X> inputs[2 * size];
  flatten_with_direction(x, v, inputs);
  RealOf<X> product[size];
  auto const slopes = moving_gradient<S>(g, moving<S>(x, inputs + size), constants...);
  for (int i = 0; i < size; ++i) product[i] = slopes.by[i].tangent(0);
  if constexpr (AdScalar<RealOf<X>>) {
    if (slopes.met_kink) make_unknown(product, inputs);
  }
  return gradient_like(x, product);
}

/// The symmetric `Matrix` of second derivatives: {{4, 6}, {6, 0}}.
/// For a scalar `x` it is a scalar. Option: `tape`.
template <class G, class X, class... Rest>
SPOROS_INLINE auto hessian(G const& g, X const& x, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  constexpr int size = leaves_in<X>;
  using Real = RealOf<X>;
  using S = Forward<Real, 1, Ray<G>>;
  Matrix<Real, size, size> result;
  [[maybe_unused]] bool met = false;
  SPOROS_NO_UNROLL
  for (int j = 0; j < size; ++j) {
    Real line[size];
    met |= from_both_sides(line, [&](int sign, Real* side) {
      auto const slopes = moving_gradient<S>(g, moving_from<S, 1>(x, j, sign), constants...);
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < size; ++i) side[i] = slopes.by[i].tangent(0);
      return slopes.met_kink;
    });
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < size; ++i) {
      if (i <= j) result(i, j) = result(j, i) = line[i] + 0;
    }
  }
  if constexpr (AdScalar<Real>) {
    Real inputs[size];
    flatten(x, inputs);
    if (met) make_unknown(result.entries, inputs);
  }
  if constexpr (RealLeaf<X>) {
    return result(0, 0);
  } else {
    return result;
  }
}

} // namespace sporos
