// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"

#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

using namespace support;

namespace {

/// 120 rows of values over 40 rows of the target.
template <class Exec, class T, class V = T>
struct Case {
  explicit Case(Layout layout) : calls{layout, layout} {
    Random random(1);
    Shape shape{40, 2};
    if (format_of<T>().parts > 1) shape.push_back(format_of<T>().parts);
    bool const is_unsigned = std::is_unsigned_v<ScalarOf<T>> || std::is_unsigned_v<ScalarOf<V>>;
    problem = make_problem(random, reference::index(shape, i.table()), is_unsigned ? 0 : -2, 2);
  }

  Array<Exec, int> i{Random(2).indices(Pattern::uniform, 120, 40)};
  Calls<Exec, T, 2, 2, V> calls;
  Problem problem;
};

template <class Exec, class T, class V = T>
void check_sums_and_gathers(char const* type) {
  BOOST_TEST_INFO_SCOPE(type);
  for (Layout const layout : {Layout::right, Layout::left, Layout::strided, Layout::unaligned}) {
    Case<Exec, T, V> const c(layout);
    Array<Exec, T, 2> const a(c.problem.target);
    auto const plan = sporos::make_plan(Exec{}, a.view(), c.i.view());
    for_each_strategy([&](auto strategy) {
      BOOST_CHECK(c.calls.scatter_add_is_right(c.problem, c.i.view(), strategy));
    });
    BOOST_CHECK(c.calls.scatter_add_is_right(c.problem, plan));
    BOOST_CHECK(c.calls.gather_is_right(c.problem, c.i.view()));
    BOOST_CHECK(c.calls.gather_adjoint_is_right(c.problem, c.i.view(), sporos::overwrite,
                                                sporos::reproducible));
  }
}

template <class Exec, class T, class V = T>
void check_every_op(char const* type) {
  check_sums_and_gathers<Exec, T, V>(type);
  BOOST_TEST_INFO_SCOPE(type);
  for (Layout const layout : {Layout::right, Layout::strided}) {
    Case<Exec, T, V> const c(layout);
    for_each_op([&](auto op) {
      BOOST_CHECK(c.calls.scatter_is_right(c.problem, c.i.view(), op, sporos::include_old));
      if constexpr (!std::is_integral_v<ScalarOf<T>> && !std::is_integral_v<ScalarOf<V>>)
        BOOST_CHECK(
            c.calls.scatter_adjoint_is_right(c.problem, c.i.view(), op, sporos::include_old));
    });
  }
}

/// The result of one scatter of `values` into a single entry that holds `old`.
template <class Exec, class T, class... Options>
T combined(T old, std::vector<T> const& values, Options const&... options) {
  auto const a = make_view<Exec, T>("A", {old});
  auto const i = make_view<Exec, int>("I", std::vector<int>(values.size()));
  sporos::scatter(Exec{}, a, i, make_view<Exec, T>("v", values), options...);
  return contents(a)[0];
}

template <class Exec, class T>
void check_ones_are_summed_in_float(double count) {
  Shape const shape{static_cast<Size>(count)};
  Array<Exec, int> const i(filled(shape, 1));
  Calls<Exec, T> const calls;
  Table const zeros = list({0, 0, 0});
  Table const expected = stored_as<T>(list({0, count, 0}));
  for_each_strategy([&](auto strategy) {
    BOOST_CHECK(matches(calls.scatter_add(zeros, i.view(), filled(shape, 1), strategy), expected));
  });
  auto const plan = sporos::make_plan(Exec{}, Array<Exec, T>(zeros).view(), i.view());
  BOOST_CHECK(matches(calls.scatter_add(zeros, plan, filled(shape, 1)), expected));
  BOOST_CHECK(matches(calls.scatter_add(zeros, i.view(), filled(shape, 1), sporos::reproducible),
                      expected));
}

template <class Exec, class Real>
void check_complex_products() {
  using Complex = Kokkos::complex<Real>;
  Calls<Exec, Complex> const calls;
  Array<Exec, int> const i(list({0, 2, 0, 2}));
  Table const a{{3, 2}, {1, 1, 5, 6, 0, 2}};
  Table const v{{4, 2}, {0, 1, 3, 4, 2, -1, 0, 0}};
  Table const dy{{3, 2}, {1, 0, 7, 8, 0, 1}};
  BOOST_CHECK(
      matches(calls.scatter(a, i.view(), v, sporos::op::prod), {{3, 2}, {-1, 3, 5, 6, 0, 0}}));

  // Each gradient is dy times the conjugate of the product of the other terms.
  auto const gradients = calls.scatter_adjoint(0, a, i.view(), v, dy, sporos::op::prod);
  BOOST_CHECK(matches(gradients.target, {{3, 2}, {1, -2, 7, 8, 0, 0}}, 1e-6));
  BOOST_CHECK(matches(gradients.values, {{4, 2}, {3, -1, 0, 0, -1, -1, 6, -8}}, 1e-6));
}

} // namespace

