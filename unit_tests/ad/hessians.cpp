// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/meshes.hpp"
#include "sparse/matrices.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <sporos/sparse.hpp>

#include <set>
#include <utility>

using namespace ad_test;
using sporos::each;
using sporos::gathered;
using support::message_of;

namespace {

/// Differences of the gradient, which other tests compare with those of the energy.
Numbers hessian_times(Triangles mesh, Numbers const& direction) {
  Numbers const start = mesh.x;
  return slope([&](double step) {
    for (std::size_t i = 0; i < start.size(); ++i) mesh.x[i] = start[i] + step * direction[i];
    TriangleViews const v(mesh);
    BOOST_TEST(std::isfinite(v.sum(v.cells)));
    return numbers_of(v.dx);
  });
}

Numbers hessian_of(Triangles const& mesh) {
  Numbers rows;
  for (std::size_t i = 0; i < mesh.x.size(); ++i) {
    Numbers unit(mesh.x.size());
    unit[i] = 1;
    for (double const entry : hessian_times(mesh, unit)) rows.push_back(entry);
  }
  return rows;
}

template <class Matrix, class... Options>
void assemble(Matrix const& matrix, TriangleViews const& v, Options const&... options) {
  sporos::hessian_sum(Exec{}, matrix, v.scales.size(), Bending{}, gathered<3, 2>(v.x, v.cells),
                      each(v.scales), options...);
}

/// The Hessian of term `k` has the columns of a reflection as its eigenvectors. Its eigenvalues
/// have both signs, and repeat.
template <int N>
struct Saddle {
  KOKKOS_FUNCTION static double eigenvalue(int k, int i) { return ((k + (i * i)) % 7) - 3; }

  KOKKOS_FUNCTION static double eigenvector(int k, int i, int j) {
    auto const normal = [k](int at) { return 1.0 + (k * at % 5); };
    double square = 0;
    for (int at = 0; at < N; ++at) square += normal(at) * normal(at);
    return (i == j ? 1 : 0) - (2 * normal(i) * normal(j) / square);
  }

  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, N> const& x, int k) const {
    T energy = 0;
    SPOROS_NO_UNROLL
    for (int i = 0; i < N; ++i) {
      T along = 0;
      SPOROS_NO_UNROLL
      for (int j = 0; j < N; ++j) along += x[j] * eigenvector(k, i, j);
      energy += along * along * eigenvalue(k, i) / 2;
    }
    return energy;
  }
};

template <int N>
void check_projection(int terms) {
  using F = Saddle<N>;
  std::vector<int> corners, kinds;
  Numbers expected(std::size_t{N} * N);
  for (int k = 0; k < terms; ++k) {
    kinds.push_back(k);
    for (int i = 0; i < N; ++i) {
      corners.push_back(i);
      for (int at = 0; at < N * N; ++at)
        expected[at] += std::max(F::eigenvalue(k, i), 0.0) * F::eigenvector(k, i, at / N) *
                        F::eigenvector(k, i, at % N);
    }
  }
  Sparse const matrix(N);
  sporos::hessian_sum(
      Exec{}, matrix, terms, F{},
      gathered<N>(view_of<double*>("x", Numbers{}, N), view_of<int**>("cells", corners, terms, N)),
      each(view_of<int*>("kinds", kinds, terms)), sporos::project_positive);
  BOOST_CHECK(close(dense(matrix), expected));
}

} // namespace

BOOST_AUTO_TEST_SUITE(hessians)

BOOST_AUTO_TEST_CASE(products_agree_with_differences_of_the_gradient) {
  Triangles const mesh(30, 200, 1);
  TriangleViews const v(mesh);
  Numbers const direction = random_numbers(60, 2);
  auto const [energy] =
      sporos::hvp_sum(Exec{}, mesh.count, Bending{},
                      gathered<3, 2>(v.x, v.dx, v.cells,
                                     sporos::direction(view_of<double**>("V", direction, 30, 2))),
                      each(v.scales));
  BOOST_CHECK(close({energy}, {mesh.energy(mesh.x)}));
  BOOST_CHECK(close(scaled(numbers_of(v.dx), 1, -1), hessian_times(mesh, direction), 1e-9));
}

