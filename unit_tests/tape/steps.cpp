// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Steps that keep more than their state: each gets the right gradient, or an error.

#include "support/messages.hpp"
#include "tape/support.hpp"

#include <array>
#include <memory>
#include <utility>

using namespace tape_tests;
using sporos::checkpoints;
using sporos::state;

namespace {

using Step = std::function<void(Tape const&, int)>;

/// Gives the step for the state `u`.
using Program = std::function<Step(Line const& u)>;

Line part(Line const& x, int begin, int end) {
  return Kokkos::subview(x, std::pair(begin, end));
}

void sine(Tape const& on, Line const& y, Line const& x) {
  sporos::assign(on, y, sin(lazy(x)));
}

void product(Tape const& on, Line const& y, Line const& a, Line const& b) {
  sporos::assign(on, y, lazy(a) * lazy(b));
}

/// Against differences of the steps in a plain loop.
void check_steps(Program const& program) {
  constexpr int steps = 11;
  Values const start{0.9, 1.2, 0.7}, weights{1, -2, 3};
  auto const loss = [&](Values const& x) {
    Tape const idle = make_tape(true);
    Line const u = line("u", x);
    Step const step = program(u);
    for (int k = 0; k < steps; ++k) step(idle, k);
    return dot(contents(u), weights);
  };
  Values const expected = differences(loss, start);
  for (int const kept : {1, 2, 3, 20}) {
    Tape const tape = make_tape(kept != 2);
    Line const u = line("u", start), du("du", 3);
    tape.watch(u, du);
    tape.repeat(steps, state(u), program(u), checkpoints(kept));
    tape.backward(u, line("weights", weights));
    BOOST_TEST(near(contents(du), expected, 1e-7), kept << " checkpoints");
  }
}

struct Refused {
  Tape tape = make_tape(true);
  Line u = line("u", {1, 2, 3}), du{"du", 3};

  Refused() { tape.watch(u, du); }

  void check(Line const& output, std::string const& cause) const {
    auto const message =
        support::message_of<sporos::Error>([&] { tape.backward(output, line("ones", {1, 1, 1})); });
    BOOST_TEST(message.find(cause) != std::string::npos, message);
    BOOST_TEST(near(contents(du), {0, 0, 0}));
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(tape_steps)

BOOST_AUTO_TEST_CASE(what_steps_change_by_themselves_is_carried_like_the_state) {
  check_steps([](Line const& u) -> Step { // a list that is rebuilt now and then
    return [u, y = Line("y", 3), list = Whole("list", 3),
            scale = line("scale", {1.1, 1.5, 1.3})](Tape const& on, int k) {
      if (k % 3 == 0) set(list, std::vector{(k / 3 + 1) % 3, (k / 3 + 2) % 3, k / 3 % 3});
      sporos::gather(on, y, u, list);
      sine(on, y, y);
      product(on, u, y, scale);
    };
  });
  for (bool const comes_first : {true, false}) {
    check_steps([=](Line const& u) -> Step { // a factor that grows
      return [=, factor = line("factor", {1, 1.1, 1.2})](Tape const& on, int) {
        if (!comes_first) product(on, u, u, factor);
        sporos::assign(Device(), factor, lazy(factor) + 0.03);
        if (comes_first) product(on, u, u, factor);
        sine(on, u, u);
      };
    });
  }
}

BOOST_AUTO_TEST_CASE(a_steps_own_view_may_be_read_through_an_unmanaged_one) {
  check_steps([](Line const& u) -> Step {
    return [u, list = whole("list", {1, 2, 0})](Tape const& on, int) {
      Line const f("f", 3);
      sporos::scatter_add(on, f, list, u);
      sine(on, u, Line(f.data(), 3));
    };
  });
}

BOOST_AUTO_TEST_CASE(scratch_may_be_assigned_in_parts_or_made_anew_and_kept) {
  check_steps([](Line const& u) -> Step {
    return [u, h = Line("h", 6)](Tape const& on, int) {
      sine(on, part(h, 0, 3), u);
      product(on, part(h, 3, 6), u, u);
      sine(on, part(h, 1, 4), part(h, 1, 4));
      product(on, u, part(h, 0, 3), part(h, 2, 5));
      sporos::assign(on, u, lazy(u) + 0.5);
    };
  });
  check_steps([](Line const& u) -> Step {
    return [u, kept = std::make_shared<Line>()](Tape const& on, int k) {
      *kept = line("factor", {1, 1.3, 1 + (0.1 * k)});
      product(on, u, u, *kept);
      sine(on, u, u);
    };
  });
}

BOOST_FIXTURE_TEST_CASE(swapped_views_are_refused, Refused) {
  std::array both{u, Line("w", 3)};
  tape.repeat(30, state(both[0], both[1]), [&](Tape const& on, int) {
    sine(on, both[1], both[0]);
    std::swap(both[0], both[1]);
  });
  check(both[0], "must not swap Views");
}

BOOST_FIXTURE_TEST_CASE(a_gradient_of_a_view_that_a_step_made_is_refused, Refused) {
  std::array<Line, 3> frames;
  tape.repeat(3, state(u),
              [&](Tape const& on, int k) { sine(on, frames.at(k) = Line("frame", 3), u); });
  check(Line(frames[1]), "a step of repeat made \"frame\"");
}

BOOST_FIXTURE_TEST_CASE(a_view_that_is_replaced_after_the_steps_is_refused, Refused) {
  Line const first = line("first", {1, 2, 3});
  Line factor = first;
  tape.repeat(3, state(u), [&](Tape const& on, int) { product(on, u, u, factor); });
  factor = line("second", {4, 5, 6});
  check(u, "read \"first\" but no longer do");
}

BOOST_FIXTURE_TEST_CASE(a_view_that_steps_share_and_replace_is_refused_with_all_as_it_was,
                        Refused) {
  Line const scratch("scratch", 3);
  product(tape, scratch, u, u);
  Line factor;
  auto const step = [&](Tape const& on, int k) {
    if (k % 2 == 0) factor = line("factor", {1, 2, 3});
    product(on, scratch, u, factor);
    sine(on, u, scratch);
  };
  auto const message = support::message_of<sporos::Error>([&] { tape.repeat(5, state(u), step); });
  BOOST_TEST(message.starts_with("sporos::Tape::repeat: step 2 drops \"factor\""), message);
  product(tape, u, u, scratch);
  tape.backward(u, line("ones", {1, 1, 1}));
  BOOST_TEST(near(contents(du), {3, 12, 27}));
}

BOOST_AUTO_TEST_SUITE_END()
