// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

using namespace support;
using sporos::reproducible;

namespace {

template <class T>
using Limits = std::numeric_limits<T>;

/// The reproducible sum of `terms` and `old`, which must not change when the terms are shuffled.
template <class Exec, class T>
Table sum_of(double old, Table const& terms) {
  Calls<Exec, T> const calls;
  Array<Exec, int> const i(filled(terms.shape, 0));
  Table const sum = calls.scatter_add(list({old}), i.view(), terms, reproducible);
  Random random(1);
  for (int trial = 0; trial < 4; ++trial) {
    Table const shuffled = rows(terms, random.permutation(terms.shape[0]));
    BOOST_CHECK(identical(calls.scatter_add(list({old}), i.view(), shuffled, reproducible), sum));
  }
  return number(sum.data[0]);
}

template <class Exec, class T>
void check_special_values() {
  auto const sum = sum_of<Exec, T>;
  double const top = Limits<T>::max();
  double const tiny = Limits<T>::denorm_min();
  double const normal = Limits<T>::min();
  BOOST_CHECK(matches(sum(1, list({2, infinity, -top, infinity})), number(infinity)));
  BOOST_CHECK(matches(sum(1, list({2, -infinity, top})), number(-infinity)));
  BOOST_CHECK(matches(sum(1, list({infinity, 2, -infinity})), number(not_a_number)));
  BOOST_CHECK(matches(sum(1, list({2, -not_a_number, infinity})), number(not_a_number)));
  BOOST_CHECK(matches(sum(-infinity, list({2, infinity})), number(not_a_number)));
  BOOST_CHECK(matches(sum(infinity, list({2, -3})), number(infinity)));
  BOOST_CHECK(matches(sum(not_a_number, list({2})), number(not_a_number)));
  BOOST_CHECK(matches(sum(0, list({top, top})), number(infinity)));
  BOOST_CHECK(matches(sum(0, list({top, top, -top})), number(top)));
  BOOST_CHECK(matches(sum(0, list({tiny, 3 * tiny, -tiny, 0})), number(3 * tiny)));
  BOOST_CHECK(matches(sum(tiny, list({normal, -2 * tiny})), number(normal - tiny)));
  BOOST_CHECK(identical(sum(0, list({5, -0.0, -5})), number(0.0)));
  BOOST_CHECK(identical(sum(-0.0, list({-0.0, 0.0, -0.0})), number(0.0)));
  BOOST_CHECK(identical(sum(-0.0, list({})), number(-0.0)));
  BOOST_CHECK(matches(sum(-0.0, list({-0.0, -0.0})), number(0)));
}

template <class Exec, class T>
void check_error_bound() {
  int const lowest = Limits<T>::min_exponent - Limits<T>::digits;
  int const highest = Limits<T>::max_exponent - 40;
  Random random(2);
  for (Shape const& exponents : {Shape{0, 0}, Shape{-20, 20}, Shape{lowest, highest},
                                 Shape{lowest, lowest + 70}, Shape{highest - 5, highest}})
    for (Size const targets : {3, 1000}) {
      BOOST_TEST_INFO_SCOPE("exponents " << describe(exponents));
      Table const indices = random.indices(Pattern::zipf, 3000, targets);
      Table const values =
          stored_as<T>(random.rough({3000}, Limits<T>::digits, static_cast<int>(exponents[0]),
                                    static_cast<int>(exponents[1])));
      Table const sums = Calls<Exec, T>{}.scatter_add(
          filled({targets}, 0), Array<Exec, int>(indices).view(), values, reproducible);
      BOOST_CHECK(reference::within_error_bound(sums, reference::index({targets}, indices), values,
                                                Limits<T>::epsilon()));
    }
}

/// The shape of `count` elements of type `T` in a table.
template <class T>
Shape shape_of(Size count) {
  Size const parts = format_of<T>().parts;
  return parts > 1 ? Shape{count, parts} : Shape{count};
}

template <class Exec, class T>
void check_order_is_irrelevant(int digits, int spread) {
  Random random(3);
  for (Pattern const pattern : {Pattern::zipf, Pattern::sorted}) {
    Table const indices = random.indices(pattern, 5000, 70);
    Table const old = random.rough(shape_of<T>(70), digits, -2, 2);
    Table const values = random.rough(shape_of<T>(5000), digits, -spread, spread / 2);
    Table const order = random.permutation(5000);
    Table const shuffled = rows(values, order);
    Array<Exec, int> const i(indices);
    Array<Exec, int> const j(rows(indices, order));
    auto const plan = sporos::make_plan(Exec{}, Array<Exec, T>(old).view(), j.view());

    Table const sums = Calls<Exec, T>{}.scatter_add(old, i.view(), values, reproducible);
    Calls<Exec, T> const calls{any_layout(random), any_layout(random)};
    BOOST_CHECK(identical(calls.scatter_add(old, j.view(), shuffled, reproducible), sums));
    BOOST_CHECK(identical(calls.scatter_add(old, plan, shuffled, reproducible), sums));
  }
}

/// Seeded sums over `targets` rows. Their bits are part of what Sporos promises.
struct Stored {
  Pattern pattern;
  Size count;
  Size targets;
  char const* reproducible;
  char const* planned;
};

/// `digits` is that of `T`. Where a half-precision type is really `float`, rounding the result here
/// gives the bits that the 16-bit type must have.
template <class Exec, class T>
void check_hashes(Stored const& stored, int digits) {
  BOOST_TEST_INFO_SCOPE(describe(stored.pattern) << ", " << digits << " digits");
  int const lowest = digits < 24 ? -4 : -30; // No half-precision sum may be subnormal.
  Random random(static_cast<std::uint64_t>(stored.count));
  Table const indices = random.indices(stored.pattern, stored.count, stored.targets);
  Table const values = random.rough(shape_of<T>(stored.count), digits, lowest, 6);
  Table const old = random.rough(shape_of<T>(stored.targets), digits, -2, 2);
  Array<Exec, int> const i(indices);
  auto const plan = sporos::make_plan(Exec{}, Array<Exec, T>(old).view(), i.view());
  Calls<Exec, T> const calls;
  auto const places = reference::index(old.shape, indices);
  auto const check = [&](char const* hash, auto const& where, auto... options) {
    Table const sums = calls.scatter_add(old, where, values, options...);
    BOOST_CHECK_EQUAL(hash_of(rounded_to(sums, digits)), hash);
    BOOST_CHECK(
        matches(sums, reference::scatter(old, places, values), std::ldexp(1.0, -digits / 2)));
    BOOST_CHECK(reference::within_error_bound(
        calls.scatter_add(filled(old.shape, 0), where, values, options...), places, values,
        std::ldexp(1.0, 1 - digits)));
  };
  check(stored.reproducible, i.view(), reproducible);
  check(stored.planned, plan);
}

} // namespace

