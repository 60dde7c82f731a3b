// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <sporos/indexing.hpp>

#include <limits>
#include <type_traits>

using namespace ad_test;
using sporos::Matrix;
using sporos::Vector;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int unary_count = 34;
constexpr int binary_count = 9;

/// Every function of one number, at a point of its domain for 0 < x < 1.
struct Unary {
  template <class T>
  KOKKOS_FUNCTION Vector<T, unary_count> operator()(T const& x) const {
    return {-x,
            sporos::sqrt(x),
            sporos::rsqrt(x),
            sporos::cbrt(-x),
            sporos::exp(x),
            sporos::exp2(x),
            sporos::expm1(x),
            sporos::log(x),
            sporos::log2(x),
            sporos::log10(x),
            sporos::log1p(x),
            sporos::sin(x),
            sporos::cos(x),
            sporos::tan(x),
            sporos::asin(x),
            sporos::acos(x),
            sporos::atan(x),
            sporos::sinh(x),
            sporos::cosh(x),
            sporos::tanh(x),
            sporos::asinh(x),
            sporos::acosh(x + 1),
            sporos::atanh(x),
            sporos::erf(x),
            sporos::erfc(x),
            sporos::sigmoid(x),
            sporos::abs(-x),
            sporos::floor(x),
            sporos::ceil(x),
            sporos::pow(x, 3),
            sporos::pow(x, -2),
            sporos::pow(x + 0.5, 17),
            sporos::clamp(x, 0.25, 0.6),
            sporos::softplus(x)};
  }
};

Numbers unary_reference(double x) {
  return {-x,
          std::sqrt(x),
          1 / std::sqrt(x),
          std::cbrt(-x),
          std::exp(x),
          std::exp2(x),
          std::expm1(x),
          std::log(x),
          std::log2(x),
          std::log10(x),
          std::log1p(x),
          std::sin(x),
          std::cos(x),
          std::tan(x),
          std::asin(x),
          std::acos(x),
          std::atan(x),
          std::sinh(x),
          std::cosh(x),
          std::tanh(x),
          std::asinh(x),
          std::acosh(x + 1),
          std::atanh(x),
          std::erf(x),
          std::erfc(x),
          1 / (1 + std::exp(-x)),
          x,
          0,
          1,
          x * x * x,
          1 / (x * x),
          std::pow(x + 0.5, 17),
          std::clamp(x, 0.25, 0.6),
          std::log(1 + std::exp(x))};
}

struct Binary {
  template <class T>
  KOKKOS_FUNCTION Vector<T, binary_count> operator()(Vector<T, 2> const& p) const {
    T const& a = p[0];
    T const& b = p[1];
    return {a + b,
            a - b,
            a * b,
            a / b,
            sporos::pow(a, b),
            sporos::hypot(a, b),
            sporos::atan2(a, -b),
            sporos::min(a, b),
            sporos::max(a, b)};
  }
};

Numbers binary_reference(double a, double b) {
  return {a + b,
          a - b,
          a * b,
          a / b,
          std::pow(a, b),
          std::hypot(a, b),
          std::atan2(a, -b),
          std::min(a, b),
          std::max(a, b)};
}

template <class F>
struct Entry {
  template <class X>
  KOKKOS_FUNCTION auto operator()(X const& x, int which) const {
    return F{}(x)[which];
  }
};

struct UnarySlopes {
  double x;

  KOKKOS_FUNCTION auto operator()() const { return sporos::jvp(Unary{}, x, 1.0); }
};

/// The gradient of one of `Binary`, which forward mode and a tape must agree on.
Numbers edge(int which, double a, double b) {
  Vector<double, 2> const p{a, b};
  Numbers const taped = numbers_of(sporos::gradient(Entry<Binary>{}, p, which, sporos::tape<16>));
  BOOST_CHECK(
      close(numbers_of(sporos::gradient(Entry<Binary>{}, p, which, sporos::tape<0>)), taped, 0));
  return taped;
}

template <int N>
Matrix<double, N, N> random_matrix(unsigned seed) {
  Matrix<double, N, N> m{};
  std::ranges::copy(random_numbers(N * N, seed), m.entries);
  return m;
}

/// The sum over all permutations.
template <int N>
double leibniz(Matrix<double, N, N> const& m) {
  std::vector<int> order(N);
  for (int i = 0; i < N; ++i) order[i] = i;
  double total = 0;
  do {
    double product = 1;
    for (int i = 0; i < N; ++i) {
      product *= m(i, order[i]);
      for (int j = 0; j < i; ++j) product *= order[j] > order[i] ? -1 : 1;
    }
    total += product;
  } while (std::next_permutation(order.begin(), order.end()));
  return total;
}

