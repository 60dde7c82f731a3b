// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/derivatives.hpp>
#include <sporos/ad/detail/spectral/chord.hpp>
#include <sporos/ad/detail/spectral/increments.hpp>
#include <sporos/ad/sum_over.hpp>

#include <cstdint>

// A symmetric function psi of the singular values s of F = U diag(s) V^T. With D = U^T dF V it is,
// to second order,
//
//     psi(s + diag(D)) + the sum over i < j of a (D_ij + D_ji)^2 / 4 + b (D_ij - D_ji)^2 / 4
//
// where a = (psi_i - psi_j) / (s_i - s_j) and b = (psi_i + psi_j) / (s_i + s_j). Each is the slope
// of a chord of the gradient, from s to its mirror image in s_i = s_j or in s_i = -s_j. Eigenvalues
// have U = V, and no b.

namespace sporos::detail::ad {

enum class Spectrum : std::uint8_t { singular_values, eigenvalues };

template <Spectrum Kind, class Real, int N>
SPOROS_INLINE SingularValueDecomposition<Real, N> decompose(Matrix<Real, N, N> const& m) {
  if constexpr (Kind == Spectrum::singular_values) {
    return svd(m);
  } else {
    auto const found = eigh(m);
    return {found.vectors, found.values, found.vectors};
  }
}

/// Reads lists and weights as plain numbers.
struct PlainSeed {
  static constexpr Role role = Role::constant;
  SPOROS_INLINE auto operator()(auto const& x, int /*leaf*/) const { return primal(x); }
};

/// An argument without its derivatives.
template <class X>
SPOROS_INLINE decltype(auto) frozen(X const& x) {
  if constexpr (!AdScalar<ScalarOf<X>>) {
    return x;
  } else if constexpr (OutsideView<X>) {
    return x.input().lift(PlainSeed{}, 0);
  } else {
    return primal(x);
  }
}

/// The first and second derivatives of psi at a point.
template <class Real, int N>
struct Jet {
  Vector<Real, N> gradient;
  Matrix<Real, N, N> hessian;
};

template <class Y, class Real, int N>
struct ValuedJet : Jet<Real, N> {
  Y value;
};

/// All directions go in one run, and again one by one if that meets a kink.
template <class Psi, class Real, int N, class... Constants>
SPOROS_APART_ON_HOST auto jet_at(Psi const& psi, Vector<Real, N> const& x,
                                 Constants const&... constants) {
  using S = Forward<Real, N, Jet<Real, N>>;
  auto const found = autodiff(psi, active(moving_from<S, N>(x, 0)), constants..., TapeOption<0>{});
  auto const& slopes = sporos::get<1>(found);
  auto const hessian = tabulate_matrix<N, N>(
      [&](int i, int j) -> Real { return core_of(slopes[i < j ? i : j]).tangent(i < j ? j : i); });
  auto value = primal(sporos::get<0>(found));
  return ValuedJet<decltype(value), Real, N>{{primal(slopes), hessian}, value};
}

/// The chords for `a` come first, plane by plane, and those for `b` after them.
template <Spectrum Kind, int N>
struct Mirrors {
  static constexpr int planes = Planes<N>::count;
  static constexpr int count = Kind == Spectrum::singular_values ? 2 * planes : planes;

  SPOROS_INLINE static constexpr int first(int k) { return Planes<N>::first(k % planes); }
  SPOROS_INLINE static constexpr int second(int k) { return Planes<N>::second(k % planes); }
  SPOROS_INLINE static constexpr int sign(int k) { return k < planes ? 1 : -1; }

  /// Entries (i, i), (j, j) and (i, j) for the plane of chord `k`.
  template <class Real>
  SPOROS_INLINE static Vector<Real, 3> block(Matrix<Real, N, N> const& h, int k) {
    return {h(first(k), first(k)), h(second(k), second(k)), h(first(k), second(k))};
  }

  template <class Real>
  SPOROS_INLINE static Real slope(Matrix<Real, N, N> const& hessian, int k) {
    auto const h = block(hessian, k);
    return (h[0] / 2) + (h[1] / 2) - (sign(k) * h[2]);
  }

