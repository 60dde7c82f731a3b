// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The derivatives of interpolate by the pixels of its image.

#include "stack/stacks.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace stack_tests {
namespace {

using sporos::Vector;
using support::Host;
using support::infinity;
using support::not_a_number;
using support::Random;

constexpr Size point_count = 30;

/// Points on one image: of some size, one pixel high, or empty, for a `member` of 0, 1 or 2.
Problem on_one_image(Random& random, Sampler const& sampler, int dims, int channels, int member) {
  Problem problem = make_problem(
      random, sampler, {.dims = dims, .channels = channels, .rows = point_count, .columns = 1});
  problem.members = {problem.members[member]};
  problem.which = filled(problem.which.shape, 0);
  problem.coords.shape = {point_count, dims};
  return problem;
}

/// Calls `check(problem, expected)` for every filter and border.
template <class Check>
void for_each_problem(int dims, int channels, Check const& check) {
  Random random(dims);
  for (Sampler const& sampler : some_samplers()) {
    for (int member = 0; member < 3; ++member) {
      BOOST_TEST_CONTEXT(describe(sampler) << ", member " << member) {
        Problem const problem = on_one_image(random, sampler, dims, channels, member);
        check(problem, reference(problem));
      }
    }
  }
}

struct Weighted {
  Sampler sampler;

  template <class Image, class T>
  KOKKOS_FUNCTION auto operator()(Image const& image, Vector<T, 2> const& p, double weight) const {
    return weight * sporos::interpolate(image, sampler, p[0], p[1]);
  }
};

struct Squared {
  Sampler sampler;

  KOKKOS_FUNCTION auto operator()(auto const& image, auto const& x) const {
    auto const value = sporos::interpolate(image, sampler, x);
    return value * value / 2;
  }
};

/// Two channels of a volume at one point of a table of constants.
struct AtPoint {
  Sampler sampler;

  KOKKOS_FUNCTION auto operator()(int k, auto const& volume, auto const& points,
                                  auto const& weights) const {
    auto const at = sporos::interpolate(volume, sampler, points(k, 0), points(k, 1), points(k, 2));
    sporos::Scalar<decltype(volume)> sum = 0;
    for (int c = 0; c < at.size(); ++c) sum += weights(k, 0, c) * at(c);
    return sum;
  }
};

struct OverPoints {
  Sampler sampler;

  KOKKOS_FUNCTION auto operator()(auto const& volume, auto const& points,
                                  auto const& weights) const {
    return sporos::sum_over(points.extent(0), AtPoint{sampler}, volume, points, weights);
  }
};

struct Projected {
  Sampler sampler;

  KOKKOS_FUNCTION auto operator()(auto const& row, auto const& x,
                                  Vector<double, 2> const& weights) const {
    return dot(weights, sporos::interpolate(row, sampler, x));
  }
};

/// The value, the gradient of the image and that of the point, for a sum of one term.
struct OneTerm {
  double value;
  Table d_image;
  Table d_point;
};

OneTerm one_term(Table const& pixels, double row, double column) {
  Array<Device, double, 2> const image(pixels), d_image(filled(pixels.shape, 0));
  Array<Device, double, 2> const point({{1, 2}, {row, column}}), d_point(filled({1, 2}, 0));
  Array<Device, double> const weight(list({1}));
  auto const [value] = sporos::autodiff_sum(
      Device(), 1, Weighted{}, sporos::shared(image.view(), d_image.view()),
      sporos::each<2>(point.view(), d_point.view()), sporos::each(weight.view()));
  return {value, list(d_image.table().data), list(d_point.table().data)};
}

/// An image of 9 x 9 ones that has only subscripts, and counts their use.
struct CountingImage {
  using value_type = Vector<double, 2>;

  int* reads;

  KOKKOS_FUNCTION static constexpr std::size_t rank() { return 2; }
  KOKKOS_FUNCTION static std::size_t extent(int /*axis*/) { return 9; }

