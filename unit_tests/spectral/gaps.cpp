// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"
#include "spectral/reference.hpp"

#include <cstdint>
#include <limits>

using namespace ad_test;
using sporos::Matrix;
using sporos::Vector;

namespace ref = spectral_reference;
using ref::Hyper;
using ref::Square;

namespace {

// Each function chooses its formula as it runs, so that few of them are compiled.
enum class Formula : std::uint8_t {
  polynomial,
  hencky,
  stretch,
  deviator,
  log,
  exp,
  sqrt,
  shifted,
  pascals,
  tension
};

constexpr double modulus = 2e11;

enum class Call : std::uint8_t { singular_values, eigenvalues, matrix_function, rotation };

struct Symmetric {
  template <class T, int N>
  KOKKOS_FUNCTION T operator()(Vector<T, N> const& s, Formula formula) const {
    if (formula == Formula::hencky) return squared_norm(log(s)) + pow(sum(log(s)), 2);
    if (formula == Formula::stretch) return squared_norm(s) - 2 * sum(s);
    if (formula == Formula::shifted) return sum(exp(s) - s);
    if (formula == Formula::pascals) return T(sum(exp(s / T(+modulus)) - s / T(+modulus)));
    if (formula == Formula::deviator) {
      Vector<T, N> apart = s;
      for (T& entry : apart.entries) entry -= sum(s) / N;
      return pow(norm(apart), 2);
    }
    T product = 1;
    for (T const& entry : s.entries) product *= entry;
    return sum(pow(s, 4)) + squared_norm(s) * product;
  }
};

struct OfNumber {
  Formula formula;

  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    if (formula == Formula::log) return sporos::log(x);
    if (formula == Formula::exp) return sporos::exp(x);
    if (formula == Formula::sqrt) return sporos::sqrt(x);
    if (formula == Formula::shifted) return sporos::exp(x) - 1 - x;
    if (formula == Formula::pascals) return sporos::log(1 + x / T(+modulus));
    if (formula == Formula::tension) return sporos::max(x, 0);
    return sporos::pow(x, 6);
  }
};

KOKKOS_INLINE_FUNCTION int weight(int i, int j) {
  return ((3 * i) + (j * j * 2)) % 5 - 2;
}

struct Energy {
  Call call;
  Formula formula = Formula::polynomial;

  template <class T, int N>
  KOKKOS_FUNCTION T operator()(Matrix<T, N, N> const& m) const {
    if (call == Call::singular_values) return sporos::of_singular_values(Symmetric{}, m, formula);
    if (call == Call::eigenvalues) return sporos::of_eigenvalues(Symmetric{}, m, formula);
    auto const y = call == Call::rotation ? sporos::rotation(m)
                                          : sporos::matrix_function(OfNumber{formula}, m);
    T total = 0;
    for (int k = 0; k < N * N; ++k) total += weight(k / N, k % N) * y.entries[k];
    return total;
  }
};

Hyper weighted(Square const& m) {
  return trace(m * m.with([](int i, int j) { return Hyper{1.0L * weight(j, i)}; }));
}

/// The same of a symmetric matrix with those values, without finding them.
Hyper symmetric_reference(Square const& s, Formula formula) {
  if (formula == Formula::stretch) return trace(s * s) + (-2 * trace(s));
  if (formula == Formula::shifted) return trace(exp(s) + (-1 * s));
  if (formula == Formula::deviator) return trace(s * s) + ((-1.0L / s.n) * trace(s) * trace(s));
  if (formula == Formula::polynomial) return trace(s * s * s * s) + (trace(s * s) * det(s));
  Square const strain = log(s);
  return trace(strain * strain) + (trace(strain) * trace(strain));
}

Hyper reference(Square const& m, Call call, Formula formula) {
  Square const s = symmetric(m);
  if (call == Call::rotation) return weighted(rotation(m));
  if (call == Call::eigenvalues) return symmetric_reference(s, formula);
  if (call == Call::singular_values) {
    Square const c = transposed(m) * m;
    if (formula == Formula::polynomial) return trace(c * c) + (trace(c) * det(m));
    return symmetric_reference(transposed(rotation(m)) * m, formula);
  }
  if (formula == Formula::log) return weighted(log(s));
  if (formula == Formula::exp) return weighted(exp(s));
  if (formula == Formula::sqrt) return weighted(sqrt(s));
  if (formula == Formula::shifted) return weighted(exp(s) + -1 + (-1 * s));
  return weighted(s * s * s * s * s * s);
}

