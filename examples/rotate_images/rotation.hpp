// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Rotates the members of a stack about their centres, and finds such rotations again.

#include "common/program.hpp"

#include <sporos/sporos.hpp>

#include <algorithm>
#include <utility>

namespace examples {

/// Rows, columns and channels.
using Images = sporos::Stack<double***>;
using Point = sporos::Vector<double, 2>;
using Angles = Kokkos::View<double*>;

inline constexpr sporos::Sampler smooth{.filter = sporos::Filter::cubic,
                                        .border = sporos::Border::zero};

template <class Image>
KOKKOS_FUNCTION Point centre_of(Image const& image) {
  return {0.5 * (image.extent_int(0) - 1), 0.5 * (image.extent_int(1) - 1)};
}

/// Generic in its numbers, so that a tape can differentiate it.
struct Turned {
  KOKKOS_FUNCTION auto operator()(auto const& point, auto const& centre, auto const& angle) const {
    auto const arm = point - centre;
    return centre + (sporos::cos(angle) * arm) +
           (sporos::sin(angle) * sporos::Vector{-arm[1], arm[0]});
  }
};

/// One kernel serves all the images, with a team for each.
inline Images rotate(Exec const& exec, Images const& images, Angles const& angles, double sign) {
  Images const rotated = sporos::zeros_like(exec, images);
  auto const from = images.device();
  auto const to = rotated.device();
  using Teams = Kokkos::TeamPolicy<Exec>;
  Kokkos::parallel_for(
      "rotate_images::rotate", Teams(exec, static_cast<int>(images.size()), Kokkos::AUTO),
      KOKKOS_LAMBDA(Teams::member_type const& team) {
        int const i = team.league_rank();
        auto const image = to(i);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, image.extent_int(0)), [&](int row) {
          for (int column = 0; column < image.extent_int(1); ++column) {
            Point const at =
                Turned{}(Point{1.0 * row, 1.0 * column}, centre_of(image), sign * angles(i));
            auto const colour = sporos::interpolate(from(i), smooth, at[0], at[1]);
            for (int c = 0; c < image.extent_int(2); ++c) image(row, column, c) = colour(c);
          }
        });
      });
  return rotated;
}

/// Descends on the squared difference between the rotated images and the originals, turned by a
/// guess. It is taken over a grid of pixels around each centre. A small grid moves by few pixels,
/// so its loss has no false minimum nearby; each doubling then starts close to the answer.
class Recovery {
public:
  Recovery(Exec exec, Images const& originals, Images rotated, int channels)
      : exec_(std::move(exec)), originals_(originals), rotated_(std::move(rotated)),
        count_(originals.size()), angles_("angles", count_), slopes_("slopes", count_),
        steps_("steps", count_), centres_("centres", count_, 1), pixels_("pixels", count_, points),
        wanted_("wanted", count_, points, channels), found_("found", count_, points, channels),
        loss_("loss"), tape_(exec_) {
    tape_.watch(angles_, slopes_);
    tape_.constant(originals_);
  }

  Angles run() {
    int widest = 1;
    for (int i = 0; i < count_; ++i) widest = std::max(widest, originals_.get(i).extent_int(0));
    for (int radius = 2; radius < 2 * widest; radius *= 2) {
      place_grid(radius);
      sporos::sample(exec_, wanted_, rotated_, pixels_, smooth);
      Kokkos::deep_copy(exec_, steps_, 0.2 / radius);
      for (int iteration = 0; iteration < 40; ++iteration) descend();
    }
    return angles_;
  }

  void place_grid(int radius) const {
    auto const images = originals_.device();
    auto const centres = centres_;
    auto const pixels = pixels_;
    Kokkos::parallel_for(
        "rotate_images::place_grid", Range(exec_, 0, count_ * points), KOKKOS_LAMBDA(int n) {
          int const i = n / points;
          int const cell[] = {n % points / side, n % side};
          Point const centre = centre_of(images(i));
          if (n % points == 0) centres(i, 0) = centre;
          double const reach = Kokkos::fmin(radius, 0.7 * Kokkos::fmin(centre[0], centre[1]));
          for (int d = 0; d < 2; ++d) {
            pixels(i, n % points)[d] =
                Kokkos::round(centre[d] + (reach * ((2.0 * cell[d] / (side - 1)) - 1)));
          }
        });
  }

  void descend() const {
    auto const guesses = sporos::apply(Turned{}, pixels_, centres_, sporos::unsqueeze(angles_, 1));
    sporos::sample(tape_, found_, originals_, guesses, smooth);
    auto const errors = sporos::lazy(found_) - wanted_;
    sporos::reduce(tape_, loss_, errors * errors);
    tape_.backward(loss_);

    auto const angles = angles_;
    auto const slopes = slopes_;
    auto const steps = steps_;
    Kokkos::parallel_for(
        "rotate_images::step", Range(exec_, 0, count_), KOKKOS_LAMBDA(int i) {
          // A step that has passed the minimum turns round and halves, whatever the contrast.
          if (slopes(i) * steps(i) > 0) steps(i) *= -0.5;
          if (slopes(i) != 0) angles(i) += steps(i);
          slopes(i) = 0;
        });
  }

private:
  using Range = Kokkos::RangePolicy<Exec>;
  using Points = Kokkos::View<Point**, Kokkos::LayoutRight>;
  using Colours = Kokkos::View<double***, Kokkos::LayoutRight>;
  static constexpr int side = 16;
  static constexpr int points = side * side;

  Exec exec_;
  Images originals_;
  Images rotated_;
  int count_;
  Angles angles_;
  Angles slopes_;
  Angles steps_;
  Points centres_;
  Points pixels_;
  Colours wanted_;
  Colours found_;
  Kokkos::View<double> loss_;
  sporos::Tape tape_;
};

} // namespace examples
