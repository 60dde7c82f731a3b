// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/chains.hpp"

#include <sporos/sparse.hpp>

#include <sstream>
#include <string>

using namespace ad_test;
using sporos::each;
using sporos::report;
using sporos::SumReport;

namespace {

/// The squares of the sum of nine nodes, at two points.
struct Polynomial {
  KOKKOS_FUNCTION auto operator()(int point, auto const& x) const {
    return squared_norm(
        sporos::sum_over(x, [point](int /*a*/, auto const& node) { return node * (point + 1); }));
  }

  KOKKOS_FUNCTION auto operator()(auto const& x) const { return sporos::sum_over(2, *this, x); }
};

struct LennardJones {
  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, V const& other, V const& own) const {
    auto const s6 = sporos::pow(squared_norm(own - other), -3);
    return 2 * s6 * (s6 - 1);
  }

  KOKKOS_FUNCTION auto operator()(auto const& own, auto const& neighbors) const {
    return sporos::sum_over(neighbors, *this, own);
  }
};

struct ProductOfWeights {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(Weights const& w) const {
    return w(0) * w(1) * w(2);
  }
};

std::string ran(SumReport const& launch) {
  return launch.strategy + ", " + std::to_string(launch.tape_nodes);
}

} // namespace

BOOST_AUTO_TEST_SUITE(sum_reports)

BOOST_AUTO_TEST_CASE(the_method_follows_from_the_inputs_and_the_options) {
  using enum sporos::detail::ad::Method;
  using sporos::detail::ad::choose_method;
  // A CPU goes forward until the leaves are many, or come from a list, or are themselves dual.
  BOOST_CHECK(choose_method({.leaves = 12}) == forward);
  BOOST_CHECK(choose_method({.leaves = 13}) == growing);
  BOOST_CHECK(choose_method({.leaves = 3, .has_outside = true}) == growing);
  BOOST_CHECK(choose_method({.leaves = 3, .is_nested = true}) == growing);
  BOOST_CHECK(choose_method({.leaves = 3, .asked = 50}) == growing);
  // A GPU keeps its tape in registers, unless that cannot succeed and the call can get memory.
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 64, .can_allocate = true}) == local);
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 65, .can_allocate = true}) == pooled);
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 65}) == local);
  BOOST_CHECK(choose_method({.on_gpu = true, .has_outside = true, .can_allocate = true}) == pooled);
  BOOST_CHECK(choose_method({.on_gpu = true, .has_outside = true}) == limited);
  // A size that the user names is kept.
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 65, .asked = 9, .can_allocate = true}) ==
              local);
  BOOST_CHECK(
      choose_method({.on_gpu = true, .leaves = 3, .can_allocate = true, .has_space = true}) ==
      limited);
  for (bool const on_gpu : {false, true}) {
    BOOST_CHECK(choose_method({.on_gpu = on_gpu, .leaves = 100, .asked = 0}) == forward);
    BOOST_CHECK(choose_method({.on_gpu = on_gpu}) == forward);
  }
}

BOOST_AUTO_TEST_CASE(a_body_and_a_call_in_a_kernel_go_forward_if_they_are_small) {
  using enum sporos::detail::ad::Method;
  using namespace sporos::detail::ad;
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 12}) == forward);
  BOOST_CHECK(choose_method({.on_gpu = true, .leaves = 13, .is_body = true}) == local);
  BOOST_CHECK(choose_method({.leaves = 12, .is_nested = true, .is_body = true}) == forward);
  BOOST_CHECK(choose_method({.leaves = 13, .is_body = true}) == limited);
  // A caller in forward mode lends its directions, unless the body's own are fewer.
  BOOST_CHECK(choose_body_mode(9, 12, any_tape) == BodyMode::forward);
  BOOST_CHECK(choose_body_mode(9, 1, any_tape) == BodyMode::as_caller);
  BOOST_CHECK(choose_body_mode(24, 0, any_tape) == BodyMode::swept);
}

BOOST_AUTO_TEST_CASE(only_subscripts_that_may_be_many_need_a_census) {
  using enum sporos::detail::ad::SumsGo;
  using sporos::detail::ad::choose_for_outside;
  BOOST_CHECK(choose_for_outside({.reads_weights = true}, 3, false) == on_tape);
  BOOST_CHECK(choose_for_outside({.has_bodies = true}, 1000, false) == by_iteration);
  BOOST_CHECK(choose_for_outside({true, false, true}, 64, true) == by_iteration);
  BOOST_CHECK(choose_for_outside({true, false, true}, 65, false) == by_census);
  BOOST_CHECK(choose_for_outside({true, true, false}, 0, false) == by_census);
  BOOST_CHECK(choose_for_outside({true, true, false}, 0, true) == on_tape);
  // Beside layers, weights are read on the tape.
  BOOST_CHECK(choose_for_outside({true, false, true, true}, 1000, true) == in_slots);
  BOOST_CHECK(choose_for_outside({true, true, false, true}, 0, false) == by_census);
}