BOOST_AUTO_TEST_SUITE(small_arrays)

static_assert(std::is_aggregate_v<sporos::Vector<double, 3>>);
static_assert(std::is_aggregate_v<sporos::Matrix<float, 2, 3>>);
static_assert(std::is_trivially_copyable_v<sporos::Matrix<float, 2, 3>>);
static_assert(sizeof(sporos::Vector<float, 3>) == 3 * sizeof(float));

BOOST_AUTO_TEST_CASE(a_vector_holds_its_entries_in_order) {
  using Vector = sporos::Vector<double, 3>;
  Vector x{1, 2, 3};
  BOOST_CHECK_EQUAL(static_cast<int>(x.size()), 3);
  BOOST_CHECK_EQUAL(x[2], 3);
  x[1] = 7;
  BOOST_CHECK((x == Vector{1, 7, 3}));
  BOOST_CHECK((x != Vector{1, 7, 4}));
  BOOST_CHECK((Vector{} == Vector{0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(a_matrix_is_written_row_by_row) {
  using Matrix = sporos::Matrix<int, 2, 3>;
  Matrix m{1, 2, 3, 4, 5, 6};
  BOOST_CHECK_EQUAL(m(0, 2), 3);
  BOOST_CHECK_EQUAL(m(1, 0), 4);
  m(1, 1) = 0;
  BOOST_CHECK((m == Matrix{1, 2, 3, 4, 0, 6}));
  BOOST_CHECK((m != Matrix{1, 2, 3, 4, 0, 7}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(vectors_and_matrices_combine_entry_by_entry, Exec, Devices) {
  check_every_op<Exec, sporos::Vector<float, 3>>("Vector<float, 3>");
  check_every_op<Exec, sporos::Matrix<double, 2, 3>>("Matrix<double, 2, 3>");
  check_sums_and_gathers<Exec, sporos::Vector<int, 4>>("Vector<int, 4>");
  check_sums_and_gathers<Exec, sporos::Vector<Half, 3>>("Vector<half_t, 3>");
  check_sums_and_gathers<Exec, sporos::Vector<Kokkos::complex<float>, 2>>("Vector<complex, 2>");
  check_sums_and_gathers<Exec, sporos::Vector<double, 3>, sporos::Vector<float, 3>>(
      "mixed Vectors");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(one_vector_or_one_number_is_broadcast, Exec, Devices) {
  Array<Exec, int> const i(list({2, 0, 2}));
  Array<Exec, sporos::Vector<float, 3>> const a(filled({3, 3}, 0));
  sporos::scatter_add(Exec{}, a.view(), i.view(), sporos::Vector<float, 3>{1, 2, 3});
  sporos::scatter_add(Exec{}, a.view(), i.view(), 10);
  BOOST_CHECK(matches(a.table(), {{3, 3}, {11, 12, 13, 0, 0, 0, 22, 24, 26}}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(value_types)

BOOST_AUTO_TEST_CASE_TEMPLATE(floating_types_take_every_op, Exec, Devices) {
  check_every_op<Exec, float>("float");
  check_every_op<Exec, Half>("half_t");
  check_every_op<Exec, BHalf>("bhalf_t");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(integer_types_take_every_op, Exec, Devices) {
  check_every_op<Exec, std::int32_t>("int32_t");
  check_every_op<Exec, std::uint32_t>("uint32_t");
  check_every_op<Exec, std::int64_t>("int64_t");
  check_every_op<Exec, std::uint64_t>("uint64_t");
  check_sums_and_gathers<Exec, long long>("long long");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(input_and_output_types_may_differ, Exec, Devices) {
  check_every_op<Exec, double, float>("float into double");
  check_sums_and_gathers<Exec, float, double>("double into float");
  check_sums_and_gathers<Exec, float, std::int64_t>("int64_t into float");
  check_sums_and_gathers<Exec, std::int64_t, std::int32_t>("int32_t into int64_t");
  check_sums_and_gathers<Exec, float, Half>("half_t into float");
  check_sums_and_gathers<Exec, BHalf, float>("float into bhalf_t");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(values_are_converted_before_they_are_combined, Exec, Devices) {
  Array<Exec, int> const i(list({0, 0, 0}));
  Calls<Exec, int, 1, 1, double> const narrow;
  Calls<Exec, double, 1, 1, float> const wide;
  Calls<Exec, std::int64_t, 1, 1, int> const long_sum;
  BOOST_CHECK(
      matches(narrow.scatter_add(list({0}), i.view(), list({1.75, 1.75, -0.5})), list({2})));
  BOOST_CHECK(
      matches(wide.scatter_add(list({0}), i.view(), list({0x1p30, 1, 1})), list({0x1p30 + 2})));
  BOOST_CHECK(matches(long_sum.scatter_add(list({0}), i.view(), filled({3}, 2e9)), list({6e9})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(complex_numbers_add_and_multiply, Exec, Devices) {
  check_sums_and_gathers<Exec, Kokkos::complex<float>>("complex<float>");
  check_sums_and_gathers<Exec, Kokkos::complex<double>>("complex<double>");
  check_complex_products<Exec, float>();
  check_complex_products<Exec, double>();

  Array<Exec, int> const i(list({1, 1}));
  Array<Exec, double> const real(list({10, 20}));
  Array<Exec, Kokkos::complex<double>> const a(filled({2, 2}, 1));
  sporos::scatter_add(Exec{}, a.view(), i.view(), Kokkos::complex<double>(1, 2));
  sporos::scatter_add(Exec{}, a.view(), i.view(), real.view());
  sporos::scatter_add(Exec{}, a.view(), i.view(), 100);
  BOOST_CHECK(matches(a.table(), {{2, 2}, {1, 1, 233, 5}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(three_thousand_half_precision_ones_give_3000, Exec, Devices) {
  check_ones_are_summed_in_float<Exec, Half>(3000);
  check_ones_are_summed_in_float<Exec, BHalf>(3000);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(half_precision_is_rounded_once, Exec, Devices) {
  // Rounding the sum 2049 before adding the old value would give 2048.
  Array<Exec, int> const i(list({0, 0}));
  Calls<Exec, Half> const calls;
  for_each_strategy([&](auto strategy) {
    BOOST_CHECK(
        matches(calls.scatter_add(list({1}), i.view(), list({2048, 1}), strategy), list({2050})));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(integers_keep_every_bit_and_their_sums_wrap, Exec, Devices) {
  namespace op = sporos::op;
  using Signed = long long;
  using Unsigned = unsigned long long;
  Signed const top = std::numeric_limits<Signed>::max();
  Signed const bottom = std::numeric_limits<Signed>::min();
  Unsigned const high = Unsigned{1} << 63;
  int const int_top = std::numeric_limits<int>::max();
  for_each_strategy([&](auto s) {
    BOOST_CHECK_EQUAL((combined<Exec, Signed>(top - 9, {3, 4}, op::sum, s)), top - 2);
    BOOST_CHECK_EQUAL((combined<Exec, Signed>(top, {1, 1}, op::sum, s)), bottom + 1);
    BOOST_CHECK_EQUAL((combined<Exec, Signed>(bottom, {bottom + 1, bottom}, op::max, s)),
                      bottom + 1);
    BOOST_CHECK_EQUAL((combined<Exec, Unsigned>(1, {high + 1, 5}, op::max, s)), high + 1);
  });
  BOOST_CHECK_EQUAL((combined<Exec, int>(int_top, {1}, op::sum)), -int_top - 1);
  BOOST_CHECK_EQUAL((combined<Exec, unsigned>(~0U, {1U << 31, 7}, op::min)), 7U);
  BOOST_CHECK_EQUAL((combined<Exec, Signed>(3, {(1LL << 60) + 1, -1}, op::prod)), -(3LL << 60) - 3);
  BOOST_CHECK_EQUAL((combined<Exec, Signed>(0, {top}, op::min, sporos::exclude_old)), top);
  BOOST_CHECK_EQUAL((combined<Exec, Signed>(0, {1, top - 1}, op::last)), top - 1);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_integer_mean_truncates, Exec, Devices) {
  auto const mean = sporos::op::mean;
  BOOST_CHECK_EQUAL((combined<Exec, int>(100, {3, 4}, mean, sporos::exclude_old)), 3);
  BOOST_CHECK_EQUAL((combined<Exec, int>(100, {-3, -4}, mean, sporos::exclude_old)), -3);
  BOOST_CHECK_EQUAL((combined<Exec, long long>(1LL << 60, {3, 4}, mean, sporos::include_old)),
                    ((1LL << 60) + 7) / 3);
}

BOOST_AUTO_TEST_SUITE_END()
