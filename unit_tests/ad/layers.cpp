// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/periodic_atoms.hpp"

#include <numeric>

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::dense;
using sporos::each;
using sporos::shared;
using sporos::Vector;

namespace {

/// The portable path cannot tell a View's memory from a thread's own, so a tape keeps its weights.
constexpr int copied_weights =
    sporos::detail::has_gpu && sporos::detail::warp::gpu_size == 1 ? 20 : 0;

constexpr int inputs = 11;
constexpr int hidden = 6;
constexpr int kinds = 3;

/// Two layers, of which the first has weights for each species. The result leaves out a neuron.
struct Network {
  KOKKOS_FUNCTION auto operator()(auto const& x, auto const& w, auto const& b, auto const& v,
                                  sporos::Index k) const {
    auto h = sporos::tanh(dense<hidden>(w, b, x, k % kinds));
    h[2] = 1;
    auto const y = dense<2>(v, sporos::none, h);
    return y[0] * y[1];
  }
};

struct Descriptors {
  KOKKOS_FUNCTION auto operator()(int j, auto const& r, auto const& list) const {
    Vector<sporos::Scalar<decltype(r)>, inputs> g;
    for (int m = 0; m < inputs; ++m)
      g[m] = sporos::cos(r[m % 3] * (0.1 * static_cast<double>(m + list.index(j)))) / 4;
    return g;
  }
};

/// A layer for each neighbour, whose weights enter the sum.
struct Filter {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& r, auto const& v) const {
    return squared_norm(dense<2>(v, sporos::none, Vector{r[0], r[1], r[2], r[0] * r[1], 1.0, 2.0}));
  }
};

struct Potential {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& w, auto const& b, auto const& v,
                                  sporos::Index k) const {
    return Network{}(sporos::sum_over(list, Descriptors{}, list), w, b, v, k) +
           (sporos::sum_over(list, Filter{}, v) / 64);
  }
};

/// All weights in one row: those of `w`, `b` and `v`.
struct Weights {
  static constexpr int first_b = kinds * hidden * inputs;
  static constexpr int first_v = first_b + (kinds * hidden);
  static constexpr int count = first_v + (2 * hidden);

  Kokkos::View<double***, Kokkos::LayoutLeft, Memory> w{"W", kinds, hidden, inputs};
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> b, v;

  explicit Weights(Numbers const& all = Numbers(count))
      : b(view_of<double**>("b", Numbers(&all[first_b], &all[first_v]), kinds, hidden)),
        v(view_of<double**>("V", Numbers(all.begin() + first_v, all.end()), 2, hidden)) {
    auto const mirror = Kokkos::create_mirror_view(w);
    for (int i = 0; i < first_b; ++i)
      mirror(i / inputs / hidden, i / inputs % hidden, i % inputs) = all[i];
    Kokkos::deep_copy(w, mirror);
  }

  [[nodiscard]] Numbers numbers() const {
    auto const mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, w);
    Numbers all(first_b);
    for (int i = 0; i < first_b; ++i)
      all[i] = mirror(i / inputs / hidden, i / inputs % hidden, i % inputs);
    for (Numbers const& part : {numbers_of(b), numbers_of(v)})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }
};

double last_layer(double const* x, Numbers const& all, int row) {
  double sum = 0;
  for (int i = 0; i < hidden; ++i) sum += all[Weights::first_v + (row * hidden) + i] * x[i];
  return sum;
}

double network(double const* x, Numbers const& all, int k) {
  double h[hidden];
  for (int i = 0; i < hidden; ++i) {
    int const neuron = (k % kinds * hidden) + i;
    double sum = all[Weights::first_b + neuron];
    for (int j = 0; j < inputs; ++j) sum += all[(neuron * inputs) + j] * x[j];
    h[i] = i == 2 ? 1 : std::tanh(sum);
  }
  return last_layer(h, all, 0) * last_layer(h, all, 1);
}

double networks(Numbers const& x, Numbers const& all) {
  double sum = 0;
  for (std::size_t k = 0; k * inputs < x.size(); ++k)
    sum += network(&x[k * inputs], all, static_cast<int>(k));
  return sum;
}

