// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"

#include <array>

// Atoms in a periodic box, whose displacements are found by trying all nearby images.

namespace ad_test {

using Point = sporos::Vector<double, 3>;
using Cell = sporos::Matrix<double, 3, 3>;

struct Atoms {
  Cell cell;
  Numbers x;
  std::vector<int> offsets{0};
  std::vector<int> neighbors{};
  std::vector<int> shifts{}; ///< three for each neighbour

  [[nodiscard]] int count() const { return static_cast<int>(x.size()) / 3; }
  [[nodiscard]] int edges() const { return static_cast<int>(neighbors.size()); }

  [[nodiscard]] Point apart(int k, int other, std::array<int, 3> const& shift) const {
    Point r;
    for (int c = 0; c < 3; ++c) {
      r[c] = x[(3 * other) + c] - x[(3 * k) + c];
      for (int a = 0; a < 3; ++a) r[c] += shift[a] * cell(a, c);
    }
    return r;
  }

  /// Lists every image nearer than `reach`, or without one the nearest image of each other atom.
  /// It tries `span` cells each way.
  void list(int span, double reach = 0) {
    for (int k = 0; k < count(); ++k) {
      for (int other = 0; other < count(); ++other) list_images(k, other, span, reach);
      offsets.push_back(edges());
    }
  }

  /// The displacements of atom `k` that are shorter than `cutoff`.
  [[nodiscard]] std::vector<Point> near(int k, double cutoff) const {
    std::vector<Point> found;
    for (int e = offsets[k]; e < offsets[k + 1]; ++e) {
      Point const r =
          apart(k, neighbors[e], {shifts[3 * e], shifts[(3 * e) + 1], shifts[(3 * e) + 2]});
      if (std::sqrt(dot(r, r)) < cutoff) found.push_back(r);
    }
    return found;
  }

  [[nodiscard]] Atoms at(Numbers const& positions) const {
    Atoms moved = *this;
    moved.x = positions;
    return moved;
  }

  /// With `strain[3 a + b]` times coordinate `a` added to coordinate `b`, in the cell too.
  [[nodiscard]] Atoms strained(Numbers const& strain) const {
    Atoms moved = *this;
    for (int k = 0; k < 9; ++k) {
      for (int i = 0; i < count(); ++i)
        moved.x[(3 * i) + (k % 3)] += strain[k] * x[(3 * i) + (k / 3)];
      for (int i = 0; i < 3; ++i) moved.cell(i, k % 3) += strain[k] * cell(i, k / 3);
    }
    return moved;
  }

  template <class Real = double>
  [[nodiscard]] auto positions() const {
    return view_of<Real**>("X", x, count(), 3);
  }

  [[nodiscard]] auto listed() const { return view_of<int*>("neighbors", neighbors, edges()); }
  [[nodiscard]] auto starts() const { return view_of<int*>("offsets", offsets, count() + 1); }

private:
  void list_images(int k, int other, int span, double reach) {
    int const side = (2 * span) + 1;
    std::vector<std::array<int, 3>> images;
    double least = HUGE_VAL;
    for (int n = 0; n < side * side * side; ++n) {
      std::array const shift{(n % side) - span, (n / side % side) - span, (n / side / side) - span};
      Point const r = apart(k, other, shift);
      double const distance = std::sqrt(dot(r, r));
      if (distance > 0 && distance < reach) images.push_back(shift);
      if (reach == 0 && other != k && distance < least) images = {shift};
      least = std::min(least, distance);
    }
    for (auto const& shift : images) {
      neighbors.push_back(other);
      shifts.insert(shifts.end(), shift.begin(), shift.end());
    }
  }
};

} // namespace ad_test
