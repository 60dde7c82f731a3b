// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <cstdint>
#include <limits>
#include <type_traits>

// The rules far from 1, where a careless formula cancels or overflows.

using namespace ad_test;
using sporos::Vector;

namespace {

enum class Name : std::uint8_t { sigmoid, softplus, tanh, atan, asin, atanh, rsqrt, hypot, over };

struct Named {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, Name name) const {
    switch (name) {
    case Name::sigmoid: return sporos::sigmoid(x);
    case Name::softplus: return sporos::softplus(x);
    case Name::tanh: return sporos::tanh(x);
    case Name::atan: return sporos::atan(x);
    case Name::asin: return sporos::asin(x);
    case Name::atanh: return sporos::atanh(x);
    case Name::rsqrt: return sporos::rsqrt(x);
    case Name::hypot: return sporos::hypot(x, 1.F);
    default: return 0x1p100F / x;
    }
  }
};

struct ThreeOrders {
  Name name;
  float x;

  KOKKOS_FUNCTION Vector<double, 3> operator()() const {
    return {Named{}(x, name), sporos::gradient(Named{}, x, name),
            sporos::hessian(Named{}, x, name)};
  }
};

/// In `double`, which has the digits and the range to spare.
Numbers by_hand(Name name, double x) {
  double const sigmoid = 1 / (1 + std::exp(-x));
  double const bell = 1 / (2 + (2 * std::cosh(x)));
  double const sech2 = std::pow(std::cosh(x), -2);
  double const plus = 1 + (x * x);
  double const minus = 1 - (x * x);
  switch (name) {
  case Name::sigmoid: return {sigmoid, bell, -bell * std::tanh(x / 2)};
  case Name::softplus: return {std::log1p(std::exp(x)), sigmoid, bell};
  case Name::tanh: return {std::tanh(x), sech2, -2 * std::tanh(x) * sech2};
  case Name::atan: return {std::atan(x), 1 / plus, -2 * x / plus / plus};
  case Name::asin: return {std::asin(x), std::pow(minus, -0.5), x * std::pow(minus, -1.5)};
  case Name::atanh: return {std::atanh(x), 1 / minus, 2 * x / minus / minus};
  case Name::rsqrt: return {std::pow(x, -0.5), -0.5 * std::pow(x, -1.5), 0.75 * std::pow(x, -2.5)};
  case Name::hypot: return {std::sqrt(plus), x / std::sqrt(plus), std::pow(plus, -1.5)};
  default: return {0x1p100 / x, -0x1p100 / x / x, 0x1p101 / x / x / x};
  }
}

void check_digits(Name name, std::vector<float> const& points) {
  for (float const x : points) {
    Numbers const got = in_kernel(ThreeOrders{name, x});
    Numbers const expected = by_hand(name, x);
    for (int order = 0; order < 3; ++order) {
      BOOST_TEST_INFO("function " << static_cast<int>(name) << " at " << x << ", order " << order);
      BOOST_TEST(std::abs(got[order] - expected[order]) <=
                 (4e-6 * std::abs(expected[order])) + 1e-44);
    }
  }
}

struct Powers {
  KOKKOS_FUNCTION Vector<double, 10> operator()() const {
    using sporos::pow;
    using Long = std::int64_t;
    return {static_cast<double>(pow(Long{3}, 35) - 50031545098999707),
            static_cast<double>(pow(-3, Long{39}) + 4052555153018976267),
            static_cast<double>(pow(std::uint64_t{3}, 40) - 12157665459056928801U),
            static_cast<double>(pow(Long{2}, 64)),
            static_cast<double>(pow(Long{2}, -1) + pow(Long{0}, -1)),
            static_cast<double>(pow(Long{-1}, -3)),
            pow(3, 33),
            pow(2, -1),
            pow(2, 100),
            sporos::gradient([](auto x) { return sporos::pow(x, 16777217); }, -1.F)};
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(tails)

BOOST_AUTO_TEST_CASE(values_and_two_derivatives_keep_their_digits) {
  for (Name const name : {Name::sigmoid, Name::softplus, Name::tanh})
    check_digits(name, {-200, -95, -40, -20, -2, -1e-9F, 0, 1e-9F, 2, 3, 10, 20, 40, 95, 200});
  check_digits(Name::atan, {-1e20F, 1e-9F, 1e11F, 1e20F});
  check_digits(Name::asin, {1e-9F, 0.9999F});
  check_digits(Name::atanh, {1e-9F, 0.9999F});
  check_digits(Name::rsqrt, {1e-15F, 1e15F, 1e25F, 3e38F});
  check_digits(Name::hypot, {1e-9F, 1e4F, 1e12F, 1e30F});
  check_digits(Name::over, {1, 1e22F, 1e30F});
  float const slope = sporos::gradient([](auto x) { return 0x1p-145F / x; }, 0x1p-130F);
  BOOST_TEST(slope == -0x1p115F);
}

BOOST_AUTO_TEST_CASE(powers_of_integers_are_exact) {
  static_assert(std::is_same_v<decltype(sporos::pow(2, 3)), double>);
  Numbers const expected{0, 0, 0, 0, 0, -1, 5559060566555523, 0.5, 0x1p100, 16777216};
  check_everywhere<Powers>(expected, 0);
}

BOOST_AUTO_TEST_CASE(the_slope_of_a_power_holds_where_the_power_is_out_of_range) {
  auto const square = [](auto const& x) { return sporos::pow(x, 2.0); };
  for (double const x : {-3.0, 1e-160, 1e-200, 1e200})
    BOOST_TEST(sporos::gradient(square, x) == 2 * x);
}

BOOST_AUTO_TEST_SUITE_END()
