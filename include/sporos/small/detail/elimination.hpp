// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/detail/balance.hpp>
#include <sporos/small/detail/expansion.hpp>
#include <sporos/small/detail/wide_range.hpp>

// Determinants, cofactors and inverses of matrices that are too large to expand: Gaussian
// elimination with partial pivoting, on a balanced matrix. The cofactors come from the triangular
// factors without a division, and so hold at every rank.

namespace sporos::detail {

/// `L U` of a matrix with its rows in another order. `Work` is a number or a `WideRange`.
template <class Fraction, class Work, int N>
class Factors {
  using Wide = WideRange<Fraction>;

public:
  KOKKOS_FUNCTION constexpr Factors(Matrix<Wide, N, N> const& m, Balance<N> const& balance)
      : balance_(balance) {
    for (int i = 0; i < N; ++i) {
      int const row = rows_[i] = balance.row_at(i);
      for (int j = 0; j < N; ++j) a_(i, j) = m(row, j).template as<Work>(-balance.scale(row, j));
      scale_ += balance.scale(row, i);
    }
    for (int k = 0; k + 1 < N; ++k) eliminate_below(k);
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < i; ++j) is_odd_ = is_odd_ != (rows_[j] > rows_[i]);
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION constexpr bool has_pivot_below(int exponent) const {
    bool found = false;
    for (int k = 0; k < N; ++k) {
      Wide const pivot = widened(a_(k, k));
      found |= !pivot.is_zero() && pivot.exponent() < exponent;
    }
    return found;
  }

  template <Wanted What, class T>
  [[nodiscard]] KOKKOS_FUNCTION constexpr DetAndMatrix<T, N> solve() const {
    DetAndMatrix<T, N> found{};
    if constexpr (What == Wanted::det || What == Wanted::det_and_cofactors) {
      Work product = a_(0, 0);
      for (int k = 1; k < N; ++k) product = product * a_(k, k);
      found.det = widened(is_odd_ ? -product : product).template as<T>(scale_);
    }
    if constexpr (What != Wanted::det) {
      constexpr bool inverts = What == Wanted::inverse;
      Matrix<Work, N, N> x = inverts ? inverse_of_upper() : adjugate_of_upper();
      divide_by_lower(x);
      bool const negates = !inverts && is_odd_;
      auto const scale = inverts ? 0 : scale_;
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j < N; ++j) {
          Wide const entry = widened(negates ? -x(i, j) : x(i, j));
          (inverts ? found.matrix(i, rows_[j]) : found.matrix(rows_[j], i)) =
              entry.template as<T>(scale - balance_.scale(rows_[j], i));
        }
      }
    }
    return found;
  }

private:
  SPOROS_INLINE static constexpr Wide widened(Fraction const& x) { return Wide(x); }
  SPOROS_INLINE static constexpr Wide widened(Wide const& x) { return x; }

  SPOROS_INLINE static constexpr bool exceeds(Work const& x, Work const& y) {
    if constexpr (std::same_as<Work, Wide>) {
      return x.exceeds(y);
    } else {
      return magnitude(x) > magnitude(y);
    }
  }

  /// The diagonal counts twice, which keeps the zeros of a triangular matrix exact.
  KOKKOS_FUNCTION constexpr void eliminate_below(int k) {
    int pivot = k;
    for (int i = k + 1; i < N; ++i) {
      if (exceeds(a_(i, k), pivot == k ? a_(k, k) + a_(k, k) : a_(pivot, k))) pivot = i;
    }
    if (pivot != k) {
      auto const exchange = [](auto& x, auto& y) {
        auto const kept = x;
        x = y;
        y = kept;
      };
      for (int j = 0; j < N; ++j) exchange(a_(k, j), a_(pivot, j));
      exchange(rows_[k], rows_[pivot]);
    }
    bool const is_empty = widened(a_(k, k)).is_zero();
    for (int i = k + 1; i < N; ++i) {
      Work const factor = a_(i, k) = is_empty ? a_(i, k) : a_(i, k) / a_(k, k);
      for (int j = k + 1; j < N; ++j) a_(i, j) = a_(i, j) - (factor * a_(k, j));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION constexpr Matrix<Work, N, N> inverse_of_upper() const {
    Matrix<Work, N, N> x{};
    for (int i = N - 1; i >= 0; --i) {
      for (int j = 0; j < N; ++j) {
        Work sum(i == j ? 1.0 : 0.0);
        for (int k = i + 1; k <= j; ++k) sum = sum - (a_(i, k) * x(k, j));
        x(i, j) = j < i ? sum : sum / a_(i, i);
      }
    }
    return x;
  }

  /// Entry (i, j) of the inverse times pivots i to j is a polynomial, which Horner's rule gives.
  /// The other pivots complete the determinant.
  [[nodiscard]] KOKKOS_FUNCTION constexpr Matrix<Work, N, N> adjugate_of_upper() const {
    Matrix<Work, N, N> x{};
    Work after(1.0);
    for (int j = N - 1; j >= 0; --j) {
      for (int i = N - 1; i >= 0; --i) {
        Work sum(0.0);
        for (int k = j; k > i; --k) sum = (sum * a_(k, k)) - (a_(i, k) * x(k, j));
        x(i, j) = i == j ? after : sum;
      }
      Work before(1.0);
      for (int i = 1; i <= j; ++i) x(i, j) = x(i, j) * (before = before * a_(i - 1, i - 1));
      after = after * a_(j, j);
    }
    return x;
  }

  /// Multiplies `x` from the right by the inverse of `L`.
  KOKKOS_FUNCTION constexpr void divide_by_lower(Matrix<Work, N, N>& x) const {
    for (int j = N - 2; j >= 0; --j) {
      for (int k = j + 1; k < N; ++k) {
        for (int i = 0; i < N; ++i) x(i, j) = x(i, j) - (x(i, k) * a_(k, j));
      }
    }
  }

  Balance<N> const& balance_;
  Matrix<Work, N, N> a_{}; ///< `L` below the diagonal, and `U`
  int rows_[N] = {};
  int scale_ = 0; ///< of the determinant
  bool is_odd_ = false;
};

template <Wanted What, Floating T, int N>
SPOROS_OUT_OF_LINE constexpr DetAndMatrix<T, N> eliminate(Matrix<T, N, N> const& m) {
  using Fraction = AtLeastDouble<T>;
  using Wide = WideRange<Fraction>;
  // A zero is worse than any N numbers, and a product of N that are not tiny is in range.
  constexpr int exponent_of_zero = -4096 * N;
  constexpr int tiny = -900 / N;

  Matrix<Wide, N, N> wide{};
  Matrix<int, N, N> exponents{};
  for (int k = 0; k < N * N; ++k) {
    Wide const entry = wide.entries[k] = Wide(m.entries[k]);
    exponents.entries[k] = entry.is_zero() ? exponent_of_zero : entry.exponent();
  }
  Balance<N> const balance(exponents);
  bool has_tiny_entry = false;
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j < N; ++j)
      has_tiny_entry |= !wide(i, j).is_zero() && exponents(i, j) - balance.scale(i, j) < tiny;
  }
  if (!has_tiny_entry) {
    Factors<Fraction, Fraction, N> const factors(wide, balance);
    if (!factors.has_pivot_below(tiny)) return factors.template solve<What, T>();
  }
  return Factors<Fraction, Wide, N>(wide, balance).template solve<What, T>();
}

} // namespace sporos::detail
