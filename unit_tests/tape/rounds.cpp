// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a tape follows and keeps, its errors and its memory, and steps that it runs again.

#include "support/events.hpp"
#include "support/failing_allocations.hpp"
#include "support/messages.hpp"
#include "tape/schedule.hpp"
#include "tape/support.hpp"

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

void multiply(auto const& on, Line const& out, Line const& a, Line const& b) {
  sporos::assign(on, out, lazy(a) * lazy(b));
}

/// After n of these from u = a = 1, u is 1 / (1 + n).
void decay(Tape const& on, Line const& u, Line const& a) {
  sporos::assign(on, u, lazy(u) / (1.0 + (lazy(a) * lazy(u))));
}

Line part(Line const& all, int begin, int end) {
  return Kokkos::subview(all, std::pair(begin, end));
}

Line ones(int count) {
  return line("ones", Values(count, 1));
}

/// A watched array.
struct Input {
  Line values;
  Line gradient;

  Input(Tape const& tape, std::string const& label, Values const& start)
      : values(line(label, start)), gradient("d" + label, start.size()) {
    tape.watch(values, gradient);
  }

  [[nodiscard]] Values slopes() const { return contents(gradient); }
};

bool says(std::string const& text, std::string const& words) {
  return text.find(words) != std::string::npos;
}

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

BOOST_AUTO_TEST_SUITE(tape_repeat)