template <int R, int C>
Numbers entries_of(Matrix<double, R, C> const& m) {
  return {m.entries, m.entries + (R * C)};
}

template <int N>
void check_inverse() {
  for (unsigned seed = 0; seed < 5; ++seed) {
    auto m = random_matrix<N>(seed);
    if (N > 1) m(0, 0) = 0;
    BOOST_CHECK(close({det(m)}, {leibniz(m)}));
    BOOST_CHECK(close(entries_of(inverse(m) * m), entries_of(m.identity()), 1e-11));
  }
}

constexpr Vector<double, 3> u{1, 2, 3};
constexpr Vector<double, 3> v{4, -5, 6};
constexpr Matrix<double, 2, 3> wide{1, 2, 3, 4, 5, 6};
using Body = sporos::Labelled<double, "mass", "speed">;

static_assert(u + v == Vector<double, 3>{5, -3, 9} && u - v == Vector<double, 3>{-3, 7, -3});
static_assert(2 * u == u / 0.5 && -u == u * -1);
static_assert(dot(u, v) == 12 && sum(v) == 5 && squared_norm(u) == 14);
static_assert(cross(u, v) == Vector<double, 3>{27, 6, -13});
static_assert(hadamard(u, v) == Vector<double, 3>{4, -10, 18});
static_assert(outer(Vector<double, 2>{1, 2}, u) == Matrix<double, 2, 3>{1, 2, 3, 2, 4, 6});
static_assert(wide * u == Vector<double, 2>{14, 32} && u * transpose(wide) == wide * u);
static_assert(wide * transpose(wide) == Matrix<double, 2, 2>{14, 32, 32, 77});
static_assert(trace(transpose(wide) * wide) == 91);
static_assert(from_columns(wide.row(0), wide.row(1)) == transpose(wide));
static_assert(inverse(Matrix<double, 2, 2>{2, 1, 1, 1}) == Matrix<double, 2, 2>{1, -1, -1, 2});
static_assert(sporos::get<"speed">(Body{4, 3} * 2 - Body{1, 1}) == 5 && Body{4, 3}[0] == 4);
static_assert(!std::is_same_v<Body, sporos::Labelled<double, "speed", "mass">>);
static_assert(std::is_trivially_copyable_v<Body> && sizeof(Body) == 2 * sizeof(double));
static_assert(std::is_trivially_copyable_v<Matrix<float, 3, 3>> && sporos::leaf_count<Body> == 2);
static_assert(std::is_same_v<decltype(sporos::exp(1.F)), float>);

} // namespace

BOOST_AUTO_TEST_SUITE(small_algebra)

BOOST_AUTO_TEST_CASE(determinants_and_inverses_of_every_size_are_right) {
  check_inverse<1>();
  check_inverse<2>();
  check_inverse<3>();
  check_inverse<4>();
  check_inverse<6>();
}

BOOST_AUTO_TEST_CASE(a_singular_matrix_has_the_right_determinant_and_gradient) {
  auto m = random_matrix<5>(1);
  for (int i = 0; i < 5; ++i) m(i, 1) = 0;
  BOOST_TEST(det(m) == 0);
  Numbers const expected = differences(
      [](Numbers const& x) {
        Matrix<double, 5, 5> moved{};
        std::ranges::copy(x, moved.entries);
        return leibniz(moved);
      },
      entries_of(m));
  BOOST_CHECK(close(entries_of(sporos::gradient([](auto const& x) { return det(x); }, m)), expected,
                    1e-10));
}

BOOST_AUTO_TEST_CASE(a_factor_may_be_one_of_the_entries) {
  Vector<double, 2> x{2, 6};
  x /= x[0];
  BOOST_CHECK(close(numbers_of(x), {1, 3}));
  BOOST_TEST(norm(Vector<Kokkos::complex<double>, 2>{{{0, 3}, {4, 0}}}) == 5);
}

