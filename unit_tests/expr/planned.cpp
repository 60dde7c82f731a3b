// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// `take` through a plan, and other things that expressions share with the other parts.

#include "expr/views.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <random>

namespace expr_tests {
namespace {

using sporos::lazy;
using sporos::take;

struct Cubed {
  KOKKOS_FUNCTION double operator()(double x) const { return x * x * x; }
};

/// Not the true slope, so that its use shows.
struct Doubled {
  KOKKOS_FUNCTION double operator()(double x) const { return 2 * x; }
};

struct WithOwnRule {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, T const& y) const {
    return y * sporos::custom_rule(Cubed{}, Doubled{})(x);
  }
};

BOOST_AUTO_TEST_SUITE(expr_planned)

BOOST_AUTO_TEST_CASE(a_plan_stands_for_its_indices) {
  Grid const a = counting("A", 3, 2);
  Grid const da("dA", 3, 2);
  Grid const out("out", 4, 2);
  auto const indices = make_view<Device>("I", std::vector{3, 1, 9, 3});
  // The expression outlives the plan.
  auto const rows =
      10 * take(lazy(a, da) * lazy(a, da),
                sporos::make_plan(Device{}, a, sporos::one_based(indices), sporos::bounds::skip));
  sporos::assign(Device{}, out, rows);
  BOOST_TEST(contents(out) == (Values{250, 360, 10, 40, 0, 0, 250, 360}));
  sporos::backward(Device{}, rows, 1);
  BOOST_TEST(contents(da) == (Values{20, 40, 0, 0, 200, 240}));
}

BOOST_AUTO_TEST_CASE(the_gradient_has_the_bits_of_the_planned_scatter) {
  constexpr int cells = 3001;
  std::mt19937 random(5);
  std::vector<int> corners(std::size_t{4} * cells);
  Values incoming(corners.size());
  for (int& corner : corners) corner = static_cast<int>(random() % 50);
  for (double& x : incoming) x = std::ldexp(random(), -static_cast<int>(random() % 60));
  auto const flat = make_view<Device>("I", corners);
  Kokkos::View<int**, Kokkos::LayoutRight, Device::memory_space> const indices(flat.data(), cells,
                                                                               4);
  auto const seeds = with_values<Grid>("seeds", incoming, cells, 4);
  Line const x("x", 50);
  Line const dx("dx", 50);
  Line const expected("expected", 50);
  auto const plan = sporos::make_plan(Device{}, x, indices);
  sporos::scatter_add(Device{}, expected, plan, seeds);
  sporos::backward(Device{}, take<2>(lazy(x, dx), plan), seeds);
  BOOST_TEST(contents(dx) == contents(expected));
}

BOOST_AUTO_TEST_CASE(a_plan_that_does_not_fit_is_refused) {
  Grid const a = counting("A", 3, 2);
  auto const indices = make_view<Device>("I", std::vector{1, 0});
  auto const plan = sporos::make_plan(Device{}, a, indices);
  BOOST_CHECK_THROW(take<2>(a, plan), sporos::ShapeError);
  BOOST_CHECK_THROW(take(counting("B", 4, 2), plan), sporos::ShapeError);
  BOOST_CHECK_THROW(take(a, sporos::make_plan(Device{}, a, sporos::at(indices, indices))),
                    sporos::ShapeError);
  BOOST_CHECK_THROW(take(a, sporos::Plan<>()), sporos::Error);
}

BOOST_AUTO_TEST_CASE(apply_follows_a_custom_rule) {
  auto const x = make_view<Device>("x", Values{1, 2});
  auto const y = make_view<Device>("y", Values{3, 5});
  Line const dx("dx", 2);
  Line const dy("dy", 2);
  sporos::backward(Device{}, sporos::apply(WithOwnRule{}, lazy(x, dx), lazy(y, dy)), 1);
  BOOST_TEST(contents(dx) == (Values{6, 20}));
  BOOST_TEST(contents(dy) == (Values{1, 8}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace expr_tests
