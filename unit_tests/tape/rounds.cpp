// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a tape follows and keeps, its errors and its memory.

#include "support/events.hpp"
#include "support/failing_allocations.hpp"
#include "support/messages.hpp"
#include "tape/lines.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace tape_tests {

using sporos::checkpoints;
using sporos::state;
using support::message_of;

namespace {

/// y = c x^2, as a kernel of the user's.
void record_square(Tape const& tape, Line const& y, Line const& x, Line const& c) {
  Kokkos::RangePolicy<Device> const all(tape.exec(), 0, x.size());
  auto const forward = KOKKOS_LAMBDA(int i) {
    y(i) = c(i) * x(i) * x(i);
  };
  tape.record(
      sporos::outputs(y), sporos::inputs(x, c), [=] { Kokkos::parallel_for(all, forward); },
      [=](Line const& dx, Line const& dc, Line const& x_then, Line const& c_then, Line const& dy) {
        Kokkos::parallel_for(
            all, KOKKOS_LAMBDA(int i) {
              dx(i) += 2 * c_then(i) * x_then(i) * dy(i);
              dc(i) += x_then(i) * x_then(i) * dy(i);
            });
      });
}

template <class Square>
void record_cube(Tape const& tape, Square const& x) {
  auto const forward = KOKKOS_LAMBDA(int k) {
    double& entry = x(k / 2, k % 2);
    entry = entry * entry * entry;
  };
  Kokkos::RangePolicy<Device> const all(tape.exec(), 0, 4);
  tape.record(
      sporos::outputs(x), sporos::inputs(x), [=] { Kokkos::parallel_for(all, forward); },
      [=](Square const& dx, Square const& then, Square const& dy) {
        Kokkos::parallel_for(
            all, KOKKOS_LAMBDA(int k) {
              dx(k / 2, k % 2) += 3 * then(k / 2, k % 2) * then(k / 2, k % 2) * dy(k / 2, k % 2);
            });
      });
}

struct Entry {
  Line table;

  KOKKOS_FUNCTION double operator()(sporos::Index i) const { return table(i); }
};

/// It has the bytes of a View's address, but no share in it.
struct Lookalike : Entry {
  double const* address;
};

} // namespace

BOOST_AUTO_TEST_SUITE(tape_rounds)

BOOST_AUTO_TEST_CASE(an_array_may_be_overwritten_by_what_it_gives) {
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Input const u(tape, "u", {2, 3});
    multiply(tape, u.values, u.values, u.values);
    multiply(tape, u.values, u.values, u.values);
    tape.backward(u.values, ones(2));
    BOOST_TEST(u.slopes() == (Values{32, 108}));
    BOOST_TEST(contents(u.values) == (Values{16, 81}));
  }
}

BOOST_AUTO_TEST_CASE(constants_and_indices_may_change_after_their_use) {
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Input const x(tape, "x", {1, 2, 3});
    Whole const at = whole("at", {2, 2});
    Line const c = line("c", {5, 7});
    Line const y("y", 2);
    sporos::gather(tape, y, x.values, at);
    multiply(tape, y, y, c);
    set(at, std::vector{0, 99});
    set(c, Values{10, 100});
    multiply(tape, y, y, c);
    set(c, Values{0, 0});
    tape.backward(y, ones(2));
    BOOST_TEST(x.slopes() == (Values{0, 0, 750}));
  }
}

BOOST_AUTO_TEST_CASE(a_declared_constant_is_copied_only_if_a_recorded_call_overwrites_it) {
  Tape const tape = make_tape(false);
  Input const x(tape, "x", {2, 3});
  Line const c = line("c", {5, 7});
  Line const y("y", 2);
  tape.constant(c);
  multiply(tape, y, x.values, c);
  BOOST_TEST(tape.bytes() == 0U);
  multiply(tape, c, c, c);
  tape.backward(y, ones(2));
  BOOST_TEST(x.slopes() == (Values{5, 7}));
}

BOOST_AUTO_TEST_CASE(an_unrecorded_change_is_an_error_if_a_later_call_reads_it) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const y("middle", 2);
  Line const z("z", 2);
  multiply(tape, y, x.values, x.values);
  set(y, Values{9, 4});
  multiply(tape, z, y, y);
  std::string const text = message_of<sporos::Error>([&] { tape.backward(z, ones(2)); });
  BOOST_TEST(says(text, "changed \"middle\" before sporos::assign"), text);
  BOOST_TEST(x.slopes() == (Values{0, 0}));

  // Before the first use and after the last it does no harm.
  set(x.values, Values{1, 2});
  multiply(tape, y, x.values, x.values);
  multiply(tape, z, y, y);
  for (Line const& array : {x.values, y, z}) set(array, Values{0, 0});
  tape.backward(z, ones(2));
  BOOST_TEST(x.slopes() == (Values{4, 32}));
}

