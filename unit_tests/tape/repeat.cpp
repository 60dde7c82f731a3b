// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Steps that a tape runs again: their gradients, schedule and memory.

#include "support/events.hpp"
#include "support/messages.hpp"
#include "tape/lines.hpp"
#include "tape/schedule.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tape_tests {

using sporos::checkpoints;
using sporos::state;
using support::message_of;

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
