// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The selections, options and elements that recorded calls take.

#include "tape/differences.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <vector>

namespace tape_tests {
namespace {

/// Distinct numbers between 0.4 and 0.9.
Values numbers(int count) {
  Values values;
  for (int i = 0; i < count; ++i) values.push_back(0.4 + (0.5 * std::abs(std::sin(1 + (2.3 * i)))));
  return values;
}

struct Indices {
  Whole rows = whole("rows", {2, 0, 2});
  Whole columns = whole("columns", {1, 1, 0});
  Whole offsets = whole("offsets", {0, 1, 3});
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(tape_arguments, Indices)

BOOST_AUTO_TEST_CASE(complex_numbers_and_small_arrays) {
  check_gradient(
      [&](auto const& on, Memory memory) {
        auto const a = memory.take_as<Kokkos::complex<double>>(3);
        auto const b = memory.take_as<Kokkos::complex<double>>(3);
        sporos::gather(on, b, a, rows);
        sporos::scatter(on, a, columns, b, sporos::op::prod);

        auto const u = memory.take_as<sporos::Vector<double, 2>>(3);
        auto const v = memory.take_as<sporos::Vector<double, 2>>(3);
        sporos::scatter_add(on, u, columns, lazy(v) * lazy(memory.take(3)));
        sporos::scatter_add(on, v, rows, Kokkos::subview(u, 1));
      },
      numbers(27));
}

BOOST_AUTO_TEST_CASE(selections_and_plans) {
  check_gradient(
      [&](auto const& on, Memory memory) {
        using namespace sporos;
        Grid const a = memory.take(3, 3);
        Grid const b = memory.take(3, 3);
        gather(on, memory.take(3), a, points(rows, columns));
        scatter(on, b, at(rows, Kokkos::ALL), a, op::max);
        gather(on, a, b, at(range(2, -1, -1), one_based(lazy(columns) + 1)));
        auto const plan = make_plan(Device(), a, rows);
        scatter_add(on, b, plan, lazy(a) * lazy(a));
        assign(on, a, take(b, plan));
        scatter(on, b, columns, 1.5, op::last);
      },
      numbers(18));
}

BOOST_AUTO_TEST_CASE(an_axis_that_is_given_at_run_time) {
  for (int const number : {0, 1, -1}) {
    check_gradient(
        [&](auto const& on, Memory memory) {
          using namespace sporos;
          Grid const a = memory.take(3, 3);
          Grid const b = memory.take(3, 3);
          Grid const c = memory.take(3, 3);
          gather(on, c, a, rows, axis(number));
          scatter_add(on, b, columns, lazy(c) * lazy(c), axis(number));
          gather(on, c, lazy(b) * lazy(b), lazy(rows) / 2, axis(number));
          scatter(on, a, columns, c, op::prod, axis(number));
          scatter_add(on, b, rows, Kokkos::subview(a, 1, 2), axis(number));
        },
        numbers(18));
  }
}

BOOST_AUTO_TEST_CASE(the_options_of_softmax) {
  check_gradient(
      [&](auto const& on, Memory memory) {
        using namespace sporos;
        Grid const a = memory.take(3, 3);
        Line const w = memory.take(3);
        Grid const b = memory.take(3, 3);
        softmax(on, b, a, segments(offsets), mask(lazy(a) > 0.45), weights(w));
        logsumexp(on, memory.take(2, 3), b, segments(offsets), weights(a));
        log_softmax(on, a, a, axis(0), weights(a));
      },
      numbers(12));
}

BOOST_AUTO_TEST_CASE(where_guards_the_indices_of_the_adjoint_too) {
  Whole const some = whole("some", {-1, 1, 2});
  check_gradient(
      [&](auto const& on, Memory memory) {
        Line const a = memory.take(3);
        sporos::assign(on, memory.take(3), where(lazy(some) >= 0, take(lazy(a), some) * a, a));
      },
      numbers(3));
}

BOOST_AUTO_TEST_CASE(a_gradient_has_the_type_that_the_user_gave_it) {
  Tape const tape = make_tape(true);
  Kokkos::View<float const*, Device::memory_space> const x =
      support::make_view<Device>("x", std::vector<float>{1, 2, 3});
  Line const dx("dx", 3);
  Line const y("y", 3);
  tape.watch(x, dx);
  sporos::gather(tape, y, x, rows);
  tape.backward(y, x);
  BOOST_TEST(contents(dx) == (Values{2, 0, 4}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
