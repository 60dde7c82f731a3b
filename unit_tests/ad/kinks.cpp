// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <sporos/sparse.hpp>

#include <limits>

// Second derivatives of smooth functions that are made of kinks, and of singular ones.

using namespace ad_test;
using sporos::Vector;

namespace {

using Pair = Vector<double, 2>;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Each form is taken at the origin.
struct Kinked {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& v, int form) const {
    using namespace sporos;
    T const& x = v[0];
    T const& y = v[1];
    T const z = x - 2 * y;
    T const length = norm(v);
    switch (form) {
    case 0: return length * norm(3 * v);
    case 1: return pow(hypot(x, y), 2) + pow(length, 3) + pow(length, 2.5);
    case 2: return cos(length);
    case 3: return abs(z) * abs(-z) + abs(z) * z * z;
    case 4: return pow(max(z, 0), 2) + pow(min(z, 0), 2);
    case 5: return max(-z, 0) + log1p(exp(-abs(z)));
    case 6: return hypot(z, 0) * abs(z);
    case 7: return max(-x * y, 0) + log1p(exp(-abs(x * y)));
    case 8: return abs(x * x + y * y) + max(z * z, 0);
    case 9: return clamp(cos(z), -1, 1);
    case 10: { // a straight rod, whose middle node moves
      Vector<T, 3> const a{1, x, y};
      Vector<T, 3> const b{1, -x, -y};
      return pow(atan2(norm(cross(a, b)), dot(a, b)), 2);
    }
    default: return pow(max(x - y, 0), 2); // not smooth: the mean of both sides
    }
  }
};

std::vector<Numbers> const hessians{{6, 0, 0, 6},   {2, 0, 0, 2},     {-1, 0, 0, -1},
                                    {2, -4, -4, 8}, {2, -4, -4, 8},   {.25, -.5, -.5, 1},
                                    {2, -4, -4, 8}, {0, -.5, -.5, 0}, {4, -4, -4, 10},
                                    {-1, 2, 2, -4}, {8, 0, 0, 8},     {1, -1, -1, 1}};
constexpr int smooth_forms = 11;

struct Force {
  template <class T>
  KOKKOS_FUNCTION Vector<T, 2> operator()(Vector<T, 2> const& v, int form) const {
    return sporos::gradient(Kinked{}, v, form);
  }
};

struct Work {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& v, int form) const {
    return sporos::jvp(Kinked{}, v, Pair{3, -1}, form);
  }
};

struct Matrices {
  int form;

  KOKKOS_FUNCTION Vector<double, 8> operator()() const {
    auto const h = sporos::hessian(Kinked{}, Pair{}, form);
    auto const j = sporos::jacobian(Force{}, Pair{}, form);
    return {h(0, 0), h(0, 1), h(1, 0), h(1, 1), j(0, 0), j(0, 1), j(1, 0), j(1, 1)};
  }
};

struct Products {
  int form;

  KOKKOS_FUNCTION Vector<double, 4> operator()() const {
    auto const a = sporos::hvp(Kinked{}, Pair{}, Pair{3, -1}, form);
    auto const b = sporos::gradient(Work{}, Pair{}, form, sporos::tape<64>);
    return {a[0], a[1], b[0], b[1]};
  }
};

Numbers twice(Numbers x) {
  Numbers const copy = x;
  x.insert(x.end(), copy.begin(), copy.end());
  return x;
}

Numbers times_direction(Numbers const& h) {
  return {(3 * h[0]) - h[1], (3 * h[2]) - h[3]};
}

struct Singular {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& v, int form) const {
    if (form == 0) return sporos::pow(v[0], 1.5) + v[1] * v[1];
    return sporos::sqrt(v[0]) * (v[0] + 1) + v[1] * v[1];
  }
};

/// The same function of a list, or of shared weights.
template <class F>
struct OfTwo {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list, int form) const {
    return F{}(Vector{list[0], list[1]}, form);
  }
};

/// One term of two numbers, in each kind of sum.
struct OneTerm {
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> x, v, out;
  Kokkos::View<int**, Kokkos::LayoutRight, Memory> cells =
      view_of<int**>("cells", std::vector{0, 1}, 1, 2);

  struct Matrix {
    struct {
      Kokkos::View<int*, Kokkos::LayoutRight, Memory> row_map, entries;
    } graph{view_of<int*>("offsets", std::vector{0, 2, 4}, 3),
            view_of<int*>("columns", std::vector{0, 1, 0, 1}, 4)};
    Kokkos::View<double*, Kokkos::LayoutRight, Memory> values{"values", 4};

    [[nodiscard]] static int numRows() { return 2; }
    [[nodiscard]] static int numCols() { return 2; }
  };

  OneTerm(Numbers const& point, Numbers const& direction)
      : x(view_of<double*>("x", point, 2)), v(view_of<double*>("v", direction, 2)), out("out", 2) {}

  template <class F>
  [[nodiscard]] Numbers hessian(F const& f, int form) const {
    Matrix const matrix;
    sporos::hessian_sum(Exec{}, matrix, 1, f, sporos::gathered<2>(x, cells), form);
    return numbers_of(matrix.values);
  }

  template <class F, class Argument>
  [[nodiscard]] Numbers product(F const& f, Argument const& argument, int form) const {
    sporos::hvp_sum(Exec{}, 1, f, argument, form, sporos::overwrite);
    return numbers_of(out);
  }

