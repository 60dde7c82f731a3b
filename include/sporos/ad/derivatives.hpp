// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/autodiff.hpp>
#include <sporos/small/matrix.hpp>

#include <type_traits>

// Derivatives of `g(x, constants...)` by `x`, on the host and in kernels. Where a result is a
// matrix, its rows and columns are the leaves in the order of their declaration.

namespace sporos {
namespace detail::ad {

/// `x`, moving at `rates`. A rate of 0 is left out.
template <class S, class X>
SPOROS_INLINE auto moving(X const& x, typename S::Inner const* rates) {
  using Real = typename S::Inner;
  return map_numbered(x, 0, [&](auto const& leaf, int i) {
    return in_place_of(leaf,
                       S(static_cast<Real>(leaf), 0, rates[i], depth<Real> > 0 || rates[i] != 0));
  });
}

/// The leaves of `x`, and then those of its direction `v`.
template <class X, class V, class Real>
SPOROS_INLINE void flatten_with_direction(X const& x, V const& v, Real* leaves) {
  require_differentiable<X>();
  static_assert(SameLeaves<X, V>, "sporos: the direction must have the type of x");
  flatten(x, leaves);
  flatten(v, leaves + leaves_in<X>);
}

/// `x`, with its leaves from `first` on moving along one direction each.
template <class S, int Width, class X>
SPOROS_INLINE auto moving_from(X const& x, int first, int rate = 1) {
  require_differentiable<X>();
  using Real = typename S::Inner;
  return map_numbered(x, 0, [&](auto const& leaf, int i) {
    return in_place_of(leaf,
                       S(static_cast<Real>(leaf), i % Width, Real(rate), i - (i % Width) == first));
  });
}

template <class S, class G, class X, class... Rest>
SPOROS_INLINE auto call_forward(G const& g, X x, Rest const&... constants) {
  static_assert(options_are_checked<Takes<>, Rest...>);
  auto const y = call_with<S>(g, x, constants...);
  require_differentiable<std::remove_const_t<decltype(y)>>();
  return map_leaves(y, []<class T>(T const& leaf) { return typename Outermost<S, T>::type(leaf); });
}

/// Stores the derivatives of the leaves of `y` along its first `count` directions, in rows that are
/// `stride` apart. Returns whether one has met a kink.
template <int Width, class Y, class Real>
SPOROS_INLINE bool store_tangents(Y const& y, Real* rows, int stride, int count) {
  bool met = false;
  map_numbered(y, 0, [&](auto const& leaf, int row) {
    for (int k = 0; k < Width; ++k) {
      if (k < count) rows[(row * stride) + k] = leaf.tangent(k) + 0;
    }
    met = met || met_kink(leaf);
    return leaf;
  });
  return met;
}

template <class X>
inline constexpr int jacobian_width = leaves_in<X> <= widest_forward ? leaves_in<X> : 8;

/// Returns whether `g` has met a kink.
template <class Real, class G, class X, class... Rest>
SPOROS_INLINE bool store_jacobian(Real* entries, G const& g, X const& x, Rest const&... constants) {
  constexpr int columns = leaves_in<X>;
  constexpr int width = jacobian_width<X>;
  using S = Forward<Real, width, G>;
  bool met = false;
  for (int first = 0; first < columns; first += width) {
    auto const y = call_forward<S>(g, moving_from<S, width>(x, first), constants...);
    met = store_tangents<width>(y, entries + first, columns, columns - first) || met;
  }
  return met;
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

/// The `Matrix` with a row for each leaf of the result, and a column for each of `x`.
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

/// The Hessian times `v`, of the type of `x`. Option: `tape`.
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

/// The symmetric `Matrix` of second derivatives; for a scalar `x`, a scalar. Option: `tape`.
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
