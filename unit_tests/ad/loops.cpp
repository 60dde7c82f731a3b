// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/loops.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <type_traits>

using namespace ad_test;
using sporos::active;
using sporos::preaccumulate;
using sporos::sum_over;

namespace {

using Nodes = Vector<Vector<double, 2>, 7>;

template <class X>
X filled(Numbers const& numbers) {
  X x;
  std::memcpy(&x, numbers.data(), sizeof(X));
  return x;
}

template <class X>
Numbers flattened(X const& x) {
  Numbers numbers(sizeof(X) / sizeof(double));
  std::memcpy(numbers.data(), &x, sizeof(X));
  return numbers;
}

struct Multiple {
  KOKKOS_FUNCTION auto operator()(int i, auto const& x) const { return i * x; }
};

struct Product {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& a, auto const& b) const { return a * b; }

  KOKKOS_FUNCTION auto operator()(int /*j*/, int /*k*/, auto const& a, auto const& b) const {
    return a * b;
  }
};

struct OnPlainNumbers {
  KOKKOS_FUNCTION Vector<double, 7> operator()() const {
    Vector const list{1.0, 2.0, 4.0};
    return {sum_over(3, Multiple{}, 3.0),
            sum_over(list, Product{}, 3.0),
            sum_over(sporos::pairs(list), Product{}),
            sum_over(sporos::Index{-2}, Multiple{}, 3.0),
            sum_over(sporos::pairs(Vector{5.0}), Product{}),
            sum_over(std::size_t{4}, Multiple{}, list)[2],
            preaccumulate(Multiple{}, 2, 3.5)};
  }
};

/// The sum is 0, where the root has an infinite slope, but no iteration depends on `x`.
struct RootOfNothing {
  KOKKOS_FUNCTION Vector<double, 4> operator()() const {
    auto const f = [](auto const& x, int count) {
      auto const beyond_reach = []<class T>(int /*i*/, T const& y) { return y > 1 ? T(0) : y; };
      return x + sporos::sqrt(sum_over(count, beyond_reach, x));
    };
    return {sporos::gradient(f, 2.0, 0), sporos::gradient(f, 2.0, 3),
            sporos::gradient(f, 2.0, 3, sporos::tape<8>), sporos::hessian(f, 2.0, 3)};
  }
};

struct NaNLeftOut {
  KOKKOS_FUNCTION Vector<double, 2> operator()() const {
    auto const f = [](auto const& x) {
      auto const both =
          preaccumulate([](auto const& y) { return Vector{y * y, sporos::sqrt(y)}; }, x);
      return both[0] + sporos::where(x > 0, both[1], 0.0);
    };
    return {sporos::gradient(f, -3.0), sporos::hessian(f, -3.0)};
  }
};

/// Each is smooth at 0, though a step inside or after the body is not.
struct KinksAcrossBodies {
  KOKKOS_FUNCTION Vector<double, 4> operator()() const {
    auto const length = [](auto const& v) { return norm(v); };
    auto const squared = [&](auto const& v) { return preaccumulate(length, v) * norm(v); };
    auto const magnitude = [](auto const& y) { return sporos::abs(y); };
    auto const inside = [&](auto const& x) { return preaccumulate(magnitude, -x * x); };
    auto const after = [](auto const& x) {
      return sporos::abs(sum_over(Vector{x}, Product{}, -x));
    };
    auto const h = sporos::hessian(squared, Vector{0.0, 0.0});
    return {h(0, 0), h(0, 1), sporos::hessian(inside, 0.0), sporos::hessian(after, 0.0)};
  }
};

/// The `double` passes through two bodies, though the derivatives are `float`.
struct KeepsPrecision {
  KOKKOS_FUNCTION Vector<double, 2> operator()() const {
    auto const f = [](auto const& w) {
      auto const large = preaccumulate(Product{}, 0, w, 1e6 + 0.01);
      return sum_over(1, [](int /*i*/, auto const& y) { return y - 1e6; }, large);
    };
    auto const [value, slope] = sporos::autodiff(f, active(1.0F));
    return {value, slope / 1e6};
  }
};

struct OnStructs {
  KOKKOS_FUNCTION Vector<double, 5> operator()() const {
    auto const body = [](int i, auto const& p, auto const& spring, auto const& frame) {
      return p.charge * p.position[i] * spring.stiffness * frame.basis()(0, 0) + spring.rest;
    };
    auto const f = [&](auto const&... x) { return sum_over(2, body, x...); };
    auto const [value, p, spring, frame] =
        sporos::autodiff(f, active(Particle<double>{{1, 2}, {0, 0}, 0, 5}),
                         active(Spring(7.0, 1.0)), active(Frame(Matrix<double, 1, 1>{2})));
    return {value, p.position[1], spring.stiffness, spring.rest, frame.basis()(0, 0)};
  }
};

/// The body outgrows the tape that it asks for.
struct LongBody {
  KOKKOS_FUNCTION Vector<double, 2> operator()() const {
    auto const body = [](int i, auto const& x) { return x[i] * sum(x); };
    auto const f = [&](auto const& x) { return sum_over(2, body, x, sporos::tape<2>); };
    auto const slopes = sporos::gradient(f, Vector{1.0, 2.0, 3.0, 4.0}, sporos::tape<16>);
    return {slopes[0], slopes[3]};
  }
};