/// The value, the gradient and the Hessian times a direction, of the matrix in each row.
template <class Real, int N>
struct Differentiate {
  Energy energy;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> inputs, outputs;

  KOKKOS_FUNCTION void operator()(int row) const {
    Matrix<Real, N, N> m, direction;
    for (int k = 0; k < N * N; ++k) {
      m.entries[k] = static_cast<Real>(inputs(row, k));
      direction.entries[k] = static_cast<Real>(inputs(row, (N * N) + k));
    }
    auto const [value, slopes] = sporos::autodiff(energy, sporos::active(m));
    auto const product = sporos::hvp(energy, m, direction);
    outputs(row, 0) = value;
    outputs(row, 1) = energy(m);
    for (int k = 0; k < N * N; ++k) {
      outputs(row, 2 + k) = slopes.entries[k];
      outputs(row, 2 + (N * N) + k) = product.entries[k];
    }
  }
};

struct Found {
  Numbers values, gradient, product; ///< the value comes with and without derivatives
};

template <class Real, int N>
Found differentiate(Energy energy, Numbers both, Numbers const& direction) {
  both.insert(both.end(), direction.begin(), direction.end());
  Differentiate<Real, N> const kernel{energy, view_of<double**>("in", both, 1, 2 * N * N),
                                      view_of<double**>("out", Numbers{}, 1, 2 + (2 * N * N))};
  Kokkos::parallel_for(1, kernel);
  Numbers const all = numbers_of(kernel.outputs);
  auto const at = [&](int k) { return all.begin() + k; };
  return {{at(0), at(2)}, {at(2), at(2 + (N * N))}, {at(2 + (N * N)), all.end()}};
}

Found differentiate(Energy energy, Numbers const& m, Numbers const& direction) {
  return m.size() == 4 ? differentiate<double, 2>(energy, m, direction)
                       : differentiate<double, 3>(energy, m, direction);
}

Numbers relative(Numbers const& x, Numbers const& to) {
  double largest = 0;
  for (double const entry : to) largest = std::max(largest, std::abs(entry));
  return largest > 0 ? scaled(x, 1 / largest) : x;
}

/// Compares at `values` in a random frame. The errors are relative to at least 1 unless
/// `is_relative`.
void check_at(Energy energy, Numbers const& values, std::mt19937& random,
              bool is_relative = false) {
  int const n = static_cast<int>(values.size());
  bool const is_aligned = random() % 4 == 0;
  Square const left = is_aligned ? Square(n, 1) : ref::random_rotation(n, random);
  bool const has_two_sides = energy.call == Call::singular_values || energy.call == Call::rotation;
  Numbers const m =
      composed(left, values, has_two_sides && !is_aligned ? ref::random_rotation(n, random) : left);
  Numbers const direction = random_numbers(n * n, random());
  auto const [value, gradient, product] = ref::derivatives(
      [&](Square const& x) { return reference(x, energy.call, energy.formula); }, m, direction);
  auto const check = [&](Numbers const& got, Numbers const& expected, double tolerance) {
    BOOST_CHECK(is_relative
                    ? close(relative(got, expected), relative(expected, expected), tolerance)
                    : close(got, expected, tolerance));
  };
  BOOST_TEST_CONTEXT("call " << int(energy.call) << ", formula " << int(energy.formula) << ", "
                             << values[0] << " + " << values[1] - values[0] << ", "
                             << values[n - 1]) {
    Found const found = differentiate(energy, m, direction);
    check(found.values, {value[0], value[0]}, 1e-13);
    check(found.gradient, gradient, 2e-11);
    check(found.product, product, 2e-8);
  }
}

/// Two values that are close, and three, at every gap.
void check_gaps(Energy energy, double centre, double apart) {
  std::mt19937 random(21);
  for (int digits = 17; digits > 0; --digits) {
    double const gap =
        digits > 16 ? 0 : random_numbers(1, random(), 1, 3)[0] * std::pow(10, -digits);
    check_at(energy, {centre, centre + gap}, random);
    check_at(energy, {centre, centre + gap, digits % 2 == 0 ? apart : centre - (0.7 * gap)},
             random);
    check_at(energy, {centre, centre + (gap * gap), centre + gap}, random);
  }
}

Numbers diagonal(double a, double b, double c) {
  return {a, 0, 0, 0, b, 0, 0, 0, c};
}

} // namespace

