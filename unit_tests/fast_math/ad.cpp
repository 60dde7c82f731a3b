// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <bit>
#include <cstdint>

using namespace ad_test;
using sporos::Vector;

namespace {

struct Specials {
  double nan;
  double infinity;
  double one;

  KOKKOS_FUNCTION Vector<double, 9> operator()() const {
    using namespace sporos;
    auto const flag = [](bool holds) { return holds ? 1.0 : 0.0; };
    auto const size = [](auto x) { return sporos::abs(x); };
    auto const length = [](auto const& v) { return norm(v); };
    return {flag(sporos::isnan(sporos::max(one, nan))),
            flag(sporos::isnan(sporos::max(nan, one))),
            flag(sporos::isnan(sporos::min(one, nan))),
            flag(sporos::isnan(sporos::clamp(nan, 0.0, one))),
            flag(!sporos::isfinite(infinity) && !sporos::isfinite(nan)),
            flag(sporos::isfinite(one) && !sporos::isnan(infinity)),
            flag(sporos::isnan(gradient(size, nan))),
            flag(sporos::isnan(gradient(length, Vector{nan, one})[1])),
            flag(norm(Vector{1e200 * one, 0.0}) > 0.9e200)};
  }
};

/// At x < 0 the root is NaN, and left out.
struct Guarded {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& v) const {
    auto const x = v[0];
    auto const y = v[1];
    auto const root = sporos::sqrt(x * y) * (x + y);
    auto const z = x + y;
    return sporos::where(x > 0, root, x * y) + sporos::max(-z, 0) +
           sporos::log1p(sporos::exp(-sporos::abs(z)));
  }
};

struct Slopes {
  Vector<double, 2> point;

  KOKKOS_FUNCTION Vector<double, 6> operator()() const {
    auto const a = sporos::gradient(Guarded{}, point, sporos::tape<0>);
    auto const b = sporos::gradient(Guarded{}, point, sporos::tape<32>);
    auto const h = sporos::hessian(Guarded{}, point);
    return {a[0], a[1], b[0], b[1], h(0, 0), h(0, 1)};
  }
};

/// Hencky's energy in two dimensions, beside the rest state and with a NaN.
struct Strained {
  double strain;
  double nan;

  KOKKOS_FUNCTION Vector<double, 4> operator()() const {
    using Plane = sporos::Matrix<double, 2, 2>;
    auto const energy = [](auto const& f) {
      return sporos::of_singular_values([](auto const& s) { return squared_norm(log(s)); }, f);
    };
    Plane const f{1, strain, 0, 1};
    auto const turned = sporos::hvp(energy, f, Plane{1, 1, 0, 0}, sporos::tape<0>);
    return {turned(0, 0), turned(0, 1), turned(1, 0),
            sporos::isnan(energy(Plane{1, nan, 0, 1})) ? 1.0 : 0.0};
  }
};

/// Comparisons here would let a NaN pass.
void check(Numbers const& got, Numbers const& expected) {
  BOOST_TEST(std::ranges::all_of(got, [](double x) { return sporos::isfinite(x); }));
  BOOST_CHECK(close(got, expected));
}

} // namespace

BOOST_AUTO_TEST_SUITE(fast_math_ad)

BOOST_AUTO_TEST_CASE(a_nan_spreads_and_is_seen) {
  std::uint64_t const volatile nan = 0x7FF8000000000000;
  std::uint64_t const volatile infinity = 0x7FF0000000000000;
  Specials const specials{std::bit_cast<double>(+nan), std::bit_cast<double>(+infinity), 1};
  check(in_kernel(specials), Numbers(9, 1));
}

BOOST_AUTO_TEST_CASE(what_is_not_chosen_is_left_out) {
  double const volatile two = 2;
  Slopes const slopes{{-two, +two}};
  Numbers const expected{1.5, -2.5, 1.5, -2.5, 0.25, 1.25};
  check(numbers_of(slopes()), expected);
  check(in_kernel(slopes), expected);

  auto const w = view_of<double*>("w", Numbers{-2, 2}, 2);
  auto const dw = view_of<double*>("dw", Numbers{}, 2);
  sporos::autodiff_sum(Exec{}, 1, Guarded{}, sporos::shared(w, dw));
  check(numbers_of(dw), {1.5, -2.5});
}

BOOST_AUTO_TEST_CASE(singular_values_may_repeat) {
  std::uint64_t const volatile nan = 0x7FF8000000000000;
  for (double const strain : {0.0, 1e-15})
    check(in_kernel(Strained{strain, std::bit_cast<double>(+nan)}), {2, 1, 1, 1});
}

BOOST_AUTO_TEST_SUITE_END()
