// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A call that lacks memory throws, and has changed nothing.

#include "stack/kernels.hpp"
#include "support/failing_allocations.hpp"

#include <vector>

namespace stack_tests {

using support::survived_failures;

BOOST_AUTO_TEST_SUITE(stack_memory)

BOOST_AUTO_TEST_CASE(a_change_that_fails_leaves_the_stack_as_it_was) {
  Device const exec;
  StackOf<Device, float, 2, 2> const stack("tiles", 1, 2);
  stack.set(exec, {0, 1}, Array<Device, float, 2>(ramp({2, 2}, 0)).view());
  auto const images = stack.device();
  auto const state = [&] {
    std::vector<double> seen = contents(queue_look<Device>(images, 0, 1, 4));
    for (sporos::Index const number : {stack.extent(0), stack.extent(1), stack.bytes()})
      seen.push_back(static_cast<double>(number));
    return seen;
  };
  Array<support::Host, double, 2> const other(ramp({3, 2}, 5), Layout::strided);
  BOOST_TEST(survived_failures([&] { stack.set(exec, {0, 1}, other.view()); }, state) >= 1);
  BOOST_TEST(survived_failures([&] { stack.resize(exec, 7, 3); }, state) == 2);
  BOOST_TEST(survived_failures([&] { sporos::zeros_like(exec, stack); }, state) == 3);
  BOOST_TEST(holds<Device>(images, 0, 1, ramp({3, 2}, 5)));
}

BOOST_AUTO_TEST_CASE(a_call_that_fails_writes_nothing) {
  Device const exec;
  support::Random random(1);
  Problem const problem = make_problem(random, {}, {.weighted = true, .framed = true});
  Held<Device, float, 2> const images(problem.members), gradient(problem.members);
  Array<Device, int, 2> const which(problem.which);
  Array<Device, double, 3> const x(problem.coords), dx(problem.coords);
  Array<Device, float, 2> const w(problem.weights), dw(problem.weights);
  Array<Device, double, 2> const origin(problem.origin), spacing(problem.spacing);
  Array<Device, float> const out(problem.d_out);
  auto const state = [&] {
    std::vector seen{out.table().data, dx.table().data, dw.table().data};
    for (Table const& table : gradient.tables()) seen.push_back(table.data);
    return seen;
  };
  auto const frames = sporos::frames(origin.view(), spacing.view());
  auto const check = [&](auto const&... options) {
    auto const sample = [&] {
      sporos::sample(exec, out.view(), images.stack, which.view(), x.view(), {}, frames,
                     sporos::weights(w.view()), options...);
    };
    auto const adjoint = [&] {
      sporos::sample_adjoint(exec, gradient.stack, dx.view(), images.stack, which.view(), x.view(),
                             out.view(), {}, frames, sporos::weights(w.view(), dw.view()),
                             sporos::overwrite, options...);
    };
    auto const deposit = [&] {
      sporos::deposit(exec, gradient.stack, which.view(), x.view(), 1.0F, {}, sporos::overwrite,
                      options...);
    };
    BOOST_TEST(survived_failures(sample, state) >= 2);
    BOOST_TEST(survived_failures(adjoint, state) >= 4);
    BOOST_TEST(survived_failures(deposit, state) >= 2);
  };
  check();
  check(sporos::reproducible);
}

BOOST_AUTO_TEST_CASE(a_rebind_that_fails_keeps_the_updates_waiting) {
  support::Random random(2);
  Problem const problem = make_problem(random, {}, {});
  Held<Device, double, 2> const first(filled_like(problem.members, 0)),
      second({filled({90, 90}, 0)});
  sporos::Accumulator accumulator(Device(), first.stack, sporos::reproducible, sporos::bound(4));
  at_points<Device>(problem, Depositing<decltype(accumulator)>{accumulator, {}});
  auto const state = [&] {
    std::vector<std::vector<double>> seen;
    for (Table const& table : first.tables()) seen.push_back(table.data);
    return seen;
  };
  BOOST_TEST(survived_failures([&] { accumulator.rebind(Device(), second.stack); }, state) >= 2);
  Results const expected = reference(problem);
  Results got = expected;
  got.d_members = first.tables();
  BOOST_TEST(agree(got, expected, 1e-13));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