BOOST_AUTO_TEST_SUITE(spectral)

BOOST_AUTO_TEST_CASE(energies_of_singular_values_hold_at_every_gap) {
  for (Formula const formula : {Formula::polynomial, Formula::hencky, Formula::deviator})
    check_gaps({Call::singular_values, formula}, 1, 1.7);
}

BOOST_AUTO_TEST_CASE(energies_of_eigenvalues_hold_at_every_gap) {
  check_gaps({Call::eigenvalues, Formula::polynomial}, -0.8, 1.7);
  check_gaps({Call::eigenvalues, Formula::hencky}, 1.3, 0.6);
}

BOOST_AUTO_TEST_CASE(matrix_functions_hold_at_every_gap) {
  check_gaps({Call::matrix_function, Formula::polynomial}, 1, -1);
  check_gaps({Call::matrix_function, Formula::log}, 1, 2.5);
  check_gaps({Call::matrix_function, Formula::exp}, 0, -2);
  check_gaps({Call::matrix_function, Formula::sqrt}, 4, 1);
}

BOOST_AUTO_TEST_CASE(the_rotation_holds_at_every_gap) {
  check_gaps({Call::rotation}, 1, 2.5);
}

BOOST_AUTO_TEST_CASE(a_function_may_add_a_small_strain_to_a_constant) {
  check_gaps({Call::eigenvalues, Formula::shifted}, 0, 1);
  check_gaps({Call::matrix_function, Formula::shifted}, 0, 1);
}

BOOST_AUTO_TEST_CASE(that_constant_may_have_any_unit) {
  for (int digits = 16; digits > 4; --digits) {
    double const gap = 3e7 * std::pow(10, -digits), middle = 2e7 + (gap / 2);
    auto const at = [&](Call call) {
      return differentiate({call, Formula::pascals}, {2e7, 0, 0, 2e7 + gap}, {0, 1, 1, 0});
    };
    BOOST_CHECK(close({at(Call::matrix_function).gradient[1] * (modulus + middle)}, {0.5}, 1e-10));
    BOOST_CHECK(close({at(Call::eigenvalues).product[1] * modulus * modulus},
                      {std::exp(middle / modulus)}, 1e-7));
  }
}

// The second divided differences are 1 / 9s and 2 / 9s, and both have the weight -2.
BOOST_AUTO_TEST_CASE(a_kink_between_the_eigenvalues_counts_at_any_scale) {
  Energy const energy{Call::matrix_function, Formula::tension};
  for (double const s : {1.0, 1e-4, 1e-9, 1e-15, 1e-150}) {
    Numbers const m{2 * s, 0, 0, -s}, direction{0, 1, 1, 0};
    BOOST_CHECK(close({differentiate(energy, m, direction).product[1] * s}, {-2.0 / 3}));
    if (s > 1e-20)
      BOOST_CHECK(
          close({differentiate<float, 2>(energy, m, direction).product[1] * s}, {-2.0 / 3}, 1e-5));
  }
}

BOOST_AUTO_TEST_CASE(smooth_energies_hold_for_flat_and_inverted_cells) {
  Energy const energy{Call::singular_values};
  std::mt19937 random(1);
  check_gaps(energy, 0, 1.5);
  for (int digits = 1; digits < 19; ++digits) {
    double const gap = std::pow(10, -digits);
    check_at(energy, {1, gap - 1}, random);
    check_at(energy, {2, 1, gap - 1}, random);
    check_at(energy, {1 + gap, 1, gap - 1}, random);
    check_at(energy, {2, 1, -gap}, random);
  }
}

BOOST_AUTO_TEST_CASE(polynomials_hold_at_other_scales) {
  std::mt19937 random(2);
  for (double const scale : {1e-45, 1e-20, 1e-9, 1e-3, 1e7, 1e45}) {
    for (Call const call : {Call::singular_values, Call::eigenvalues, Call::matrix_function}) {
      for (Numbers const& values : {Numbers{1, 1, 1}, {1, 1, -1}, {2, 1 + 1e-6, 1}, {1, 0.5, -1}})
        check_at({call}, scaled(values, scale), random, true);
    }
  }
}