  template <class F>
  void check_products(F const& f, int form, Numbers const& expected) const {
    auto const along = sporos::direction(v);
    auto const offsets = view_of<int*>("offsets", std::vector{0, 2}, 2);
    BOOST_CHECK(close(product(f, sporos::gathered<2>(x, out, cells, along), form), expected));
    BOOST_CHECK(close(product(OfTwo<F>{}, sporos::ragged(x, out, offsets, along), form), expected));
    BOOST_CHECK(close(product(OfTwo<F>{}, sporos::shared(x, out, along), form), expected));
  }
};

/// Ties at 0, where the caller also sees another library's functions of two equal types.
struct Tied {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    using Kokkos::clamp, Kokkos::max, Kokkos::min;
    T const zero = 0;
    Vector<T, 2> const entries = max(Vector<T, 2>{x, zero}, Vector<T, 2>{zero, x});
    return max(x, zero) + 2 * min(x, zero) + 4 * clamp(x, zero, T(1)) + 8 * entries[1];
  }
};

struct SlopesOfTies {
  KOKKOS_FUNCTION Vector<double, 3> operator()() const {
    return {sporos::gradient(Tied{}, 0.0), sporos::gradient(Tied{}, 0.0F),
            sporos::gradient(Tied{}, 0.0, sporos::tape<64>)};
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(kinks)

BOOST_AUTO_TEST_CASE(ties_are_shared_whatever_other_max_is_in_scope) {
  BOOST_CHECK(close(numbers_of(SlopesOfTies{}()), Numbers(3, 7.5)));
  BOOST_CHECK(close(in_kernel(SlopesOfTies{}), Numbers(3, 7.5)));
}

BOOST_AUTO_TEST_CASE(single_and_nested_calls_find_the_hessian) {
  for (int form = 0; form <= smooth_forms; ++form) {
    BOOST_TEST_INFO_SCOPE("form " << form);
    BOOST_CHECK(close(numbers_of(Matrices{form}()), twice(hessians[form])));
    BOOST_CHECK(close(in_kernel(Matrices{form}), twice(hessians[form])));
    if (form < smooth_forms)
      BOOST_CHECK(close(in_kernel(Products{form}), twice(times_direction(hessians[form]))));
  }
}

BOOST_AUTO_TEST_CASE(sums_find_the_hessian) {
  OneTerm const term({0, 0}, {3, -1});
  for (int form = 0; form <= smooth_forms; ++form) {
    BOOST_TEST_INFO_SCOPE("form " << form);
    BOOST_CHECK(close(term.hessian(Kinked{}, form), hessians[form]));
    if (form < smooth_forms) term.check_products(Kinked{}, form, times_direction(hessians[form]));
  }
}

BOOST_AUTO_TEST_CASE(first_derivatives_keep_their_values) {
  BOOST_CHECK(close(numbers_of(Force{}(Pair{}, 5)), {-0.5, 1}, 0));
  BOOST_CHECK(
      close(numbers_of(sporos::gradient(Kinked{}, Pair{}, 5, sporos::tape<16>)), {-0.5, 1}, 0));
  auto const slope = [](auto x) { return sporos::gradient([](auto y) { return abs(y); }, x); };
  BOOST_TEST(sporos::get<0>(sporos::autodiff(slope, sporos::active(0.0))) == 0);
}

BOOST_AUTO_TEST_CASE(what_is_not_known_is_nan) {
  auto const polar = [](auto const& v) { return dot(v, v) * cos(2 * atan2(v[1], v[0])); };
  BOOST_TEST(std::isnan(sporos::hessian(polar, Pair{})(1, 1)));
  auto const cube = [](auto x) { return abs(x) * abs(x) * x; };
  BOOST_TEST(std::isnan(sporos::gradient([&](auto x) { return sporos::hessian(cube, x); }, 0.0)));
  auto const captures = [](auto k) {
    return sporos::gradient([&](auto x) { return abs(x) * abs(x) + k * x; }, k);
  };
  BOOST_TEST(sporos::gradient(captures, 1.0) == 3);
  BOOST_TEST(std::isnan(sporos::gradient(captures, 0.0)));
}

BOOST_AUTO_TEST_CASE(a_direction_that_is_absent_never_meets_an_infinity) {
  OneTerm const term({0, 3}, {0, 5});
  BOOST_CHECK(close(term.hessian(Singular{}, 0), {infinity, 0, 0, 2}));
  for (int const form : {0, 1}) {
    BOOST_TEST_INFO_SCOPE("form " << form);
    Numbers const h = term.hessian(Singular{}, form);
    BOOST_CHECK(close({h[1], h[2], h[3]}, {0, 0, 2}));
    BOOST_CHECK(close(numbers_of(sporos::hvp(Singular{}, Pair{0, 3}, Pair{0, 5}, form)), {0, 10}));
    BOOST_TEST(sporos::jvp(Singular{}, Pair{0, 3}, Pair{0, 5}, form) == 30);
    term.check_products(Singular{}, form, {0, 10});
  }
}

BOOST_AUTO_TEST_CASE(a_norm_holds_where_its_square_is_out_of_range) {
  auto const length = [](auto const& v) { return norm(v); };
  for (float const size : {0x1p-120F, 0x1p-70F, 1.F, 0x1p70F, 0x1p120F}) {
    Vector<float, 2> const v{3 * size, 4 * size};
    BOOST_TEST(norm(v) == 5 * size);
    BOOST_CHECK(close(numbers_of(sporos::gradient(length, v)), {0.6, 0.8}, 1e-6));
    BOOST_CHECK(close({sporos::hessian(length, v)(0, 1) * size}, {-12.0 / 125}, 1e-6));
  }
  BOOST_TEST(norm(Pair{0x3p-1070, 0x4p-1070}) == 0x5p-1070);
  BOOST_TEST(norm(Vector<int, 2>{30000, 40000}) == 50000);
}

BOOST_AUTO_TEST_SUITE_END()
