// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/roots.hpp>
#include <sporos/core/detail/ad_scalar.hpp>
#include <sporos/core/detail/special_values.hpp>
#include <sporos/small/detail/expansion.hpp>
#include <sporos/small/matrix.hpp>

#include <Kokkos_Core.hpp>

// The principal axes of matrices of 2 and 3 rows, in plain numbers and without iteration. Of three
// eigenvalues, one lies well apart from the others on the scale of their spread. Its vector has a
// closed form that loses no digits, and one turn in the plane normal to it finds the other two.

namespace sporos::detail::small {

template <class T>
inline constexpr T rounding = Kokkos::Experimental::epsilon_v<T>;

template <class T>
inline constexpr T least_normal = Kokkos::Experimental::norm_min_v<T>;

/// The planes of two axes. In three dimensions plane `p` is normal to axis `p`.
template <int N>
struct Planes {
  static constexpr int count = N * (N - 1) / 2;
  SPOROS_INLINE static constexpr int first(int plane) { return N == 2 ? 0 : (plane + 1) % 3; }
  SPOROS_INLINE static constexpr int second(int plane) { return N == 2 ? 1 : (plane + 2) % 3; }
};

/// Powers of two that bring the largest entry of a matrix near 1, and back.
template <class T>
struct Scale {
  T down;
  T up;
  bool is_finite;
};

template <class T, int N>
SPOROS_INLINE Scale<T> scale_of(Matrix<T, N, N> const& m) {
  using Bits = FloatBits<T>;
  using Word = typename Bits::Word;
  constexpr Word step = Bits::sign - Bits::infinity;
  constexpr Word highest = Bits::infinity - (2 * step);
  Word exponent = step;
  SPOROS_UNROLL_SMALL
  for (int k = 0; k < N * N; ++k)
    exponent = Kokkos::max<Word>(exponent, Bits::of(m.entries[k]) & Bits::infinity);
  Word const kept = exponent < highest ? exponent : highest;
  return {Kokkos::bit_cast<T>(highest + step - kept), Kokkos::bit_cast<T>(kept),
          exponent != Bits::infinity};
}

template <class A>
SPOROS_INLINE A all_unknown() {
  return map_entries([]<class T>(T const& /*entry*/) { return ad::unknown<T>(); }, A{});
}

/// The turn by at most 45 degrees that makes {{a, b}, {b, d}} diagonal.
template <class T>
class Turn {
public:
  /// By the cosine of twice the angle, which takes no division.
  SPOROS_INLINE Turn(T a, T b, T d) {
    constexpr T tiny = sizeof(T) == 4 ? 0x1p-62 : 0x1p-510; // its square is normal
    T const half_gap = ((a - d) / 2) + Kokkos::copysign(tiny, a - d);
    T const half_inverse = inverse_root((half_gap * half_gap) + (b * b)) / 2;
    T const square = T(0.5) + (Kokkos::abs(half_gap) * half_inverse);
    T const secant = inverse_root(square);
    cosine_ = square * secant;
    sine_ = b * Kokkos::copysign(half_inverse, half_gap) * secant;
    shift_ = sine_ * secant * b;
  }

  /// Turns two axes, whose values are `a` and `d`.
  template <class Axes>
  SPOROS_INLINE void apply(Axes& axes, int i, int j) const {
    auto const turned = (axes.along[i] * cosine_) + (axes.along[j] * sine_);
    axes.along[j] = (axes.along[j] * cosine_) - (axes.along[i] * sine_);
    axes.along[i] = turned;
    axes.values[i] += shift_;
    axes.values[j] -= shift_;
  }

private:
  T cosine_;
  T sine_;
  T shift_;
};

/// Vectors, and a number for each.
template <class T, int N>
struct Axes {
  Vector<T, N> along[N];
  Vector<T, N> values;

  [[nodiscard]] SPOROS_INLINE Matrix<T, N, N> as_columns() const {
    return tabulate_matrix<N, N>([&](int i, int j) { return along[j][i]; });
  }

  /// Takes the last roundings out of lengths that are 1.
  SPOROS_INLINE void polish() {
    SPOROS_UNROLL_SMALL
    for (int j = 0; j < N; ++j) along[j] += along[j] * ((1 - squared_norm(along[j])) / 2);
  }