BOOST_AUTO_TEST_CASE(scales_to_the_ends_of_the_range_only_scale_the_derivatives) {
  Numbers const direction = random_numbers(9, 3);
  std::mt19937 random(3);
  Square const frame = ref::random_rotation(3, random);
  for (Numbers const& values : {Numbers{1, 1, 1}, {2, 1.003, 1}, {1.01, 1 + 1e-9, 1}}) {
    Numbers const m = composed(frame, values, frame);
    for (Energy const energy :
         {Energy{Call::rotation}, Energy{Call::matrix_function, Formula::log}}) {
      Found const expected = differentiate(energy, m, direction);
      for (double const scale : {1e-150, 1e150}) {
        Found const found = differentiate(energy, scaled(m, scale), direction);
        BOOST_CHECK(close(scaled(found.gradient, scale), expected.gradient, 1e-10));
        BOOST_CHECK(close(scaled(found.product, scale * scale), expected.product, 1e-7));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(they_agree_with_mpmath) {
  // The value, and entry (0, 1) of the gradient and of the product, by differences in 400 digits.
  struct Known {
    Energy energy;
    Numbers m, expected;
  };
  Energy const hencky{Call::singular_values, Formula::hencky};
  Numbers const shear{1, 3e-6, 0, -1e-6, 1, 2e-6, 1e-6, 0, 1};
  Numbers const inverted{0.5, 1.25, -0.25, 1.5, -0.125, 0.75, 0.25, -0.5, 1};
  Known const known[] = {
      {hencky, scaled(shear, 2), {5.76543616704, 3.77259276741e-6, -1.13629549741}},
      {hencky, scaled(shear, 1e-150), {1431512.489829, -2.761107640789e147, 2.764104875684e303}},
      {hencky, scaled(shear, 1e150), {1431512.489829, 2.765107634789e-153, -2.762104873684e-297}},
      {{Call::singular_values, Formula::stretch},
       inverted,
       {0.1836502128298, 1.460631466716, 0.7324221203216}},
      {{Call::rotation}, inverted, {-4.173462772276, -0.1645734432363, -1.536221429501}},
      {{Call::matrix_function, Formula::sqrt},
       scaled(shear, 1e-150),
       {-1.9999995e-75, 2.500005000001e74, 1.874997187505e224}},
  };
  for (auto const& [energy, m, expected] : known) {
    Found const found = differentiate(energy, m, {0, 0, 0, 1, 1, 0, 0, 0, 0});
    BOOST_TEST(found.values[0] == expected[0], boost::test_tools::tolerance(1e-9));
    BOOST_TEST(found.gradient[1] == expected[1], boost::test_tools::tolerance(1e-9));
    BOOST_TEST(found.product[1] == expected[2], boost::test_tools::tolerance(1e-7));
  }
}

BOOST_AUTO_TEST_CASE(float_keeps_half_its_digits_in_second_derivatives) {
  Numbers const direction = random_numbers(4, 4);
  for (int bits = 1; bits < 26; ++bits) {
    double const gap = std::ldexp(1.0, -bits) / 2;
    Numbers const m{1.25, gap, gap, 1.25};
    for (Energy const energy : {Energy{Call::singular_values, Formula::hencky},
                                {Call::rotation},
                                {Call::matrix_function, Formula::log}}) {
      Found const found = differentiate<float, 2>(energy, m, direction);
      Found const expected = differentiate(energy, m, direction);
      BOOST_CHECK(close(found.gradient, expected.gradient, 1e-5));
      BOOST_CHECK(close(found.product, expected.product, 3e-4));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_reflection_has_finite_derivatives_and_a_nan_spreads) {
  Numbers const direction = random_numbers(9, 5);
  auto const count_nan = [](Found const& found) {
    std::size_t count = 0;
    for (Numbers const& x : {found.values, found.gradient, found.product})
      count += std::ranges::count_if(x, [](double entry) { return !std::isfinite(entry); });
    return count;
  };
  for (Numbers const& m : {diagonal(1, -1, 1), diagonal(0, 0, 0), diagonal(0, 2, 0)}) {
    BOOST_TEST(count_nan(differentiate({Call::rotation}, m, direction)) == 0);
    BOOST_TEST(count_nan(differentiate({Call::singular_values, Formula::stretch}, m, direction)) ==
               0);
  }
  for (Call const call :
       {Call::singular_values, Call::eigenvalues, Call::matrix_function, Call::rotation}) {
    for (double const bad : {std::nan(""), std::numeric_limits<double>::infinity()})
      BOOST_TEST(count_nan(differentiate({call}, {1, 0, 0, 0, 1, bad, 0, 0, 1}, direction)) == 20);
  }
}

BOOST_AUTO_TEST_SUITE_END()
