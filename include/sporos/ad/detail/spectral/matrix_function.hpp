// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/derivatives.hpp>
#include <sporos/ad/detail/spectral/chord.hpp>
#include <sporos/ad/detail/spectral/increments.hpp>

// f of a symmetric matrix Q diag(x) Q^T, by the formulas of Daleckii and Krein. With D = Q^T dS Q,
// entry (i, j) of the result in that frame moves, to second order, by
//
//     f[x_i, x_j] D_ij + the sum over k of f[x_i, x_k, x_j] D_ik D_kj
//
// where the brackets are divided differences.

namespace sporos::detail::ad {

/// The entries of a symmetric matrix: the diagonal, and then one for each plane.
template <int N>
struct Triangle {
  static constexpr int count = N + Planes<N>::count;

  SPOROS_INLINE static constexpr int row(int k) { return k < N ? k : Planes<N>::first(k - N); }
  SPOROS_INLINE static constexpr int column(int k) { return k < N ? k : Planes<N>::second(k - N); }
  SPOROS_INLINE static constexpr int at(int i, int j) {
    return i == j ? i : N == 2 ? 2 : 6 - i - j;
  }

  template <class T>
  SPOROS_INLINE static Matrix<T, N, N> whole(Vector<T, count> const& entries) {
    return tabulate_matrix<N, N>([&](int i, int j) { return entries[at(i, j)]; });
  }
};

/// f and its first `Order` derivatives at `x`.
template <int Order, class F, class Real>
SPOROS_INLINE Vector<Real, 3> derivatives_at(F const& f, Real x) {
  if constexpr (Order == 1) {
    auto const found = autodiff(f, active(x), TapeOption<0>{});
    return {static_cast<Real>(sporos::get<0>(found)), sporos::get<1>(found), 0};
  } else {
    using S = Forward<Real, 1, Triangle<2>>;
    auto const found = autodiff(f, active(moving_from<S, 1>(x, 0)), TapeOption<0>{});
    auto const& slope = sporos::get<1>(found);
    return {static_cast<Real>(primal(sporos::get<0>(found))), primal(slope),
            core_of(slope).tangent(0)};
  }
}

/// The divided differences of f at ascending points, up to `Order`.
template <class Real, int N, int Order>
class Differences {
  using Entries = Triangle<N>;

public:
  template <class F>
  SPOROS_APART_ON_HOST Differences(F const& f, Vector<Real, N> const& x) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < Entries::count; ++k) {
      Real const middle = (x[Entries::row(k)] / 2) + (x[Entries::column(k)] / 2);
      jets_[k] = derivatives_at<Order>(f, k < N ? x[k] : middle);
    }
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < Entries::count; ++k) first_[k] = find_first(x, k);
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < (Order > 1 ? N * N : 0); ++k)
      second_[k] = find_second(x, k / N, k / N, k % N);
    if constexpr (Order > 1 && N == 3) of_all_ = find_second(x, 0, 1, 2);
  }

  [[nodiscard]] SPOROS_INLINE Real operator()(int i) const { return jets_[i][0]; }

  [[nodiscard]] SPOROS_INLINE Real operator()(int i, int j) const {
    return first_[Entries::at(i, j)].value;
  }

  [[nodiscard]] SPOROS_INLINE Real operator()(int i, int j, int k) const {
    if (i == j) return second_[(i * N) + k];
    if (i == k || j == k) return second_[(k * N) + i + j - k];
    return of_all_;
  }

private:
  using Slope = typename Chord<Real>::Slope;

  [[nodiscard]] SPOROS_INLINE Slope find_first(Vector<Real, N> const& x, int k) const {
    int const i = Entries::row(k);
    int const j = Entries::column(k);
    Real const slope = jets_[k][1];
    if (i == j) return {slope, Kokkos::abs(slope), Kokkos::abs(slope)};
    return chord_between(x[i], x[j], {jets_[i][0], jets_[j][0]}, {jets_[i][1], jets_[j][1]})
        .slope(slope);
  }

  /// It is half the mean of f'' over a triangle, which the middles of the sides give.
  [[nodiscard]] SPOROS_INLINE Real find_second(Vector<Real, N> const& x, int i, int j,
                                               int k) const {
    int const low = Kokkos::min(i, Kokkos::min(j, k));
    int const high = Kokkos::max(i, Kokkos::max(j, k));
    int const middle = i + j + k - low - high;
    if (low == high) return jets_[low][2] / 2;
    int const left = Entries::at(low, middle);
    int const right = Entries::at(middle, high);
    Vector<Real, 2> const slopes{jets_[low][2] / 2, jets_[high][2] / 2};
    Chord<Real> chord =
        chord_between(x[low], x[high], {first_[left].value, first_[right].value}, slopes);
    chord.ends = (jets_[low][2] + jets_[middle][2] + jets_[high][2]) / 6;
    chord.size += first_[left].size + first_[right].size;
    chord.doubt += first_[left].doubt + first_[right].doubt;
    if (has_kink(x, low, high)) chord.doubt = chord.size;
    Real const sides = (jets_[left][2] + jets_[right][2] + jets_[Entries::at(low, high)][2]) / 6;
    return chord.slope(sides, 1).value;
  }

  /// Whether f' changes by far more than f'' and rounding explain. No sample of f'' shows that.
  [[nodiscard]] SPOROS_INLINE bool has_kink(Vector<Real, N> const& x, int low, int high) const {
    auto const most = abs(jets_[low]) + abs(jets_[high]) + abs(jets_[Entries::at(low, high)]);
    return Kokkos::abs(jets_[high][1] - jets_[low][1]) >
           (4 * most[2] * (x[high] - x[low])) +
               (1024 * small::rounding<Real> * (most[1] + most[2]));
  }

  Vector<Real, 3> jets_[Entries::count]; ///< at the points, and half way between each two
  Slope first_[Entries::count];
  Real second_[N * N]{}; ///< of one point twice, and another
  Real of_all_ = 0;
};

