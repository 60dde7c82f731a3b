// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail::sparse {

/// Removes the negative part of symmetric matrices, of which the upper triangle is read and
/// written. A thread diagonalises one by Jacobi rotations.
template <class Real>
struct RemoveNegativePart {
  Real* matrices;
  int size;

  /// Convergence is quadratic; this ends only the work on a matrix that holds NaN.
  static constexpr int most_sweeps = 30;

  /// The entries of `work` are `stride` apart, so that those of a GPU's threads can interleave.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index which, double* work, int stride) const {
    Real* const given = matrices + (which * size * size);
    Square const vectors{work, size, stride};
    Symmetric const a{&vectors(size, 0), stride};
    double largest = 0;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) vectors(i, j) = i == j ? 1 : 0;
      for (int j = i; j < size; ++j) {
        a(i, j) = given[(i * size) + j];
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
    int stride;

    KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) const {
      return entries[Index{(i * size) + j} * stride];
    }
  };

  struct Symmetric {
    double* entries;
    int stride;

    KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) const {
      int const column = Kokkos::max(i, j);
      return entries[Index{(column * (column + 1) / 2) + Kokkos::min(i, j)} * stride];
    }
  };

  /// Returns whether any entry needed a rotation.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool
  rotate_all(Symmetric const& a, Square const& vectors, double negligible) const {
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

  KOKKOS_FORCEINLINE_FUNCTION void rotate(Symmetric const& a, Square const& vectors, int p,
                                          int q) const {
    double const ratio = (a(q, q) - a(p, p)) / (2 * a(p, q));
    double const tangent =
        Kokkos::copysign(1.0, ratio) / (Kokkos::abs(ratio) + Kokkos::sqrt(1 + (ratio * ratio)));
    double const cosine = 1 / Kokkos::sqrt(1 + (tangent * tangent));
    double const sine = tangent * cosine;
    double const shift = tangent * a(p, q);
    double const first = a(p, p) - shift;
    double const second = a(q, q) + shift;
    // All loads of a step come before its stores. Rows `p` and `q` of `a` are set afterwards.
    for (int k = 0; k < size; ++k) {
      double const x[] = {a(k, p), vectors(p, k)};
      double const y[] = {a(k, q), vectors(q, k)};
      a(k, p) = (cosine * x[0]) - (sine * y[0]);
      a(k, q) = (sine * x[0]) + (cosine * y[0]);
      vectors(p, k) = (cosine * x[1]) - (sine * y[1]);
      vectors(q, k) = (sine * x[1]) + (cosine * y[1]);
    }
    a(p, p) = first;
    a(q, q) = second;
    a(p, q) = 0;
  }
};

/// The numbers that the work on one matrix takes.
constexpr Index projection_work(Index size) {
  return (size * size) + (size * (size + 1) / 2);
}

/// A rotation waits for the one before, so a GPU's threads work in scratch if they can.
template <class Real>
struct ProjectInScratch {
  static constexpr int most_threads = 32;
  static constexpr int least_resident = 1;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;

  RemoveNegativePart<Real> project;
  Index count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    Index const which = (team.league_rank() * most_threads) + team.rank();
    if (which < count)
      project(which, reinterpret_cast<double*>(team.scratch()) + team.rank(), most_threads);
  }
};

template <class Real>
struct ProjectInMemory {
  RemoveNegativePart<Real> project;
  double* work;
  Index matrix_stride;
  int entry_stride;

  KOKKOS_FUNCTION void operator()(Index which) const {
    project(which, work + (which * matrix_stride), entry_stride);
  }
};

/// What a team needs; 0 if that is too much.
inline Index projection_scratch(DeviceLimits const& device, Index size) {
  Index const bytes =
      projection_work(size) * ProjectInScratch<double>::most_threads * Index{sizeof(double)};
  return device.is_gpu && bytes + scratch_padding <= device.scratch_limit() ? bytes : 0;
}

/// `work` is for all the matrices, unless scratch serves.
template <class Real>
// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to `work`
void project(Context const& context, Real* matrices, int size, Index count, double* work) {
  RemoveNegativePart<Real> const each{matrices, size};
  if (Index const scratch = projection_scratch(context.limits(), size); scratch > 0) {
    using Kernel = ProjectInScratch<Real>;
    kernel_traits<Kernel>(context);
    launch_teams(context, "project",
                 {ceil_div(count, Kernel::most_threads), Kernel::most_threads, 1, scratch},
                 Kernel{each, count});
  } else {
    bool const is_gpu = context.limits().is_gpu;
    for_each(context, "project", count,
             ProjectInMemory<Real>{each, work, is_gpu ? 1 : projection_work(size),
                                   is_gpu ? static_cast<int>(count) : 1},
             projection_work(size) * size * size);
  }
}

} // namespace sporos::detail::sparse