double potential(Atoms const& atoms, Numbers const& all) {
  double sum = 0;
  for (int k = 0; k < atoms.count(); ++k) {
    double g[inputs] = {};
    int edge = atoms.offsets[k];
    for (Point const& r : atoms.near(k, HUGE_VAL)) {
      for (int m = 0; m < inputs; ++m)
        g[m] += std::cos(r[m % 3] * 0.1 * (m + atoms.neighbors[edge])) / 4;
      double const x[] = {r[0], r[1], r[2], r[0] * r[1], 1, 2};
      sum += (std::pow(last_layer(x, all, 0), 2) + std::pow(last_layer(x, all, 1), 2)) / 64;
      ++edge;
    }
    sum += network(g, all, k);
  }
  return sum;
}

Atoms cluster() {
  Atoms atoms{Cell::identity() * 100.0, random_numbers(15, 1)};
  atoms.list(0, 1.6);
  return atoms;
}

/// The square of the first result, written with a kink where that is 0.
struct Kinked {
  KOKKOS_FUNCTION auto operator()(auto const& x, auto const& w) const {
    return sporos::abs(dense<1>(w, sporos::none, Vector{x * x, x * x})[0]);
  }
};

/// The squared slope of a linear layer, which is the squared norm of its weights.
struct InputGradient {
  KOKKOS_FUNCTION auto operator()(auto const& w) const {
    Vector<sporos::Scalar<decltype(w)>, 2> const at{};
    return squared_norm(
        sporos::gradient([&](auto const& x) { return dense<1>(w, sporos::none, x)[0]; }, at));
  }
};

/// Two layers whose weights take turns in one variable: `4 (x[0] + 2 x[1]) + 8 (3 x[0] + 6 x[1])`.
struct OwnWeights {
  KOKKOS_FUNCTION auto operator()(auto const& x) const {
    double numbers[] = {1, 2, 3, 6};
    Kokkos::View<double[2][2], Kokkos::LayoutRight, Memory> const w(numbers);
    auto const first = dense<2>(w, sporos::none, x);
    numbers[1] = 8;
    numbers[3] = 0;
    return sum(dense<2>(w, sporos::none, first));
  }
};

struct WideLayer {
  static constexpr int rows = 9;
  static constexpr int columns = 26;

  KOKKOS_FUNCTION auto operator()(auto const& x, auto const& w) const {
    auto const y = dense<rows>(w, sporos::none, x);
    return x[0] > 1 ? y[0] : squared_norm(y) / 2;
  }
};

