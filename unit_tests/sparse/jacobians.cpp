// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/fluxes.hpp"
#include "sparse/matrices.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <sporos/sparse.hpp>

#include <set>

using namespace ad_test;
using sporos::each;
using sporos::fields;
using sporos::gathered;
using sporos::scattered;
using sporos::Vector;
using support::message_of;

namespace {

/// The blocks that the faces need, and besides them the entries for which `also` holds.
Sparse matrix_for(Faces const& faces, std::function<bool(int, int)> const& also,
                  bool ascends = true) {
  std::set<std::pair<int, int>> pairs;
  for (std::size_t i = 0; i < faces.ends.size(); ++i) {
    pairs.emplace(faces.ends[i], faces.ends[i]);
    pairs.emplace(faces.ends[i], faces.ends[i ^ 1U]);
  }
  auto const has = [&](int i, int j) { return pairs.contains({i / 2, j / 2}) || also(i, j); };
  return {2 * faces.cells, 2 * faces.cells, has, ascends};
}

bool no_more(int, int) {
  return false;
}

/// Returns the residual.
template <class Matrix, class Indices, class... Options>
Numbers assemble(Matrix const& matrix, Faces const& faces, Indices const& indices,
                 Options const&... options) {
  auto const R = faces.array("R");
  sporos::assemble_jacobian(Exec{}, matrix, scattered<2, 2>(R, indices), faces.count, Flux{},
                            gathered<2, 2>(faces.array("U", faces.u), indices), faces.each_width(),
                            options...);
  return numbers_of(R);
}

std::vector<bool> marks_at(std::size_t count, std::set<int> const& rows) {
  std::vector<bool> marks(count);
  for (int const row : rows) marks[row] = true;
  return marks;
}

auto fixing(std::vector<bool> const& marks) {
  return sporos::fixed(view_of<bool*>("mask", marks, marks.size()));
}

Numbers with_fixed(Numbers matrix, std::vector<bool> const& marks) {
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    std::size_t const i = at / marks.size(), j = at % marks.size();
    if (marks[i] || marks[j]) matrix[at] = i == j ? 1 : 0;
  }
  return matrix;
}

/// Of two velocities and a pressure.
struct Coupled {
  template <class T>
  KOKKOS_FUNCTION T operator()(Ends<T> const& u, T const& p) const {
    return (p * dot(u[0], u[1])) + (p * p * p) + (u[0][0] * u[0][0] * u[1][1]);
  }
};

/// Two results of 14 unknowns, which a CPU takes in two runs. The root's slope is infinite at 0.
struct Wide {
  template <class T>
  KOKKOS_FUNCTION auto operator()(Vector<T, 13> const& x, Vector<T, 1> const& y) const {
    return Vector{dot(x, x) * x[12], sporos::sqrt(y[0]) + x[3]};
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(sparse_jacobians)

BOOST_AUTO_TEST_CASE(the_matrix_has_the_differences_of_the_residual_in_any_pattern) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Faces const faces(1 + static_cast<int>(seed * 7 % 23), static_cast<int>(seed * seed * 3), seed);
    auto const scattered_about = [](int i, int j) { return (i + (3 * j)) % 5 == 0; };
    for (Sparse const& J : {matrix_for(faces, no_more), matrix_for(faces, no_more, false),
                            matrix_for(faces, scattered_about)}) {
      BOOST_CHECK(close(assemble(J, faces, faces.indices()), faces.residual(faces.u)));
      BOOST_CHECK(close(dense(J), jacobian_of(faces), 1e-9));
    }
  }
}

BOOST_AUTO_TEST_CASE(at_a_kink_the_matrix_is_that_of_the_tangent) {
  Faces faces(6, 40, 3);
  for (std::size_t i = 0; i < faces.u.size(); i += 2) faces.u[i] = 2;
  Numbers const v = random_numbers(12, 1);
  auto const indices = faces.indices();
  auto const JV = faces.array("JV");
  Sparse const J = full(12, 12);
  assemble(J, faces, indices);
  sporos::assemble_tangent(
      Exec{}, scattered<2, 2>(JV, indices), faces.count, Flux{},
      gathered<2, 2>(faces.array("U", faces.u), indices, sporos::direction(faces.array("V", v))),
      faces.each_width());
  BOOST_CHECK(close(times(dense(J), v), numbers_of(JV)));
}