  KOKKOS_FUNCTION value_type operator()(sporos::Index /*row*/, sporos::Index /*column*/) const {
    ++*reads;
    return {1, 1};
  }
};

int reads_at(Sampler const& sampler, double row, double column) {
  int reads = 0;
  sporos::interpolate(CountingImage{&reads}, sampler, row, column);
  return reads;
}

} // namespace

BOOST_AUTO_TEST_SUITE(shared_image)

BOOST_AUTO_TEST_CASE(a_sum_gives_the_gradients_of_the_image_and_of_the_points) {
  for_each_problem(2, 0, [](Problem const& problem, Results const& expected) {
    Array<Device, double, 2> const image(problem.members[0], Layout::strided);
    Array<Device, double, 2> const d_image(filled(problem.members[0].shape, 0), Layout::left);
    Array<Device, double, 2> const points(problem.coords), d_points(filled({point_count, 2}, 0));
    Array<Device, double> const weights(list(problem.d_out.data));
    auto const [sum] = sporos::autodiff_sum(Device(), point_count, Weighted{problem.sampler},
                                            sporos::shared(image.view(), d_image.view()),
                                            sporos::each<2>(points.view(), d_points.view()),
                                            sporos::each(weights.view()));
    BOOST_TEST(matches(list({sum}), list({dot(expected.out, problem.d_out)}), 1e-12));
    BOOST_TEST(matches(d_image.table(), expected.d_members[0], 1e-12));
    BOOST_TEST(matches(d_points.table(), expected.d_coords, 1e-12));
  });
}

BOOST_AUTO_TEST_CASE(edge_cases_follow_the_rules_of_sample_adjoint) {
  Table const pixels{{2, 2}, {0, 10, 20, 30}};
  OneTerm const inside = one_term(pixels, 0.5, 0.25);
  BOOST_TEST(inside.value == 12.5);
  BOOST_TEST(matches(inside.d_image, list({0.375, 0.125, 0.375, 0.125})));
  BOOST_TEST(matches(inside.d_point, list({20, 10})));

  OneTerm const whole = one_term({{2, 2}, {1, 10, 20, not_a_number}}, 0, 0);
  BOOST_TEST(whole.value == 1);
  BOOST_TEST(matches(whole.d_image, list({1, 0, 0, 0})));
  BOOST_TEST(matches(whole.d_point, list({19, 9})));

  OneTerm const beside_infinity = one_term({{2, 2}, {1, infinity, 3, 4}}, 0.5, 0);
  BOOST_TEST(beside_infinity.value == 2);
  BOOST_TEST(matches(beside_infinity.d_image, list({0.5, 0, 0.5, 0})));

  for (double const row : {not_a_number, infinity}) {
    OneTerm const nowhere = one_term(pixels, row, 0);
    BOOST_TEST(std::isnan(nowhere.value));
    BOOST_TEST(matches(nowhere.d_image, filled({4}, 0)));
    BOOST_TEST(matches(nowhere.d_point, filled({2}, not_a_number)));
  }
}

BOOST_AUTO_TEST_CASE(a_body_takes_a_volume_of_floats_with_channels_at_plain_points) {
  for_each_problem(3, 2, [](Problem const& problem, Results const& expected) {
    Array<Device, float, 4> const volume(problem.members[0]);
    Array<Device, float, 4> const d_volume(filled(problem.members[0].shape, 0));
    Array<Device, float, 2> const points(problem.coords);
    Array<Device, float, 3> const weights(problem.d_out);
    auto const [sum] = sporos::autodiff_sum(Device(), 1, OverPoints{problem.sampler},
                                            sporos::shared(volume.view(), d_volume.view()),
                                            points.view(), weights.view());
    BOOST_TEST(std::abs(sum - dot(expected.out, problem.d_out)) < 1e-3);
    BOOST_TEST(matches(d_volume.table(), expected.d_members[0], 1e-5));
  });
}

