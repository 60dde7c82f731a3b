// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// `deposit_adjoint`, and stacks in expressions.

#include "stack/stacks.hpp"
#include "support/failing_allocations.hpp"

#include <cstddef>
#include <vector>

namespace stack_tests {
namespace {

using sporos::lazy;
using sporos::overwrite;
using support::contents;
using support::make_view;
using support::Random;

using Values = std::vector<double>;
using Rows = Held<Device, double, 1>;
using Images = Held<Device, double, 2>;

/// The problem's members stand for the patches' gradient, and its `d_out` for the charges. So the
/// reference's samples are the charges' gradient.
template <int Rank, int Out, bool Weighted>
void check_deposit_adjoint(Random& random, Problem const& problem) {
  Results const expected = reference(problem);
  Held<Device, double, Rank> const d_patches(problem.members);
  Array<Device, int, 2> const which(problem.which, any_layout(random));
  Array<Device, double, 3> const coords(problem.coords, any_layout(random));
  Array<Device, double, 3> const d_coords(filled(problem.coords.shape, 1), any_layout(random));
  Array<Device, double, Out> const q(problem.d_out, any_layout(random));
  Array<Device, double, Out> const d_q(filled(problem.d_out.shape, 1), any_layout(random));
  auto const call = [&](auto const&... options) {
    sporos::deposit_adjoint(Device(), d_coords.view(), d_q.view(), which.view(), coords.view(),
                            q.view(), d_patches.stack, problem.sampler, options...);
  };
  if constexpr (Weighted) {
    Array<Device, double, 2> const weights(problem.weights);
    Array<Device, double, 2> const d_weights(problem.weights);
    call(sporos::weights(weights.view(), d_weights.view()), overwrite);
    BOOST_TEST(matches(d_weights.table(), expected.d_weights, 1e-11));
  } else {
    call();
  }
  BOOST_TEST(matches(d_q.table(), plus(expected.out, Weighted ? 0 : 1), 1e-11));
  BOOST_TEST(matches(d_coords.table(), plus(expected.d_coords, Weighted ? 0 : 1), 1e-11));
}

} // namespace

BOOST_AUTO_TEST_SUITE(stack_gradients)

BOOST_AUTO_TEST_CASE(a_deposit_has_the_gradients_of_the_reference) {
  Random random(26);
  for (Sampler const& sampler : some_samplers()) {
    BOOST_TEST_CONTEXT(describe(sampler)) {
      check_deposit_adjoint<2, 2, false>(random, make_problem(random, sampler, {}));
      check_deposit_adjoint<3, 2, true>(
          random, make_problem(random, sampler, {.channels = 3, .weighted = true}));
    }
  }
}

BOOST_AUTO_TEST_CASE(one_charge_gets_the_sum_over_all_points) {
  auto const d_patch = make_view<Device>("d_patch", Values{10, 20, 40});
  auto const x = make_view<Device>("x", Values{0.5, 1.25});
  auto const dx = make_view<Device>("dx", Values{0, 0});
  Array<Device, double, 0> const d_q(support::number(1));
  sporos::deposit_adjoint(Device(), dx, d_q.view(), x, 2.0, d_patch, {});
  BOOST_TEST(contents(dx) == (Values{20, 40}));
  BOOST_TEST(d_q.table().data == Values{41});

  using Pair = sporos::Vector<double, 2>;
  Array<Device, double, 2> const channels({{3, 2}, {10, 1, 20, 2, 40, 3}});
  Array<Device, Pair, 0> const d_pair(list({7, 7}));
  sporos::deposit_adjoint(Device(), dx, d_pair.view(), x, Pair{1, 100}, channels.view(), {},
                          overwrite);
  BOOST_TEST(contents(dx) == (Values{110, 120}));
  BOOST_TEST(d_pair.table().data == (Values{40, 3.75}));
}

BOOST_AUTO_TEST_CASE(an_adjoint_of_a_deposit_that_throws_has_written_nothing) {
  Rows const d_patches({list({10, 20, 40})}, "d_patches");
  auto const x = make_view<Device>("x", Values{0.5, 1.25});
  auto const dx = make_view<Device>("dx", Values{7, 7});
  auto const call = [&](auto const& d_q, int slot) {
    sporos::deposit_adjoint(Device(), dx, d_q, make_view<Device>("which", std::vector{0, slot}), x,
                            x, d_patches.stack, {});
  };
  auto const d_q = make_view<Device>("d_q", Values{7, 7});
  BOOST_TEST(throws<sporos::IndexError>([&] { call(d_q, 1); }, "\"which\""));
  BOOST_TEST(throws<sporos::AliasError>([&] { call(x, 0); }, "\"x\""));
  BOOST_TEST(throws<sporos::ShapeError>([&] { call(make_view<Device>("long", Values(3)), 0); },
                                        "\"long\""));
  BOOST_TEST(contents(dx) == (Values{7, 7}));
  BOOST_TEST(contents(d_q) == (Values{7, 7}));
}

BOOST_AUTO_TEST_CASE(stacks_of_any_layouts_combine_entry_by_entry) {
  Random random(27);
  for (int round = 0; round < 8; ++round) {
    std::vector<Table> a;
    std::vector<Table> b;
    for (Size slot = random.between(0, 9); slot > 0; --slot) {
      a.push_back(random.integers({random.between(0, 40), random.between(1, 40)}, -9, 9));
      b.push_back(random.integers(a.back().shape, -9, 9));
    }
    Images const x(a, "x", round);
    Images const y(b, "y", round + 3);
    Images const dx(filled_like(a, 5), "dx", round + 1);
    auto const product = lazy(x.stack, dx.stack) * lazy(y.stack);
    double const total = sporos::sum(Device(), product);
    sporos::backward(Device(), product, 1, overwrite);
    sporos::assign(Device(), x.stack, lazy(x.stack) + lazy(dx.stack));
    sporos::assign(Device(), y.stack, 3);

    double expected = 0;
    for (std::size_t slot = 0; slot < a.size(); ++slot) {
      expected += dot(a[slot], b[slot]);
      BOOST_TEST(matches(dx.arrays[slot].table(), b[slot]));
      BOOST_TEST(matches(x.arrays[slot].table(), plus(a[slot], b[slot])));
      BOOST_TEST(matches(y.arrays[slot].table(), filled(a[slot].shape, 3)));
    }
    BOOST_TEST(total == expected);
  }
}

BOOST_AUTO_TEST_CASE(stacks_that_do_not_fit_leave_the_output_alone) {
  Rows const x({list({1, 2}), list({3})}, "x");
  Rows const y({list({4}), list({5, 6})}, "y");
  auto const flat = make_view<Device>("flat", Values(3));
  auto const early = lazy(y.stack);
  sporos::assign(Device(), flat, early);
  BOOST_TEST(contents(flat) == (Values{4, 5, 6}));

  using sporos::ShapeError;
  BOOST_TEST(
      throws<ShapeError>([&] { sporos::assign(Device(), x.stack, y.stack); },
                         "member (0) of \"y\" has shape (1), but that of \"x\" has shape (2)"));
  BOOST_TEST(throws<ShapeError>([&] { sporos::backward(Device(), lazy(y.stack, x.stack), 1); },
                                "member (0)"));
  BOOST_TEST(throws<sporos::AliasError>(
      [&] { sporos::backward(Device(), lazy(x.stack, x.stack), 1); }, "\"x\""));
  y.stack.clear(Device(), 0);
  BOOST_TEST(throws<ShapeError>([&] { sporos::assign(Device(), flat, early); },
                                "has 2 elements, but had 3"));

  auto const state = [&] { return x.arrays[0].table().data; };
  BOOST_TEST(state() == (Values{1, 2}));
  BOOST_TEST(support::survived_failures([&] { sporos::assign(Device(), x.stack, flat); }, state) >
             0);
  BOOST_TEST(state() == (Values{4, 5}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