BOOST_AUTO_TEST_CASE(a_change_is_found_in_any_part_of_a_long_array) {
  int const count = 70'001;
  for (int const changed : {-1, 0, 40'000, count - 1}) {
    Tape const tape = make_tape(true);
    Input const x(tape, "x", Values(count, 2));
    Line const y("y", count);
    multiply(tape, y, x.values, x.values);
    multiply(tape, part(y, 5, 9), part(y, 5, 9), part(x.values, 0, 4));
    if (changed >= 0) set(part(y, changed, changed + 1), Values{-4});
    for (int begin = 0; begin < count; begin += 10'000) {
      Line const some = part(y, begin, std::min(begin + 10'000, count));
      multiply(tape, Line("product", some.size()), some, some);
    }
    std::string const text = message_of<sporos::Error>([&] { tape.backward(y, ones(count)); });
    BOOST_TEST(says(text, changed >= 0 ? "\"y\"" : "nothing was thrown"), text);
  }
}

BOOST_AUTO_TEST_CASE(calls_on_unfollowed_arrays_record_nothing_but_end_what_they_overwrite) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const c = line("c", {5, 7});
  Line const y("y", 2);
  multiply(tape, y, c, c);
  BOOST_TEST(tape.bytes() == 0U);
  multiply(tape, y, x.values, x.values);
  multiply(tape, part(y, 0, 1), part(c, 0, 1), part(c, 0, 1));
  tape.backward(y, ones(2));
  BOOST_TEST(x.slopes() == (Values{0, 6}));
}

BOOST_AUTO_TEST_CASE(a_loss_that_no_recorded_call_wrote_is_an_error) {
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Input const x(tape, "x", {2, 3});
    Line const y("y", 2);
    Line const loss("loss", 2);
    auto const complaint = [&] {
      return message_of<sporos::Error>([&] { tape.backward(loss, ones(2)); });
    };
    multiply(tape, y, x.values, x.values);
    multiply(tape, Line("its address is not used again", 2), ones(2), ones(2));
    BOOST_CHECK_THROW(tape.backward(Line("other", 2), ones(2)), sporos::Error);
    multiply(tape, loss, ones(2), ones(2));
    sporos::assign(tape, loss, 0);
    multiply(Device(), loss, y, y);
    BOOST_TEST(says(complaint(), "no recorded call has computed \"loss\""));
    BOOST_TEST(x.slopes() == (Values{0, 0}));
    multiply(tape, loss, y, y);
    tape.backward(loss, ones(2));
    BOOST_TEST(x.slopes() == (Values{32, 108}));
    BOOST_TEST(says(complaint(), "in this round"));
  }
}

BOOST_AUTO_TEST_CASE(a_recorded_or_empty_loss_may_depend_on_nothing_watched) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const loss("loss", 2);
  multiply(tape, loss, x.values, x.values);
  multiply(tape, loss, ones(2), ones(2));
  tape.backward(part(loss, 1, 2), ones(1));
  tape.repeat(0, state(loss), [&](Tape& on, int) { multiply(on, loss, loss, x.values); });
  tape.backward(loss, ones(2));
  tape.backward(ones(0), ones(0));
  BOOST_TEST(x.slopes() == (Values{0, 0}));
}

BOOST_AUTO_TEST_CASE(a_function_may_capture_only_views_that_are_not_followed) {
  Tape const tape = make_tape(true);
  Line const both = line("both", {2, 3, 5, 7});
  Line const x = part(both, 0, 2);
  Line const dx("dx", 2);
  Line const y("y", 2);
  tape.watch(x, dx);
  auto const times_x = [&](Line const& table, double const* address) {
    sporos::assign(tape, y, sporos::generate({2}, Lookalike{{table}, address}) * lazy(x));
  };
  times_x(part(both, 2, 4), nullptr);
  std::string const text = message_of<sporos::Error>([&] { times_x(y, nullptr); });
  BOOST_TEST(says(text, "\"y\" is followed, but a function or a struct holds it"), text);
  BOOST_CHECK_THROW(times_x(part(both, 1, 3), nullptr), sporos::Error);
  BOOST_TEST(contents(y) == (Values{10, 21}));
  times_x(line("c", {5, 7}), x.data());
  tape.backward(y, ones(2));
  BOOST_TEST(contents(dx) == (Values{5, 7}));
}

BOOST_AUTO_TEST_CASE(an_array_may_be_watched_in_the_middle_of_a_round) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const y("y", 2);
  Line const dy("dy", 2);
  multiply(tape, y, x.values, x.values);
  tape.watch(y, dy);
  multiply(tape, y, y, y);
  tape.backward(y, ones(2));
  BOOST_TEST(contents(dy) == (Values{8, 18}));
  BOOST_TEST(x.slopes() == (Values{32, 108}));
}

BOOST_AUTO_TEST_CASE(a_kernel_of_the_user_gets_its_inputs_as_they_were) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const c = line("c", {1, 2});
  record_square(tape, x.values, x.values, c);
  set(c, Values{1, 1});
  record_square(tape, x.values, x.values, c);
  tape.backward(x.values, ones(2));
  BOOST_TEST(x.slopes() == (Values{32, 432}));
}

