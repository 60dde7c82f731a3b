// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/fluxes.hpp"
#include "support/messages.hpp"

using namespace ad_test;
using sporos::direction;
using sporos::each;
using sporos::gathered;
using sporos::scattered;
using sporos::Vector;
using support::message_of;

namespace {

template <class T>
struct Pair {
  T first;
  T second;
};

template <class T>
struct TwoParts {
  Vector<Pair<T>, 1> for_node;
  T for_term;
};

struct Multiples {
  KOKKOS_FUNCTION Vector<Vector<double, 3>, 2> operator()(double w) const {
    return {{{w, 2 * w, 3 * w}, {4 * w, 5 * w, 6 * w}}};
  }
};

/// {{a sqrt(x), 7}, a y}, whose first slope is infinite at 0.
struct TwoFields {
  template <class X, class Y, class A>
  KOKKOS_FUNCTION auto operator()(Vector<X, 1> const& x, Y const& y, A const& a) const {
    using T = sporos::Scalar<X, Y, A>;
    return TwoParts<T>{{{{a * sporos::sqrt(x[0]), 7}}}, a * y};
  }
};

struct Moments {
  template <class R>
  KOKKOS_FUNCTION auto operator()(int, R const& r) const {
    return Vector{squared_norm(r), r[0] * r[1]};
  }
};

/// A layer on the descriptors of an atom.
struct Features {
  template <class List, class W>
  KOKKOS_FUNCTION auto operator()(List const& list, W const& weights) const {
    return sporos::tanh(sporos::dense<2>(weights, sporos::none, sporos::sum_over(list, Moments{})));
  }
};

template <class Indices, class... Options>
void check_products(Faces const& faces, Indices const& indices, double weight,
                    Options const&... options) {
  Numbers const v = random_numbers(faces.u.size(), 5), old = random_numbers(faces.u.size(), 6);
  Numbers const matrix = jacobian_of(faces);
  auto const added = [&](Numbers terms) {
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = old[i] + weight * terms[i];
    return terms;
  };
  auto const U = faces.array("U", faces.u), V = faces.array("V", v);
  auto const R = faces.array("R", old), JV = faces.array("JV", old), dU = faces.array("dU", old);
  sporos::assemble(Exec{}, scattered<2, 2>(R, indices), faces.count, Flux{},
                   gathered<2, 2>(U, indices), faces.each_width(), options...);
  sporos::assemble_tangent(Exec{}, scattered<2, 2>(JV, indices), faces.count, Flux{},
                           gathered<2, 2>(U, indices, direction(V)), faces.each_width(),
                           options...);
  sporos::assemble_adjoint(Exec{}, scattered<2, 2>(V, indices), faces.count, Flux{},
                           gathered<2, 2>(U, dU, indices), faces.each_width(), options...);
  BOOST_CHECK(close(numbers_of(R), added(faces.residual(faces.u))));
  BOOST_CHECK(close(numbers_of(JV), added(times(matrix, v)), 1e-9));
  BOOST_CHECK(close(numbers_of(dU), added(transposed_times(matrix, v)), 1e-9));
}

} // namespace

BOOST_AUTO_TEST_SUITE(ad_assemble)

BOOST_AUTO_TEST_CASE(the_residual_and_its_products_agree_with_a_loop_and_its_differences) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Faces const faces(1 + static_cast<int>(seed * 7 % 23), static_cast<int>(seed * seed * 41),
                      seed);
    check_products(faces, faces.indices(), 1);
  }
}

// A GPU's cache takes some of a large table's rows, in some of the tiles.
BOOST_AUTO_TEST_CASE(hot_rows_among_many_get_all_their_terms_in_either_layout) {
  Faces faces(9000, 60'000, 1);
  for (std::size_t i = 0; i < faces.ends.size() / 2; i += 3) faces.ends[i] = 17;
  auto const indices = faces.indices();
  auto const check = [&](auto const& R) {
    sporos::assemble(Exec{}, scattered<2, 2>(R, indices), faces.count, Flux{},
                     gathered<2, 2>(faces.array("U", faces.u), indices), faces.each_width());
    BOOST_CHECK(close(numbers_of(R), faces.residual(faces.u)));
  };
  check(faces.array("R"));
  check(view_of<double**>("R", Numbers{}, faces.cells, 2));
}

// Six numbers a term do not share out evenly among a warp's lanes.
BOOST_AUTO_TEST_CASE(some_warps_of_a_team_may_meet_a_hot_row_and_others_none) {
  Faces faces(9000, 60'000, 2);
  for (std::size_t i = 0; i < faces.ends.size(); i += 37) faces.ends[i] = 17;
  Numbers expected(std::size_t{3} * faces.cells);
  for (std::size_t i = 0; i < faces.ends.size(); ++i) {
    for (int c = 0; c < 3; ++c)
      expected[(3 * faces.ends[i]) + c] += faces.widths[i / 2] * (c + (i % 2 == 0 ? 1 : 4));
  }
  auto const R = view_of<double**, Kokkos::LayoutLeft>("R", Numbers{}, faces.cells, 3);
  sporos::assemble(Exec{}, scattered<2, 3>(R, faces.indices()), faces.count, Multiples{},
                   faces.each_width());
  BOOST_CHECK(close(numbers_of(R), expected));
}

BOOST_AUTO_TEST_CASE(a_plan_and_a_seed_serve_all_three) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Faces const faces(19, static_cast<int>(seed * 211), seed);
    check_products(faces, sporos::make_plan(Exec{}, faces.array("U"), faces.indices()), -2,
                   sporos::seed(-2.0));
  }
}