struct EntryByEntry {
  KOKKOS_FUNCTION auto operator()(auto const& x) const {
    return sum(sporos::pow(x, 3) + sporos::max(x, Vector{2.0, 0.0}) + sporos::pow(2.0, x) +
               sporos::clamp(sporos::sqrt(x), 1.5, 3));
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(dense_layers)

BOOST_AUTO_TEST_CASE(math_functions_take_small_arrays_entry_by_entry) {
  Vector const x{1.0, 4.0};
  BOOST_TEST(EntryByEntry{}(x) == 65 + 6 + 18 + 3.5);
  BOOST_CHECK(close(numbers_of(sporos::gradient(EntryByEntry{}, x)),
                    {3 + (2 * std::log(2)), 48 + 1 + (16 * std::log(2)) + 0.25}));
  auto const to_first = [](auto const& v) { return sum(sporos::pow(v, v[0])); };
  BOOST_CHECK(close(numbers_of(sporos::gradient(to_first, x)), {1 + (4 * std::log(4)), 1}));
  BOOST_CHECK(
      (sporos::abs(sporos::Matrix<float, 1, 2>{-1, 2}) == sporos::Matrix<float, 1, 2>{1, 2}));
}

BOOST_AUTO_TEST_CASE(a_layer_of_plain_numbers_checks_its_shapes) {
  double const numbers[] = {1, 2, 3, 4, 10, 20};
  Kokkos::View<double const**, Kokkos::LayoutRight, Kokkos::HostSpace> const w(numbers, 2, 2);
  Kokkos::View<double const*, Kokkos::HostSpace> const b(numbers + 4, 2);
  Kokkos::View<double const***, Kokkos::LayoutRight, Kokkos::HostSpace> const all(numbers, 3, 1, 2);
  Vector const x{1.0, 1.0};
  BOOST_TEST(numbers_of(dense<2>(w, b, x)) == (Numbers{13, 27}));
  BOOST_TEST(dense<1>(all, sporos::none, x, 2)[0] == 30);
  BOOST_CHECK_THROW(dense<3>(w, sporos::none, x), sporos::ShapeError);
  BOOST_CHECK_THROW(dense<1>(all, sporos::none, x, 3), sporos::IndexError);
}

// Whole warps and a part of one, with all species in each.
BOOST_AUTO_TEST_CASE(the_gradient_reaches_inputs_weights_and_biases) {
  constexpr int n = 70;
  Numbers const x = random_numbers(n * inputs, 1), all = random_numbers(Weights::count, 2);
  Weights const p(all), dp;
  auto const dx = view_of<double**>("dx", Numbers{}, n, inputs);
  sporos::SumReport launch;
  auto const sum = [&](auto const& w, auto... options) {
    return autodiff_sum(Exec{}, n, Network{},
                        each<inputs>(view_of<double**>("x", x, n, inputs), dx), w,
                        shared(p.b, dp.b), shared(p.v, dp.v), sporos::term_index, sporos::seed(2.0),
                        sporos::overwrite, sporos::report(launch), options...);
  };
  Numbers const by_x = differences([&](Numbers const& at) { return 2 * networks(at, all); }, x);
  Numbers const by_weights =
      differences([&](Numbers const& at) { return 2 * networks(x, at); }, all);
  auto const check = [&](auto const& results) {
    BOOST_CHECK(close({sporos::get<0>(results)}, {networks(x, all)}));
    BOOST_CHECK(close(numbers_of(dx), by_x, 1e-9));
    BOOST_CHECK(close(dp.numbers(), by_weights, 1e-9));
    BOOST_TEST(launch.strategy == "by layer");
    BOOST_TEST(launch.tape_nodes < 40 + copied_weights);
  };
  check(sum(shared(p.w, dp.w)));
  check(sum(shared(p.w), sporos::reproducible)); // which leaves `dp.w` as it is
}

// One term has an infinite input and reaches only the first row, and one with a NaN has no seed.
BOOST_AUTO_TEST_CASE(a_warp_sums_a_wide_gradient_without_what_is_left_out) {
  constexpr int n = 64, rows = WideLayer::rows, columns = WideLayer::columns;
  Numbers x = random_numbers(n * columns, 1, -1, 1), seeds = random_numbers(n, 2);
  Numbers const w = random_numbers(rows * columns, 3);
  x[5 * columns] = 2;
  x[(5 * columns) + 25] = HUGE_VAL;
  seeds[5] = 1;
  x[(40 * columns) + 3] = std::nan("");
  seeds[40] = 0;
  Numbers expected(w.size());
  for (int k = 0; k < n; ++k) {
    double const* const own = &x[k * columns];
    for (int i = 0; k != 40 && i < (k == 5 ? 1 : rows); ++i) {
      double const y = k == 5 ? 1 : std::inner_product(own, own + columns, &w[i * columns], 0.0);
      for (int j = 0; j < columns; ++j) expected[(i * columns) + j] += seeds[k] * y * own[j];
    }
  }
  auto const dw = view_of<float**>("dW", Numbers{}, rows, columns);
  autodiff_sum(Exec{}, n, WideLayer{}, each<columns>(view_of<float**>("x", x, n, columns)),
               shared(view_of<float**>("W", w, rows, columns), dw),
               sporos::seed(view_of<float*>("seeds", seeds, n)));
  Numbers found = numbers_of(dw);
  BOOST_TEST(found[25] == HUGE_VAL);
  found[25] = expected[25] = 0;
  BOOST_CHECK(close(found, expected, 1e-5));
}

BOOST_AUTO_TEST_CASE(weights_may_be_variables_of_the_function) {
  auto const dx = view_of<double**>("dx", Numbers{}, 1, 2);
  sporos::Workspace<Memory> const workspace;
  autodiff_sum(Exec{}, 1, OwnWeights{}, each<2>(view_of<double**>("x", Numbers{1, 1}, 1, 2), dx),
               sporos::tape_space(workspace, 32));
  BOOST_TEST(numbers_of(dx) == (Numbers{28, 56}));
}

BOOST_AUTO_TEST_CASE(a_species_without_weights_is_an_error_and_nothing_is_written) {
  Weights const p(Numbers(Weights::count, 1));
  Weights dp;
  auto const dx = view_of<double**>("dx", Numbers{}, 500, inputs);
  auto const two = Kokkos::View<double**, Kokkos::LayoutRight, Memory>("b", 2, hidden);
  dp.b = decltype(two)("db", 2, hidden);
  sporos::SumReport launch;
  BOOST_CHECK_THROW(autodiff_sum(Exec{}, 500, Network{},
                                 each<inputs>(view_of<double**>("x", Numbers{}, 500, inputs), dx),
                                 shared(p.w, dp.w), shared(two, dp.b), shared(p.v, dp.v),
                                 sporos::term_index, sporos::seed(2.0), sporos::overwrite,
                                 sporos::report(launch)),
                    sporos::IndexError);
  BOOST_TEST(numbers_of(dx) == Numbers(dx.size()));
  BOOST_TEST(numbers_of(dp.v) == Numbers(dp.v.size()));
}

BOOST_AUTO_TEST_CASE(a_network_on_descriptors_gives_forces_with_no_tape_for_their_sums) {
  Atoms const atoms = cluster();
  Numbers const all = random_numbers(Weights::count, 3);
  Weights const p(all);
  auto const dx = view_of<double**>("dX", Numbers{}, 5, 3);
  sporos::SumReport launch;
  auto const [energy] =
      autodiff_sum(Exec{}, 5, Potential{},
                   sporos::displacements<3>(atoms.positions(), dx, atoms.listed(), atoms.starts()),
                   p.w, p.b, p.v, sporos::term_index, sporos::report(launch));
  BOOST_CHECK(close({energy}, {potential(atoms, all)}));
  BOOST_CHECK(close(
      numbers_of(dx),
      differences([&](Numbers const& x) { return potential(atoms.at(x), all); }, atoms.x), 1e-9));
  BOOST_TEST(launch.strategy == "by layer");
  BOOST_TEST(launch.tape_nodes < 60 + copied_weights);
  BOOST_TEST(launch.taped_terms == 0);
}

BOOST_AUTO_TEST_CASE(a_product_with_the_hessian_trains_on_forces) {
  Atoms const atoms = cluster();
  Numbers const all = random_numbers(Weights::count, 3), rates = random_numbers(15, 4);
  Numbers turns = random_numbers(Weights::count, 5);
  std::fill(&turns[Weights::first_b], &turns[Weights::first_v], 0);
  Weights const p(all), dp, moves(turns);
  auto const dx = view_of<double**>("dX", Numbers{}, 5, 3);
  using sporos::direction;
  sporos::hvp_sum(Exec{}, 5, Potential{},
                  sporos::displacements<3>(atoms.positions(), dx, atoms.listed(), atoms.starts(),
                                           direction(atoms.at(rates).positions())),
                  shared(p.w, dp.w, direction(moves.w)), shared(p.b, dp.b),
                  shared(p.v, dp.v, direction(moves.v)), sporos::term_index);
  auto const slope_at = [&](Numbers const& x, Numbers const& weights) {
    return slope([&](double step) {
      Numbers at = x, with = weights;
      for (std::size_t i = 0; i < at.size(); ++i) at[i] += step * rates[i];
      for (std::size_t i = 0; i < with.size(); ++i) with[i] += step * turns[i];
      return Numbers{potential(atoms.at(at), with)};
    })[0];
  };
  BOOST_CHECK(close(numbers_of(dx),
                    differences([&](Numbers const& x) { return slope_at(x, all); }, atoms.x),
                    1e-7));
  BOOST_CHECK(close(dp.numbers(),
                    differences([&](Numbers const& w) { return slope_at(atoms.x, w); }, all),
                    1e-7));
}

BOOST_AUTO_TEST_CASE(a_kink_after_a_layer_takes_its_side_and_precisions_may_mix) {
  auto const x = view_of<float*>("x", Numbers{0}, 1), dx = view_of<float*>("dx", Numbers{}, 1);
  auto const w = view_of<double**>("W", Numbers{-1, -2}, 1, 2);
  sporos::Workspace<Memory> const workspace;
  sporos::hvp_sum(Exec{}, 1, Kinked{},
                  each(x, dx, sporos::direction(view_of<float*>("v", Numbers{1}, 1))), w,
                  sporos::tape_space(workspace, 32));
  BOOST_TEST(numbers_of(dx) == Numbers{6});
}

BOOST_AUTO_TEST_CASE(the_weights_of_a_layer_in_a_nested_call_get_their_gradient) {
  auto const dw = view_of<double**>("dW", Numbers{}, 1, 2);
  autodiff_sum(Exec{}, 1, InputGradient{}, shared(view_of<double**>("W", Numbers{3, 4}, 1, 2), dw));
  BOOST_TEST(numbers_of(dw) == (Numbers{6, 8}));
}

BOOST_AUTO_TEST_SUITE_END()
