// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/spectral/increments.hpp>

// With F = R S, the rotation moves by dR = R W for a skew W, and S W + W S = R^T dF - dF^T R. That
// has a number for each plane, and its operator has the eigenvalues sigma_i + sigma_j. The rule is
// written in the scalars one level down, so it gives derivatives of every order.

namespace sporos::detail::ad {

template <class T, int N>
struct Polar {
  Matrix<T, N, N> rotation;
  Matrix<T, Planes<N>::count, Planes<N>::count> compliance; ///< the inverse of that operator
};

/// Where two singular values cancel, many rotations are equally near. The one that is chosen does
/// not move in their plane.
template <Binary32Or64 Real, int N>
SPOROS_INLINE Polar<Real, N> polar(Matrix<Real, N, N> const& f) {
  using Plane = Planes<N>;
  auto const found = svd(f);
  auto const inverses = tabulate_vector<Plane::count>([&](int p) -> Real {
    Real const sum = found.sigma[Plane::first(p)] + found.sigma[Plane::second(p)];
    return is_finite(sum) && sum <= 8 * rounding<Real> * found.sigma[0] ? 0 : 1 / sum;
  });
  if constexpr (N == 2) {
    return {found.U * transpose(found.V), {inverses[0]}};
  } else {
    return {found.U * transpose(found.V), from_diagonal(found.V, inverses, found.V)};
  }
}

template <class T, int N>
SPOROS_INLINE Vector<T, 2 * N> two_columns(Vector<T, N> const& a, Vector<T, N> const& b) {
  return tabulate_vector<2 * N>([&](int k) { return k < N ? a[k] : b[k - N]; });
}

/// The rotation of `f`, from the decomposition of its values.
template <AdScalar S, int N, class T>
SPOROS_INLINE Matrix<S, N, N> moving_rotation(Matrix<S, N, N> const& f, Polar<T, N> const& inner) {
  using Plane = Planes<N>;
  Matrix<T, N, N> const& r = inner.rotation;
  auto const torque = tabulate_vector<Plane::count>([&](int p) {
    int const i = Plane::first(p);
    int const j = Plane::second(p);
    return increment(two_columns(f.column(i), f.column(j)),
                     two_columns<T>(r.column(j), -r.column(i)));
  });
  auto const spin = tabulate_vector<Plane::count>(
      [&](int p) { return increment(torque, inner.compliance.row(p)); });
  return tabulate_matrix<N, N>([&](int i, int j) {
    if constexpr (N == 2) {
      return with_slopes(r(i, j), spin, Vector<T, 1>{j == 0 ? r(i, 1) : T(-r(i, 0))});
    } else {
      int const a = Plane::first(j);
      int const b = Plane::second(j);
      return with_slopes(r(i, j), Vector<S, 2>{spin[b], spin[a]}, Vector<T, 2>{r(i, a), -r(i, b)});
    }
  });
}

template <AdScalar S, int N>
SPOROS_INLINE Polar<S, N> polar(Matrix<S, N, N> const& f) {
  using T = typename S::Inner;
  constexpr int planes = Planes<N>::count;
  Polar<T, N> const inner = polar(values_of(f));
  Matrix<S, N, N> const r = moving_rotation(f, inner);
  Matrix<S, N, N> const stretch = transpose(r) * f;
  S const sum = trace(stretch);
  auto const stiffness = tabulate_matrix<planes, planes>([&](int p, int q) -> S {
    return N == 2 ? sum : p == q ? S(sum - stretch(p, p)) : S(-stretch(p, q));
  });
  auto const& k = inner.compliance;
  auto const half_way = tabulate_matrix<planes, planes>(
      [&](int p, int q) { return increment(stiffness.column(q), k.row(p)); });
  return {r, tabulate_matrix<planes, planes>([&](int p, int q) {
            return with_slopes(k(p, q), half_way.row(p), convert_entries<T>(-k.column(q)));
          })};
}

template <class S, int N>
SPOROS_INLINE Matrix<S, N, N> nearest_rotation(Matrix<S, N, N> const& f) {
  if constexpr (AdScalar<S>) {
    return moving_rotation(f, polar(values_of(f)));
  } else {
    return polar(f).rotation;
  }
}

} // namespace sporos::detail::ad
