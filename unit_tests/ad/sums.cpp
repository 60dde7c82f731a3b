// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/meshes.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <cstdint>
#include <numeric>

using namespace ad_test;
using sporos::active;
using sporos::autodiff_sum;
using sporos::each;
using sporos::gathered;
using support::message_of;

namespace {

struct Scaled {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, T const& y, sporos::Index k) const {
    return x * x * y + k;
  }
};

struct Springs {
  template <class T>
  KOKKOS_FUNCTION auto operator()(Vector<Basis<T, Covariant>, 2> const& ends, Spring<T> const& own,
                                  Spring<T> const& common) const {
    return own.stiffness * ends[0].m(0, 1) + 2 * own.rest * ends[1].m(2, 0) + common.stiffness +
           3 * common.rest;
  }
};

struct Hardening {
  template <class T>
  KOKKOS_FUNCTION auto operator()(T const& strain, Vector<double, 2> const& state) const {
    T const stress = strain - state[0];
    return Kokkos::pair<T, Vector<T, 2>>{stress * stress, {strain, stress + state[1]}};
  }
};

struct OwnAndOther {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& own, Vector<T, 1> const& other) const {
    return own * other[0];
  }
};

/// Too long for the default tape, and with a branch that keeps a tape out of registers.
struct Winding {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& x, sporos::Index k) const {
    T product = 1;
    for (int i = 0; i < (k % 50 == 7 ? 3000 : k % 5); ++i) product = product * x[0] * x[1];
    return product;
  }
};

struct Counting {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(double state, Weights const& w) const {
    decltype(w(0)) total = 0;
    for (int i = 0; i < w.extent_int(0); ++i) total += w(i) * state;
    return Kokkos::make_pair(total, state + 1);
  }
};

template <class... Options>
void check_winding(Options const&... options) {
  constexpr int n = 200;
  auto const x = view_of<double**>("x", Numbers(2 * n, 1), n, 2);
  auto const dx = view_of<double**>("dx", Numbers{}, n, 2);
  Numbers expected;
  for (int i = 0; i < 2 * n; ++i) expected.push_back(i / 2 % 50 == 7 ? 3000 : i / 2 % 5);
  auto const [value] =
      autodiff_sum(Exec{}, n, Winding{}, each<2>(x, dx), sporos::term_index, options...);
  BOOST_TEST(value == n);
  BOOST_CHECK(close(numbers_of(dx), expected, 0));
}

} // namespace

BOOST_AUTO_TEST_SUITE(autodiff_sums)

BOOST_AUTO_TEST_CASE(an_active_scalar_gets_the_sum_of_all_terms_every_time) {
  constexpr int n = 4096;
  auto const x = view_of<double*>("x", Numbers(n, 3), n);
  auto const dx = view_of<double*>("dx", Numbers{}, n);
  for (int round = 1; round <= 20; ++round) {
    auto const [value, dy] =
        autodiff_sum(Exec{}, n, Scaled{}, each(x, dx), active(2.0), sporos::term_index);
    BOOST_TEST(value == 18 * n + n * (n - 1) / 2);
    BOOST_TEST(dy == 9 * n);
  }
  BOOST_CHECK(close(numbers_of(dx), Numbers(n, 20 * 12), 0));
  auto const [value, dy] =
      autodiff_sum(Exec{}, 0, Scaled{}, each(x, dx), active(2.0), sporos::term_index);
  BOOST_CHECK(close({value, dy}, {0, 0}, 0));
}