BOOST_AUTO_TEST_CASE(a_plan_keeps_the_places_until_the_pattern_changes) {
  Faces const faces(14, 60, 2);
  auto const plan = sporos::make_plan(Exec{}, faces.array("U"), faces.indices());
  auto const options = [&](Sparse const& J) {
    assemble(J, faces, plan, sporos::bounds::skip, sporos::overwrite);
  };
  Sparse const J = matrix_for(faces, no_more), other = full(28, 28);
  for (Sparse const* matrix : {&J, &other, &J}) {
    options(*matrix);
    BOOST_CHECK(close(dense(*matrix), jacobian_of(faces), 1e-9));
  }
  auto const again = support::events_of([&] { options(J); });
  BOOST_TEST(again.bytes_kept == 0);
  if (!sporos::detail::is_gpu<Exec>)
    BOOST_TEST(again.launches_of("sporos::assemble_jacobian::find_blocks") == 0);

  Kokkos::deep_copy(J.graph.entries, matrix_for(faces, no_more, false).graph.entries);
  options(J);
  BOOST_CHECK(close(dense(J), jacobian_of(faces), 1e-9));
}

BOOST_AUTO_TEST_CASE(fixed_rows_and_columns_are_those_of_the_identity) {
  Faces const faces(8, 300, 5);
  auto const marks = marks_at(16, {0, 5, 6, 7});
  Numbers residual = faces.residual(faces.u);
  for (int i = 0; i < 16; ++i) residual[i] *= marks[i] ? 0 : 1;
  for (Sparse const& J : {full(16, 16), Sparse(16)}) {
    Kokkos::deep_copy(J.values, 9);
    BOOST_CHECK(close(
        assemble(J, faces, faces.indices(), fixing(marks), sporos::reproducible, sporos::overwrite),
        residual));
    BOOST_CHECK(close(dense(J), with_fixed(jacobian_of(faces), marks), 1e-9));
  }
}

BOOST_AUTO_TEST_CASE(a_matrix_may_be_rectangular_and_keeps_an_infinite_slope_to_its_column) {
  std::vector<int> corners(26);
  for (int i = 0; i < 26; ++i) corners[i] = (i * i) % 11;
  auto const cells = view_of<int**>("cells", corners, 2, 13);
  auto const others = view_of<int**>("others", std::vector{1, 0}, 2, 1);
  Numbers const x = random_numbers(11, 3);
  auto const unknowns = fields(gathered<13>(view_of<double*>("x", x, 11), cells),
                               gathered<1>(view_of<double*>("y", Numbers{0, 4}, 2), others));
  auto const output = each<2>(view_of<double**>("G", Numbers{}, 2, 2));
  Sparse const J = full(4, 13);
  sporos::assemble_jacobian(Exec{}, J, output, 2, Wide{}, unknowns);

  Numbers expected(std::size_t{4} * 13);
  for (std::size_t k = 0; k < 2; ++k) {
    int const* const own = &corners[13 * k];
    for (int i = 0; i < 13; ++i) {
      expected[(26 * k) + own[i]] += 2 * x[own[i]] * x[own[12]];
      expected[(26 * k) + own[12]] += x[own[i]] * x[own[i]];
    }
    expected[(26 * k) + 13 + own[3]] += 1;
  }
  expected[13 + 12] = 0.25;
  expected[39 + 11] = INFINITY;
  BOOST_CHECK(close(dense(J), expected));
#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
  auto const made = sporos::make_matrix(Exec{}, output, unknowns);
  BOOST_TEST(made.nnz() == 4 * 7); // the squares have 6 values
  sporos::assemble_jacobian(Exec{}, made, output, 2, Wide{}, unknowns);
  BOOST_CHECK(close(dense(made), expected));
#endif
}

BOOST_AUTO_TEST_CASE(a_hessian_couples_its_fields) {
  Faces const faces(5, 7, 6);
  Numbers const start = joined(faces.u, faces.widths);
  auto const gradient = [&](Numbers const& x) {
    Numbers g(x.size());
    for (std::size_t k = 0; k < 7; ++k) {
      std::size_t const a = std::size_t{2} * faces.ends[2 * k],
                        b = std::size_t{2} * faces.ends[(2 * k) + 1];
      double const p = x[10 + k];
      g[a] += (p * x[b]) + (2 * x[a] * x[b + 1]);
      g[a + 1] += p * x[b + 1];
      g[b] += p * x[a];
      g[b + 1] += (p * x[a + 1]) + (x[a] * x[a]);
      g[10 + k] += (x[a] * x[b]) + (x[a + 1] * x[b + 1]) + (3 * p * p);
    }
    return g;
  };
  auto const marks = marks_at(17, {2, 11});
  Numbers const expected = with_fixed(jacobian_of(gradient, start), marks);
  auto const unknowns =
      fields(gathered<2, 2>(faces.array("U", faces.u), faces.indices()), faces.each_width());
  Sparse const K = full(17, 17), exact = full(17, 17);
  sporos::hessian_sum(Exec{}, K, 7, Coupled{}, unknowns, fixing(marks));
  BOOST_CHECK(close(dense(K), expected, 1e-9));
  sporos::hessian_sum(Exec{}, exact, 7, Coupled{}, unknowns, fixing(marks), sporos::reproducible);
  BOOST_CHECK(close(dense(exact), expected, 1e-9));
#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
  Numbers const pattern = jacobian_of(gradient, start);
  auto const made = sporos::make_matrix(Exec{}, unknowns);
  Kokkos::deep_copy(made.values, 1);
  Numbers const stored = dense(made);
  for (std::size_t at = 0; at < stored.size(); ++at) {
    bool const is_between_terms = at / 17 >= 10 && at % 17 >= 10 && at / 17 != at % 17;
    if (is_between_terms || std::abs(pattern[at]) > 1e-6)
      BOOST_TEST(stored[at] == (is_between_terms ? 0 : 1));
  }
#endif
}

