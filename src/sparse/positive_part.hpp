// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lanes.hpp>
#include <sporos/core/backend/roots.hpp>
#include <sporos/sparse/detail/stored_hessians.hpp>

#include <Kokkos_Core.hpp>

// The positive part of a symmetric matrix: Householder's reflections make it tridiagonal, and the
// QR method with explicit shifts finds its eigenvectors. A few lanes share one matrix. Each owns
// some rows, and all of them work out every rotation.
//
// A sweep always starts at the first row, so that unrolled loops have constant subscripts. An
// explicit shift, unlike an implicit one, survives the zeros that it may meet on its way.

namespace sporos::detail::sparse {

/// Numbers in scratch. Those of a team's `Stride` matrices are interleaved.
template <int Stride>
struct Interleaved {
  double* first;

  KOKKOS_FORCEINLINE_FUNCTION double& operator[](int k) const { return first[k * Stride]; }

  /// As a symmetric matrix.
  KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) const {
    return (*this)[place_in_triangle(i, j)];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Interleaved from(int k) const { return {&(*this)[k]}; }
};

/// `Rows` is the size of the matrix, whose rows then lie in registers, or 0 for any size.
template <int Rows, int Width, int Stride>
class PositivePart {
  static constexpr bool is_fixed = Rows > 0;
  static constexpr bool keeps_band = is_fixed && Rows <= 12;
  static constexpr int own_rows = is_fixed ? (Rows + Width - 1) / Width : 1;

public:
  /// The numbers of scratch that it needs beside the matrix.
  KOKKOS_INLINE_FUNCTION static constexpr int work_for(int size) {
    return keeps_band ? Rows : is_fixed ? 4 * Rows : size * (size + 4);
  }

  KOKKOS_FORCEINLINE_FUNCTION PositivePart(warp::Lanes<Width> lanes, Interleaved<Stride> matrix,
                                           Interleaved<Stride> work, int size)
      : lanes_(lanes), matrix_(matrix), work_(work), size_(size) {}

  /// Replaces the matrix, whose largest entry is about `scale`, a power of two. If no eigenvalue is
  /// below -`precision` times its norm, it returns false instead and leaves nothing of use.
  KOKKOS_FORCEINLINE_FUNCTION bool run(double scale, double precision) {
    double const down = 1 / scale;
    for_own_rows(size(), [&](int own, int row) {
      SPOROS_UNROLL
      for (int j = 0; j < size(); ++j) q(own, j) = matrix_(row, j) * down;
    });
    lanes_.barrier();
    SPOROS_UNROLL
    for (int k = size() - 1; k >= 0; --k) reflect(k);

    double norm = 0;
    SPOROS_UNROLL
    for (int i = 0; i < size(); ++i)
      norm = Kokkos::max(norm, Kokkos::abs(diagonal(i)) + Kokkos::abs(beside(i)));
    double const negligible = precision * norm;
    if (is_above(-negligible, norm)) return false;

    collect_reflections();
    int last = size() - 1;
    SPOROS_NO_UNROLL
    for (int left = most_sweeps_a_row * size(); left > 0; --left) {
      double const shift = deflate(last, negligible);
      if (last == 0) break;
      sweep(last, shift);
    }
    compose(scale);
    return true;
  }

private:
  /// Wilkinson's shift always converges, and mostly in two sweeps.
  static constexpr int most_sweeps_a_row = 30;

  /// Far below a rounding, and far above where a square underflows.
  static constexpr double tiny = 0x1p-200;
  static constexpr double huge = 0x1p200;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return is_fixed ? Rows : size_; }

  /// The end of a loop that has no work beyond `last`.
  KOKKOS_FORCEINLINE_FUNCTION static int bound(int last) { return is_fixed ? Rows - 1 : last; }

