// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The functions of gaps.cpp under the other calls, and with differentiated arguments.
#include "ad/support.hpp"

using namespace ad_test;
using sporos::Matrix;
using sporos::Vector;

namespace {

using Plane = Matrix<double, 2, 2>;
using Space = Matrix<double, 3, 3>;

template <class T, int Rows, int Columns>
KOKKOS_FUNCTION Vector<double, Rows * Columns> flat(Matrix<T, Rows, Columns> const& m) {
  Vector<double, Rows * Columns> entries;
  for (int k = 0; k < Rows * Columns; ++k) entries[k] = m.entries[k];
  return entries;
}

struct SlopesOfRotation {
  KOKKOS_FUNCTION auto operator()() const {
    return sporos::jacobian([](auto const& f) { return rotation(f); }, 2 * Plane::identity())
        .row(2);
  }
};

struct CorotatedAtRest {
  KOKKOS_FUNCTION auto operator()() const {
    return flat(sporos::hessian([](auto const& f) { return squared_norm(f - rotation(f)); },
                                Space::identity()));
  }
};

/// The angle of {{1, 0}, {t, 1}} is atan(t / 2), and its sine is t / sqrt(4 + t^2).
struct ThirdOfRotation {
  KOKKOS_FUNCTION auto operator()() const {
    auto const sine = []<class T>(T const& t) {
      return rotation(Matrix<T, 2, 2>{1, 0, t, 1})(1, 0);
    };
    auto const first = [=](auto const& t) { return sporos::gradient(sine, t, sporos::tape<0>); };
    auto const second = [=](auto const& t) { return sporos::gradient(first, t, sporos::tape<0>); };
    return Vector{sporos::gradient(second, 2.0)};
  }
};

struct NamedFunctions {
  KOKKOS_FUNCTION auto operator()() const {
    auto const root = [](auto const& s) { return matrix_sqrt(s); };
    Plane const s{5, 3, 5, 5};
    Plane const moved = sporos::jvp(root, 4 * Plane::identity(), Plane{1, 2, 2, -3});
    Space const singular = outer(Vector{0.3, -0.5, 0.7}, Vector{0.3, -0.5, 0.7});
    Space const of_singular = matrix_sqrt(singular);
    return flat(from_rows(flat(moved), flat(root(s)), flat(matrix_exp(matrix_log(s))),
                          Vector{norm((of_singular * of_singular) - singular), 0, 0, 0}));
  }
};

/// A `double` constant makes the energy of a `float` matrix a `double`.
struct MixedPrecision {
  KOKKOS_FUNCTION auto operator()() const {
    auto const energy = [](auto const& f) {
      return sporos::of_singular_values([](auto const& s) { return 1e9 + sum(s); }, f);
    };
    auto const [value, slopes] =
        sporos::autodiff(energy, sporos::active(Matrix<float, 2, 2>::identity()));
    return Vector{value - 1e9, slopes(0, 0), slopes(0, 1)};
  }
};

/// `k[0] * tr(C^2) + k[1]^2 * det(F)`, by singular values and directly.
struct Weighted {
  template <class T, class Weights>
  KOKKOS_FUNCTION auto operator()(Vector<T, 2> const& s, Weights const& k) const {
    return (k[0] * sum(pow(s, 4))) + (k[1] * k[1] * s[0] * s[1]);
  }
};

struct AtPoint {
  bool is_direct;

  template <class T, class Weights>
  KOKKOS_FUNCTION T operator()(int point, Vector<T, 4> const& x, Weights const& k) const {
    Matrix<T, 2, 2> const f{x[0], x[1], x[2], x[3] + point};
    if (is_direct) return (k[0] * squared_norm(transpose(f) * f)) + (k[1] * k[1] * det(f));
    return sporos::of_singular_values(Weighted{}, f, k);
  }
};

struct Element {
  bool is_direct;

