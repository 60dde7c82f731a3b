// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/detail/wide_range.hpp>
#include <sporos/small/matrix.hpp>

#include <cstdint>
#include <limits>

// Determinants, cofactors and inverses as polynomials of the entries. Where a product in them could
// leave the range of the type, they are evaluated again in `WideRange`.

namespace sporos::detail {

/// The most rows for which a matrix of floating-point numbers is expanded.
inline constexpr int largest_expanded = 4;

enum class Wanted : std::uint8_t { det, cofactors, det_and_cofactors, inverse };

/// Only what was `Wanted` counts. `matrix` is the cofactors or the inverse.
template <class T, int N>
struct DetAndMatrix {
  T det;
  Matrix<T, N, N> matrix;
};

template <class T, int N>
SPOROS_INLINE constexpr auto minor_of(Matrix<T, N, N> const& m, int row, int column) {
  return tabulate_matrix<N - 1, N - 1>(
      [&](int i, int j) { return m(i < row ? i : i + 1, j < column ? j : j + 1); });
}

/// Bird's recurrence, for entries that cannot be divided.
template <class T, int N>
KOKKOS_FUNCTION constexpr T det_without_division(Matrix<T, N, N> const& m) {
  Matrix<T, N, N> power = m;
  for (int step = 1; step < N; ++step) {
    Matrix<T, N, N> upper{};
    T below(0);
    for (int i = N - 1; i >= 0; --i) {
      upper(i, i) = -below;
      below += power(i, i);
      for (int j = i + 1; j < N; ++j) upper(i, j) = power(i, j);
    }
    power = upper * m;
  }
  return N % 2 == 1 ? power(0, 0) : -power(0, 0);
}

template <class T, int N>
SPOROS_INLINE constexpr T polynomial_det(Matrix<T, N, N> const& m) {
  if constexpr (N == 1) {
    return m(0, 0);
  } else if constexpr (N == 2) {
    return cross(m.row(0), m.row(1));
  } else if constexpr (N <= largest_expanded) {
    auto const term = [&](int j) { return m(0, j) * polynomial_det(minor_of(m, 0, j)); };
    T const three = term(0) - term(1) + term(2);
    if constexpr (N == 3) {
      return three;
    } else {
      return three - term(3);
    }
  } else {
    return det_without_division(m);
  }
}

template <Wanted What, class T, int N>
SPOROS_INLINE constexpr DetAndMatrix<T, N> expand(Matrix<T, N, N> const& m) {
  DetAndMatrix<T, N> found{};
  if constexpr (What != Wanted::cofactors) found.det = polynomial_det(m);
  if constexpr (What != Wanted::det && N == 1) {
    found.matrix(0, 0) = T(1);
  } else if constexpr (What != Wanted::det) {
    found.matrix = tabulate_matrix<N, N>([&](int i, int j) -> T {
      T const value = polynomial_det(minor_of(m, i, j));
      return (i + j) % 2 == 0 ? value : -value;
    });
  }
  if constexpr (What == Wanted::inverse)
    found.matrix = transpose(found.matrix) * (T(1) / found.det);
  return found;
}

/// For a `row` and a `column` that are not constants. It selects among the entries, since a
/// subscript would move all of a kernel's matrix from registers to memory.
template <class T, int N>
SPOROS_INLINE constexpr auto wide_cofactor(Matrix<T, N, N> const& m, int row, int column) {
  using Wide = WideRange<AtLeastDouble<T>>;
  auto const either = [](bool takes_first, T first, T second) {
    return takes_first ? first : second;
  };
  Wide const value = polynomial_det(tabulate_matrix<N - 1, N - 1>([&](int i, int j) {
    return Wide(either(i < row, either(j < column, m(i, j), m(i, j + 1)),
                       either(j < column, m(i + 1, j), m(i + 1, j + 1))));
  }));
  return (row + column) % 2 == 0 ? value : -value;
}

/// As `expand`. A GPU takes one cofactor at a time, so that this needs few registers.
template <Wanted What, class T, int N>
SPOROS_SELDOM constexpr DetAndMatrix<T, N> expand_in_wide_range(Matrix<T, N, N> m) {
  using Wide = WideRange<AtLeastDouble<T>>;
  DetAndMatrix<T, N> found{};
  Wide det(0.0);
  if constexpr (What != Wanted::cofactors) {
    SPOROS_NO_UNROLL
    for (int j = 0; j < N; ++j) {
      T entry = m(0, 0);
      SPOROS_UNROLL
      for (int k = 1; k < N; ++k) entry = k == j ? T(m(0, k)) : T(entry);
      det += Wide(entry) * wide_cofactor(m, 0, j);
    }
    if constexpr (What != Wanted::inverse) found.det = det.template as<T>();
  }
  if constexpr (What != Wanted::det) {
    SPOROS_NO_UNROLL
    for (int at = 0; at < N * N; ++at) {
      Wide const entry = What == Wanted::inverse ? wide_cofactor(m, at % N, at / N) / det
                                                 : wide_cofactor(m, at / N, at % N);
      SPOROS_UNROLL
      for (int k = 1; k < N * N; ++k) found.matrix.entries[k - 1] = found.matrix.entries[k];
      found.matrix.entries[(N * N) - 1] = entry.template as<T>();
    }
  }
  return found;
}

/// The sizes at which the polynomials of an `N` x `N` matrix stay in the range of `Real`.
template <class Real, int N>
struct SafeSizes {
  using Limits = std::numeric_limits<Real>;

