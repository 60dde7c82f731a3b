// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Integers of mixed sign, division by zero, and sums into wider types.

#include "expr/views.hpp"

#include <boost/test/unit_test.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace expr_tests {

using sporos::lazy;

template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, Device::memory_space>;

template <class T, class Wide>
struct ProductsInKernel {
  Matrix<T> a;
  Matrix<Wide> product, squares;

  KOKKOS_FUNCTION void operator()(int /*only*/) const {
    sporos::assign(product, sporos::matmul(a, sporos::transpose(a)));
    sporos::reduce(Kokkos::subview(squares, 0, Kokkos::ALL), lazy(a) * a);
  }
};

namespace {

using Longs = std::vector<std::int64_t>;

/// The entries of an expression on the host's arrays.
template <class Node>
auto entries(Node const& node) {
  std::vector<typename Node::value_type> all(node.size());
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = node(k);
  return all;
}

template <class T>
auto on_host(std::vector<T> const& values) {
  return lazy(make_view<support::Host>("values", values));
}

/// A matrix of `value` times its transpose must be `inner` times the square of that, in each form.
template <class T, class Wide>
void check_squares(T value, int rows, int inner) {
  Device const exec;
  Matrix<T> const a("a", rows, inner);
  Kokkos::deep_copy(a, value);
  Wide const expected =
      static_cast<Wide>(value) * static_cast<Wide>(value) * static_cast<Wide>(inner);
  auto const holds_it = [&](Matrix<Wide> const& out) {
    bool const right = contents(out) == std::vector<Wide>(out.size(), expected);
    Kokkos::deep_copy(out, 0);
    return right;
  };
  Matrix<Wide> const product("product", rows, rows);
  Matrix<Wide> const squares("squares", 1, rows);
  auto const sums = Kokkos::subview(squares, 0, Kokkos::ALL);
  sporos::assign(exec, product, sporos::matmul(a, sporos::transpose(a)));
  BOOST_TEST(holds_it(product));
  sporos::assign(exec, sums, sporos::matmul(a, Kokkos::subview(a, 0, Kokkos::ALL)) + 0);
  BOOST_TEST(holds_it(squares));
  sporos::reduce(exec, sums, lazy(a) * a);
  BOOST_TEST(holds_it(squares));
  Kokkos::parallel_for(Kokkos::RangePolicy<Device>(0, 1),
                       ProductsInKernel<T, Wide>{a, product, squares});
  BOOST_TEST(holds_it(product));
  BOOST_TEST(holds_it(squares));
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_numbers)

BOOST_AUTO_TEST_CASE(sums_of_products_have_the_precision_of_the_output) {
  check_squares<int, std::int64_t>(40'000, 1, 2);
  check_squares<int, std::int64_t>(-2'000'000'000, 3, 2);
  check_squares<float, double>(4097, 3, 5);
  check_squares<float, double>(4097, 70, 50);
}

BOOST_AUTO_TEST_CASE(reductions_have_the_range_of_the_output) {
  Device const exec;
  auto const i = lazy(whole("I", std::vector<int>(4, 1 << 20)));
  BOOST_TEST(sporos::sum(exec, where(i > 0, i * i, 0)) == std::int64_t{1} << 42);
  Line const out("out", 1);
  sporos::reduce(exec, Kokkos::subview(out, 0), i, sporos::op::prod);
  BOOST_TEST(contents(out)[0] == 0x1p80);
  sporos::reduce(exec, Kokkos::subview(out, 0),
                 make_view<Device>("x", std::vector<float>{0x1p24F, 1}), sporos::op::mean);
  BOOST_TEST(contents(out)[0] == 0x1p23 + 0.5);

  using Narrow = sporos::Vector<int, 2>;
  using Wide = sporos::Vector<std::int64_t, 2>;
  auto const total = make_view<Device>("total", std::vector<Wide>(1));
  sporos::reduce(exec, Kokkos::subview(total, 0),
                 make_view<Device>("pairs", std::vector<Narrow>(2, {INT32_MAX, 1})));
  BOOST_TEST((contents(total)[0] == Wide{2 * std::int64_t{INT32_MAX}, 2}));
}

BOOST_AUTO_TEST_CASE(powers_of_integers_are_exact) {
  auto const numbers = make_view<Device>("numbers", Longs{3});
  sporos::assign(Device(), numbers, pow(lazy(numbers), 35));
  BOOST_TEST(contents(numbers)[0] == 50'031'545'098'999'707);
  BOOST_TEST(pow(on_host<std::int64_t>({3}), on_host<int>({35}))(0) == 50'031'545'098'999'707);
  BOOST_TEST(sporos::sum(pow(on_host<int>({1}) + 1, -1)) == 0.5);
}

BOOST_AUTO_TEST_CASE(signed_and_unsigned_integers_go_by_value) {
  using Flags = std::vector<bool>;
  auto const i = on_host<int>({-7, -1, 2, 3});
  std::size_t const n = 3;
  BOOST_TEST(entries(i < n) == (Flags{true, true, true, false}));
  BOOST_TEST(entries(3U <= i) == (Flags{false, false, false, true}));
  BOOST_TEST(entries(i == SIZE_MAX) == Flags(4, false));
  BOOST_TEST(entries(min(i, n - 1)) == (Longs{-7, -1, 2, 2}));
  BOOST_TEST(entries(clamp(i, 0U, 2U)) == (Longs{0, 0, 2, 2}));
  BOOST_TEST(entries(where(i < 0, i, n)) == (Longs{-7, -1, 3, 3}));
  BOOST_TEST(entries(i - n) == (Longs{-10, -4, -1, 0}));
  BOOST_TEST(entries(i * n) == (Longs{-21, -3, 6, 9}));
  BOOST_TEST(entries(i / n) == (Longs{-2, 0, 0, 1}));
  BOOST_TEST(entries(i % n) == (Longs{-1, -1, 2, 0}));

  auto const huge = on_host<std::uint64_t>({UINT64_MAX});
  BOOST_TEST((huge > -1)(0));
  BOOST_TEST(max(huge, -1)(0) == UINT64_MAX);
  BOOST_TEST(min(huge, -1)(0) == -1);
  BOOST_TEST((huge / -2)(0) == -INT64_MAX);
  BOOST_TEST((huge % 10)(0) == 5);
}

BOOST_AUTO_TEST_CASE(no_division_of_integers_traps) {
  Device const exec;
  auto const a = lazy(whole("a", {7, INT32_MIN, -7, 7, 7}));
  auto const b = lazy(whole("b", {0, -1, 2, 1, -1}));
  Whole const out("out", 5);
  sporos::assign(exec, out, a / b);
  BOOST_TEST(contents(out) == (std::vector<int>{0, INT32_MIN, -3, 7, -7}));
  sporos::assign(exec, out, a % b);
  BOOST_TEST(contents(out) == (std::vector<int>{0, 0, -1, 0, 0}));
  sporos::scatter_add(exec, out, whole("I", {-1, 9, 0, 1, 1}), a / b, sporos::bounds::skip);
  BOOST_TEST(contents(out) == (std::vector<int>{-3, 0, -1, 0, 0}));

  using Pair = sporos::Vector<int, 2>;
  BOOST_TEST(((on_host<Pair>({{1, 2}}) / 0)(0) == Pair{0, 0}));
  BOOST_TEST((on_host<std::int64_t>({INT64_MIN}) / -1)(0) == INT64_MIN);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
