// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/small/matrix.hpp>

#include <Kokkos_Core.hpp>

// Which image of a neighbour counts. Each of these types turns the difference of two positions, in
// its `Real`, into the displacement.

namespace sporos::detail::ad {

/// Its rows are the vectors that span a periodic box.
template <int Axes>
using Cell = Matrix<double, Axes, Axes>;

/// Throws `Error` unless `cell` is finite and has a volume, beyond the rounding of `given`.
template <int Axes>
void require_volume(char const* function, Cell<Axes> const& cell, Type given);

/// The cell of the same lattice whose vectors are shortest (Minkowski's reduction). The first is
/// the shortest of all, and a nearer image is always a step of at most one along each away.
template <int Axes>
Cell<Axes> reduced(Cell<Axes> cell);

/// Throws `LimitError` if two images may lie within `cutoff`, being `period` apart.
void require_one_image(char const* function, double cutoff, double period);

template <class RealType>
struct NoImages {
  using Real = RealType;

  SPOROS_INLINE auto operator()(auto const& apart, Index /*term*/, Index /*edge*/) const {
    return apart;
  }
};

template <class RealType, int Axes>
struct NearestImage {
  using Real = RealType;
  using Point = Vector<Real, Axes>;

  Matrix<Real, Axes, Axes> cell; ///< reduced
  Matrix<Real, Axes, Axes> to_fractions;
  Real squared_reach; ///< within half the shortest period, an image is the nearest

  SPOROS_INLINE Point operator()(Point apart, Index /*term*/, Index /*edge*/) const {
    if (squared_norm(apart) > squared_reach) {
      // From a huge distance, what rounding leaves is still many cells.
      Point steps;
      do {
        steps = sporos::round(apart * to_fractions);
        apart -= steps * cell;
      } while (squared_norm(steps) > far * far);
      while (squared_norm(apart) > squared_reach && step_nearer(apart)) {
      }
    }
    return apart;
  }

private:
  static constexpr Real far = 1024;

  /// Rounding finds the nearest image only in a box with right angles.
  SPOROS_INLINE bool step_nearer(Point& apart) const {
    constexpr int around = Axes == 1 ? 3 : Axes == 2 ? 9 : 27;
    // Else two roundings of one distance could take turns for ever.
    constexpr Real clearly = 1 - (8 * Kokkos::Experimental::epsilon_v<Real>);
    Point const start = apart;
    Real least = squared_norm(start);
    bool has_moved = false;
    SPOROS_NO_UNROLL
    for (int number = 0; number < around; ++number) {
      int digits = number;
      Point steps;
      SPOROS_UNROLL_SMALL
      for (int c = 0; c < Axes; ++c, digits /= 3) steps[c] = static_cast<Real>((digits % 3) - 1);
      Point const other = start + (steps * cell);
      Real const distance = squared_norm(other);
      if (distance < least * clearly) {
        apart = other;
        least = distance;
        has_moved = true;
      }
    }
    return has_moved;
  }
};

/// The image that a list names, by whole cells.
template <class RealType, int Axes, class Count>
struct ShiftedImage {
  using Real = RealType;
  using Point = Vector<Real, Axes>;

  Matrix<Real, Axes, Axes> cell;
  Count const* shifts;
  Index term_stride;
  Index edge_stride;
  Index axis_stride;

  SPOROS_INLINE Point operator()(Point const& apart, Index term, Index edge) const {
    Count const* const own = shifts + (term * term_stride) + (edge * edge_stride);
    Point steps;
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < Axes; ++c) steps[c] = static_cast<Real>(own[c * axis_stride]);
    return apart + (steps * cell);
  }
};

} // namespace sporos::detail::ad
