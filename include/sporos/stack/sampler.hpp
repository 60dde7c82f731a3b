// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstdint>

namespace sporos {

/// How the pixels around a point are weighted.
enum class Filter : std::uint8_t {
  linear,
  nearest,  ///< ties go to the even pixel
  cubic,    ///< Keys's convolution, which passes through the pixels
  bspline2, ///< the quadratic B-spline over three pixels, which smooths them
  bspline3  ///< the cubic B-spline over four
};

/// What a pixel outside the image holds. Each is shown for the row `a b c`.
enum class Border : std::uint8_t {
  clamp,    ///< `a a | a b c | c c`
  zero,     ///< `0 0 | a b c | 0 0`
  wrap,     ///< `b c | a b c | a b`
  reflect,  ///< `c b | a b c | b a`
  symmetric ///< `b a | a b c | c b`
};

/// Where the pixels lie along an axis.
enum class Coordinates : std::uint8_t {
  pixel,  ///< centres at 0, 1, ...
  texel,  ///< centres at 0.5, 1.5, ...
  unit,   ///< 0 and 1 are the outer edges
  edges,  ///< -1 and 1 are the outer edges
  centers ///< -1 and 1 are the centres of the end pixels
};

/// How an image is read between and beyond its pixels.
struct Sampler {
  Filter filter = Filter::linear;
  Border border = Border::clamp;
  Coordinates coordinates = Coordinates::pixel;
  double cubic_a = -0.75; ///< the free parameter of `Filter::cubic`; -0.5 is Catmull-Rom
};

} // namespace sporos