BOOST_AUTO_TEST_CASE(the_matrix_and_its_diagonal_agree_with_differences_of_the_gradient) {
  // The last takes several batches, which grow with a CPU's threads and are no multiple of 70.
  int const many = on_host ? 40 * Exec{}.concurrency() : 2000;
  for (auto const& [count, times] : {std::pair{0, 1}, std::pair{1, 1}, std::pair{70, many}}) {
    Triangles const mesh(4, count, 3);
    TriangleViews const v(mesh.repeated(times));
    Numbers const expected = scaled(hessian_of(mesh), times);
    Sparse const matrix(8);
    assemble(matrix, v);
    BOOST_CHECK(close(dense(matrix), expected, 1e-9));

    auto const events =
        support::events_of([&] { assemble(matrix, v, sporos::reproducible, sporos::overwrite); });
    auto const batches = events.launches_of("sporos::hessian_sum::assemble") / 2; // two passes each
    if (times > 1) BOOST_TEST(batches > 1);
    Numbers const exact = dense(matrix);
    BOOST_CHECK(close(exact, expected, 1e-9));
    Numbers transposed, diagonal;
    for (int i = 0; i < 64; ++i) transposed.push_back(exact[(i % 8 * 8) + (i / 8)]);
    BOOST_CHECK(close(exact, transposed, 0));

    for (int i = 0; i < 8; ++i) diagonal.push_back(exact[9 * i] + 1);
    auto const flat = view_of<double*>("D", Numbers(8, 1), 8);
    assemble(sporos::diagonal(flat), v);
    assemble(sporos::diagonal(v.dx), v);
    BOOST_CHECK(close(numbers_of(flat), diagonal, 1e-11));
    BOOST_CHECK(close(numbers_of(v.dx), diagonal, 1e-11));
  }
}

BOOST_AUTO_TEST_CASE(projection_keeps_the_positive_part_of_each_term) {
  check_projection<12>(70);
  check_projection<26>(3); // too large for a GPU's scratch
}

BOOST_AUTO_TEST_CASE(a_matrix_that_does_not_fit_throws_with_nothing_written) {
  Triangles mesh(2, 2, 1);
  mesh.corners = {0, 0, 0, 1, 0, 0};
  TriangleViews const v(mesh);
  Sparse const matrix(4);
  Kokkos::deep_copy(matrix.values, 5);
  Kokkos::deep_copy(Kokkos::subview(matrix.graph.entries, 14), 3);
  BOOST_TEST(message_of<sporos::IndexError>([&] {
               assemble(matrix, v, sporos::reproducible, sporos::overwrite);
             }) == "sporos::hessian_sum: term 1 needs entry (3, 1), which the matrix with the "
                   "columns \"columns\" lacks");
  BOOST_CHECK(close(numbers_of(matrix.values), Numbers(16, 5), 0));
  BOOST_CHECK_THROW(assemble(Sparse(6), v), sporos::ShapeError);
  BOOST_CHECK_THROW(assemble(sporos::diagonal(matrix.values), v), sporos::ShapeError);
}

#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
BOOST_AUTO_TEST_CASE(make_matrix_has_the_pairs_of_nodes_that_share_a_cell) {
  for (int const count : {0, 1, 9}) {
    Triangles const mesh(12, count, 5);
    TriangleViews const v(mesh);
    std::set<int> pairs;
    for (int i = 0; i < 9 * count; ++i)
      pairs.insert((12 * mesh.corners[i / 3]) + mesh.corners[(i / 9 * 3) + (i % 3)]);
    Numbers columns;
    for (int i = 0; i < 24 * 24; ++i) {
      if (pairs.contains((12 * (i / 48)) + (i % 24 / 2))) columns.push_back(i % 24);
    }
    auto const matrix = sporos::make_matrix<2>(Exec{}, v.x, v.cells);
    auto const planned =
        sporos::make_matrix<2>(Exec{}, v.x, sporos::make_plan(Exec{}, v.x, v.cells));
    BOOST_CHECK(close(numbers_of(matrix.graph.entries), columns, 0));
    BOOST_CHECK(close(numbers_of(planned.graph.entries), columns, 0));
    assemble(matrix, v);
    BOOST_CHECK(close(dense(matrix), hessian_of(mesh), 1e-9));
  }
  auto const cells = view_of<int**>("cells", std::vector{0, 3}, 1, 2);
  BOOST_CHECK_THROW(sporos::make_matrix<1>(Exec{}, cells, cells), sporos::IndexError);
}
#endif

BOOST_AUTO_TEST_SUITE_END()
