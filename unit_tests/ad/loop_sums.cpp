// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/loops.hpp"
#include "ad/meshes.hpp"
#include "support/events.hpp"

#include <sporos/indexing.hpp>
#include <sporos/sparse.hpp>

#include <sstream>

using namespace ad_test;
using sporos::direction;
using sporos::each;
using sporos::ragged;
using sporos::report;
using sporos::shared;
using sporos::sum_over;
using sporos::SumReport;

namespace {

struct Angle {
  template <class V>
  KOKKOS_FUNCTION sporos::Scalar<V> operator()(int k, V const& b, int j, V const& a) const {
    if (k == j || b[0] > 0.7) return 0;
    return sporos::cos(dot(a, b));
  }
};

/// A function of a sum inside a sum. Which weight it reads depends on the entry.
template <class Loop>
struct Bond {
  template <class V, class List, class Weights>
  KOKKOS_FUNCTION auto operator()(int j, V const& a, V const& own, List const& list,
                                  Weights const& w) const {
    auto const order = Loop::list(list, Angle{}, j, a - own);
    return w(static_cast<int>(list.index(j) % 3)) * sporos::sqrt(2 + order * order);
  }
};

struct Descriptors {
  template <class V, class T>
  KOKKOS_FUNCTION Vector<T, 3> operator()(int /*j*/, V const& a, T const& width) const {
    return {a[0] * width, sporos::exp(-dot(a, a)), a[0] * a[1]};
  }
};

/// Nested sums, small arrays, a sum that later ones use, and `rounds` further sums in a plain loop.
template <class Loop>
struct Atom {
  template <class V, class List, class Weights, class T>
  KOKKOS_FUNCTION T operator()(V const& own, List const& list, Weights const& w, T const& width,
                               int rounds) const {
    sporos::Scalar<V, List, Weights> energy = Loop::list(list, Bond<Loop>{}, own, list, w);
    T range = width * w(3);
    for (int i = 0; i < rounds; ++i) {
      auto const g = Loop::list(list, Descriptors{}, range);
      range = sporos::sin(g[0] + own[1]) + g[1] * g[2] / 4;
    }
    return sporos::tanh(energy / 8) * Loop::pairs(list, Repulsion{}, range) + range * own[0];
  }
};

/// Random lists of up to 5 neighbours, some empty, with repeats.
struct Atoms {
  static constexpr int count = 150;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> x, v;
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> w, u, seeds;
  Kokkos::View<int*, Kokkos::LayoutRight, Memory> neighbors, offsets, rounds;

  explicit Atoms(unsigned seed)
      : x(view_of<double**>("X", random_numbers(2 * count, seed), count, 2)),
        v(view_of<double**>("V", random_numbers(2 * count, seed + 1), count, 2)),
        w(view_of<double*>("W", random_numbers(4, seed + 2), 4)),
        u(view_of<double*>("U", random_numbers(4, seed + 3), 4)),
        seeds(view_of<double*>("seeds", random_numbers(count, seed + 4), count)) {
    std::mt19937 random(seed);
    std::vector<int> listed;
    std::vector<int> ends{0};
    std::vector<int> further;
    for (int k = 0; k < count; ++k) {
      for (auto n = random() % 6; n > 0; --n) listed.push_back(static_cast<int>(random() % count));
      ends.push_back(static_cast<int>(listed.size()));
      further.push_back(k % 10 == 0 ? 12 : k % 3); // 12 of them fill the slots twice over
    }
    neighbors = view_of<int*>("neighbors", listed, listed.size());
    offsets = view_of<int*>("offsets", ends, ends.size());
    rounds = view_of<int*>("rounds", further, count);
  }

  /// The value, and all the gradients or their derivatives along `v` and `u`.
  template <class Loop, int Order, class... Options>
  [[nodiscard]] Numbers derivatives(Options const&... options) const {
    auto const dx = view_of<double**>("dX", Numbers{}, count, 2);
    auto const dw = view_of<double*>("dW", Numbers{}, 4);
    auto const [value, by_width] = [&] {
      if constexpr (Order == 1) {
        return sporos::autodiff_sum(
            Exec{}, count, Atom<Loop>{}, each<2>(x, dx), ragged<2>(x, dx, neighbors, offsets),
            shared(w, dw), sporos::active(0.7), each(rounds), sporos::seed(seeds), options...);
      } else {
        return sporos::hvp_sum(Exec{}, count, Atom<Loop>{}, each<2>(x, dx, direction(v)),
                               ragged<2>(x, dx, neighbors, offsets, direction(v)),
                               shared(w, dw, direction(u)), sporos::active(0.7), each(rounds),
                               options...);
      }
    }();
    Numbers all = numbers_of(dx);
    for (double const slope : numbers_of(dw)) all.push_back(slope);
    all.insert(all.end(), {value, by_width});
    return all;
  }
};

struct Square {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& a) const { return a * a; }
};

