// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::each;
using sporos::Vector;
namespace ad = sporos::detail::ad;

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

/// `neurons` sums of `inputs` weights. The odd ones are dropped after they have become NaN.
struct Dense {
  int neurons;
  int inputs;

  template <class T, class Weights>
  KOKKOS_FUNCTION T operator()(T const& own, Weights const& w, sporos::Index /*seed*/) const {
    T total = 0;
    for (int i = 0; i < neurons; ++i) {
      T sum = 0;
      for (int j = 0; j < inputs; ++j) sum += w[j % 4];
      if (i % 2 == 1) sum += sporos::sqrt(-1 - sum * sum);
      total += sporos::where(i % 2 == 0, own * sum, T(0));
    }
    return total;
  }
};

/// One sum with an edge for each term.
struct Powers {
  int terms;

  template <class T, class Weights>
  KOKKOS_FUNCTION T operator()(T const& own, Weights const& w, sporos::Index /*seed*/) const {
    T total = 0;
    for (int j = 0; j < terms; ++j) total += w[j % 4] * own;
    return total;
  }
};

/// Only GPUs replay by themselves, so this asks for it on the host. The last of `x` is the
/// function's own input, and the others are weights.
struct Replay {
  Numbers gradient = Numbers(5);
  double value = 0;
  int used = 0;
  int measured = 0;

  /// Without `nodes`, the tape has the measured size.
  template <class F>
  Replay(F const& f, Numbers const& x, sporos::Index seed, int nodes = 0) {
    Kokkos::View<double const*, Kokkos::HostSpace> const w(x.data(), 4);
    Kokkos::View<double*, Kokkos::HostSpace> const dw(gradient.data(), 4);
    auto const call = ad::make_call(f, ad::ScalarResult{}, ad::Varied<double>{x[4]},
                                    ad::ViewInput<decltype(w), decltype(dw)>{w, dw},
                                    ad::Fixed<sporos::Index>{seed});
    measured = ad::measure_replayed<double>(call);
    int const capacity = nodes > 0 ? nodes : measured;
    constexpr int stride = 3;
    std::vector<ad::TapeNode<double>> memory(stride * (capacity - 1) + 1);
    ad::Derivatives<double, 1> result{};
    used = ad::sweep_replayed({memory.data(), capacity, stride}, call, result);
    value = result.value;
    gradient[4] = result.by[0];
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

BOOST_AUTO_TEST_CASE(replayed_random_programs_agree_with_finite_differences) {
  for (int seed = 0; seed < 20000; ++seed) {
    Numbers const x = random_numbers(5, seed);
    Replay const replay(Program{}, x, seed);
    BOOST_REQUIRE(replay.used <= replay.measured);
    BOOST_REQUIRE(close({replay.value}, {Program{}(x[4], x.data(), seed)}));
    BOOST_REQUIRE_MESSAGE(close(replay.gradient, program_gradient(x, seed), 1e-8), seed);
  }
}

BOOST_AUTO_TEST_CASE(a_replayed_tape_grows_with_the_neurons_and_not_with_their_weights) {
  Numbers const x{1, 2, 3, 4, 0.5};
  Replay const narrow(Dense{10, 4}, x, 0), wide(Dense{10, 400}, x, 0);
  BOOST_CHECK(close(wide.gradient, {250, 250, 250, 250, 5000}));
  BOOST_TEST(wide.used == narrow.used);
  BOOST_TEST(wide.used <= 40);
}

BOOST_AUTO_TEST_CASE(replayed_sums_may_outgrow_what_an_edge_can_note) {
  Numbers const x{1, 2, 3, 4, 0.5};
  Numbers const expected{25000, 25000, 25000, 25000, 500000};
  BOOST_CHECK(close(Replay(Dense{1, 200000}, x, 0).gradient, expected));
  BOOST_CHECK(close(Replay(Powers{200000}, x, 0).gradient, expected));
}

BOOST_AUTO_TEST_CASE(a_replayed_tape_that_is_too_short_adds_nothing) {
  Replay const replay(Powers{100}, {1, 2, 3, 4, 0.5}, 0, 10);
  BOOST_TEST(replay.used == replay.measured);
  BOOST_TEST(replay.value == 125);
  BOOST_CHECK(close(replay.gradient, Numbers(5), 0));
}

BOOST_AUTO_TEST_SUITE_END()