BOOST_AUTO_TEST_CASE(autodiff_takes_a_duplicated_row_of_float_vectors_at_a_double) {
  for_each_problem(1, 2, [](Problem const& problem, Results const& expected) {
    Array<Host, Vector<float, 2>> const row(problem.members[0]);
    Array<Host, Vector<float, 2>> const d_row(filled(problem.members[0].shape, 0));
    Table slopes = problem.coords;
    double sum = 0;
    for (Size k = 0; k < point_count; ++k) {
      Vector const weights{problem.d_out.data[2 * k], problem.d_out.data[(2 * k) + 1]};
      auto const [value, slope] =
          sporos::autodiff(Projected{problem.sampler}, sporos::duplicated(row.view(), d_row.view()),
                           sporos::active(problem.coords.data[k]), weights);
      sum += value;
      slopes.data[k] = slope;
    }
    BOOST_TEST(matches(list({sum}), list({dot(expected.out, problem.d_out)}), 1e-12));
    BOOST_TEST(matches(d_row.table(), expected.d_members[0], 1e-5));
    BOOST_TEST(matches(slopes, expected.d_coords, 1e-12));
  });
}

BOOST_AUTO_TEST_CASE(second_derivatives_join_the_pixels_and_the_point) {
  // For the sample s = w . row and its rate r along the directions, the row gets
  // r w + s w' v, and the point r s' + s (w' . direction + s'' v).
  auto const check = [](Filter filter, double at, Table const& by_row, double by_point) {
    Array<Device, double> const row(list({1, 2, 4, 8})), direction(list({0, 1, -1, 0}));
    Array<Device, double> const x(list({at})), v(list({2}));
    Array<Device, double> const h_row(filled({4}, 0)), h_x(list({0}));
    sporos::hvp_sum(Device(), 1, Squared{{.filter = filter}},
                    sporos::shared(row.view(), h_row.view(), sporos::direction(direction.view())),
                    sporos::each(x.view(), h_x.view(), sporos::direction(v.view())));
    BOOST_TEST(matches(h_row.table(), by_row, 1e-14));
    BOOST_TEST(matches(h_x.table(), list({by_point}), 1e-14));
  };
  // s = 2.5, s' = 2, r = 4.5
  check(Filter::linear, 1.25, list({0, -1.625, 6.125, 0}), 4);
  // s = 2, s' = 2, r = 5; pixel 2 has the weight 0
  check(Filter::linear, 1, list({0, 1, 4, 0}), 6);
  // w' = {-0.75, 0, 0.75, 0}, w'' = {3, -4.5, 3, -1.5}: s = 2, s' = 2.25, s'' = -6, r = 5.5
  check(Filter::cubic, 1, list({-3, 5.5, 3, 0}), -13.125);
}

BOOST_AUTO_TEST_CASE(each_tap_that_counts_is_read_once) {
  BOOST_TEST(reads_at({}, 3.5, 4.5) == 4);
  BOOST_TEST(reads_at({}, 3, 4.5) == 2);
  BOOST_TEST(reads_at({.filter = Filter::nearest}, 3.2, 4.2) == 1);
  BOOST_TEST(reads_at({.filter = Filter::bspline2}, 3.2, 4.2) == 9);
  BOOST_TEST(reads_at({.filter = Filter::cubic}, 3.5, 4.5) == 16);
  BOOST_TEST(reads_at({.filter = Filter::cubic}, 3, 4) == 1);
  BOOST_TEST(reads_at({.border = Border::zero}, -0.5, 8.5) == 1);
  BOOST_TEST(reads_at({}, not_a_number, 1) == 0);

  // The gradient at a pixel's centre also takes its four neighbours.
  int reads = 0;
  sporos::gradient(
      [&](auto const& p) {
        return sporos::interpolate(CountingImage{&reads}, {.filter = Filter::cubic}, p[0], p[1])[0];
      },
      Vector{3.0, 4.0});
  BOOST_TEST(reads == 5);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