/// The triangle of `q * m * transpose(q)`, as a matrix that takes that of `m`.
template <class Real, int N>
SPOROS_INLINE auto congruence(Matrix<Real, N, N> const& q) {
  using Entries = Triangle<N>;
  return tabulate_matrix<Entries::count, Entries::count>([&](int to, int from) -> Real {
    int const i = Entries::row(to);
    int const j = Entries::column(to);
    int const a = Entries::row(from);
    int const b = Entries::column(from);
    return a == b ? q(i, a) * q(j, a) : (q(i, a) * q(j, b)) + (q(i, b) * q(j, a));
  });
}

/// How the derivative along `d` moves when the matrix moves by `e`. All are in the frame.
template <int N, class Real, class T, int Count>
SPOROS_INLINE Vector<T, Count> second_order(Differences<Real, N, 2> const& f,
                                            Vector<Real, Count> const& d,
                                            Vector<T, Count> const& e) {
  using Entries = Triangle<N>;
  return tabulate_vector<Count>([&](int entry) {
    int const ends[] = {Entries::row(entry), Entries::column(entry)};
    return increment(
        tabulate_vector<2 * N>([&](int k) { return e[Entries::at(ends[k / N], k % N)]; }),
        tabulate_vector<2 * N>([&](int k) {
          return f(ends[0], k % N, ends[1]) * d[Entries::at(ends[1 - (k / N)], k % N)];
        }));
  });
}

/// Each entry of the result is one step from the triangle of `m`, which keeps a tape short.
template <class F, AdScalar S, int N>
SPOROS_INLINE Matrix<S, N, N> moving_function(F const& f, Matrix<S, N, N> const& m) {
  using Real = Primal<S>;
  using Entries = Triangle<N>;
  constexpr int count = Entries::count;
  auto const at = eigh(primal(m));
  Differences<Real, N, depth<S>> const differences(f, at.values);
  auto const operands = tabulate_vector<count>([&](int k) -> S {
    if (k < N) return m(k, k);
    return (m(Entries::row(k), Entries::column(k)) + m(Entries::column(k), Entries::row(k))) / 2;
  });
  auto const into_frame = congruence(transpose(at.vectors));
  auto const out_of_frame = congruence(at.vectors);
  auto const slopes = out_of_frame * tabulate_matrix<count, count>([&](int k, int by) {
                        return differences(Entries::row(k), Entries::column(k)) * into_frame(k, by);
                      });
  auto const values = from_diagonal(
      at.vectors, tabulate_vector<N>([&](int i) { return differences(i); }), at.vectors);
  auto const value = [&](int k) { return values(Entries::row(k), Entries::column(k)); };
  if constexpr (depth<S> == 1) {
    return Entries::whole(tabulate_vector<count>(
        [&](int k) { return with_slopes(value(k), operands, slopes.row(k)); }));
  } else {
    auto const inner = values_of(operands);
    auto const e =
        tabulate_vector<count>([&](int k) { return increment(inner, into_frame.row(k)); });
    auto const moved = tabulate_vector<count>(
        [&](int by) { return second_order(differences, into_frame.column(by), e); });
    return Entries::whole(tabulate_vector<count>([&](int k) {
      return with_slopes(with_slopes(value(k), inner, slopes.row(k)), operands,
                         tabulate_vector<count>([&](int by) {
                           return with_slopes(slopes(k, by), moved[by], out_of_frame.row(k));
                         }));
    }));
  }
}

template <class F, class S, int N>
SPOROS_INLINE Matrix<S, N, N> function_of_matrix(F const& f, Matrix<S, N, N> const& m) {
  using Y = decltype(ad::invoke(f, std::declval<Primal<S> const&>()));
  constexpr bool is_real = std::is_arithmetic_v<Y>;
  static_assert(is_real, "sporos::matrix_function needs a function from a real number to a real "
                         "number, which has captured nothing that is differentiated");
  require_second_order<S>();
  if constexpr (!is_real || depth<S> > 2) {
    return m;
  } else if constexpr (AdScalar<S>) {
    return moving_function(f, m);
  } else {
    using Entries = Triangle<N>;
    auto const at = eigh(m);
    auto const values = from_diagonal(
        at.vectors, map_entries([&](S x) { return static_cast<S>(ad::invoke(f, x)); }, at.values),
        at.vectors);
    return Entries::whole(tabulate_vector<Entries::count>(
        [&](int k) { return values(Entries::row(k), Entries::column(k)); }));
  }
}

template <class Rule>
struct ByRule {
  template <class T>
  SPOROS_INLINE T operator()(T const& x) const {
    return apply_rule<Rule>(x);
  }
};

/// An eigenvalue that is negative only by rounding counts as 0.
template <class Real>
struct RootOfEigenvalue {
  Real noise;

  template <class T>
  SPOROS_INLINE T operator()(T const& x) const {
    Real const value = primal(x);
    return apply_rule<rule::Sqrt>(x - (value < 0 && value >= -noise ? value : Real(0)));
  }
};

} // namespace sporos::detail::ad
