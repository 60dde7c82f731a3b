// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/small/inverse.hpp>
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
/// the shortest of all.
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
class NearestImage {
public:
  using Real = RealType;
  using Point = Vector<Real, Axes>;

  NearestImage() = default;

  /// What the search needs is worked out here, or nvcc would keep it in registers.
  explicit NearestImage(Cell<Axes> const& reduced)
      : cell_(convert_entries<Real>(reduced)),
        to_fractions_(convert_entries<Real>(inverse(reduced))),
        squared_reach_(static_cast<Real>(squared_norm(reduced.row(0)) / 4)),
        along_first_(convert_entries<Real>(reduced.row(0) / squared_norm(reduced.row(0)))) {
    for (int line = 0; line < lines; ++line) {
      Vector<double, Axes> steps{};
      for (int c = 1, digits = line; c < Axes; ++c, digits /= 3) steps[c] = (digits % 3) - 1;
      to_lines_[line] = convert_entries<Real>(steps * reduced);
    }
  }

  /// Its one loop has a fixed count, or nvcc would keep the walks through a list that have no use.
  SPOROS_INLINE Point operator()(Point apart, Index /*term*/, Index /*edge*/) const {
    if (squared_norm(apart) > squared_reach_) {
      apart -= sporos::round(apart * to_fractions_) * cell_;
      if (squared_norm(apart) > squared_reach_) apart = search(apart);
    }
    return apart;
  }

private:
  /// The images around one lie on so many lines along the first vector.
  static constexpr int lines = Axes == 1 ? 1 : Axes == 2 ? 3 : 9;

  /// Rounding finds the nearest image only in a box with right angles. In a reduced cell that is at
  /// most a step along each vector away.
  [[nodiscard]] SPOROS_INLINE Point search(Point const& apart) const {
    // From a huge distance, what rounding has left is still many cells.
    Point const fractions = apart * to_fractions_;
    Point const start = (fractions - sporos::round(fractions)) * cell_;
    Point nearest = start;
    SPOROS_NO_UNROLL
    for (int line = 0; line < lines; ++line) {
      Point other = start + to_lines_[line];
      other -= cell_.row(0) * sporos::round(dot(other, along_first_));
      if (squared_norm(other) < squared_norm(nearest)) nearest = other;
    }
    return nearest;
  }

  Matrix<Real, Axes, Axes> cell_{};
  Matrix<Real, Axes, Axes> to_fractions_{};
  Real squared_reach_{}; ///< within half the shortest period, an image is the nearest
  Point along_first_{};
  Point to_lines_[lines]{};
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
