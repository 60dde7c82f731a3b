// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The reference and the comparisons are compiled strictly, in other files.

#include "stack/kernels.hpp"

#include <sporos/ad.hpp>

#include <cstdlib>

namespace stack_tests {
namespace {

/// The compiler must not see these values.
double parsed(char const* text) {
  return std::strtod(text, nullptr);
}

/// Points on one image, given as pairs of coordinates, each with a charge of 1.
Problem points_on(Table const& image, Sampler const& sampler, std::vector<double> const& pairs) {
  Size const count = std::ssize(pairs) / 2;
  Problem problem;
  problem.sampler = sampler;
  problem.members = {image};
  problem.which = filled({1, count}, 0);
  problem.coords = {{1, count, 2}, pairs};
  problem.d_out = filled({1, count}, 1);
  return problem;
}

template <class Pixel>
Table interpolated(Problem const& problem) {
  Held<Device, Pixel, 2> const held(problem.members);
  using Images = decltype(held.stack.device());
  return list(
      at_points<Device>(problem, Interpolating<Images>{held.stack.device(), problem.sampler}).data);
}

std::vector<Table> deposited(Problem const& problem) {
  Held<Device, double, 2> const held(filled_like(problem.members, 0));
  sporos::Accumulator const accumulator(Device(), held.stack);
  at_points<Device>(problem, Depositing<decltype(accumulator)>{accumulator, problem.sampler});
  accumulator.contribute(Device());
  return held.tables();
}

} // namespace

BOOST_AUTO_TEST_SUITE(fast_math_stack)

BOOST_AUTO_TEST_CASE(interpolate_and_deposit_agree_with_the_reference) {
  support::Random random(1);
  for (Sampler const& sampler : every_sampler()) {
    Problem const problem = make_problem(random, sampler, {});
    Results const expected = reference(problem);
    Results got = expected;
    got.out.data = interpolated<float>(problem).data;
    got.d_members = deposited(problem);
    BOOST_TEST(agree(got, expected, 1e-12), describe(sampler));
  }
}

BOOST_AUTO_TEST_CASE(a_coordinate_that_is_not_finite_touches_nothing) {
  double const nan = parsed("nan");
  for (Sampler const& sampler : every_sampler()) {
    for (double const x : {nan, parsed("-nan"), parsed("inf"), parsed("-inf")}) {
      BOOST_TEST_INFO_SCOPE(describe(sampler));
      Problem const problem = points_on(ramp({3, 5}, 1), sampler, {x, 0.25, 0.25, x});
      BOOST_TEST(matches(interpolated<float>(problem), filled({2}, nan)));
      BOOST_TEST(matches(deposited(problem)[0], filled({3, 5}, 0)));
      auto const taps = sporos::stencil(sampler, static_cast<float>(x), 5);
      BOOST_TEST((!taps.finite && taps.count == 0));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_huge_coordinate_stays_inside_the_image) {
  for (Sampler const& sampler : every_sampler()) {
    for (double const x :
         {parsed("1e30"), parsed("-1e30"), parsed("1.7e308"), parsed("-1.7e308")}) {
      Problem const problem = points_on(filled({3, 5}, 2), sampler, {x, x});
      BOOST_TEST(matches(interpolated<double>(problem),
                         list({sampler.border == Border::zero ? 0.0 : 2.0}), 1e-12),
                 describe(sampler) << " at " << x);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_pixel_of_weight_0_is_left_out) {
  Table image = filled({3, 3}, parsed("nan"));
  image.data[4] = 3;
  image.data[5] = parsed("inf");
  for (Filter const filter : {Filter::nearest, Filter::linear, Filter::cubic}) {
    BOOST_TEST(
        matches(interpolated<double>(points_on(image, {.filter = filter}, {1, 1})), list({3})));
  }
  Array<support::Host, double> const row(list({1, 4, parsed("inf")}));
  auto const along_row = [&](auto const& x) { return sporos::interpolate(row.view(), {}, x[0]); };
  BOOST_TEST(sporos::gradient(along_row, sporos::Vector<double, 1>{0.5})[0] == 3);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