BOOST_AUTO_TEST_CASE(gathered_gradients_agree_with_finite_differences) {
  unsigned seed = 0;
  for (int const count : {0, 1, 127, 128, 129, 700}) {
    for (int const nodes : {1, 5, 60}) {
      BOOST_TEST_INFO_SCOPE(count << " cells on " << nodes << " nodes");
      Triangles const mesh(nodes, count, ++seed);
      Numbers const expected = mesh.gradient(mesh.x);
      TriangleViews const plain(mesh), planned(mesh), exact(mesh);
      auto const plan = sporos::make_plan(Exec{}, plain.x, plain.cells);
      BOOST_CHECK(close({plain.sum(plain.cells), planned.sum(plan),
                         exact.sum(plan, sporos::reproducible, sporos::overwrite)},
                        Numbers(3, mesh.energy(mesh.x))));
      BOOST_CHECK(close(numbers_of(plain.dx), scaled(expected, 1, 1), 1e-9));
      BOOST_CHECK(close(numbers_of(planned.dx), numbers_of(plain.dx)));
      BOOST_CHECK(close(scaled(numbers_of(exact.dx), 1, 1), numbers_of(plain.dx)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_tetrahedron_has_the_neo_hookean_stress) {
  // Stretched by 2 along the first axis, the stress is F + (4 ln J - 1) F^-T.
  auto const x = records_of<Vector<double, 3>>("X", {0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 1});
  auto const dx = records_of<Vector<double, 3>>("dX", Numbers(12, 0));
  auto const cells =
      view_of<std::int64_t**, Kokkos::LayoutLeft>("cells", std::vector{1, 2, 3, 4}, 1, 4);
  auto const rest = records_of<Matrix<double, 3, 3>>("rest", {1, 0, 0, 0, 1, 0, 0, 0, 1});
  sporos::SumReport launch;
  auto const [energy] =
      autodiff_sum(Exec{}, 1, NeoHookean{}, gathered<4>(x, dx, sporos::one_based(cells)),
                   each(rest), sporos::report(launch));
  double const l = std::log(2), along = 2 + (4 * l - 1) / 2, across = 4 * l;
  BOOST_CHECK(close({energy}, {1.5 - l + 2 * l * l}));
  BOOST_CHECK(
      close(numbers_in(dx), {-along, -across, -across, along, 0, 0, 0, across, 0, 0, 0, across}));
  BOOST_TEST(launch.league_size == 1);
  // A GPU keeps this tape in registers, and a CPU does better without one.
  BOOST_TEST(launch.strategy == (on_host ? "forward" : "local tape"));
  if (!on_host) BOOST_TEST(launch.local_bytes == 0);
}

BOOST_AUTO_TEST_CASE(plans_repeat_their_bits_and_reproducible_sums_ignore_the_order) {
  Triangles mesh(300, 20000, 5);
  TriangleViews const first(mesh), again(mesh), exact(mesh);
  auto const plan = sporos::make_plan(Exec{}, first.x, first.cells);
  BOOST_TEST(first.sum(plan) == again.sum(sporos::make_plan(Exec{}, again.x, again.cells)));
  BOOST_CHECK(close(numbers_of(first.dx), numbers_of(again.dx), 0));

  double const energy = exact.sum(plan, sporos::reproducible, sporos::overwrite);
  std::rotate(mesh.scales.begin(), mesh.scales.begin() + 777, mesh.scales.end());
  std::rotate(mesh.corners.begin(), mesh.corners.begin() + (3 * 777), mesh.corners.end());
  TriangleViews const rotated(mesh);
  BOOST_TEST(rotated.sum(sporos::make_plan(Exec{}, rotated.x, rotated.cells), sporos::reproducible,
                         sporos::overwrite) == energy);
  BOOST_CHECK(close(numbers_of(rotated.dx), numbers_of(exact.dx), 0));
}

BOOST_AUTO_TEST_CASE(a_skipped_index_reads_zeros_and_gets_no_gradient) {
  Triangles mesh(9, 300, 6);
  for (int i = 0; i < 900; i += 7) mesh.corners[i] = i % 2 == 0 ? -1 : 9;
  TriangleViews const plain(mesh), planned(mesh);
  sporos::Workspace<Memory> const ws;
  BOOST_CHECK(
      close({plain.sum(plain.cells, sporos::bounds::skip, ws),
             planned.sum(sporos::make_plan(Exec{}, plain.x, plain.cells, sporos::bounds::skip))},
            Numbers(2, mesh.energy(mesh.x))));
  BOOST_CHECK(close(numbers_of(plain.dx), scaled(mesh.gradient(mesh.x), 1, 1), 1e-9));
  BOOST_CHECK(close(numbers_of(planned.dx), numbers_of(plain.dx)));
}

BOOST_AUTO_TEST_CASE(seeds_weight_gradients_alone_and_results_may_stay_on_the_device) {
  Triangles mesh(20, 150, 7);
  Numbers weights = random_numbers(150, 8);
  weights[3] = 0;
  Numbers const expected = mesh.gradient(mesh.x, weights);
  Numbers terms;
  for (int k = 0; k < 150; ++k) terms.push_back(mesh.term(mesh.x, k));

  // The gradient has another layout and precision than its array.
  TriangleViews const v(mesh);
  auto const dx = view_of<float**, Kokkos::LayoutLeft>("dX", Numbers(40, 5), 20, 2);
  auto const values = view_of<double*>("terms", Numbers{}, 150);
  auto const seeds = view_of<double*>("seeds", weights, 150);
  auto const total = view_of<double>("total", Numbers{5});
  sporos::Workspace<Memory> const ws;
  auto const call = [&] {
    autodiff_sum(Exec{}, 150, Bending{}, sporos::into(total), gathered<3, 2>(v.x, dx, v.cells),
                 each(v.scales), sporos::seed(seeds), sporos::terms(values), sporos::overwrite,
                 sporos::bounds::skip, ws);
  };
  BOOST_TEST(support::warm_costs(call) == "");
  BOOST_CHECK(close(numbers_of(total), {mesh.energy(mesh.x)}));
  BOOST_CHECK(close(numbers_of(values), terms));
  BOOST_CHECK(close(numbers_of(dx), expected, 1e-6));

  Kokkos::deep_copy(Kokkos::subview(v.scales, 3), std::nan(""));
  call();
  BOOST_CHECK(close(numbers_of(dx), expected, 1e-6));
}

BOOST_AUTO_TEST_CASE(a_column_major_gradient_is_right_for_few_and_for_many_terms) {
  // A GPU sums many terms in a packed array, which it then adds to the gradient.
  Triangles const mesh(41, 200, 9);
  Numbers const once = mesh.gradient(mesh.x);
  for (int const times : {1, on_host ? 10 : 4000}) {
    TriangleViews const v(mesh.repeated(times));
    auto const dx = view_of<double**, Kokkos::LayoutLeft>("dX", Numbers(82, 3), 41, 2);
    auto const total = view_of<double>("total", Numbers{});
    sporos::Workspace<Memory> const ws;
    auto const call = [&](auto const&... options) {
      autodiff_sum(Exec{}, 200 * times, Bending{}, gathered<3, 2>(v.x, dx, v.cells), each(v.scales),
                   sporos::into(total), sporos::bounds::skip, ws, options...);
    };
    BOOST_TEST(support::warm_costs(call) == "");
    BOOST_CHECK(close(numbers_of(dx), scaled(once, 2 * times, 3), 1e-9));

    call(sporos::overwrite);
    BOOST_CHECK(close(numbers_of(dx), scaled(once, times), 1e-9));
  }
}

BOOST_AUTO_TEST_CASE(a_state_is_stored_in_place) {
  auto const strain = view_of<double*>("strain", Numbers{3, 5}, 2);
  auto const force = view_of<double*>("force", Numbers{}, 2);
  auto const states = records_of<Vector<double, 2>>("states", {1, 10, 2, 20});
  auto const [energy] =
      autodiff_sum(Exec{}, 2, Hardening{}, each(strain, force), each(states),
                   sporos::output(states), sporos::seed(-1.0), sporos::reproducible);
  BOOST_TEST(energy == 13);
  BOOST_CHECK(close(numbers_of(force), {-4, -6}));
  BOOST_CHECK(close(numbers_in(states), {3, 12, 5, 23}));
}

BOOST_AUTO_TEST_CASE(a_term_that_outgrows_its_tape_changes_its_state_once) {
  auto const state = view_of<double*>("state", Numbers{1}, 1);
  auto const w = view_of<double*>("W", Numbers{}, 20);
  auto const dw = view_of<double*>("dW", Numbers(20, 7), 20);
  sporos::Workspace<Memory> const ws;
  auto const call = [&](int nodes) {
    autodiff_sum(Exec{}, 1, Counting{}, each(state), sporos::shared(w, dw), sporos::output(state),
                 sporos::tape_space(ws, nodes), sporos::overwrite);
  };
  BOOST_CHECK_THROW(call(1 << 30), sporos::LimitError);
  BOOST_CHECK(close(numbers_of(dw), Numbers(20, 7)));
  call(4);
  BOOST_CHECK(close(numbers_of(state), {2}));
  BOOST_CHECK(close(numbers_of(dw), Numbers(20, 1)));
}

BOOST_AUTO_TEST_CASE(entries_and_active_arguments_may_be_structs) {
  Numbers bases(18);
  std::iota(bases.begin(), bases.end(), 1);
  auto const x = records_of<Basis<double, Covariant>>("x", bases);
  auto const dx = records_of<Basis<double, Covariant>>("dx", Numbers(18, 1));
  auto const springs = records_of<Spring<double>>("springs", {2, 3, 4, 5});
  auto const dsprings = records_of<Spring<double>>("dsprings", Numbers(4, 1));
  auto const ends = view_of<int**>("ends", std::vector{0, 1, 0, 0}, 2, 2);
  auto const [value, common] = autodiff_sum(Exec{}, 2, Springs{}, gathered<2>(x, dx, ends),
                                            each(springs, dsprings), active(Spring(1.0, 2.0)));
  BOOST_CHECK(close({value, common.stiffness, common.rest}, {192, 2, 6}));
  BOOST_CHECK(close(numbers_in(dsprings), {3, 33, 3, 15}));
  Numbers expected(18, 1);
  expected[1] += 6;
  expected[6] += 10;
  expected[15] += 6;
  BOOST_CHECK(close(numbers_in(dx), expected));

  auto const dcommon = records_of<Spring<double>>("dcommon", {7, 7});
  autodiff_sum(Exec{}, 2, Springs{}, gathered<2>(x, dx, sporos::make_plan(Exec{}, ends, ends)),
               each(springs, dsprings), active(Spring(1.0, 2.0), dcommon), sporos::overwrite);
  BOOST_CHECK(close(numbers_in(dx), scaled(expected, 1, -1)));
  BOOST_CHECK(close(numbers_in(dsprings), {2, 32, 2, 14}));
  BOOST_CHECK(close(numbers_in(dcommon), {2, 6}));
}

BOOST_AUTO_TEST_CASE(one_gradient_may_be_named_twice) {
  constexpr int n = 5000;
  auto const x = view_of<float*>("x", Numbers(n, 2), n);
  auto const dx = view_of<float*>("dx", Numbers{}, n);
  auto const last = view_of<short*>("last", std::vector<short>(n, -1), n);
  auto const [value] = autodiff_sum(Exec{}, n, OwnAndOther{}, each(x, dx), gathered<1>(x, dx, last),
                                    sporos::bounds::wrap, sporos::strategy::atomic);
  Numbers expected(n, 2);
  expected.back() += 2 * n;
  BOOST_TEST(value == 4.F * n);
  BOOST_CHECK(close(numbers_of(dx), expected, 0));
}

BOOST_AUTO_TEST_CASE(long_terms_are_right_with_any_tape) {
  check_winding();
  check_winding(sporos::tape<8>);
  sporos::Workspace<Memory> const ws;
  check_winding(sporos::tape_space(ws, 4));
  check_winding(sporos::tape_space(ws, 500));
  BOOST_TEST(ws.bytes() > 0);
}

BOOST_AUTO_TEST_CASE(memory_does_not_grow_with_the_terms) {
  auto const bytes = [](int count) {
    TriangleViews const v(Triangles(50, count, 1));
    sporos::Workspace<Memory> const ws;
    BOOST_TEST(std::isfinite(v.sum(v.cells, sporos::bounds::skip, ws, sporos::strategy::atomic)));
    return ws.bytes();
  };
  int const enough = 128 * Exec{}.concurrency() / (Exec{}.concurrency() > 4096 ? 128 : 1);
  BOOST_TEST(bytes(enough) == bytes(3 * enough));
}

BOOST_AUTO_TEST_CASE(bad_input_throws_with_nothing_written) {
  Triangles mesh(4, 3, 1);
  mesh.corners[7] = 4;
  TriangleViews v(mesh);
  auto const dx = v.dx;
  auto const call = [&] { return v.sum(v.cells); };
  BOOST_TEST(
      message_of<sporos::IndexError>(call) ==
      "sporos::autodiff_sum: index 4 at position (2, 1) of \"cells\" is outside \"X\" (axis 0 "
      "has 4 entries; indices start at 0)");
  v.cells = view_of<int**>("pairs", std::vector<int>{}, 3, 2);
  BOOST_TEST(message_of<sporos::ShapeError>(call) ==
             "sporos::autodiff_sum: \"pairs\" has shape (3, 2), but each term needs 3 indices");
  BOOST_CHECK_THROW(static_cast<void>(v.sum(sporos::make_plan(Exec{}, v.x, v.cells))),
                    sporos::ShapeError);
  BOOST_CHECK_THROW(static_cast<void>(v.sum(sporos::Plan<Memory>())), sporos::Error);
  v.cells = view_of<int**>("few", std::vector<int>{}, 2, 3);
  BOOST_TEST(message_of<sporos::ShapeError>(call) ==
             "sporos::autodiff_sum: there are 3 terms, but \"few\" has shape (2, 3)");
  v.cells = view_of<int**>("cells", std::vector<int>{}, 3, 3);
  v.dx = view_of<double**>("short", Numbers{}, 3, 2);
  BOOST_TEST(message_of<sporos::ShapeError>(call) ==
             "sporos::autodiff_sum: \"short\" has shape (3, 2), but \"X\" has shape (4, 2)");
  v.dx = v.x;
  BOOST_CHECK_THROW(call(), sporos::AliasError);
  v.x = view_of<double**>("wide", Numbers{}, 4, 3);
  BOOST_TEST(message_of<sporos::ShapeError>(call) ==
             "sporos::autodiff_sum: \"wide\" has shape (4, 3), but its rows should have 2 entries");
  BOOST_CHECK(close(numbers_of(dx), Numbers(8, 1), 0));
}

BOOST_AUTO_TEST_SUITE_END()