BOOST_AUTO_TEST_CASE(any_number_of_steps_and_checkpoints_gives_the_gradient) {
  for (bool const checks : {true, false}) {
    for (int const n : {0, 1, 2, 3, 7, 20}) {
      for (int const kept : {1, 2, 3, 50}) {
        Tape const tape = make_tape(checks);
        Input const u(tape, "u", {1});
        Input const a(tape, "a", {1});
        tape.repeat(
            n, state(u.values), [&](Tape& on, int) { decay(on, u.values, a.values); },
            checkpoints(kept));
        if (checks) set(a.values, Values{9});
        tape.backward(u.values, ones(1));
        double const last = 1.0 / (1 + n);
        BOOST_TEST(near(u.slopes(), {last * last}));
        BOOST_TEST(near(a.slopes(), {-n * last * last}));
        BOOST_TEST(near(contents(u.values), {last}));
        BOOST_TEST(contents(a.values) == Values{checks ? 9.0 : 1.0});
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(no_schedule_runs_fewer_steps) {
  constexpr int most = 60;
  std::vector<int> fewer(most + 1); // the least advances with one checkpoint fewer
  for (int kept = 1; kept <= 5; ++kept) {
    std::vector<int> least(most + 1);
    for (int n = 2; n <= most; ++n) {
      auto const cost = [&](int first) { return first + least[first] + fewer[n - first]; };
      least[n] = cost(n - 1);
      for (int first = 1; kept > 1 && first < n; ++first)
        least[n] = std::min(least[n], cost(first));
      auto const chosen = sporos::detail::tape::steps_to_next_checkpoint(n, kept);
      BOOST_TEST(cost(static_cast<int>(chosen)) == least[n]);
    }
    fewer = least;
  }
}

BOOST_AUTO_TEST_CASE(memory_does_not_grow_with_the_steps_even_if_they_make_views) {
  auto const run = [](int n) {
    Tape const tape = make_tape(true);
    Input const a(tape, "a", Values(500, 1));
    Line const u = ones(500);
    Line const one = ones(500);
    int runs = 0;
    auto const step = [&](Tape& on, int) {
      Line const own("own", 500);
      multiply(on, own, a.values, one);
      decay(on, u, own);
      ++runs;
    };
    tape.repeat(n, state(u), step, checkpoints(20));
    tape.backward(u, one);
    BOOST_TEST(near(a.slopes(), Values(500, -n / ((1.0 + n) * (1 + n)))));
    return std::pair(tape.bytes(), runs);
  };
  auto const [bytes, runs] = run(1000);
  BOOST_TEST(bytes <= run(100).first + 4096); // a block of checksums
  BOOST_TEST(runs <= 3750);
}

BOOST_AUTO_TEST_CASE(steps_may_nest_and_use_scratch_and_rows_of_other_arrays) {
  Whole const first = whole("first", {0});
  auto const program = [&](Tape const& tape, Line const& rates, Line const& total) {
    Line const u = ones(1);
    Line const scratch("scratch", 1);
    Line const history("history", 5);
    auto const step = [=](Tape& on, int k) {
      multiply(on, scratch, part(rates, k, k + 1), part(rates, 0, 1));
      on.repeat(3, state(u), [=](Tape& inner, int) { decay(inner, u, scratch); }, checkpoints(2));
      multiply(on, part(history, k, k + 1), u, u);
      sporos::scatter_add(on, total, first, u);
    };
    tape.repeat(5, state(u), step, checkpoints(2));
    sporos::scatter_add(tape, total, whole("all", {0, 0, 0, 0, 0}), history);
    return std::vector{u, scratch, history, total};
  };
  auto const by_hand = [](Values const& rates) {
    double u = 1;
    double total = 0;
    for (double const rate : rates) {
      for (int i = 0; i < 3; ++i) u /= 1 + (rate * rates[0] * u);
      total += u + (u * u);
    }
    return total;
  };
  for (bool const checks : {true, false}) {
    Values const start{0.5, 0.2, 0.9, 0.4, 0.7};
    Tape const tape = make_tape(checks);
    Input const rates(tape, "rates", start);
    Line const total("total", 1);
    std::vector<Line> const arrays = program(tape, rates.values, total);
    std::vector<Values> before(arrays.size());
    std::transform(arrays.begin(), arrays.end(), before.begin(), contents<Line>);
    tape.backward(total, ones(1));
    BOOST_TEST(near(rates.slopes(), differences(by_hand, start), 1e-8));
    for (std::size_t i = 0; i < arrays.size(); ++i) BOOST_TEST(contents(arrays[i]) == before[i]);
  }
}

BOOST_AUTO_TEST_CASE(a_step_may_change_what_is_not_followed_without_a_record) {
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Line const both = ones(2);
    Line const u = part(both, 0, 1);
    Line const du("du", 1);
    Line const outside("outside", 1);
    tape.watch(u, du);
    auto const step = [&](Tape& on, int k) {
      for (Line const& factor : {part(both, 1, 2), outside}) {
        for (double const value : {2.0, k + 1.0}) {
          set(factor, Values{value});
          multiply(on, u, u, factor);
        }
      }
    };
    tape.repeat(3, state(both), step, checkpoints(2));
    tape.backward(u, ones(1));
    BOOST_TEST(contents(du) == Values{48 * 48});
  }
}

BOOST_AUTO_TEST_CASE(an_array_is_copied_for_each_step_only_if_the_steps_change_it) {
  int const count = 20'000;
  auto const run = [&](int changing_step) {
    Tape const tape = make_tape(false);
    Input const u(tape, "u", Values(count, 1));
    Line const factors = line("factors", Values(count, 2));
    auto const step = [&](Tape& on, int k) {
      if (k == changing_step) set(factors, Values{5});
      multiply(on, u.values, u.values, factors);
      set(factors, Values{2});
    };
    tape.repeat(4, state(u.values), step, checkpoints(2));
    set(factors, Values{0, 0});
    auto const events = support::events_of([&] { tape.backward(u.values, ones(count)); });
    BOOST_TEST(u.slopes()[0] == (changing_step < 0 ? 16 : 40));
    BOOST_TEST(u.slopes()[1] == 16);
    return events.launches_of("sporos::assign::copy");
  };
  auto const steady = run(-1);
  for (int const changing_step : {0, 3}) BOOST_TEST(run(changing_step) == steady + 4);
}

BOOST_AUTO_TEST_CASE(a_step_that_carries_an_array_outside_the_state_is_an_error) {
  Tape const tape = make_tape(true);
  Input const u(tape, "u", {1});
  Line const rate = line("rate", {2});
  auto const step = [&](Tape& on, int) {
    decay(on, u.values, rate);
    multiply(on, rate, rate, rate);
  };
  std::string const text =
      message_of<sporos::Error>([&] { tape.repeat(3, state(u.values), step); });
  BOOST_TEST(says(text, "step 1 reads what an earlier step left in \"rate\""), text);
  BOOST_TEST(contents(u.values) == Values{1});
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