  /// Calls `f(own, row)` for this lane's rows below `end`.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_rows(int end, F const& f) const {
    SPOROS_UNROLL
    for (int own = 0; own * Width < (is_fixed ? Rows : end); ++own) {
      int const row = (own * Width) + lanes_.lane();
      if (row < end) f(own, row);
    }
  }

  /// First the matrix, and later its eigenvectors as columns.
  KOKKOS_FORCEINLINE_FUNCTION double& q(int own, int column) {
    if constexpr (is_fixed) {
      return rows_[column][own];
    } else {
      return work_[((4 + column) * size_) + (own * Width) + lanes_.lane()];
    }
  }

  /// The tridiagonal matrix: `beside(i)` joins rows `i - 1` and `i`. A sweep writes the `next` one.
  KOKKOS_FORCEINLINE_FUNCTION double& band(int which, int i, [[maybe_unused]] bool next = false) {
    if constexpr (keeps_band) {
      return band_[which][i];
    } else {
      return work_[((which + (next && Width > 1 ? 0 : 2)) * size()) + i];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION double& diagonal(int i, bool next = false) {
    return band(0, i, next);
  }
  KOKKOS_FORCEINLINE_FUNCTION double& beside(int i, bool next = false) { return band(1, i, next); }

  KOKKOS_FORCEINLINE_FUNCTION void set(double& in_band, double value) const {
    if (keeps_band || lanes_.lane() == 0) in_band = value;
  }

  /// Clears row `k` but for the band, by `1 - v v^T`. That row of the matrix keeps `v`.
  KOKKOS_FORCEINLINE_FUNCTION void reflect(int k) {
    auto const v = matrix_.from(place_in_triangle(k, 0));
    for_own_rows(k + 1, [&](int own, int row) { v[row] = q(own, k); });
    lanes_.barrier();
    double const next = k > 0 ? v[k - 1] : 0;
    double rest = 0;
    SPOROS_UNROLL
    for (int j = 0; j < k - 1; ++j) rest += v[j] * v[j];
    bool const is_clear = k < 2 || rest < tiny;
    double const square = is_clear ? 1 : rest + (next * next);
    double const length = -Kokkos::copysign(square * inverse_root(square), next);
    set(diagonal(k), v[k]);
    set(beside(k), is_clear ? next : length);
    lanes_.barrier();
    if (k < 2) return;
    double const factor = is_clear ? 0 : inverse_root(square - (next * length));
    for_own_rows(
        k, [&](int own, int row) { v[row] = (q(own, k) - (row == k - 1 ? length : 0)) * factor; });
    lanes_.barrier();
    for_own_rows(k, [&](int own, int row) { work_[row] = times(own, v, k); });
    lanes_.barrier();
    double along = 0;
    SPOROS_UNROLL
    for (int j = 0; j < k; ++j) along += work_[j] * v[j];
    for_own_rows(k, [&](int own, int row) {
      double const first = v[row];
      double const second = work_[row] - (along * first);
      SPOROS_UNROLL
      for (int j = 0; j < k; ++j) q(own, j) = q(own, j) - (first * work_[j]) - (second * v[j]);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION double times(int own, Interleaved<Stride> const& v, int count) {
    double sum = 0;
    SPOROS_UNROLL
    for (int j = 0; j < count; ++j) sum += q(own, j) * v[j];
    return sum;
  }

  /// Whether all eigenvalues are sure to exceed `floor`, by the leading minors in units of `norm`.
  KOKKOS_FORCEINLINE_FUNCTION bool is_above(double floor, double norm) {
    double const unit = 1 / norm;
    double minor = 1;
    double before = 0;
    double least = 1;
    SPOROS_UNROLL
    for (int i = 0; i < size(); ++i) {
      double const off = beside(i) * unit;
      double const next = ((diagonal(i) - floor) * unit * minor) - (off * off * before);
      before = minor;
      minor = next;
      least = least <= minor ? least : minor;
    }
    return least > 0x1p-900;
  }

  KOKKOS_FORCEINLINE_FUNCTION void collect_reflections() {
    for_own_rows(size(), [&](int own, int row) {
      SPOROS_UNROLL
      for (int j = 0; j < size(); ++j) q(own, j) = j == row ? 1 : 0;
    });
    SPOROS_UNROLL
    for (int k = size() - 1; k >= 2; --k) {
      auto const v = matrix_.from(place_in_triangle(k, 0));
      for_own_rows(size() - 1, [&](int own, int /*row*/) {
        double const along = times(own, v, k);
        SPOROS_UNROLL
        for (int j = 0; j < k; ++j) q(own, j) -= along * v[j];
      });
    }
  }

  /// Lowers `last` past the rows that have split off, and returns Wilkinson's shift there.
  KOKKOS_FORCEINLINE_FUNCTION double deflate(int& last, double negligible) {
    double above = 0;
    double off = 1;
    double own = 0;
    int found = 0;
    SPOROS_UNROLL
    for (int i = bound(last); i > 0; --i) {
      double const limit = found == 0 && i <= last ? negligible : huge;
      bool const is_it = Kokkos::abs(beside(i)) > limit;
      above = is_it ? diagonal(i - 1) : above;
      off = is_it ? beside(i) : off;
      own = is_it ? diagonal(i) : own;
      found = is_it ? i : found;
      if (!keeps_band && is_it) break;
    }
    last = found;
    double const half_gap = (above - own) / 2;
    double const square = (half_gap * half_gap) + (off * off);
    return own + half_gap - Kokkos::copysign(square * inverse_root(square), half_gap);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sweep(int last, double shift) {
    double pivot = diagonal(0) - shift;
    double cosine = 1;
    double sine = 0;
    SPOROS_UNROLL
    for (int i = 1; i <= bound(last); ++i) {
      if (i > last) continue;
      double const off = beside(i);
      double const below = diagonal(i) - shift;
      double const turned_off = cosine * off;
      double const turned_pivot = cosine * pivot;
      pivot += Kokkos::copysign(tiny, pivot);
      double const square = (pivot * pivot) + (off * off);
      double const inverse = inverse_root(square);
      set(beside(i - 1, true), sine * square * inverse);
      cosine = pivot * inverse;
      sine = off * inverse;
      pivot = (cosine * below) - (sine * turned_off);
      set(diagonal(i - 1, true),
          turned_pivot + shift + (sine * ((cosine * turned_off) + (sine * below))));
      set(beside(i, true), sine * pivot);
      set(diagonal(i, true), (cosine * pivot) + shift);
      for_own_rows(size(), [&](int own, int /*row*/) {
        double const x = q(own, i - 1);
        double const y = q(own, i);
        q(own, i - 1) = (cosine * x) + (sine * y);
        q(own, i) = (cosine * y) - (sine * x);
      });
    }
    if constexpr (!keeps_band && Width > 1) {
      lanes_.barrier();
      for_own_rows(last + 1, [&](int /*own*/, int row) {
        diagonal(row) = diagonal(row, true);
        beside(row) = beside(row, true);
      });
      lanes_.barrier();
    }
  }

  /// The owner of each row shows it to the others in turn.
  KOKKOS_FORCEINLINE_FUNCTION void compose(double scale) {
    lanes_.barrier();
    SPOROS_UNROLL
    for (int i = 0; i < size(); ++i) {
      if (keeps_band || i % Width == lanes_.lane()) diagonal(i) = Kokkos::max(diagonal(i), 0.0);
    }
    SPOROS_UNROLL
    for (int i = 0; i < size(); ++i) {
      lanes_.barrier();
      if (i % Width == lanes_.lane()) {
        SPOROS_UNROLL
        for (int j = 0; j < size(); ++j) work_[j] = q(i / Width, j) * diagonal(j);
      }
      lanes_.barrier();
      for_own_rows(i + 1, [&](int own, int row) {
        matrix_[place_in_triangle(i, 0) + row] = times(own, work_, size()) * scale;
      });
    }
    lanes_.barrier();
  }

  warp::Lanes<Width> lanes_;
  Interleaved<Stride> matrix_;
  Interleaved<Stride> work_;
  int size_;
  double rows_[is_fixed ? Rows : 1][own_rows]{};
  double band_[2][keeps_band ? Rows : 1]{};
};

} // namespace sporos::detail::sparse