  /// It keeps the orientation, and the order of equal values.
  template <bool Ascending>
  SPOROS_INLINE void sort() {
    SPOROS_UNROLL_SMALL
    for (int step = 0; step < Planes<N>::count; ++step) {
      int const i = step % 2;
      Axes const old = *this;
      bool const swaps = Ascending ? values[i] > values[i + 1] : values[i] < values[i + 1];
      values[i] = swaps ? old.values[i + 1] : old.values[i];
      values[i + 1] = swaps ? old.values[i] : old.values[i + 1];
      along[i] = where(swaps, old.along[i + 1], old.along[i]);
      along[i + 1] = where(swaps, -old.along[i], old.along[i + 1]);
    }
  }
};

/// Some vector normal to `x`, at least 0.7 times as long.
template <class T>
SPOROS_INLINE Vector<T, 3> normal_to(Vector<T, 3> const& x) {
  return where(Kokkos::abs(x[2]) > Kokkos::abs(x[0]), Vector<T, 3>{0, -x[2], x[1]},
               Vector<T, 3>{-x[1], x[0], 0});
}

/// The largest root of x^3 - 3 x = c, for c from 0 to 2: Chebyshev's interpolant, and one of
/// Newton's steps, for which the slope of that interpolant serves.
template <class T>
SPOROS_INLINE T largest_root(T c) {
  constexpr double coefficients[] = {-1.97559973625e-7, 2.66726363188e-6,   -1.70378117078e-5,
                                     7.10832009116e-5,  -0.000230688679416, 0.000669108875317,
                                     -0.00194235398639, 0.00617126091884,   -0.0240560653391,
                                     0.166666657042,    1.73205080765};
  T x = static_cast<T>(coefficients[0]);
  T slope = x;
  SPOROS_UNROLL_SMALL
  for (int k = 1; k < 11; ++k) {
    if (k > 1) slope = (slope * c) + x;
    x = (x * c) + static_cast<T>(coefficients[k]);
  }
  return x - (((x * ((x * x) - 3)) - c) * slope);
}

/// A rotation. In three dimensions its first axis is the eigenvector of the symmetric `s` whose
/// value lies farthest from the mean.
template <class T, int N>
SPOROS_INLINE Axes<T, N> outlying_axis(Matrix<T, N, N> const& s) {
  if constexpr (N == 2) {
    return {{{1, 0}, {0, 1}}, {}};
  } else {
    // By differences, the deviator has no trace even if it is as small as the roundings of `s`.
    T const first = ((s(0, 0) - s(1, 1)) + (s(0, 0) - s(2, 2))) * (T(1) / 3);
    T const second = ((s(1, 1) - s(0, 0)) + (s(1, 1) - s(2, 2))) * (T(1) / 3);
    Vector<T, 3> d{first, second, -first - second};
    Vector<T, 3> off{s(1, 2), s(0, 2), s(0, 1)};
    T const unit = inverse_root((squared_norm(d) * (T(1) / 6)) + (squared_norm(off) * (T(1) / 3)) +
                                least_normal<T>);
    d *= unit;
    off *= unit;
    T const det =
        (d[0] * d[1] * d[2]) + (2 * off[0] * off[1] * off[2]) - dot(d, hadamard(off, off));
    T const value = Kokkos::copysign(largest_root(Kokkos::abs(det)), det);
    d -= Vector<T, 3>{value, value, value};

    // Each column of the adjugate is a multiple of the vector. This takes the longest.
    Vector<T, 3> const minors{(d[1] * d[2]) - (off[0] * off[0]), (d[0] * d[2]) - (off[1] * off[1]),
                              (d[0] * d[1]) - (off[2] * off[2])};
    Vector<T, 3> const mixed{(off[1] * off[2]) - (d[0] * off[0]),
                             (off[0] * off[2]) - (d[1] * off[1]),
                             (off[0] * off[1]) - (d[2] * off[2])};
    auto const axis =
        where(minors[0] >= minors[1] && minors[0] >= minors[2],
              Vector<T, 3>{minors[0], mixed[2], mixed[1]},
              where(minors[1] >= minors[2], Vector<T, 3>{mixed[2], minors[1], mixed[0]},
                    Vector<T, 3>{mixed[1], mixed[0], minors[2]}));
    auto const across = normal_to(axis);
    auto const x = axis * inverse_root(squared_norm(axis));
    auto const y = across * inverse_root(squared_norm(across));
    return {{x, y, cross(x, y)}, {}};
  }
}

/// The left singular vectors of `m`, descending. Squaring `m` spoils only the small singular values
/// beside a large outlier, so the turn comes from `m` itself, as in Hestenes's method.
template <class T, int N>
SPOROS_INLINE Axes<T, N> left_axes(Matrix<T, N, N> const& m) {
  Axes<T, N> axes = outlying_axis(m * transpose(m));
  SPOROS_UNROLL_SMALL
  for (int j = 0; j < N; ++j) axes.values[j] = squared_norm(axes.along[j] * m);
  T const overlap = dot(axes.along[N - 2] * m, axes.along[N - 1] * m);
  Turn<T>(axes.values[N - 2], overlap, axes.values[N - 1]).apply(axes, N - 2, N - 1);
  axes.polish();
  axes.template sort<false>();
  return axes;
}

/// Makes `x` a unit vector normal to `unit`, and returns the length of its part in that direction.
template <class T>
SPOROS_INLINE T make_normal_to(Vector<T, 3> const& unit, Vector<T, 3>& x) {
  T const along = dot(unit, x);
  x -= unit * along;
  T square = squared_norm(x);
  bool has_part = true;
  if (square <= (along * along) + least_normal<T>) { // what is left may be rounding
    T const again = dot(unit, x);
    x -= unit * again;
    has_part = squared_norm(x) > (again * again) + least_normal<T>;
    if (!has_part) x = normal_to(unit);
    square = squared_norm(x);
  }
  T const inverse = inverse_root(square);
  x *= inverse;
  return has_part ? square * inverse : 0;
}

/// Turns all vectors but the last into the columns of a rotation, which the last completes. Their
/// values become their lengths, after Gram and Schmidt.
template <class T, int N>
SPOROS_INLINE void make_rotation(Axes<T, N>& axes) {
  Vector<T, N>& first = axes.along[0];
  T const square = squared_norm(first);
  bool const has_length = square > least_normal<T>;
  T const inverse = inverse_root(has_length ? square : T(1));
  first = where(has_length, first * inverse, Vector<T, N>{1});
  axes.values[0] = square * inverse;
  if constexpr (N == 2) {
    axes.along[1] = {-first[1], first[0]};
  } else {
    axes.values[1] = make_normal_to(first, axes.along[1]);
    axes.along[2] = cross(first, axes.along[1]);
  }
}

/// The right singular vectors and the singular values of `m`, from the `left` vectors.
template <class T, int N>
SPOROS_INLINE Axes<T, N> right_axes(Matrix<T, N, N> const& m, Axes<T, N> const& left) {
  Axes<T, N> right{};
  SPOROS_UNROLL_SMALL
  for (int j = 0; j < N - 1; ++j) right.along[j] = left.along[j] * m;
  make_rotation(right);
  right.values[N - 1] = dot(left.along[N - 1], m * right.along[N - 1]);
  if (Kokkos::abs(right.values[N - 1]) < rounding<T>) { // its sign may be that of a rounding
    T const sign = expand<Wanted::det>(m).det;
    if (sign != 0) right.values[N - 1] = Kokkos::copysign(right.values[N - 1], sign);
  }
  SPOROS_UNROLL_SMALL
  for (int j = 1; j < N; ++j) { // rounding may have spoilt the order of equal ones
    if (Kokkos::abs(right.values[j]) > right.values[j - 1])
      right.values[j] = Kokkos::copysign(right.values[j - 1], right.values[j]);
  }
  return right;
}

/// The eigenvectors and eigenvalues of the symmetric part of `m`, ascending.
template <class T, int N>
SPOROS_INLINE Axes<T, N> principal_axes(Matrix<T, N, N> const& m) {
  Matrix<T, N, N> const s = (m + transpose(m)) / 2;
  Axes<T, N> axes = outlying_axis(s);
  axes.polish();
  SPOROS_UNROLL_SMALL
  for (int j = 0; j < N; ++j) axes.values[j] = dot(axes.along[j], s * axes.along[j]);
  T const off = dot(axes.along[N - 2], s * axes.along[N - 1]);
  Turn<T>(axes.values[N - 2], off, axes.values[N - 1]).apply(axes, N - 2, N - 1);
  axes.polish();
  axes.template sort<true>();
  return axes;
}

/// Whether `X` is a matrix that these functions and those built on them take.
template <class X>
inline constexpr bool is_decomposable = false;

template <Number T, int N>
inline constexpr bool is_decomposable<Matrix<T, N, N>> =
    (N == 2 || N == 3) && Binary32Or64<Primal<T>>;

template <class X>
SPOROS_INLINE constexpr void require_decomposable() {
  static_assert(is_decomposable<X>, "sporos: rotations, singular values and eigenvalues are for a "
                                    "Matrix of 2 x 2 or 3 x 3 float or double");
}

} // namespace sporos::detail::small