struct Embedded {
  KOKKOS_FUNCTION auto operator()(auto const& list) const {
    auto const within_reach = []<class T>(int /*j*/, T const& a) { return a > 5 ? T(0) : a * a; };
    return sporos::sqrt(sum_over(list, within_reach));
  }
};

/// Reads all weights by a sum, and in a body the first `reads` of them by subscripts.
struct PartlyPlain {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(Weights const& w, int reads) const {
    auto const first = [reads](auto const& of) {
      sporos::Scalar<decltype(of)> total = 0;
      for (int i = 0; i < reads; ++i) total += of(i);
      return total;
    };
    return sum_over(w, Square{}) + sporos::preaccumulate(first, w);
  }
};

/// Its body looks at a captured weight, which passes no derivative. So does that of the second sum,
/// which a tape runs once for each of its numbers.
struct Peeking {
  template <class List, class Weights, class Many>
  KOKKOS_FUNCTION auto operator()(List const& list, Weights const& w, Many const& many,
                                  int count) const {
    auto const below = [&](int /*j*/, auto const& a) {
      return sporos::primal(a) < w(0) ? a * a : a;
    };
    auto const both = [&](int /*i*/, auto const& x) {
      return sporos::primal(w(0)) * Vector{x[0], x[1]};
    };
    auto const first = sum(sum_over(count, both, many));
    return first + sum_over(list, below) * w(0);
  }
};

/// The list has a direction but no gradient, and is an argument too.
struct Spread {
  KOKKOS_FUNCTION auto operator()(auto const& scale, auto const& list) const {
    auto const apart = [](int /*j*/, auto const& a, auto const& all) { return a - all[0]; };
    return scale * sum_over(list, apart, list);
  }
};

struct Cells {
  static constexpr int nodes = 20;
  static constexpr int count = 140;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> x, v;
  Kokkos::View<int**, Kokkos::LayoutRight, Memory> corners;

  Cells()
      : x(view_of<double**>("X", random_numbers(2 * nodes, 1), nodes, 2)),
        v(view_of<double**>("V", random_numbers(2 * nodes, 2), nodes, 2)),
        corners(view_of<int**>("cells", random_numbers(7 * count, 3, 0, nodes), count, 7)) {}

  static auto zeros() { return view_of<double**>("dX", Numbers{}, nodes, 2); }

  template <class Loop, class Indices>
  [[nodiscard]] Numbers gradient(Indices const& indices, SumReport& launch, int points = 3) const {
    auto const dx = zeros();
    sporos::autodiff_sum(Exec{}, count, Element<Loop>{}, sporos::gathered<7, 2>(x, dx, indices),
                         points, report(launch));
    return numbers_of(dx);
  }

  template <class Loop>
  [[nodiscard]] Numbers product() const {
    auto const hv = zeros();
    sporos::hvp_sum(Exec{}, count, Element<Loop>{},
                    sporos::gathered<7, 2>(x, hv, corners, direction(v)), 3);
    return numbers_of(hv);
  }

  template <class Loop>
  [[nodiscard]] Numbers diagonal() const {
    auto const d = zeros();
    sporos::hessian_sum(Exec{}, sporos::diagonal(d), count, Element<Loop>{},
                        sporos::gathered<7, 2>(x, corners), 3);
    return numbers_of(d);
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(loops_in_sums)

BOOST_AUTO_TEST_CASE(random_lists_agree_with_plain_loops_to_second_order) {
  for (unsigned seed = 0; seed < 30; seed += 10) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Atoms const atoms(seed);
    SumReport launch;
    BOOST_CHECK(close(atoms.derivatives<BySumOver, 1>(report(launch)),
                      atoms.derivatives<ByPlainLoops, 1>(), 1e-12));
    BOOST_TEST(launch.strategy == "by iteration");
    BOOST_TEST(launch.taped_terms == 0);
    BOOST_CHECK(
        close(atoms.derivatives<BySumOver, 2>(), atoms.derivatives<ByPlainLoops, 2>(), 1e-12));
  }
}

BOOST_AUTO_TEST_CASE(a_reproducible_sum_goes_by_iteration_too) {
  Atoms const atoms(5);
  SumReport launch;
  Numbers const first = atoms.derivatives<BySumOver, 1>(sporos::reproducible, report(launch));
  BOOST_TEST(launch.strategy == "by iteration");
  BOOST_CHECK(close(first, atoms.derivatives<ByPlainLoops, 1>(), 1e-12));
  BOOST_CHECK(
      close(atoms.derivatives<BySumOver, 1>(sporos::reproducible, report(launch)), first, 0));
}

BOOST_AUTO_TEST_CASE(an_empty_sum_has_no_slope_even_under_a_root) {
  auto const x = view_of<double*>("x", Numbers{3, 4, 9, 8}, 4);
  auto const dx = view_of<double*>("dx", Numbers{}, 4);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 3, 3, 4}, 4);
  auto const [value] = sporos::autodiff_sum(Exec{}, 3, Embedded{}, ragged(x, dx, offsets));
  BOOST_TEST(value == 5);
  BOOST_CHECK(close(numbers_of(dx), {0.6, 0.8, 0, 0}));
}