BOOST_AUTO_TEST_CASE(a_users_own_matrices_are_added) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Faces const faces(7, static_cast<int>(seed * 50), seed);
    Numbers const given = random_numbers(std::size_t{16} * faces.count, seed);
    Kokkos::View<double***, Kokkos::LayoutLeft, Memory> const matrices("Ke", faces.count, 4, 4);
    auto const mirror = Kokkos::create_mirror_view(matrices);
    Numbers expected(std::size_t{14} * 14), diagonal;
    for (std::size_t at = 0; at < given.size(); ++at) {
      std::size_t const k = at / 16, i = at / 4 % 4, j = at % 4;
      auto const line = [&](std::size_t own) {
        return (std::size_t{2} * faces.ends[(2 * k) + (own / 2)]) + (own % 2);
      };
      expected[(14 * line(i)) + line(j)] += mirror(k, i, j) = given[at];
    }
    Kokkos::deep_copy(matrices, mirror);
    Sparse const K = matrix_for(faces, no_more), unsorted(14);
    sporos::add_matrices(Exec{}, K, faces.indices(), matrices);
    BOOST_CHECK(close(dense(K), expected));

    auto const marks = marks_at(14, {1, 8});
    expected = with_fixed(expected, marks);
    sporos::add_matrices(Exec{}, unsorted,
                         sporos::make_plan(Exec{}, faces.array("U"), faces.indices()), matrices,
                         fixing(marks), sporos::reproducible);
    BOOST_CHECK(close(dense(unsorted), expected));
    auto const D = faces.array("D", faces.u);
    sporos::add_matrices(Exec{}, sporos::diagonal(D), faces.indices(), matrices, fixing(marks),
                         sporos::overwrite);
    for (std::size_t i = 0; i < 14; ++i) diagonal.push_back(expected[15 * i]);
    BOOST_CHECK(close(numbers_of(D), diagonal));
  }
}

BOOST_AUTO_TEST_CASE(bad_input_is_named_and_nothing_is_written) {
  Faces faces(4, 2, 1);
  faces.ends = {0, 1, 2, 1};
  auto const lacking = [](int row, int column) {
    return Sparse(8, 8, [=](int i, int j) { return i != row || j != column; });
  };
  Sparse const J = lacking(5, 3);
  BOOST_TEST(message_of<sporos::IndexError>([&] { assemble(J, faces, faces.indices()); }) ==
             "sporos::assemble_jacobian: term 1 needs entry (5, 3), which the matrix with the "
             "columns \"columns\" lacks");
  BOOST_CHECK(close(dense(J), Numbers(64), 0));
  BOOST_CHECK_THROW(assemble(full(8, 6), faces, faces.indices()), sporos::ShapeError);

  auto const R = faces.array("R");
  BOOST_CHECK_THROW(
      sporos::assemble_jacobian(Exec{}, sporos::diagonal(R), scattered<2, 2>(R, faces.indices()), 2,
                                Flux{}, gathered<2, 2>(faces.array("U", faces.u), faces.indices()),
                                faces.each_width()),
      sporos::AliasError);

  Kokkos::View<double***, Memory> const matrices("Ke", 2, 4, 4), odd("odd", 2, 3, 3);
  BOOST_TEST(message_of<sporos::IndexError>([&] {
               sporos::add_matrices(Exec{}, lacking(7, 7), faces.indices(), matrices,
                                    fixing(marks_at(8, {7})));
             }) == "sporos::add_matrices: \"mask\" fixes row 7, but the matrix with the columns "
                   "\"columns\" lacks entry (7, 7)");
  BOOST_CHECK_THROW(sporos::add_matrices(Exec{}, J, faces.indices(), odd), sporos::ShapeError);
  BOOST_CHECK_THROW(sporos::add_matrices(Exec{}, full(4, 4), faces.indices(), matrices),
                    sporos::IndexError);
  BOOST_CHECK_THROW(
      sporos::add_matrices(Exec{}, J, faces.indices(), matrices, fixing(marks_at(7, {}))),
      sporos::ShapeError);
}

BOOST_AUTO_TEST_SUITE_END()