using Layouts = std::tuple<Kokkos::LayoutLeft, Kokkos::LayoutRight>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_box_keeps_its_layout_in_gradients_and_in_copies, Layout, Layouts) {
  using Square = Kokkos::View<double**, Layout, Device::memory_space>;
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {1, 2, 3, 4, 5, 6, 7, 8, 9});
  Square const box =
      Kokkos::subview(Square(x.values.data(), 3, 3), std::pair(1, 3), std::pair(1, 3));
  record_cube(tape, box);
  record_cube(tape, box);
  tape.backward(x.values, ones(9));
  auto const slope = [](double at) { return 9 * std::pow(at, 8); };
  BOOST_TEST(x.slopes() == (Values{1, 1, 1, 1, slope(5), slope(6), 1, slope(8), slope(9)}));
}

BOOST_AUTO_TEST_CASE(a_call_that_throws_leaves_the_tape_as_it_was) {
  Tape const tape = make_tape(true);
  Input const x(tape, "x", {2, 3});
  Line const y("y", 2);
  BOOST_CHECK_THROW(multiply(tape, Line("long", 3), x.values, x.values), sporos::ShapeError);
  set(x.values, Values{4, 5});
  multiply(tape, y, x.values, x.values);
  BOOST_CHECK_THROW(sporos::gather(tape, y, x.values, whole("at", {0, 2})), sporos::IndexError);
  BOOST_CHECK_THROW(tape.record(
                        sporos::outputs(y), sporos::inputs(), [&] { multiply(tape, y, y, y); },
                        [](Line const& /*dy*/) {}),
                    sporos::Error);
  auto const failing = [&](Tape& on, int k) {
    multiply(on, y, y, y);
    if (k == 2) throw std::range_error("the step");
  };
  BOOST_CHECK_THROW(tape.repeat(5, state(y), failing, checkpoints(2)), std::range_error);
  BOOST_CHECK_THROW(tape.repeat(-1, state(y), failing), sporos::Error);
  BOOST_CHECK_THROW(tape.repeat(1, state(y), failing, checkpoints(0)), sporos::Error);
  BOOST_CHECK_THROW(tape.backward(y, ones(3)), sporos::ShapeError);
  BOOST_CHECK_THROW(tape.watch(y, y), sporos::AliasError);
  BOOST_TEST(contents(y) == (Values{16, 25}));
  multiply(tape, y, y, x.values);
  tape.backward(y, ones(2));
  BOOST_TEST(x.slopes() == (Values{48, 75}));
}

BOOST_AUTO_TEST_CASE(a_lack_of_memory_writes_nothing_and_the_round_goes_on) {
  for (int which = 0;; ++which) {
    Tape const tape = make_tape(true);
    Input const a(tape, "a", {1});
    Line const u = ones(1);
    auto const step = [&](Tape& on, int) { decay(on, u, a.values); };
    auto const insist = [&](auto const& call) {
      auto const before = std::pair(contents(u), a.slopes());
      try {
        call();
      } catch (sporos::MemoryError const&) {
        Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
        BOOST_TEST((std::pair(contents(u), a.slopes()) == before), "allocation " << which);
        call();
      }
    };
    support::FailingAllocation const failing(which);
    insist([&] { decay(tape, u, a.values); });
    insist([&] { tape.repeat(8, state(u), step, checkpoints(3)); });
    insist([&] { tape.backward(u, ones(1)); });
    BOOST_TEST(near(a.slopes(), {-0.09}), "allocation " << which);
    if (!support::FailingAllocation::has_failed()) break;
  }
}

BOOST_AUTO_TEST_CASE(a_second_round_allocates_nothing_and_unused_memory_goes) {
  Tape const tape = make_tape(true);
  Input const a(tape, "a", {1});
  Line const u("u", 1);
  Line const one = ones(1);
  auto const round = [&] {
    multiply(tape, u, one, one);
    tape.repeat(9, state(u), [&](Tape& on, int) { decay(on, u, a.values); }, checkpoints(3));
    tape.backward(u, one);
  };
  round();
  std::size_t const bytes = tape.bytes();
  BOOST_TEST(support::events_of(round).allocations.empty());
  BOOST_TEST(tape.bytes() == bytes);
  BOOST_TEST(near(a.slopes(), {-0.18}));
  for (int i = 0; i < 5; ++i) tape.clear();
  BOOST_TEST(tape.bytes() == 0U);
}

BOOST_AUTO_TEST_CASE(the_tape_holds_views_only_while_it_may_need_them) {
  Tape const tape = make_tape(true);
  Line const gradient("gradient", 2);
  Line const y("y", 2);
  {
    Line const x = line("x", {2, 3});
    tape.watch(x, gradient);
    multiply(tape, y, x, x);
  }
  tape.backward(y, ones(2));
  BOOST_TEST(contents(gradient) == (Values{4, 6}));
  BOOST_TEST(y.use_count() == 1);
  BOOST_TEST(gradient.use_count() == 1);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