BOOST_AUTO_TEST_CASE(a_pair_potential_goes_by_iteration_and_needs_no_tape) {
  auto const x = view_of<double**>("X", Numbers{0, 0, 0, 1, 0, 0}, 2, 3);
  auto const dx = view_of<double**>("dX", Numbers{}, 2, 3);
  auto const neighbors = view_of<int*>("neighbors", std::vector{1, 0}, 2);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 1, 2}, 3);
  SumReport launch;
  sporos::autodiff_sum(Exec{}, 2, LennardJones{}, each<3>(x, dx),
                       sporos::ragged<3>(x, dx, neighbors, offsets), report(launch));
  BOOST_CHECK(close(numbers_of(dx), {24, 0, 0, -24, 0, 0}));
  BOOST_TEST(ran(launch) == "by iteration, 0");
  BOOST_TEST(launch.league_size == 1);
  BOOST_TEST(launch.team_size == (on_host ? 1 : 128));
  std::ostringstream text;
  text << launch;
  BOOST_TEST(text.str().starts_with("strategy:        by iteration\n"));
  BOOST_TEST(text.str().ends_with("tape in memory:  0 nodes for the longest term\n"));
  launch.local_bytes = 20000;
  text << launch;
  BOOST_TEST(text.str().ends_with("put their branches into sporos::preaccumulate\n"));
}

BOOST_AUTO_TEST_CASE(an_element_that_is_a_polynomial_leaves_no_tape_in_memory) {
  auto const dx = view_of<double**>("dX", Numbers{}, 1, 2);
  SumReport launch;
  sporos::autodiff_sum(Exec{}, 1, Polynomial{},
                       sporos::gathered<9, 2>(view_of<double**>("X", Numbers{1, 2}, 1, 2), dx,
                                              view_of<int**>("cells", std::vector<int>{}, 1, 9)),
                       report(launch));
  BOOST_TEST(numbers_of(dx) == (Numbers{810, 1620}));
  BOOST_TEST(launch.strategy == (on_host ? "by iteration" : "local tape"));
  BOOST_TEST(launch.local_bytes == 0);
}

BOOST_AUTO_TEST_CASE(plain_loops_over_lists_take_a_tape) {
  SumReport launch;
  ThreeLists({0, 0, 1}).gradient(report(launch));
  BOOST_TEST(ran(launch) == "tape in memory, 4");
  BOOST_TEST(launch.taped_terms == 3);
}

BOOST_AUTO_TEST_CASE(a_term_that_outgrows_its_room_grows_the_tape_or_goes_forward) {
  SumReport launch;
  sporos::Workspace<Memory> const ws;
  Chains const chains({3, 1000, 5});
  chains.gradient(report(launch), sporos::tape_space(ws, 1000));
  BOOST_TEST(ran(launch) == "tape in memory, 1000");
  chains.gradient(report(launch), sporos::tape_space(ws, 4));
  BOOST_TEST(ran(launch) == (on_host ? "tape in memory, 1000" : "forward, 1000"));
  Chains({3, 5}).gradient(report(launch), sporos::tape<8>);
  BOOST_TEST(ran(launch) == (on_host ? "tape in memory, 5" : "local tape, 0"));
  chains.gradient(report(launch), sporos::tape<8>);
  BOOST_TEST(ran(launch) == (on_host ? "tape in memory, 1000" : "forward, 0"));
}

BOOST_AUTO_TEST_CASE(few_inputs_go_forward_on_a_cpu_but_not_for_second_derivatives) {
  SumReport launch;
  Chains const chains({3, 1000, 5});
  chains.gradient(report(launch));
  BOOST_TEST(ran(launch) == "forward, 0");
  chains.product(report(launch));
  BOOST_TEST(ran(launch) == (on_host ? "tape in memory, 1000" : "forward, 0"));
}

BOOST_AUTO_TEST_CASE(weights_that_are_read_one_by_one_take_a_tape) {
  auto const w = view_of<double*>("W", Numbers(3, 1), 3);
  auto const dw = view_of<double*>("dW", Numbers{}, 3);
  SumReport launch;
  sporos::autodiff_sum(Exec{}, 1, ProductOfWeights{}, sporos::shared(w, dw), report(launch));
  BOOST_TEST(ran(launch) == "tape in memory, 2");
}

BOOST_AUTO_TEST_CASE(a_hessian_reports_even_if_it_has_no_terms) {
  Chains const chains({3, 40, 5});
  sporos::Workspace<Memory> const ws;
  SumReport launch;
  auto const assemble = [&](int terms) {
    sporos::hessian_sum(Exec{}, sporos::diagonal(chains.dx), terms, Chain{},
                        sporos::gathered<2>(chains.x, chains.cells), each(chains.steps),
                        sporos::reproducible, sporos::tape_space(ws, 64), report(launch));
    return ran(launch);
  };
  BOOST_TEST(assemble(3) == "tape in memory, 40");
  BOOST_TEST(assemble(0) == "tape in memory, 0");
  BOOST_TEST(launch.league_size == 0);
}

BOOST_AUTO_TEST_SUITE_END()
