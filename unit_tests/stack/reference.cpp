// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "stack/reference.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

namespace stack_tests {
namespace {

using sporos::Border;
using sporos::Coordinates;
using sporos::Filter;
using sporos::Sampler;

/// A filter's value and derivative at `x - pixel`.
std::pair<double, double> kernel(Sampler const& sampler, double x, double pixel) {
  double const d = std::abs(x - pixel);
  double const sign = x >= pixel ? 1 : -1;
  double const a = sampler.cubic_a;
  switch (sampler.filter) {
  case Filter::nearest: return {std::nearbyint(x) == pixel ? 1 : 0, 0};
  case Filter::linear:
    return x - pixel < -1 || x - pixel >= 1 ? std::pair(0., 0.) : std::pair(1 - d, -sign);
  case Filter::cubic:
    if (d < 1)
      return {((a + 2) * d - (a + 3)) * d * d + 1, sign * (3 * (a + 2) * d - 2 * (a + 3)) * d};
    if (d < 2) return {a * (((d - 5) * d + 8) * d - 4), sign * a * ((3 * d - 10) * d + 8)};
    break;
  case Filter::bspline2:
    if (d < 0.5) return {0.75 - d * d, -2 * sign * d};
    if (d < 1.5) return {(1.5 - d) * (1.5 - d) / 2, sign * (d - 1.5)};
    break;
  case Filter::bspline3:
    if (d < 1) return {(4 - 6 * d * d + 3 * d * d * d) / 6, sign * (1.5 * d - 2) * d};
    if (d < 2) return {std::pow(2 - d, 3) / 6, -sign * (2 - d) * (2 - d) / 2};
  }
  return {0, 0};
}

/// -1 for a pixel that is zero.
Size inside(Border border, Size i, Size n) {
  while (i < 0 || i >= n) {
    switch (border) {
    case Border::zero: return -1;
    case Border::clamp: return i < 0 ? 0 : n - 1;
    case Border::wrap: i += i < 0 ? n : -n; break;
    case Border::reflect: i = n == 1 ? 0 : i < 0 ? -i : 2 * (n - 1) - i; break;
    case Border::symmetric: i = i < 0 ? -1 - i : 2 * n - 1 - i;
    }
  }
  return i;
}

double in_pixels(Coordinates coordinates, double x, double n) {
  switch (coordinates) {
  case Coordinates::pixel: return x;
  case Coordinates::texel: return x - 0.5;
  case Coordinates::unit: return x * n - 0.5;
  case Coordinates::edges: return ((x + 1) * n - 1) / 2;
  default: return (x + 1) / 2 * (n - 1);
  }
}

struct Tap {
  Size pixel;
  double weight;
  double slope[3];
};

std::vector<Tap> taps_of(Problem const& problem, Size point, Size slot) {
  std::vector<Tap> taps{{0, 1, {1, 1, 1}}};
  for (int d = 0; d < problem.dims; ++d) {
    Size const n = problem.members[slot].shape[d];
    auto const position = [&](double x) {
      if (!problem.origin.data.empty()) {
        Size const at = slot * problem.dims + d;
        x = (x - problem.origin.data[at]) / problem.spacing.data[at];
      }
      return in_pixels(problem.sampler.coordinates, x, static_cast<double>(n));
    };
    double const x = position(problem.coords.data[point * problem.dims + d]);
    std::vector<Tap> wider;
    for (auto i = static_cast<Size>(x) - 3; i <= static_cast<Size>(x) + 3; ++i) {
      auto const [weight, slope] = kernel(problem.sampler, x, static_cast<double>(i));
      Size const pixel = inside(problem.sampler.border, i, n);
      if (pixel < 0 || (weight == 0 && slope == 0)) continue;
      for (Tap tap : taps) {
        tap.pixel = tap.pixel * n + pixel;
        tap.weight *= weight;
        for (int e = 0; e < 3; ++e)
          tap.slope[e] *= e == d ? slope * (position(1) - position(0)) : weight;
        wider.push_back(tap);
      }
    }
    taps = wider;
  }
  return taps;
}

Table scaled(Table table, double factor) {
  for (double& x : table.data) x *= factor;
  return table;
}

/// Long runs of points in one cell, then short ones, now and then on another member.
void sort_into_runs(support::Random& random, Problem& problem) {
  std::vector<double>& x = problem.coords.data;
  for (Size k = 0; k < std::ssize(problem.which.data); ++k) {
    bool const repeats = k > 0 && random.between(0, k < 100 ? 40 : 4) > 0;
    problem.which.data[k] = k % 97 == 0 ? 3 : 0;
    for (Size at = k * problem.dims; at < (k + 1) * problem.dims; ++at) {
      x[at] =
          repeats ? std::floor(x[at - problem.dims]) : static_cast<double>(random.between(0, 4));
      x[at] += static_cast<double>(random.between(0, 7)) / 16;
    }
  }
}

} // namespace

std::vector<Sampler> every_sampler() {
  std::vector<Sampler> all;
  all.reserve(125);
  for (int n = 0; n < 125; ++n) {
    all.push_back({static_cast<Filter>(n / 25), static_cast<Border>(n / 5 % 5),
                   static_cast<Coordinates>(n % 5), n % 2 == 0 ? -0.75 : -0.6});
  }
  return all;
}

std::vector<Sampler> some_samplers() {
  std::vector<Sampler> const all = every_sampler();
  std::vector<Sampler> some;
  some.reserve(25);
  for (int n = 0; n < 25; ++n) some.push_back(all[(5 * n) + ((n + (n / 5)) % 5)]);
  return some;
}

std::string describe(Sampler const& sampler) {
  std::ostringstream text;
  text << "filter " << static_cast<int>(sampler.filter) << ", border "
       << static_cast<int>(sampler.border) << ", coordinates "
       << static_cast<int>(sampler.coordinates);
  return text.str();
}

Problem make_problem(support::Random& random, Sampler const& sampler, Recipe const& recipe) {
  Problem problem{sampler, recipe.dims, recipe.channels, {}, {}, {}, {}, {}, {}, {}};
  Size const slots = recipe.batched ? recipe.rows : 4;
  Shape const channels = recipe.channels > 0 ? Shape{recipe.channels} : Shape{};
  for (Size slot = 0; slot < slots; ++slot) {
    Shape shape;
    for (int d = 0; d < recipe.dims; ++d) shape.push_back(random.between(slot == 0 ? 6 : 2, 9));
    if (slot == 1 || slot == 2) shape[0] = 2 - slot;
    problem.members.push_back(random.integers(support::joined(shape, channels), 0, 9));
  }
  Shape const points{recipe.rows, recipe.columns};
  problem.which = random.integers(points, 0, slots - 1);
  // Sixteenths hit whole coordinates and ties too.
  double const step = sampler.coordinates >= Coordinates::unit ? 1.0 / 64 : 1.0 / 16;
  problem.coords = scaled(random.integers(support::joined(points, {recipe.dims}), -110, 190), step);
  if (recipe.sorted) sort_into_runs(random, problem);
  for (Size k = 0; recipe.batched && k < support::size_of(points); ++k)
    problem.which.data[k] = static_cast<double>(Size{k / recipe.columns});
  if (recipe.weighted) problem.weights = scaled(random.integers(points, -2, 3), 0.5);
  if (recipe.framed) {
    problem.origin = scaled(random.integers({slots, recipe.dims}, -4, 4), 0.25);
    problem.spacing = random.integers({slots, recipe.dims}, -1, 1);
    for (double& x : problem.spacing.data) x = std::exp2(x);
  }
  problem.d_out = random.integers(
      support::joined(recipe.weighted ? Shape{recipe.rows} : points, channels), -3, 3);
  return problem;
}

Results reference(Problem const& problem) {
  bool const weighted = !problem.weights.data.empty();
  Size const channels = std::max(problem.channels, 1);
  Results results{support::filled(problem.d_out.shape, 0),
                  {},
                  support::filled(problem.coords.shape, 0),
                  support::filled(problem.which.shape, 0)};
  for (Table const& member : problem.members)
    results.d_members.push_back(support::filled(member.shape, 0));
  for (Size k = 0; k < std::ssize(problem.which.data); ++k) {
    auto const slot = static_cast<Size>(problem.which.data[k]);
    if (slot < 0 || slot >= std::ssize(problem.members) || problem.members[slot].data.empty())
      continue;
    double const w = weighted ? problem.weights.data[k] : 1;
    for (Tap const& tap : taps_of(problem, k, slot)) {
      for (Size c = 0; c < channels; ++c) {
        Size const at = (weighted ? k / problem.which.shape[1] : k) * channels + c;
        double const pixel = problem.members[slot].data[tap.pixel * channels + c];
        double const incoming = problem.d_out.data[at];
        results.out.data[at] += w * tap.weight * pixel;
        results.d_members[slot].data[tap.pixel * channels + c] += w * tap.weight * incoming;
        if (weighted) results.d_weights.data[k] += tap.weight * pixel * incoming;
        for (int d = 0; d < problem.dims; ++d)
          results.d_coords.data[k * problem.dims + d] += w * tap.slope[d] * pixel * incoming;
      }
    }
  }
  return results;
}

support::Verdict agree(Results const& got, Results const& expected, double tolerance) {
  support::Verdict verdict(true);
  auto const compare = [&](char const* name, Table const& ours, Table const& theirs) {
    // Terms cancel, so an error goes by the size of the larger entries.
    double largest = 1;
    for (double const x : theirs.data) largest = std::max(largest, std::abs(x));
    support::Verdict const match = support::matches(ours, theirs, tolerance * largest);
    if (match || !verdict) return;
    verdict = false;
    verdict.message() << name << ": "
                      << std::string(match.message().begin(), match.message().end());
  };
  compare("out", got.out, expected.out);
  for (std::size_t slot = 0; slot < expected.d_members.size(); ++slot)
    compare("a member's gradient", got.d_members.at(slot), expected.d_members[slot]);
  compare("d_coords", got.d_coords, expected.d_coords);
  compare("d_weights", got.d_weights, expected.d_weights);
  return verdict;
}

} // namespace stack_tests
