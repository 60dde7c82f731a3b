// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What `displacements` checks and works out before its sum runs.

#include <sporos/ad/detail/atoms/displacements.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace sporos::detail::ad {
namespace {

template <class Real>
Real least_square(double cutoff) {
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  // A function may compare with the cut-off as it is, or as it rounds.
  double const limit = std::min<double>(cutoff, static_cast<Real>(cutoff));
  auto square = static_cast<Real>(limit * limit);
  while (square > 0 && std::sqrt(std::nextafter(square, Real{0})) >= limit)
    square = std::nextafter(square, Real{0});
  while (std::sqrt(square) < limit) square = std::nextafter(square, infinity);
  return square;
}

/// Takes `step` from `vector` if that makes it clearly shorter.
template <class Point>
bool shorten(Point& vector, Point const& step) {
  if (squared_norm(vector - step) >= (1 - 1e-12) * squared_norm(vector)) return false;
  vector -= step;
  return true;
}

/// The axes of `array`, and that of its leaves only if it has several.
Shape with_leaves(Array const& array) {
  Shape shape = array.shape;
  if (shape.extent[shape.rank()] == 1) shape.extent[--shape.axes] = 0;
  return shape;
}

} // namespace

template <int Axes>
void require_volume(char const* function, Cell<Axes> const& cell, Type given) {
  Cell<Axes> units = cell;
  for (int k = 0; k < Axes * Axes; ++k) units.entries[k] /= norm(cell.row(k / Axes));
  double const rounding = given == Type::float32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  if (std::abs(det(units)) > 16 * rounding) return;
  std::ostringstream rows;
  for (int k = 0; k < Axes * Axes; ++k)
    rows << (k == 0 ? "(" : k % Axes == 0 ? "), (" : ", ") << cell.entries[k];
  fail<Error>(function, "the periodic box with the vectors ", rows.str(),
              ") is singular or not finite");
}

template <int Axes>
Cell<Axes> reduced(Cell<Axes> cell) {
  std::array<Vector<double, Axes>, Axes> rows{};
  for (int i = 0; i < Axes; ++i) rows[i] = cell.row(i);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (int i = 0; i < Axes; ++i) {
      for (int j = 1; j < Axes; ++j) {
        auto const other = rows[(i + j) % Axes];
        has_changed |=
            shorten(rows[i], other * std::round(dot(rows[i], other) / squared_norm(other)));
      }
      for (int signs = 0; Axes == 3 && signs < 4; ++signs) {
        has_changed |= shorten(rows[i], (rows[(i + 1) % Axes] * (signs % 2 == 0 ? 1 : -1)) +
                                            (rows[(i + 2) % Axes] * (signs < 2 ? 1 : -1)));
      }
    }
  }
  std::ranges::sort(rows, {}, [](auto const& row) { return squared_norm(row); });
  for (int k = 0; k < Axes * Axes; ++k) cell.entries[k] = rows[k / Axes][k % Axes];
  return cell;
}

template void require_volume(char const*, Cell<1> const&, Type);
template void require_volume(char const*, Cell<2> const&, Type);
template void require_volume(char const*, Cell<3> const&, Type);
template Cell<1> reduced(Cell<1>);
template Cell<2> reduced(Cell<2>);
template Cell<3> reduced(Cell<3>);

void require_one_image(char const* function, double cutoff, double period) {
  if (2 * cutoff <= period * (1 + (4 * std::numeric_limits<double>::epsilon()))) return;
  fail<LimitError>(function, "within(", cutoff,
                   ") may hold several images of one atom, since the "
                   "box repeats after ",
                   period, "; list each image, with sporos::shifts");
}

double squared_cutoff(char const* function, double cutoff, Type real) {
  if (std::isnan(cutoff) || cutoff < 0) fail<Error>(function, "the cut-off of within is ", cutoff);
  return real == Type::float32 ? least_square<float>(cutoff) : least_square<double>(cutoff);
}

Array checked_shifts(char const* function, Array const& shifts, Array const& neighbors, int axes) {
  Shape wanted = neighbors.shape;
  wanted.extent[wanted.rank()] = axes;
  Array found = shifts;
  if (found.shape != wanted) found.shape = with_leaves(shifts);
  if (found.shape == wanted) return found;
  fail<ShapeError>(function, "the shifts ", shifts.name, " have shape ", shifts.shape,
                   ", but need ", axes, " numbers for each entry of ", neighbors.name,
                   ", which has shape ", neighbors.shape);
}

void require_virial_shape(char const* function, Array const& virial, int axes, bool per_term) {
  Array const one = per_term ? virial.slice(0, 0, 1) : virial;
  int const first = per_term ? 1 : 0;
  int const rank = virial.shape.rank() - first;
  if (one.shape.size() == Index{axes} * axes &&
      (rank == 0 ||
       (rank == 2 && one.shape.extent[first] == axes && one.shape.extent[first + 1] == axes)))
    return;
  fail<ShapeError>(function, "the virial ", virial.name, " has shape ", virial.shape,
                   ", but needs (", axes, ", ", axes, "), or (n, ", axes, ", ", axes,
                   ") for each term's own");
}

KeptPlaces take_places(Context& context, Array const& neighbors) {
  int* const places = context.take<int>(neighbors.shape.size());
  if (neighbors.shape.rank() == 1) return {places, 0, 1};
  // On a GPU, the terms of a warp then have neighbouring places.
  if (context.limits().is_gpu) return {places, 1, neighbors.shape.extent[0]};
  return {places, neighbors.shape.extent[1], 1};
}

} // namespace sporos::detail::ad