  template <class Real>
  SPOROS_INLINE static Vector<Real, N> middle(Vector<Real, N> const& x, int k) {
    Real const mean = (x[first(k)] / 2) + (sign(k) * x[second(k)] / 2);
    return tabulate_vector<N>([&](int i) {
      return i == first(k) ? mean : i == second(k) ? sign(k) * mean : x[i];
    });
  }

  template <class Real>
  SPOROS_INLINE static Chord<Real> chord(Vector<Real, N> const& x, Jet<Real, N> const& jet, int k) {
    auto const ends = [&](Vector<Real, N> const& v) {
      return Vector<Real, 2>{v[first(k)], sign(k) * v[second(k)]};
    };
    auto const at = ends(x);
    auto const g = ends(jet.gradient);
    Real const steep = sum(abs(block(jet.hessian, k)));
    Real const reach = sum(abs(at));
    Real const size = sum(abs(g)) + (steep * reach);
    // Every symmetric function is even across the first mirror. Many have a kink in the second,
    // where a large `b` is right.
    bool const is_first = sign(k) > 0;
    Real const tie = is_first ? half_digits<Real> : 4 * rounding<Real>;
    Chord<Real> found{.rise = g[0] - g[1],
                      .run = at[0] - at[1],
                      .ends = slope(jet.hessian, k),
                      .steep = steep,
                      .size = size,
                      .doubt = is_first ? size + steep : size,
                      .tie = tie * reach};
    auto const h = block(jet.hessian, k);
    if (is_first) found.doubt_in_any_units(Kokkos::abs(h[0] - h[1]), reach);
    return found;
  }
};

/// All that the formula above needs of psi.
template <class Y, class Real, int N, int Count>
struct Expansion {
  Vector<Real, Count> slopes; ///< of the chords
  ValuedJet<Y, Real, N> jet;
};

/// Mends the slopes of the chords in the mask `short_ones`, for which it evaluates psi again. The
/// copy of `found` lies in a GPU's local memory meanwhile, which leaves psi the registers.
template <class Mirror, class Found, class Psi, class Point, class... Constants>
SPOROS_INLINE Found mended(Found found, unsigned short_ones, Psi const& psi, Point x,
                           Constants const&... constants) {
  SPOROS_NO_UNROLL
  for (int k = 0; (short_ones >> k) != 0; ++k) {
    if (((short_ones >> k) & 1U) == 0) continue;
    auto const middle = Mirror::slope(jet_at(psi, Mirror::middle(x, k), constants...).hessian, k);
    found.slopes[k] = Mirror::chord(x, found.jet, k).slope(middle).value;
  }
  return found;
}

template <Spectrum Kind, class Psi, class Real, int N, class... Constants>
SPOROS_APART_ON_HOST auto expansion_at(Psi const& psi, Vector<Real, N> const& x,
                                       Constants const&... constants) {
  using Mirror = Mirrors<Kind, N>;
  auto const jet = jet_at(psi, x, constants...);
  unsigned short_ones = 0;
  auto const slopes = tabulate_vector<Mirror::count>([&](int k) {
    Chord<Real> const chord = Mirror::chord(x, jet, k);
    short_ones |= chord.is_point() || chord.is_long() ? 0U : 1U << k;
    return chord.is_point() ? chord.ends : chord.rise / chord.run;
  });
  Expansion<decltype(jet.value), Real, N, Mirror::count> const found{slopes, jet};
  return short_ones == 0 ? found : mended<Mirror>(found, short_ones, psi, x, constants...);
}

/// How the gradient by `D` moves off the diagonal, when `D` moves by `d`.
template <int N, class T, class Real, int Count>
SPOROS_INLINE Matrix<T, N, N> off_diagonal(Matrix<T, N, N> const& d,
                                           Vector<Real, Count> const& slopes) {
  using Plane = Planes<N>;
  auto moved = tabulate_matrix<N, N>([](int /*i*/, int /*j*/) { return T(0); });
  SPOROS_UNROLL_SMALL
  for (int p = 0; p < Plane::count; ++p) {
    int const i = Plane::first(p);
    int const j = Plane::second(p);
    Vector<T, 2> const both{d(i, j), d(j, i)};
    Real const half = slopes[p] / 2;
    Vector<Real, 2> weights{half, half};
    if constexpr (Count > Plane::count)
      weights += Vector<Real, 2>{1, -1} * (slopes[Plane::count + p] / 2);
    moved(i, j) = increment(both, weights);
    moved(j, i) = increment(both, Vector<Real, 2>{weights[1], weights[0]});
  }
  return moved;
}

/// With constant arguments the whole function is one step, with a slope for each entry of `m`.
template <Spectrum Kind, class Psi, AdScalar S, int N, class... Constants>
SPOROS_INLINE auto invariant_by_matrix(Psi const& psi, Matrix<S, N, N> const& m,
                                       Constants const&... constants) {
  auto const at = decompose<Kind>(primal(m));
  if constexpr (depth<S> == 1) {
    auto const found = autodiff(psi, active(at.sigma), constants..., TapeOption<0>{});
    auto value = sporos::get<0>(found);
    return with_slopes(value, convert_entries<Promoted<S, decltype(value)>>(m),
                       from_diagonal(at.U, sporos::get<1>(found), at.V));
  } else {
    auto const found = expansion_at<Kind>(psi, at.sigma, constants...);
    auto const& jet = found.jet;
    auto const d = increments_in_frame(at.U, values_of(m), at.V);
    auto moved = off_diagonal(d, found.slopes);
    auto const diagonal = tabulate_vector<N>([&](int i) { return d(i, i); });
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N; ++i) moved(i, i) = increment(diagonal, jet.hessian.row(i));
    auto const stress = from_diagonal(at.U, jet.gradient, at.V);
    auto const operands = convert_entries<Promoted<S, decltype(jet.value)>>(m);
    return with_slopes(with_slopes(jet.value, values_of(operands), stress), operands,
                       moving_as(stress, at.U, moved, at.V));
  }
}