BOOST_AUTO_TEST_CASE(at_a_kink_the_adjoint_is_the_transpose_of_the_tangent) {
  Faces faces(6, 40, 3);
  for (std::size_t i = 0; i < faces.u.size(); i += 2) faces.u[i] = 2;
  Numbers const v = random_numbers(12, 1), w = random_numbers(12, 2);
  auto const indices = faces.indices();
  auto const U = faces.array("U", faces.u), JV = faces.array("JV"), dU = faces.array("dU");
  sporos::assemble_tangent(Exec{}, scattered<2, 2>(JV, indices), faces.count, Flux{},
                           gathered<2, 2>(U, indices, direction(faces.array("V", v))),
                           faces.each_width());
  sporos::assemble_adjoint(Exec{}, scattered<2, 2>(faces.array("W", w), indices), faces.count,
                           Flux{}, gathered<2, 2>(U, dU, indices), faces.each_width());
  BOOST_CHECK(close(times(numbers_of(JV), w), times(numbers_of(dU), v)));
}

BOOST_AUTO_TEST_CASE(listed_terms_in_any_order_give_the_same_bits_and_leave_fixed_rows) {
  Faces const faces(9, 700, 4);
  auto const indices = faces.indices();
  std::vector<bool> marks(18);
  marks[3] = marks[4] = marks[17] = true;
  std::vector<int> order(faces.count);
  std::iota(order.begin(), order.end(), 0);
  auto const residual = [&] {
    auto const R = faces.array("R", Numbers(18, 5));
    sporos::assemble(Exec{}, scattered<2, 2>(R, indices), faces.count, Flux{},
                     gathered<2, 2>(faces.array("U", faces.u), indices), faces.each_width(),
                     sporos::over(view_of<int*>("order", order, order.size())),
                     sporos::reproducible, sporos::overwrite,
                     sporos::fixed(view_of<bool*>("mask", marks, marks.size())));
    return numbers_of(R);
  };
  Numbers expected = faces.residual(faces.u);
  expected[3] = expected[4] = expected[17] = 0;
  Numbers const forwards = residual();
  BOOST_CHECK(close(forwards, expected));
  std::ranges::reverse(order);
  BOOST_CHECK(close(residual(), forwards, 0));
  marks.pop_back();
  BOOST_TEST(message_of<sporos::ShapeError>(residual) ==
             "sporos::assemble: \"mask\" has shape (17), but there are 18 rows to mark");
}

BOOST_AUTO_TEST_CASE(fields_have_a_parameter_and_a_member_each) {
  auto const nodes = view_of<int*>("nodes", std::vector{1, 0, 1}, 3);
  auto const x = view_of<double*>("x", Numbers{0, 4}, 2), dx = view_of<double*>("dx", Numbers{}, 2);
  auto const y = view_of<float*>("y", Numbers{1, 2, 3}, 3);
  auto const pairs = records_of<Pair<double>>("pairs", {1, 1, 1, 1});
  auto const own = view_of<double*>("own", Numbers{1, 10, 100}, 3);
  auto const outputs = sporos::fields(scattered<1>(pairs, nodes), each(own));
  sporos::assemble(Exec{}, outputs, 3, TwoFields{}, sporos::fields(gathered<1>(x, nodes), each(y)),
                   3.0);
  BOOST_CHECK(close(numbers_in(pairs), {1, 8, 13, 15}));
  BOOST_CHECK(close(numbers_of(own), {4, 16, 109}));

  // The input at which a slope is infinite does not move.
  sporos::assemble_tangent(
      Exec{}, outputs, 3, TwoFields{},
      gathered<1>(x, nodes, direction(view_of<double*>("v", Numbers{0, 2}, 2))), each(y), 3.0);
  BOOST_CHECK(close(numbers_in(pairs), {1, 8, 16, 15}));
  BOOST_CHECK(close(numbers_of(own), {4, 16, 109}));

  // The result whose slope is infinite has the weight 0.
  Kokkos::deep_copy(pairs, records_of<Pair<double>>("weights", {0, 1, 2, 1}));
  auto const [by_a] = sporos::assemble_adjoint(
      Exec{}, outputs, 3, TwoFields{}, gathered<1>(x, dx, nodes), each(y), sporos::active(3.0));
  BOOST_CHECK(close(numbers_of(dx), {0, 3}));
  BOOST_TEST(by_a == (2 * 2 * 2) + 4 + (16 * 2) + (109 * 3));
}