struct GradientInABody {
  KOKKOS_FUNCTION Vector<double, 2> operator()() const {
    auto const cubes = [](auto const& y) { return sum_over(3, Multiple{}, y * y * y); };
    auto const body = [&](int i, auto const& y) { return i * sporos::gradient(cubes, y); };
    auto const [value, slope] =
        sporos::autodiff([&](auto const& x) { return sum_over(3, body, x); }, active(2.0));
    return {value, slope};
  }
};

struct ElementInKernel {
  Nodes x;

  KOKKOS_FUNCTION Vector<double, 14> operator()() const {
    Nodes const slopes = sporos::gradient(Element<BySumOver>{}, x, 3);
    Vector<double, 14> flat{};
    for (int i = 0; i < 14; ++i) flat[i] = slopes[i / 2][i % 2];
    return flat;
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(loops)

BOOST_AUTO_TEST_CASE(on_plain_numbers_they_are_plain_sums) {
  check_everywhere<OnPlainNumbers>({9, 21, 14, 0, 0, 24, 7});
  BOOST_TEST(sum_over(Numbers{1, 2, 4}, Product{}, 3) == 21);
  BOOST_TEST(sum_over(5, [](int i) { return i % 2 == 0; }) == 3);
}

BOOST_AUTO_TEST_CASE(scalar_is_what_arithmetic_gives) {
  using sporos::Scalar;
  using Dual = sporos::Forward<double, 1>;
  BOOST_TEST((std::is_same_v<Scalar<Vector<float, 3>, int>, float>));
  BOOST_TEST((std::is_same_v<Scalar<float, Kokkos::View<double const*> const&>, double>));
  BOOST_TEST((std::is_same_v<Scalar<Numbers, Particle<Dual>>, Dual>));
  BOOST_TEST((std::is_same_v<Scalar<Frame<2, Dual>, std::array<float, 2>>, Dual>));
}

BOOST_AUTO_TEST_CASE(random_elements_agree_with_plain_loops_to_second_order) {
  Element<BySumOver> const f;
  Element<ByPlainLoops> const plain;
  for (unsigned seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    auto const x = filled<Nodes>(random_numbers(14, seed));
    auto const v = filled<Nodes>(random_numbers(14, seed + 100));
    int const points = static_cast<int>(seed % 5);
    auto const [value, slopes] = sporos::autodiff(f, active(x), points);
    Numbers const expected = flattened(sporos::gradient(plain, x, points));
    BOOST_CHECK(close({value, f(x, points)}, Numbers(2, plain(x, points))));
    BOOST_CHECK(close(flattened(slopes), expected));
    BOOST_CHECK(close(flattened(sporos::jacobian(f, x, points)), expected));
    BOOST_CHECK(close({sporos::jvp(f, x, v, points)}, {sporos::jvp(plain, x, v, points)}));
    BOOST_CHECK(close(flattened(sporos::hvp(f, x, v, points)),
                      flattened(sporos::hvp(plain, x, v, points))));
    BOOST_CHECK(close(flattened(sporos::hessian(f, x, points)),
                      flattened(sporos::hessian(plain, x, points))));
  }
}

BOOST_AUTO_TEST_CASE(an_element_in_a_kernel_agrees_with_differences) {
  Numbers const x = random_numbers(14, 7);
  auto const value = [](Numbers const& at) {
    return Element<ByPlainLoops>{}(filled<Nodes>(at), 3);
  };
  BOOST_CHECK(close(in_kernel(ElementInKernel{filled<Nodes>(x)}), differences(value, x), 1e-9));
}

BOOST_AUTO_TEST_CASE(what_the_result_does_not_reach_is_left_out) {
  check_everywhere<RootOfNothing>({1, 1, 1, 0});
  check_everywhere<NaNLeftOut>({-6, 2});
}

BOOST_AUTO_TEST_CASE(second_derivatives_see_kinks_across_bodies) {
  check_everywhere<KinksAcrossBodies>({2, 0, 2, 2});
}

BOOST_AUTO_TEST_CASE(a_body_keeps_the_precision_of_its_values) {
  check_everywhere<KeepsPrecision>({0.01, 1}, 1e-7);
}

BOOST_AUTO_TEST_CASE(arguments_may_be_structs) {
  check_everywhere<OnStructs>({212, 70, 30, 2, 105});
}

BOOST_AUTO_TEST_CASE(a_body_may_outgrow_its_tape_or_take_a_gradient) {
  check_everywhere<LongBody>({13, 3});
  check_everywhere<GradientInABody>({108, 108});
}

BOOST_AUTO_TEST_CASE(a_view_with_a_gradient_is_a_list) {
  Kokkos::View<double*, Kokkos::HostSpace> const x("x", 3);
  Kokkos::View<double*, Kokkos::HostSpace> const dx("dx", 3);
  for (int i = 0; i < 3; ++i) x(i) = 1 << i;
  auto const f = [](auto const& list) { return sum_over(sporos::pairs(list), Product{}); };
  auto const [value] = sporos::autodiff(f, sporos::duplicated(x, dx));
  BOOST_TEST(value == 14);
  BOOST_CHECK(close(numbers_of(dx), {6, 5, 3}));
}

BOOST_AUTO_TEST_SUITE_END()