  template <class T, class Weights>
  KOKKOS_FUNCTION T operator()(Vector<T, 4> const& x, Weights const& k) const {
    return sporos::sum_over(2, AtPoint{is_direct}, x, k);
  }
};

/// The value, and the Hessian by the matrices and the weights times a direction.
Numbers product_of(Element element) {
  auto const x = view_of<double**>("x", Numbers{1, 0, 0, 1, 0, 2, 2, 0, 0.5, 1, -1, 0.3}, 3, 4);
  auto const k = view_of<double*>("k", Numbers{0.7, -1.1}, 2);
  auto const dx = view_of<double**>("dx", Numbers{}, 3, 4);
  auto const dk = view_of<double*>("dk", Numbers{}, 2);
  auto const [value] = sporos::hvp_sum(
      Exec{}, 3, element,
      sporos::each<4>(x, dx,
                      sporos::direction(view_of<double**>("v", random_numbers(12, 1), 3, 4))),
      sporos::shared(k, dk, sporos::direction(view_of<double*>("w", Numbers{0.3, 0.9}, 2))),
      sporos::tape<256>);
  Numbers all = numbers_of(dx);
  for (double const entry : numbers_of(dk)) all.push_back(entry);
  all.push_back(value);
  return all;
}

/// The value is the determinant, but the rule gives the gradient of `c * det(F)`.
struct RuleOfMatrix {
  KOKKOS_FUNCTION auto operator()() const {
    auto const rule = sporos::custom_rule([](Plane const& f, double /*c*/) { return det(f); },
                                          [](auto const& f, double c) { return c * cofactor(f); });
    Plane const f{1, 2, 3, 4};
    auto const [value, slopes] = sporos::autodiff(rule, sporos::active(f), 10.0);
    return flat(from_rows(flat(slopes), flat(sporos::hvp(rule, f, Plane{1, 0, 2, 0}, 10.0)),
                          Vector{value, rule(f, 0.0), 0, 0}));
  }
};

struct GenericRuleOfNumber {
  KOKKOS_FUNCTION auto operator()() const {
    auto const rule = sporos::custom_rule([](double x) { return x; }, [](auto x) { return x * x; });
    return Vector{sporos::hessian(rule, 3.0)};
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(materials)

BOOST_AUTO_TEST_CASE(the_rotation_has_its_derivatives_at_rest) {
  check_everywhere<SlopesOfRotation>({0, -0.25, 0.25, 0});
  Numbers twice_symmetric(81); // its eigenvalues are 2 six times, and 0 three times
  for (int k = 0; k < 9; ++k) {
    twice_symmetric[(9 * k) + k] += 1;
    twice_symmetric[(9 * k) + (3 * (k % 3)) + (k / 3)] += 1;
  }
  check_everywhere<CorotatedAtRest>(twice_symmetric);
  check_everywhere<ThirdOfRotation>({144 / std::pow(8, 3.5)});
}

BOOST_AUTO_TEST_CASE(a_reflection_has_a_rotation) {
  Plane const r = rotation(Plane{0, 2, 2, 0});
  BOOST_TEST(norm((r * transpose(r)) - Plane::identity()) < 1e-15);
  BOOST_TEST(det(r) > 0);
}

BOOST_AUTO_TEST_CASE(named_functions_take_the_symmetric_part) {
  check_everywhere<NamedFunctions>({0.25, 0.5, 0.5, -0.75, 2, 1, 1, 2, 5, 4, 4, 5, 0, 0, 0, 0});
}

BOOST_AUTO_TEST_CASE(an_energy_promotes_as_its_function_does) {
  check_everywhere<MixedPrecision>({2, 1, 0}, 1e-6);
}

BOOST_AUTO_TEST_CASE(weights_get_mixed_derivatives_inside_a_sum) {
  BOOST_CHECK(close(product_of({false}), product_of({true})));
}

BOOST_AUTO_TEST_CASE(a_generic_rule_gives_second_derivatives) {
  check_everywhere<RuleOfMatrix>({40, -30, -20, 10, 0, -20, 0, 10, -2, -2, 0, 0});
  check_everywhere<GenericRuleOfNumber>({6});
}

BOOST_AUTO_TEST_SUITE_END()