BOOST_AUTO_TEST_CASE(lists_loops_and_weights_serve_in_a_function_that_returns_arrays) {
  std::vector const neighbors{1, 2, 0, 0, 1, 3}, offsets{0, 2, 3, 6, 6};
  Numbers const start = random_numbers(12, 7), v = random_numbers(12, 8), w = random_numbers(8, 9);
  auto const by_loops = [&](Numbers const& p) {
    Numbers features;
    for (std::size_t k = 0; k < 4; ++k) {
      Vector<double, 2> sums{};
      for (int e = offsets[k]; e < offsets[k + 1]; ++e) {
        auto const j = static_cast<std::size_t>(neighbors[e]);
        sums += Moments{}(0, Vector{p[2 * j] - p[2 * k], p[(2 * j) + 1] - p[(2 * k) + 1]});
      }
      for (int const row : {8, 10})
        features.push_back(std::tanh((p[row] * sums[0]) + (p[row + 1] * sums[1])));
    }
    return features;
  };
  auto const atoms = [](Numbers const& p) {
    return view_of<double**>("X", Numbers(p.begin(), p.begin() + 8), 4, 2);
  };
  auto const weights = [](Numbers const& p) {
    return view_of<double**>("W", Numbers(p.begin() + 8, p.end()), 2, 2);
  };
  auto const near = [&](auto const&... arrays) {
    return [&](auto const&... rest) {
      return sporos::displacements<2>(arrays..., view_of<int*>("neighbors", neighbors, 6),
                                      view_of<int*>("offsets", offsets, 5), rest...);
    };
  };
  auto const X = atoms(start), W = weights(start), G = atoms(Numbers(12)), dX = atoms(Numbers(12)),
             dW = weights(Numbers(12));
  Numbers const matrix = jacobian_of(by_loops, start);

  sporos::assemble(Exec{}, each<2>(G), 4, Features{}, near(X)(), sporos::shared(W));
  BOOST_CHECK(close(numbers_of(G), by_loops(start)));
  sporos::assemble_tangent(Exec{}, each<2>(G), 4, Features{}, near(X)(direction(atoms(v))),
                           sporos::shared(W, direction(weights(v))), sporos::overwrite);
  BOOST_CHECK(close(numbers_of(G), times(matrix, v), 1e-9));
  sporos::assemble_adjoint(Exec{}, each<2>(atoms(w)), 4, Features{}, near(X, dX)(),
                           sporos::shared(W, dW));
  BOOST_CHECK(close(joined(numbers_of(dX), numbers_of(dW)), transposed_times(matrix, w), 1e-9));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named_and_nothing_is_written) {
  Faces faces(5, 9, 1);
  auto const U = faces.array("U", faces.u), R = faces.array("R", faces.u);
  auto const good = faces.indices();
  auto const call = [&](auto const& into, auto const& rows) {
    return [=] {
      sporos::assemble(Exec{}, scattered<2, 2>(into, rows), faces.count, Flux{},
                       gathered<2, 2>(U, good), faces.each_width());
    };
  };
  faces.ends[7] = 5;
  BOOST_TEST(message_of<sporos::IndexError>(call(R, faces.indices()))
                 .starts_with(
                     "sporos::assemble: index 5 at position (3, 1) of \"faces\" is outside \"R\""));
  BOOST_CHECK_THROW(call(U, good)(), sporos::AliasError);
  BOOST_CHECK_THROW(call(decltype(R)("short", 1, 2), good)(), sporos::IndexError);
  BOOST_CHECK_THROW(call(decltype(R)("wide", 5, 3), good)(), sporos::ShapeError);
  BOOST_CHECK(close(numbers_of(R), faces.u, 0));
  BOOST_CHECK(close(numbers_of(U), faces.u, 0));
}

BOOST_AUTO_TEST_SUITE_END()