BOOST_AUTO_TEST_SUITE(reproducible_sums)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_order_of_the_terms_changes_no_bit, Exec, Devices) {
  check_order_is_irrelevant<Exec, float>(24, 40);
  check_order_is_irrelevant<Exec, double>(53, 80);
  check_order_is_irrelevant<Exec, Half>(11, 12);
  check_order_is_irrelevant<Exec, BHalf>(8, 40);
  check_order_is_irrelevant<Exec, Kokkos::complex<double>>(53, 80);
  check_order_is_irrelevant<Exec, sporos::Vector<float, 3>>(24, 40);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_way_to_ask_for_a_sum_gives_the_same_bits, Exec, Devices) {
  namespace op = sporos::op;
  Random random(4);
  Table const indices = random.indices(Pattern::zipf, 4000, 50);
  Table const values = random.rough({4000}, 24, -20, 20);
  Table const order = random.permutation(4000);
  Table const shuffled = rows(values, order);
  Table const zeros = filled({50}, 0);
  Array<Exec, int> const i(indices);
  Array<Exec, int> const j(rows(indices, order));
  Calls<Exec, float> const calls;
  Table const sums = calls.scatter_add(zeros, i.view(), values, reproducible);

  for_each_strategy([&](auto strategy) {
    BOOST_CHECK(
        identical(calls.scatter_add(zeros, j.view(), shuffled, strategy, reproducible), sums));
  });
  BOOST_CHECK(identical(
      calls.gather_adjoint(filled({50}, 9), j.view(), shuffled, reproducible, sporos::overwrite),
      sums));
  BOOST_CHECK(identical(
      calls.scatter(zeros, j.view(), shuffled, op::sum, sporos::exclude_old, reproducible), sums));
  Array<Exec, int> const column(filled({4000}, 0));
  BOOST_CHECK(identical(
      Calls<Exec, float, 2, 1>{}.scatter_add(
          filled({50, 1}, 0), sporos::points(j.view(), column.view()), shuffled, reproducible),
      {{50, 1}, sums.data}));
  BOOST_CHECK(identical(
      calls.scatter(zeros, j.view(), shuffled, op::mean, sporos::include_old, reproducible),
      calls.scatter(zeros, i.view(), values, op::mean, sporos::include_old, reproducible)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_option_changes_no_exact_result, Exec, Devices) {
  Random random(5);
  Table const indices = random.indices(Pattern::uniform, 60, 30);
  Array<Exec, int> const i(indices);
  Problem const p = make_problem(random, reference::index({30, 2}, indices));
  Calls<Exec, float, 2> const calls;
  auto const check = [&](auto op, auto old) {
    BOOST_CHECK(calls.scatter_is_right(p, i.view(), op, old, reproducible));
    BOOST_CHECK(calls.scatter_adjoint_is_right(p, i.view(), op, old, reproducible));
  };
  check(sporos::op::sum, sporos::exclude_old);
  check(sporos::op::mean, sporos::include_old);
  check(sporos::op::mean, sporos::exclude_old);
  check(sporos::op::max, sporos::include_old);
  check(sporos::op::last, sporos::include_old);
  BOOST_CHECK(
      (Calls<Exec, int, 2>{}.scatter_is_right(p, i.view(), sporos::op::prod, reproducible)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_error_is_within_the_bound_of_exact_arithmetic, Exec, Devices) {
  check_error_bound<Exec, float>();
  check_error_bound<Exec, double>();
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_tiny_target_keeps_its_accuracy_beside_a_huge_one, Exec, Devices) {
  Table const indices = list({0, 1, 0, 1, 2, 1});
  Table const values = stored_as<float>(list({1e30, 1e-30, 2e30, 2e-30, 1, 4e-30}));
  double const epsilon = Limits<float>::epsilon();
  Table const sums = Calls<Exec, float>{}.scatter_add(
      filled({3}, 0), Array<Exec, int>(indices).view(), values, reproducible);
  BOOST_CHECK(reference::within_error_bound(sums, reference::index({3}, indices), values, epsilon));

  // So does each entry of a small array.
  Table const pairs{{3, 2}, values.data};
  Table const zeros = filled({3}, 0);
  BOOST_CHECK(reference::within_error_bound(
      Calls<Exec, sporos::Vector<float, 2>>{}.scatter_add(
          filled({1, 2}, 0), Array<Exec, int>(zeros).view(), pairs, reproducible),
      reference::index({1, 2}, zeros), pairs, epsilon));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(infinities_nan_subnormals_and_zeros_follow_ieee, Exec, Devices) {
  check_special_values<Exec, float>();
  check_special_values<Exec, double>();
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_special_value_stays_in_its_own_target, Exec, Devices) {
  Array<Exec, int> const i(list({0, 1, 2, 3, 1, 9}));
  Table const values = list({not_a_number, 2, infinity, -infinity, 3, not_a_number});
  BOOST_CHECK(matches(Calls<Exec, float>{}.scatter_add(filled({5}, 1), i.view(), values,
                                                       reproducible, sporos::bounds::skip),
                      list({not_a_number, 6, infinity, -infinity, 1})));
}

BOOST_AUTO_TEST_SUITE_END()

// One set of hashes holds for every back end, compiler and number of threads.
BOOST_AUTO_TEST_SUITE(hashes)

BOOST_AUTO_TEST_CASE_TEMPLATE(float_sums_have_the_stored_bits, Exec, Devices) {
  for (Stored const& stored :
       {Stored{Pattern::uniform, 100003, 30011, "98f7236c4c20ee2d", "671455116bfd3c5f"},
        Stored{Pattern::zipf, 200003, 5003, "3e650986f45d3a37", "dc143ed9b7d45a41"},
        Stored{Pattern::sorted, 100005, 301, "2d45321193f7bffc", "fb604708a8270a44"},
        Stored{Pattern::one_target, 70001, 3, "b025d973492e132a", "fc787763a8ab5daa"}})
    check_hashes<Exec, float>(stored, 24);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(double_sums_have_the_stored_bits, Exec, Devices) {
  for (Stored const& stored :
       {Stored{Pattern::mesh, 80000, 11000, "4cd8eb56de914911", "21489ca277f675d1"},
        Stored{Pattern::runs, 100007, 257, "423f282b26f05001", "dc9604a02c0e61fb"}})
    check_hashes<Exec, double>(stored, 53);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(half_precision_sums_have_the_stored_bits, Exec, Devices) {
  check_hashes<Exec, Half>({Pattern::zipf, 30001, 503, "6fcc8abf7ed2aa5d", "6fcc8abf7ed2aa5d"}, 11);
  check_hashes<Exec, BHalf>({Pattern::zipf, 30003, 503, "a4352f32d7531dd0", "a4352f32d7531dd0"}, 8);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(complex_and_vector_sums_have_the_stored_bits, Exec, Devices) {
  check_hashes<Exec, Kokkos::complex<double>>(
      {Pattern::zipf, 30005, 503, "750b9f2f9108acfd", "869accaf779d9a11"}, 53);
  check_hashes<Exec, sporos::Vector<float, 3>>(
      {Pattern::mesh, 40000, 1009, "35edeea801264e09", "7046a7f2d4954b77"}, 24);
}

BOOST_AUTO_TEST_SUITE_END()