BOOST_AUTO_TEST_CASE(labelled_vectors_can_be_scattered) {
  auto const totals = records_of<Body>("totals", {0, 0, 1, 1});
  sporos::scatter_add(Exec{}, totals, view_of<int*>("I", std::vector{1, 1, 0}, 3),
                      records_of<Body>("bodies", {1, 2, 3, 4, 5, 6}));
  BOOST_CHECK(close(numbers_in(totals), {5, 6, 5, 7}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(rules)

BOOST_AUTO_TEST_CASE(functions_of_one_number_agree_with_finite_differences) {
  for (double const x : random_numbers(8, 1, 0.3, 0.8)) {
    BOOST_CHECK(close(numbers_of(Unary{}(x)), unary_reference(x)));
    Numbers const first = slope([&](double h) { return unary_reference(x + h); });
    Numbers const second = slope([&](double h) { return numbers_of(UnarySlopes{x + h}()); });
    Numbers const on_device = in_kernel(UnarySlopes{x});
    for (int i = 0; i < unary_count; ++i) {
      BOOST_TEST_INFO_SCOPE("function " << i << " at " << x);
      BOOST_CHECK(close({on_device[i], sporos::gradient(Entry<Unary>{}, x, i, sporos::tape<16>)},
                        {first[i], first[i]}, 1e-8));
      BOOST_CHECK(close({sporos::hessian(Entry<Unary>{}, x, i)}, {second[i]}, 1e-8));
    }
  }
}

BOOST_AUTO_TEST_CASE(functions_of_two_numbers_agree_with_finite_differences) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Numbers const p = random_numbers(2, seed, 0.5, 2);
    for (int i = 0; i < binary_count; ++i) {
      BOOST_TEST_INFO_SCOPE("function " << i << ", seed " << seed);
      auto const plain = [&](Numbers const& x) { return binary_reference(x[0], x[1])[i]; };
      BOOST_CHECK(close(edge(i, p[0], p[1]), differences(plain, p), 1e-9));
      auto const h = sporos::hessian(Entry<Binary>{}, Vector<double, 2>{p[0], p[1]}, i);
      BOOST_CHECK(close(numbers_of(h.row(0)),
                        slope([&](double s) { return edge(i, p[0] + s, p[1]); }), 1e-9));
      BOOST_CHECK(close(numbers_of(h.row(1)),
                        slope([&](double s) { return edge(i, p[0], p[1] + s); }), 1e-9));
    }
  }
}

BOOST_AUTO_TEST_CASE(edges_have_their_documented_derivatives) {
  enum { power = 4, hypot, atan2, min, max };
  BOOST_CHECK(close(edge(power, 0, 3), {0, 0}));
  BOOST_CHECK(close(edge(power, 0, 1), {1, 0}));
  BOOST_CHECK(close(edge(power, 0, 0), {0, 0}));
  BOOST_CHECK(close(edge(hypot, 0, 0), {0, 0}));
  BOOST_CHECK(close(edge(atan2, 0, 0), {0, 0}));
  BOOST_CHECK(close(edge(min, 2, 2), {0.5, 0.5}));
  BOOST_CHECK(close(edge(max, -0.0, 0.0), {0.5, 0.5}));
  BOOST_CHECK(close(edge(min, -0.0, 0.0), {0.5, 0.5}));
  BOOST_TEST((!std::signbit(sporos::max(-0.0, 0.0)) && std::signbit(sporos::min(0.0, -0.0))));
  BOOST_TEST(std::isnan(sporos::max(1.0, std::nan(""))));
  BOOST_TEST(std::isnan(sporos::min(std::nan(""), 1.0)));

  auto const at = [](int which, double x) { return sporos::jvp(Unary{}, x, 1.0)[which]; };
  enum { sqrt = 1, log = 7, asin = 14, tanh = 19, sigmoid = 25, abs = 26, cube = 29 };
  BOOST_CHECK(close({at(sqrt, 0), at(log, 0), at(asin, 1)}, {infinity, infinity, infinity}));
  BOOST_CHECK(
      close({at(abs, 0), at(tanh, 1e3), at(sigmoid, -1e3), at(sigmoid, 1e3)}, {0, 0, 0, 0}));
  BOOST_CHECK(close({at(cube, -2), at(cube, 0)}, {12, 0}));
  BOOST_TEST(sporos::gradient([](auto x) { return sporos::pow(x, 2.0); }, -3.0) == -6);
  BOOST_TEST(sporos::hessian([](auto x) { return sporos::pow(x, 1); }, 0.0) == 0);
  BOOST_CHECK(close(
      numbers_of(sporos::gradient([](auto x) { return norm(x); }, Vector<double, 2>{})), {0, 0}));
}

BOOST_AUTO_TEST_SUITE_END()
