// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/autodiff.hpp>
#include <sporos/ad/detail/dual.hpp>
#include <sporos/small/matrix.hpp>
#include <type_traits>

// Derivatives of `g(x, constants...)` by `x`, on the host and in kernels. Where a result is a
// matrix, its rows and columns are the leaves in the order of their declaration.

namespace sporos::detail::ad {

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
    auto const call = make_call(g, ScalarResult{}, Varied<X>{x}, Fixed<C const&>{*constants}...);
    if constexpr (!on_device && may_use_duals<S, std::remove_const_t<decltype(call)>>) {
      Derivatives<S, leaves_in<X>> result;
      take_duals(call, differentiate<PlainDual<Primal<S>>, tape_nodes<Rest...>>(in_duals(call)),
                 result);
      return result;
    } else {
      return differentiate<S, tape_nodes<Rest...>>(call);
    }
  });
}

} // namespace sporos::detail::ad