/// With differentiated arguments, psi is a body of its caller and the planes are a second step.
template <Spectrum Kind, class Psi, class S, int N, class... Arguments>
SPOROS_INLINE auto invariant_by_all(Psi const& psi, Matrix<S, N, N> const& m,
                                    Arguments const&... arguments) {
  using Real = Primal<S>;
  auto const at = decompose<Kind>(primal(m));
  auto const spectrum = tabulate_vector<N>([&](int i) -> S {
    [[maybe_unused]] auto const slopes = outer(at.U.column(i), at.V.column(i));
    if constexpr (depth<S> == 0) {
      return at.sigma[i];
    } else if constexpr (depth<S> == 1) {
      return with_slopes(at.sigma[i], m, slopes);
    } else {
      return with_slopes(with_slopes(at.sigma[i], values_of(m), slopes), m, slopes);
    }
  });
  auto const along_diagonal = preaccumulate(psi, spectrum, arguments...);
  if constexpr (depth<S> < 2) {
    return along_diagonal;
  } else {
    auto const slopes = expansion_at<Kind>(psi, at.sigma, frozen(arguments)...).slopes;
    auto const moved = off_diagonal(increments_in_frame(at.U, values_of(m), at.V), slopes);
    return along_diagonal +
           with_slopes(typename S::Inner(0), m, moving_as(Matrix<Real, N, N>{}, at.U, moved, at.V));
  }
}

template <Spectrum Kind, class Psi, class M, class... Arguments>
SPOROS_INLINE auto invariant(Psi const& psi, M const& m, Arguments const&... arguments) {
  small::require_decomposable<M>();
  using S = ScalarOf<M>;
  using Deepest = OutermostOf<S, ScalarOf<Arguments>...>;
  if constexpr (AdScalar<S>) require_second_order<Deepest>();
  if constexpr (!small::is_decomposable<M> || (AdScalar<S> && depth<Deepest> > 2)) {
    return Deepest{};
  } else if constexpr ((AdScalar<ScalarOf<Arguments>> || ...)) {
    return invariant_by_all<Kind>(psi, m, arguments...);
  } else if constexpr (AdScalar<S>) {
    return invariant_by_matrix<Kind>(psi, m, arguments...);
  } else {
    return ad::invoke(psi, decompose<Kind>(m).sigma, arguments...);
  }
}

} // namespace sporos::detail::ad
