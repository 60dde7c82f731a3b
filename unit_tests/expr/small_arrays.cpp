// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// `backward` through Views of small arrays.

#include "expr/views.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>

namespace expr_tests {

using plain::Dense;
using sporos::lazy;
using support::filled;
using support::matches;
using support::Size;

using Point = sporos::Vector<double, 2>;
using Points = support::Array<Device, Point, 1>;

struct Length {
  template <class V>
  KOKKOS_FUNCTION auto operator()(V const& v) const {
    return sporos::norm(v);
  }
};

BOOST_AUTO_TEST_SUITE(expr_small_arrays)

BOOST_AUTO_TEST_CASE(matrices_vectors_and_numbers_each_get_their_gradient) {
  using Matrices = support::Array<Device, sporos::Matrix<double, 2, 2>, 1>;
  support::Random random(25);
  // Enough terms for the caches of a GPU and the copies of a CPU.
  for (Size const count : {1, 37, 20000}) {
    Size const rows = random.between(1, 9);
    Dense const m = random.integers({count, 4}, -3, 3);
    Dense const x = random.integers({rows, 2}, -3, 3);
    Dense const w = random.integers({count}, -3, 3);
    Dense const dy = random.integers({count, 2}, -3, 3);
    Dense const picks = random.integers({count}, 0, rows - 1);
    Dense dm = filled(m.shape, 1);
    Dense dx = filled(x.shape, 1);
    Dense dw = filled(w.shape, 1);
    for (Size k = 0; k < count; ++k) {
      for (Size entry = 0; entry < 4; ++entry) {
        Size const at = (2 * static_cast<Size>(picks.data[k])) + (entry % 2);
        double const incoming = dy.data[(2 * k) + (entry / 2)];
        dm.data[(4 * k) + entry] += incoming * w.data[k] * x.data[at];
        dx.data[at] += incoming * w.data[k] * m.data[(4 * k) + entry];
        dw.data[k] += incoming * m.data[(4 * k) + entry] * x.data[at];
      }
    }

    auto const check = [&](auto... options) {
      Matrices const M(m, support::any_layout(random));
      Matrices const dM(filled(m.shape, 1), support::any_layout(random));
      Points const X(x, support::any_layout(random));
      Points const dX(filled(x.shape, 1), support::any_layout(random));
      Line const dW = line("dW", Values(count, 1));
      support::Array<Device, int, 1> const I(picks);
      auto const y = lazy(line("W", w.data), dW) *
                     (lazy(M.view(), dM.view()) * take(lazy(X.view(), dX.view()), I.view()));
      sporos::backward(Device(), y, Points(dy).view(), options...);
      BOOST_TEST(matches(dM.table(), dm));
      BOOST_TEST(matches(dX.table(), dx));
      BOOST_TEST(contents(dW) == dw.data);
      Device().fence();
    };
    check();
    check(sporos::reproducible);
  }
}

BOOST_AUTO_TEST_CASE(a_function_of_a_vector_gives_its_slopes_where_it_is_chosen) {
  Points const X({{3, 2}, {3, 4, 0, 0, support::not_a_number, 1}});
  Points const dX(filled({3, 2}, 7));
  Line const dw("dw", 3);
  auto const x =
      where(whole("keep", {1, 1, 0}), lazy(X.view(), dX.view()), lazy(line("w", {1, 1, 1}), dw));
  auto const lengths = sporos::apply(Length{}, x);
  sporos::reduce_adjoint(Device(), lengths, 5, sporos::overwrite);
  BOOST_TEST(matches(dX.table(), {{3, 2}, {3, 4, 0, 0, 0, 0}}, 1e-14));
  BOOST_TEST(
      matches(support::list(contents(dw)), support::list({0, 0, 5 * std::sqrt(2.0)}), 1e-14));
}

BOOST_AUTO_TEST_CASE(a_mean_of_vectors_shares_its_gradient) {
  Points const X(filled({4, 2}, 0));
  Points const dX(filled({4, 2}, 0));
  sporos::reduce_adjoint(Device(), dX.view(), X.view(), Point{4, 8}, sporos::op::mean);
  BOOST_TEST(matches(dX.table(), {{4, 2}, {1, 2, 1, 2, 1, 2, 1, 2}}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
