// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/autodiff.hpp>
#include <sporos/small/matrix.hpp>

#include <type_traits>

// Derivatives of `g(x, constants...)` by `x`, on the host and in kernels. Where a result is a
// matrix, its rows and columns are the leaves in the order of their declaration.

namespace sporos {
namespace detail::ad {

/// `x`, moving at the rates in `v`. A rate of 0 is left out.
template <class S, class X, class V>
SPOROS_INLINE auto moving(X const& x, V const& v) {
  require_differentiable<X>();
  static_assert(SameLeaves<X, V>, "sporos: the direction must have the type of x");
  using Real = typename S::Inner;
  Real rates[leaves_in<X>];
  flatten(v, rates);
  return map_numbered(x, 0, [&](auto const& leaf, int i) {
    return S(static_cast<Real>(leaf), 0, rates[i], depth<Real> > 0 || rates[i] != 0);
  });
}

/// `x`, with its leaves from `first` on moving along one direction each.
template <class S, int Width, class X>
SPOROS_INLINE auto moving_from(X const& x, int first) {
  require_differentiable<X>();
  using Real = typename S::Inner;
  return map_numbered(x, 0, [&](auto const& leaf, int i) {
    return S(static_cast<Real>(leaf), i % Width, Real(1), i - (i % Width) == first);
  });
}

template <class S, class G, class X, class... Rest>
SPOROS_INLINE auto call_forward(G const& g, X x, Rest const&... constants) {
  static_assert(options_are_checked<Takes<>, Rest...>);
  auto const y = call_with<S>(g, x, constants...);
  require_differentiable<std::remove_const_t<decltype(y)>>();
  return map_leaves(y, []<class T>(T const& leaf) { return typename Outermost<S, T>::type(leaf); });
}

/// The gradient at `x`, whose leaves are `S` and so carry its derivative along their direction.
template <class S, class G, class X, class... Rest>
SPOROS_INLINE auto moving_gradient(G const& g, X const& x, Rest const&... rest) {
  static_assert(options_are_checked<Takes<TapeSize>, Rest...>);
  return unpack(pointers_to<false>(rest...), [&]<class... C>(C const*... constants) {
    static_assert(!(Treatment<C>::varies || ...),
                  "sporos::hvp and hessian take constants after their first argument");
    return differentiate<S, tape_nodes<Rest...>>(
        make_call(g, ScalarResult{}, Varied<X>{x}, Fixed<C const&>{*constants}...));
  });
}

} // namespace detail::ad

/// The gradient, of the type of `x`. Option: `tape`.
template <class G, class X, class... Rest>
SPOROS_INLINE X gradient(G const& g, X const& x, Rest const&... constants) {
  return sporos::get<1>(autodiff(g, active(x), constants...));
}

/// The derivative along `v`, of the type that `g` returns.
template <class G, class X, class V, class... Rest>
SPOROS_INLINE auto jvp(G const& g, X const& x, V const& v, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  using S = Forward<RealOf<X>, 1, G>;
  return map_numbered<true>(call_forward<S>(g, moving<S>(x, v), constants...), 0,
                            [](S const& y, int /*leaf*/) { return y.tangent(0) + 0; });
}

/// The `Matrix` with a row for each leaf of the result, and a column for each of `x`.
template <class G, class X, class... Rest>
SPOROS_INLINE auto jacobian(G const& g, X const& x, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  constexpr int columns = leaves_in<X>;
  constexpr int width = columns <= widest_forward ? columns : 8;
  using S = Forward<RealOf<X>, width, G>;
  using Result = decltype(call_forward<S>(g, moving_from<S, width>(x, 0), constants...));
  Matrix<RealOf<X>, leaves_in<Result>, columns> result;
  for (int first = 0; first < columns; first += width) {
    map_numbered(call_forward<S>(g, moving_from<S, width>(x, first), constants...), 0,
                 [&](S const& y, int row) {
                   for (int k = 0; k < width; ++k) {
                     if (first + k < columns) result(row, first + k) = y.tangent(k) + 0;
                   }
                   return y;
                 });
  }
  return result;
}

/// The Hessian times `v`, of the type of `x`. Option: `tape`.
template <class G, class X, class V, class... Rest>
SPOROS_INLINE X hvp(G const& g, X const& x, V const& v, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  using S = Forward<RealOf<X>, 1, G>;
  RealOf<X> product[leaves_in<X>];
  auto const slopes = moving_gradient<S>(g, moving<S>(x, v), constants...);
  for (int i = 0; i < leaves_in<X>; ++i) product[i] = slopes.by[i].tangent(0);
  return gradient_like(x, product);
}

/// The symmetric `Matrix` of second derivatives; for a scalar `x`, a scalar. Option: `tape`.
template <class G, class X, class... Rest>
SPOROS_INLINE auto hessian(G const& g, X const& x, Rest const&... constants) {
  using namespace detail;
  using namespace ad;
  constexpr int size = leaves_in<X>;
  using S = Forward<RealOf<X>, 1, G>;
  Matrix<RealOf<X>, size, size> result;
  SPOROS_NO_UNROLL
  for (int j = 0; j < size; ++j) {
    auto const slopes = moving_gradient<S>(g, moving_from<S, 1>(x, j), constants...);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < size; ++i) {
      if (i <= j) result(i, j) = result(j, i) = slopes.by[i].tangent(0) + 0;
    }
  }
  if constexpr (RealLeaf<X>) {
    return result(0, 0);
  } else {
    return result;
  }
}

} // namespace sporos
