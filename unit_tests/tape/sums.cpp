// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Losses on the values, forces and virials of recorded sums and on residuals, against differences.

#include "support/messages.hpp"
#include "tape/differences.hpp"

#include <boost/test/unit_test.hpp>

#include <string>
#include <utility>
#include <vector>

namespace tape_tests {
namespace {

using sporos::constant;
using sporos::each;

struct Spring {
  Line captured{};

  KOKKOS_FUNCTION auto operator()(auto const& ends, auto const& stiffness, double rest) const {
    auto const stretch = ends[1] - ends[0] - rest;
    return stiffness * stretch * stretch * (1 + ends[0] * stretch);
  }
};

struct Bond {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& r, auto const& weights) const {
    return weights(0) * r[0] * r[0] * r[1] + weights(1) * sporos::squared_norm(r);
  }
};

/// It reads its list in a loop and by a subscript.
struct Embedding {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& weights, auto const& scales) const {
    return sporos::sum_over(list, Bond{}, weights) * list[0][1] * scales[0] * scales[0] * scales[1];
  }
};

struct Flux {
  Line captured{};

  KOKKOS_FUNCTION auto operator()(auto const& ends, auto const& area) const {
    auto const flux = area * ends[0] * ends[0] * ends[1];
    return Kokkos::make_pair(sporos::Vector{flux, -flux * ends[1]}, flux * area);
  }
};

template <class On>
concept TakesAdjoints = requires(On on, Line x, Whole at) { sporos::gather_adjoint(on, x, at, x); };

template <class On>
concept TakesBackward = requires(On on, Line x) { sporos::backward(on, lazy(x), x); };

template <class On>
concept MakesPlans = requires(On on, Line x, Whole at) { sporos::make_plan(on, x, at); };

static_assert(TakesAdjoints<Device> && TakesBackward<Device> && MakesPlans<Device>);
static_assert(!TakesAdjoints<Tape> && !TakesBackward<Tape> && !MakesPlans<Tape>,
              "a call without an adjoint takes no tape");

using Pairs = Kokkos::View<int**, Kokkos::LayoutRight, Device::memory_space>;

template <class... Options>
void pull_springs(auto const& on, Spring const& spring, Line const& x, Line const& forces,
                  Line const& stiffness, Line const& rest, Options const&... options) {
  Pairs const cells("cells", 3, 2);
  set(cells, std::vector{0, 1, 1, 2, 3, 1});
  sporos::autodiff_sum(on, 3, spring, sporos::gathered<2>(x, forces, cells), each(stiffness),
                       constant(each(rest)), sporos::seed(-1.0), options...);
  set(cells, std::vector(6, 0));
}

template <class... Options>
void flow(auto const& on, Flux const& flux, Line const& to, Line const& g, Line const& from,
          Line const& areas, Options const&... options) {
  Pairs const cells("cells", 3, 2);
  set(cells, std::vector{0, 1, 1, 2, 2, 0});
  Kokkos::View<bool*, Device::memory_space> const mask("mask", 6);
  set(mask, std::vector<char>{0, 1, 0, 0, 0, 1});
  sporos::assemble(on, sporos::fields(sporos::scattered<2>(to, cells), each(g)), 2, flux,
                   sporos::fields(sporos::gathered<2>(from, cells), each(areas)),
                   sporos::over(whole("terms", {2, 0})), sporos::fixed(mask), sporos::seed(2.0),
                   options...);
}

} // namespace

BOOST_AUTO_TEST_SUITE(tape_sums)

BOOST_AUTO_TEST_CASE(a_loss_may_depend_on_the_value_the_terms_and_the_forces) {
  check_gradient(
      [](auto const& on, Memory memory) {
        Line const x = memory.take(4);
        Line const stiffness = memory.take(3);
        Line const forces = memory.take(4);
        Line const rest = line("rest", {0.5, 0.4, 0.3});
        auto const value = sporos::into(Number(memory.take(1).data()));
        auto const terms = sporos::terms(memory.take(4));
        pull_springs(on, {}, x, forces, stiffness, rest, value, terms);
        pull_springs(on, {}, forces, x, stiffness, rest, value, terms);
      },
      {0.1, 0.9, 1.3, 0.6, 0.8, 0.5, 0.7, 0.2, 0.3});
}

BOOST_AUTO_TEST_CASE(a_loss_may_depend_on_the_virial_and_on_the_gradient_of_weights) {
  check_gradient(
      [](auto const& on, Memory memory) {
        Grid const x = memory.take(3, 2);
        Line const weights = memory.take(2);
        Line const d_weights = memory.take(2);
        Line const d_scales = memory.take(2);
        Grid const virial = memory.take(2, 2);
        auto const near = sporos::displacements<2>(
            x, memory.take(3, 2), whole("neighbors", {1, 2, 0, 1}), whole("offsets", {0, 2, 3, 4}),
            sporos::periodic(sporos::Vector{2.0, 3.0}), sporos::virial(virial));
        sporos::autodiff_sum(on, 3, Embedding{}, near, sporos::shared(weights, d_weights),
                             sporos::active(sporos::Vector{0.5, 3.0}, d_scales), sporos::overwrite);
      },
      {0.1, 0.2, 1.7, 0.6, 0.8, 2.5, 0.7, 0.4});
}

BOOST_AUTO_TEST_CASE(assembled_outputs_pass_their_gradient_on_except_in_fixed_rows) {
  check_gradient(
      [](auto const& on, Memory memory) {
        Line const u = memory.take(3);
        Line const areas = memory.take(3);
        Line const r = memory.take(3);
        Line const g = memory.take(3);
        flow(on, {}, r, g, u, areas);
        flow(on, {}, u, g, r, areas, sporos::overwrite);
      },
      {0.1, 0.9, 1.3, 0.6, 0.8, 0.5, 0.7, 0.2, 0.3, 0.4, 0.6, 0.9});
}

BOOST_AUTO_TEST_CASE(a_constant_that_is_followed_is_an_error) {
  Tape const tape = make_tape(false);
  Line const rest = line("rest", {1, 1, 1});
  Line const forces("forces", 4);
  tape.watch(rest, Line("gradient", 3));
  std::string const text = support::message_of<sporos::Error>([&] {
    pull_springs(tape, {}, line("x", {1, 3, 5, 7}), forces, line("stiffness", {1, 1, 1}), rest,
                 sporos::into(Number("value")), sporos::terms(Line("terms", 3)));
  });
  BOOST_TEST(text ==
             "sporos::autodiff_sum: \"rest\" is followed, but the call takes it as a constant");
  BOOST_TEST(contents(forces) == Values(4, 0));
}

BOOST_AUTO_TEST_CASE(a_followed_view_that_the_function_holds_is_an_error) {
  Tape const tape = make_tape(true);
  Line const hidden("hidden", 1);
  Line const x = line("x", {1, 3, 5, 7});
  Line const c = line("c", {1, 1, 1});
  Line const out("out", 3);
  tape.watch(hidden, Line("gradient", 1));
  auto const pull = [&] {
    pull_springs(tape, {hidden}, x, Line("forces", 4), c, c, sporos::into(Number("value")),
                 sporos::terms(out));
  };
  std::string const words = "\"hidden\" is followed, but a function or a struct holds it";
  BOOST_TEST(
      support::message_of<sporos::Error>(pull).starts_with("sporos::autodiff_sum: " + words));
  auto const push = [&] { flow(tape, {hidden}, out, Line("g", 3), c, c); };
  BOOST_TEST(support::message_of<sporos::Error>(push).starts_with("sporos::assemble: " + words));
  BOOST_TEST(contents(out) == Values(3, 0));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
