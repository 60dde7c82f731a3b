// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/table.hpp"

#include <sporos/stack/sampler.hpp>

#include <string>
#include <vector>

// A serial reference that shares no code with the library: it writes each filter as a function of
// the distance to a pixel, and sums over all pixels near the point.

namespace stack_tests {

using support::Shape;
using support::Size;
using support::Table;

std::vector<sporos::Sampler> every_sampler();

/// Every filter and border, each with some coordinates.
std::vector<sporos::Sampler> some_samplers();

std::string describe(sporos::Sampler const& sampler);

/// The points are (k, p), and `coords` is (k, p, d).
struct Problem {
  sporos::Sampler sampler;
  int dims = 2;
  int channels = 0; ///< 0 for no axis of channels
  std::vector<Table> members;
  Table which;
  Table coords;
  Table weights; ///< no data for none
  Table origin;  ///< the same
  Table spacing;
  Table d_out;
};

struct Recipe {
  int dims = 2;
  int channels = 0;
  Size rows = 6;
  Size columns = 7;
  bool weighted = false;
  bool framed = false;
  bool batched = false; ///< row `k` is on member `k`
  bool sorted = false;  ///< runs of points share their taps
};

/// Members of a few pixels, one of them one pixel high and one empty, and points in and around
/// them. Every number has few enough digits for half precision, or for `float` in the coordinates.
Problem make_problem(support::Random& random, sporos::Sampler const& sampler, Recipe const& recipe);

struct Results {
  Table out;
  std::vector<Table> d_members;
  Table d_coords;
  Table d_weights;
};

Results reference(Problem const& problem);

support::Verdict agree(Results const& got, Results const& expected, double tolerance);

} // namespace stack_tests