  /// A product of `N` entries between 2^-exponent and 2^exponent has room to spare.
  static constexpr int exponent = Limits::max_exponent / (N + 1);
  static constexpr auto least_entry = static_cast<Real>(power_of_two(-exponent));
  static constexpr auto most_squared_norm = static_cast<Real>(power_of_two(2 * exponent));

  /// From here on, a product of two entries that underflows is lost in the rounding of the sum.
  static constexpr auto least_det = static_cast<Real>(
      power_of_two(Limits::min_exponent + Limits::digits + 4 + ((N - 2) * exponent)));
};

/// Whether `expand`, which gave `det`, lost nothing to overflow or underflow.
template <Wanted What, class T, int N>
SPOROS_INLINE constexpr bool has_stayed_in_range(Matrix<T, N, N> const& m, T const& det) {
  using Safe = SafeSizes<decltype(magnitude(det)), N>;
  auto const has_no_tiny_entry = [&] {
    bool found = false;
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N * N; ++k)
      found |= magnitude(m.entries[k]) < Safe::least_entry && m.entries[k] != T(0);
    return !found;
  };
  bool const is_bounded = squared_norm(m) <= Safe::most_squared_norm;
  if constexpr (What == Wanted::inverse) {
    return is_bounded && magnitude(det) >= Safe::least_det && has_no_tiny_entry();
  } else if constexpr (N == largest_expanded) {
    return is_bounded && has_no_tiny_entry();
  } else if constexpr (What == Wanted::cofactors) {
    return is_bounded;
  } else {
    return is_bounded && magnitude(det) >= Safe::least_det;
  }
}

/// Whether `expand` needs no check. The cofactors of 3 rows can fail only by an overflow, which
/// shows. In `double` a GPU leaves it at that: a branch would make it compute them all early, which
/// takes a neo-Hookean kernel from 74 registers to 86.
template <Wanted What, class T, int N>
inline constexpr bool is_unchecked =
    N == 1 || (!Complex<T> && sizeof(T) > sizeof(double)) ||
    (What == Wanted::cofactors && (N == 2 || (N == 3 && on_device && std::same_as<T, double>)));

/// As `expand`, but right wherever the result is in range.
template <Wanted What, Floating T, int N>
SPOROS_INLINE constexpr DetAndMatrix<T, N> expand_at_any_scale(Matrix<T, N, N> const& m) {
  if constexpr (is_unchecked<What, T, N>) {
    return expand<What>(m);
  } else if constexpr (What == Wanted::det_and_cofactors && is_unchecked<Wanted::cofactors, T, N>) {
    return {expand_at_any_scale<Wanted::det>(m).det, expand<Wanted::cofactors>(m).matrix};
  } else {
    // An overflow is an error in a constant expression, and half precision has next to no range.
    if constexpr (!HalfPrecision<T>) {
      if (!__builtin_is_constant_evaluated()) {
        DetAndMatrix<T, N> const found = expand<What>(m);
        if (has_stayed_in_range<What>(m, found.det)) [[likely]]
          return found;
      }
    }
    // Copies keep the usual way's numbers out of the memory that the call sees.
    DetAndMatrix<T, N> const wide = expand_in_wide_range<What>(convert_entries<T>(m));
    return {wide.det, convert_entries<T>(wide.matrix)};
  }
}

} // namespace sporos::detail
