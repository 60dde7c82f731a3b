// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "spectral/reference.hpp"

#include <sporos/small.hpp>

#include <Kokkos_Core.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <limits>

using spectral_reference::Numbers;
using sporos::Matrix;
using sporos::Vector;

namespace {

template <class T, int N>
struct Sample {
  Matrix<T, N, N> general, symmetric;
  sporos::SingularValueDecomposition<T, N> svd;
  sporos::EigenDecomposition<T, N> eigh;
};

template <class T, int N>
struct Decompose {
  Kokkos::View<Sample<T, N>*> samples;

  KOKKOS_FUNCTION void operator()(int k) const {
    samples(k).svd = sporos::svd(samples(k).general);
    samples(k).eigh = sporos::eigh(samples(k).symmetric);
  }
};

/// Descending in size, with ties, near ties, zeros and a wide range. The last may be negative.
Numbers random_spectrum(int n, std::mt19937& random) {
  auto const any = [&] { return static_cast<double>(random()) * 0x1p-32; };
  Numbers values{1 + any()};
  while (std::ssize(values) < n) {
    double const small = std::pow(10, -18 * any());
    double const factors[] = {any(), any(), 1, 1 - small, 1 - small, small, small, 0};
    values.push_back(values.back() * factors[random() % 8]);
  }
  if (random() % 2 == 0) values.back() *= -1;
  return values;
}

/// The largest error of `left * diag(values) * transpose(right)` over `scale`, of `values` too, and
/// of the two as rotations, in roundings.
template <class T, int N>
double error_of(Matrix<T, N, N> const& m, Numbers const& expected, double scale,
                Matrix<T, N, N> const& left, Vector<T, N> const& values,
                Matrix<T, N, N> const& right) {
  long double worst = 0;
  auto const note = [&](long double error) {
    worst = std::abs(error) <= worst ? worst : std::abs(error);
  };
  for (int i = 0; i < N; ++i) {
    note((values[i] - expected[i]) / scale);
    for (int j = 0; j < N; ++j) {
      long double product = 0, lefts = 0, rights = 0;
      for (int k = 0; k < N; ++k) {
        product += 1.0L * left(i, k) * values[k] * right(j, k);
        lefts += 1.0L * left(k, i) * left(k, j);
        rights += 1.0L * right(k, i) * right(k, j);
      }
      note((product - m(i, j)) / scale);
      note(lefts - (i == j ? 1 : 0));
      note(rights - (i == j ? 1 : 0));
    }
  }
  bool const are_rotations = det(left) > 0 && det(right) > 0;
  return static_cast<double>(are_rotations ? worst : 1) / std::numeric_limits<T>::epsilon();
}

template <class T, int N>
void check_random(double most_digits) {
  using spectral_reference::Square;
  constexpr int count = 2000;
  std::mt19937 random(N);
  Kokkos::View<Sample<T, N>*> const samples("samples", count);
  auto const host = Kokkos::create_mirror_view(samples);
  std::vector<Numbers> spectra;
  for (int k = 0; k < count; ++k) {
    Numbers values = random_spectrum(N, random);
    for (double& value : values) value *= std::pow(10, most_digits * ((k % 5) - 2) / 2);
    auto const frame = [&] {
      return random() % 8 == 0 ? Square(N, 1) : spectral_reference::random_rotation(N, random);
    };
    Square const left = frame();
    std::ranges::copy(composed(left, values, frame()), host(k).general.entries);
    std::ranges::copy(composed(left, values, left), host(k).symmetric.entries);
    spectra.push_back(values);
  }
  Kokkos::deep_copy(samples, host);
  Kokkos::parallel_for(count, Decompose<T, N>{samples});
  Kokkos::deep_copy(host, samples);
  double worst = 0;
  int out_of_order = 0;
  for (int k = 0; k < count; ++k) {
    auto const& [general, symmetric, svd, eigh] = host(k);
    double const scale = std::abs(spectra[k][0]);
    double const of_svd = error_of(general, spectra[k], scale, svd.U, svd.sigma, svd.V);
    std::ranges::sort(spectra[k]);
    double const of_eigh =
        error_of(symmetric, spectra[k], scale, eigh.vectors, eigh.values, eigh.vectors);
    worst = std::isnan(of_svd + of_eigh) ? 1e9 : std::max({worst, of_svd, of_eigh});
    for (int i = 1; i < N; ++i)
      out_of_order +=
          svd.sigma[i - 1] < std::abs(svd.sigma[i]) || eigh.values[i - 1] > eigh.values[i];
  }
  BOOST_TEST(worst < 8);
  BOOST_TEST(out_of_order == 0);
}

} // namespace

BOOST_AUTO_TEST_SUITE(decompositions)

BOOST_AUTO_TEST_CASE(they_are_right_to_a_few_roundings_at_any_gap_and_scale) {
  check_random<double, 3>(300);
  check_random<double, 2>(300);
  check_random<float, 3>(30);
  check_random<float, 2>(30);
}

BOOST_AUTO_TEST_CASE(known_matrices_give_their_values) {
  using Square = Matrix<double, 3, 3>;
  auto const [U, sigma, V] = sporos::svd(Square::identity());
  BOOST_CHECK(U == V && sigma == (Vector{1.0, 1.0, 1.0}));
  auto const zero = sporos::svd(Square{});
  BOOST_CHECK(zero.sigma == (Vector{0.0, 0.0, 0.0}) && det(zero.U) == 1 && det(zero.V) == 1);
  BOOST_TEST(norm(sporos::svd(Matrix<double, 2, 2>{0, 2, 3, 0}).sigma - Vector{3, -2}) < 1e-14);
  BOOST_TEST(norm(sporos::eigh(Matrix<double, 2, 2>{2, 2, 0, 2}).values - Vector{1, 3}) < 1e-14);
  auto const graded = sporos::svd(Square{0, 1e-30, 0, 0, 0, -1, 1e-60, 0, 0}).sigma;
  BOOST_TEST(norm(hadamard(graded, Vector{1.0, 1e30, -1e60}) - Vector{1, 1, 1}) < 1e-14);
  BOOST_TEST(sporos::svd(Square{1.7e308, 0, 0, 0, 1, 0, 0, 0, 1}).sigma[0] > 1.69e308);
}

BOOST_AUTO_TEST_CASE(a_nan_or_an_infinity_gives_nan) {
  for (double const bad : {std::nan(""), -std::numeric_limits<double>::infinity()}) {
    Matrix<double, 3, 3> const m{1, 0, 0, 0, 1, 0, bad, 0, 1};
    BOOST_TEST(std::isnan(sporos::svd(m).sigma[2]));
    BOOST_TEST(std::isnan(sporos::svd(m).U(0, 0)));
    BOOST_TEST(std::isnan(sporos::eigh(m).values[0]));
  }
}

BOOST_AUTO_TEST_SUITE_END()
