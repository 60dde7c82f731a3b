// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <type_traits>

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::each;
using sporos::Vector;

namespace {

struct Layer {
  template <class X, class Weights>
  KOKKOS_FUNCTION auto operator()(X const& x, Weights const& w) const {
    decltype(w(0, 0)) total = 0;
    for (int i = 0; i < w.extent_int(0); ++i)
      total += sporos::tanh(w(i, 0) * x[0] + w(i, 1) * x[1] + w(i, 2));
    return total * total;
  }
};

double layers(Numbers const& x, Numbers const& w) {
  double sum = 0;
  for (std::size_t k = 0; k < x.size(); k += 2) {
    double total = 0;
    for (std::size_t i = 0; i < w.size(); i += 3)
      total += std::tanh(w[i] * x[k] + w[i + 1] * x[k + 1] + w[i + 2]);
    sum += total * total;
  }
  return sum;
}

/// Runs a seeded random program of sums, which it may scale, copy, drop, or read while they grow.
struct Program {
  template <class T, class Weights>
  KOKKOS_FUNCTION T operator()(T const& own, Weights const& w, sporos::Index seed) const {
    auto state = static_cast<unsigned>(seed);
    Vector<T, 3> sums{};
    for (int step = 0; step < seed % 17; ++step) {
      state = state * 1664525U + 1013904223U;
      T& to = sums[(state >> 8U) % (1 + seed % 3)];
      T const other = sums[(state >> 12U) % 3];
      T const weight = w[(state >> 16U) % 4];
      switch ((state >> 24U) % 24) {
      case 0: to = other; break;
      case 1: to *= weight; break;
      case 2: to += weight * sporos::sin(other); break;
      case 3: to = other - weight; break;
      case 4: to += sporos::where(step % 2 == 0, weight, T(2)); break;
      case 5: to = sporos::cos(to) * other; break;
      case 6: to = weight * weight + to; break;
      case 7: to = sporos::where(step % 3 == 0, to, other); break;
      case 8:
      case 9: to -= weight * own; break;
      default: to += 0.25 * weight;
      }
    }
    return seed % 5 == 0 ? sums[1] : sporos::sin(sums[0]) * own + sums[1] * sums[2];
  }
};

/// Two sets of weights and a list. Terms share their weights, or choose them by their number, some
/// take more than others, and one weight is dropped.
struct Mixed {
  template <class List, class A, class B>
  KOKKOS_FUNCTION auto operator()(List const& list, A const& a, B const& b, sporos::Index k) const {
    std::remove_cvref_t<decltype(a[0] * list[0])> sum = 0;
    for (int j = 0; j < 20; ++j) sum += a[j] * (j + 1);
    for (int j = 0; j < 1 + k % 3; ++j) sum += list[0] * b[j];
    for (int j = 0; j < 9; ++j) sum += b[(j + (k / 8)) % 5] + a[j];
    return sporos::where(k < 0, a[20], sum);
  }
};

Numbers program_gradient(Numbers const& x, int seed) {
  return differences([&](Numbers const& at) { return Program{}(at[4], at.data(), seed); }, x);
}

} // namespace

BOOST_AUTO_TEST_SUITE(shared_weights)

BOOST_AUTO_TEST_CASE(shared_weights_get_the_gradient_of_all_terms) {
  constexpr int n = 100;
  Numbers const x = random_numbers(2 * n, 1), w = random_numbers(90, 2);
  auto const dx = view_of<double**>("dx", Numbers{}, n, 2);
  auto const dw = view_of<double**, Kokkos::LayoutLeft>("dW", Numbers(90, 1), 30, 3);
  auto const [value] =
      autodiff_sum(Exec{}, n, Layer{}, each<2>(view_of<double**>("x", x, n, 2), dx),
                   sporos::shared(view_of<double**>("W", w, 30, 3), dw));
  BOOST_CHECK(close({value}, {layers(x, w)}));
  BOOST_CHECK(close(numbers_of(dx),
                    differences([&](Numbers const& at) { return layers(at, w); }, x), 1e-9));
  BOOST_CHECK(close(scaled(numbers_of(dw), 1, -1),
                    differences([&](Numbers const& at) { return layers(x, at); }, w), 1e-9));
}