BOOST_AUTO_TEST_CASE(a_captured_weight_that_is_only_looked_at_gives_the_gradient_or_nan) {
  auto const x = view_of<double*>("x", Numbers{1, 2, 4}, 3);
  auto const w = view_of<double*>("W", Numbers{3}, 1);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 3}, 2);
  auto const dx = view_of<double*>("dx", Numbers{}, 3);
  auto const dw = view_of<double*>("dW", Numbers{}, 1);
  auto const sum = [&](int count) {
    return sporos::get<0>(sporos::autodiff_sum(Exec{}, 1, Peeking{}, ragged(x, dx, offsets),
                                               shared(w, dw), sporos::active(Vector<double, 13>{}),
                                               count));
  };
  BOOST_TEST(sum(0) == 27);
  BOOST_CHECK(close(numbers_of(dx), {6, 12, 3}));
  BOOST_CHECK(close(numbers_of(dw), {9}));
  BOOST_TEST(std::isnan(sum(1)));
}

BOOST_AUTO_TEST_CASE(a_list_that_only_moves_may_be_an_argument) {
  auto const x = view_of<double*>("x", Numbers{1, 2, 4}, 3);
  auto const v = view_of<double*>("v", Numbers{1, 10, 100}, 3);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 3}, 2);
  auto const [value, rate] =
      sporos::hvp_sum(Exec{}, 1, Spread{}, sporos::active(2.0), ragged(x, offsets, direction(v)));
  BOOST_CHECK(close({value, rate}, {8, 108}));
}

BOOST_AUTO_TEST_CASE(a_warm_sum_over_lists_neither_allocates_nor_fences) {
  auto const x = view_of<double*>("x", Numbers{3, 4}, 2);
  auto const dx = view_of<double*>("dx", Numbers{}, 2);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 2}, 2);
  Kokkos::View<double, Memory> const total("total");
  auto const call = [&] {
    sporos::autodiff_sum(Exec{}, 1, Embedded{}, ragged(x, dx, offsets), sporos::into(total),
                         sporos::bounds::skip);
  };
  BOOST_TEST(support::warm_costs(call) == "");
}

BOOST_AUTO_TEST_CASE(only_many_subscripts_take_a_tape_and_the_report_says_so) {
  auto const w = view_of<double*>("W", Numbers(100, 3), 100);
  for (int const reads : {65, 64, 0}) {
    auto const dw = view_of<double*>("dW", Numbers{}, 100);
    SumReport launch;
    sporos::autodiff_sum(Exec{}, 2, PartlyPlain{}, shared(w, dw), reads, report(launch));
    Numbers expected(100, 12);
    std::fill_n(expected.begin(), reads, 14);
    BOOST_CHECK(close(numbers_of(dw), expected));
    BOOST_TEST(launch.taped_terms == (reads > 64 ? 2 : 0));
    std::ostringstream text;
    text << launch;
    BOOST_TEST(text.str().ends_with("2 terms took a tape in memory; write any loops with "
                                    "sporos::sum_over, and any layers with sporos::dense\n") ==
               (reads > 64));
  }
}

BOOST_AUTO_TEST_CASE(elements_agree_with_plain_loops_to_second_order) {
  Cells const cells;
  SumReport launch;
  Numbers const expected = cells.gradient<ByPlainLoops>(cells.corners, launch);
  auto const plan = sporos::make_plan(Exec{}, cells.x, cells.corners);
  BOOST_CHECK(close(cells.gradient<BySumOver>(plan, launch), expected));
  BOOST_CHECK(close(cells.product<BySumOver>(), cells.product<ByPlainLoops>()));
  BOOST_CHECK(close(cells.diagonal<BySumOver>(), cells.diagonal<ByPlainLoops>()));

  static_cast<void>(cells.gradient<BySumOver>(plan, launch, 500));
  BOOST_TEST(launch.taped_terms == 0);
  BOOST_TEST(launch.tape_nodes == 0);
}

BOOST_AUTO_TEST_SUITE_END()
