// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail::sparse {

/// Removes the negative part of each of `count` symmetric matrices, of which the upper triangle is
/// read and written. A thread diagonalises one by Jacobi rotations, in memory that is interleaved
/// with that of its neighbours on a GPU.
template <class Real>
struct RemoveNegativePart {
  Real* matrices;
  double* work; ///< two matrices for each
  int size;
  Index matrix_stride;
  Index entry_stride;

  /// Convergence is quadratic; this ends only the work on a matrix that holds NaN.
  static constexpr int most_sweeps = 30;

  KOKKOS_FUNCTION void operator()(Index which) const {
    Real* const given = matrices + (which * size * size);
    Square const a{work + (which * matrix_stride), size, entry_stride};
    Square const vectors{&a(size, 0), size, entry_stride};
    double largest = 0;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        a(i, j) = given[(Kokkos::min(i, j) * size) + Kokkos::max(i, j)];
        vectors(i, j) = i == j ? 1 : 0;
        largest = Kokkos::fmax(largest, Kokkos::abs(a(i, j)));
      }
    }
    double const negligible = largest * Kokkos::Experimental::epsilon_v<double>;
    for (int sweep = 0; sweep < most_sweeps && rotate_all(a, vectors, negligible);) ++sweep;

    for (int i = 0; i < size; ++i) {
      for (int j = i; j < size; ++j) {
        double negative = 0;
        for (int k = 0; k < size; ++k) {
          if (a(k, k) < 0) negative += a(k, k) * vectors(k, i) * vectors(k, j);
        }
        given[(i * size) + j] = static_cast<Real>(given[(i * size) + j] - negative);
      }
    }
  }

private:
  struct Square {
    double* entries;
    int size;
    Index stride;

    KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) const {
      return entries[((i * size) + j) * stride];
    }

    /// Entry (i, j) of a symmetric matrix, which is kept above the diagonal.
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double& upper(int i, int j) const {
      return (*this)(Kokkos::min(i, j), Kokkos::max(i, j));
    }
  };

  /// Returns whether any entry needed a rotation.
  [[nodiscard]] KOKKOS_FUNCTION bool rotate_all(Square const& a, Square const& vectors,
                                                double negligible) const {
    bool rotated = false;
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        if (!(Kokkos::abs(a(p, q)) > negligible)) continue;
        rotate(a, vectors, p, q);
        rotated = true;
      }
    }
    return rotated;
  }

  KOKKOS_FUNCTION void rotate(Square const& a, Square const& vectors, int p, int q) const {
    double const ratio = (a(q, q) - a(p, p)) / (2 * a(p, q));
    double const tangent =
        Kokkos::copysign(1.0, ratio) / (Kokkos::abs(ratio) + Kokkos::sqrt(1 + (ratio * ratio)));
    double const cosine = 1 / Kokkos::sqrt(1 + (tangent * tangent));
    double const sine = tangent * cosine;
    auto const turn = [&](double& x, double& y) {
      double const old = x;
      x = (cosine * old) - (sine * y);
      y = (sine * old) + (cosine * y);
    };
    a(p, p) -= tangent * a(p, q);
    a(q, q) += tangent * a(p, q);
    a(p, q) = 0;
    for (int k = 0; k < size; ++k) {
      if (k != p && k != q) turn(a.upper(k, p), a.upper(k, q));
      turn(vectors(p, k), vectors(q, k));
    }
  }
};

} // namespace sporos::detail::sparse