BOOST_AUTO_TEST_CASE(random_programs_agree_with_finite_differences_in_a_sum) {
  constexpr int n = 1500;
  Numbers const own = random_numbers(n, 1), w = random_numbers(4, 2);
  Numbers by_own, by_weights(4);
  for (int k = 0; k < n; ++k) {
    Numbers const slopes = program_gradient({w[0], w[1], w[2], w[3], own[k]}, k);
    for (int i = 0; i < 4; ++i) by_weights[i] += slopes[i];
    by_own.push_back(slopes[4]);
  }
  auto const dx = view_of<double*>("dx", Numbers{}, n);
  auto const dw = view_of<double*>("dW", Numbers{}, 4);
  autodiff_sum(Exec{}, n, Program{}, each(view_of<double*>("x", own, n), dx),
               sporos::shared(view_of<double*>("W", w, 4), dw), sporos::term_index);
  BOOST_CHECK(close(numbers_of(dx), by_own, 1e-9));
  BOOST_CHECK(close(numbers_of(dw), by_weights, 1e-9));
}

// Enough terms for a GPU to keep copies of the gradients. All sums are exact.
BOOST_AUTO_TEST_CASE(weights_may_be_several_seeded_and_chosen_by_the_term) {
  constexpr int n = 5003;
  std::vector<int> offsets(n + 1);
  for (int k = 0; k < n; ++k) offsets[k + 1] = offsets[k] + 1 + (k % 5);
  int const edges = offsets[n];
  Numbers x(edges), seeds(n), by_x(edges), by_a(21), by_b(5);
  for (int k = 0; k < n; ++k) {
    x[offsets[k]] = k % 7;
    seeds[k] = (k % 4) - 1;
    for (int j = 0; j < 20; ++j) by_a[j] += seeds[k] * (j + (j < 9 ? 2 : 1));
    for (int j = 0; j < 9; ++j) by_b[(j + (k / 8)) % 5] += seeds[k];
    for (int j = 0; j < 1 + k % 3; ++j) {
      by_b[j] += seeds[k] * x[offsets[k]];
      by_x[offsets[k]] += seeds[k] * 3;
    }
  }
  auto const dx = view_of<float*>("dx", Numbers{}, edges);
  auto const da = view_of<float*>("dA", Numbers{}, 21);
  auto const db = view_of<float*>("dB", Numbers{}, 5);
  auto const run = [&] {
    autodiff_sum(Exec{}, n, Mixed{},
                 sporos::ragged(view_of<float*>("x", x, edges), dx,
                                view_of<int*>("offsets", offsets, n + 1)),
                 sporos::shared(view_of<float*>("A", Numbers(21, 2), 21), da),
                 sporos::shared(view_of<float*>("B", Numbers(5, 3), 5), db), sporos::term_index,
                 sporos::seed(view_of<float*>("seeds", seeds, n)));
  };
  run();
  BOOST_CHECK(close(numbers_of(dx), by_x, 0));
  BOOST_CHECK(close(numbers_of(da), by_a, 0));
  BOOST_CHECK(close(numbers_of(db), by_b, 0));

  seeds[40] = std::nan("");
  run();
  BOOST_TEST(std::isnan(numbers_of(da)[0]));
  BOOST_TEST(numbers_of(da)[20] == 0);
}

BOOST_AUTO_TEST_CASE(hessian_products_reach_the_weights) {
  Numbers const x = random_numbers(20, 1), w = random_numbers(12, 2), rates = random_numbers(12, 3);
  auto const inputs = each<2>(view_of<double**>("x", x, 10, 2));
  auto const dw = view_of<double**>("dW", Numbers{}, 4, 3);
  sporos::hvp_sum(Exec{}, 10, Layer{}, inputs,
                  sporos::shared(view_of<double**>("W", w, 4, 3), dw,
                                 sporos::direction(view_of<double**>("V", rates, 4, 3))));
  Numbers const expected = slope([&](double step) {
    Numbers moved = w;
    for (int i = 0; i < 12; ++i) moved[i] += step * rates[i];
    return differences([&](Numbers const& at) { return layers(x, at); }, moved);
  });
  BOOST_CHECK(close(numbers_of(dw), expected, 1e-7));
}

BOOST_AUTO_TEST_SUITE_END()
