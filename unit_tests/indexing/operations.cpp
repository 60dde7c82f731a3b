// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

using namespace support;
namespace op = sporos::op;

namespace {

/// The terms of one target. It lies between two that no index hits.
template <class Exec, class T>
struct OneTarget {
  template <class... Options>
  static Table forward(double old, Table const& terms, Options const&... options) {
    Array<Exec, int> const i(filled(terms.shape, 1));
    Table const a =
        Calls<Exec, T>{}.scatter(list({-0.0, old, not_a_number}), i.view(), terms, options...);
    BOOST_CHECK(identical(list({a.data[0], a.data[2]}), list({-0.0, not_a_number})));
    return number(a.data[1]);
  }

  /// The gradient of the old value, then those of the terms.
  template <class... Options>
  static Table backward(double old, Table const& terms, double dy, Options const&... options) {
    Array<Exec, int> const i(filled(terms.shape, 0));
    auto gradients =
        Calls<Exec, T>{}.scatter_adjoint(0, list({old}), i.view(), terms, list({dy}), options...);
    for (double const dv : gradients.values.data) gradients.target.data.push_back(dv);
    return list(gradients.target.data);
  }
};

template <class Exec, class T>
void check_special_values() {
  using One = OneTarget<Exec, T>;
  Table const nan = number(not_a_number);
  for_each_strategy([&](auto s) {
    BOOST_CHECK(identical(One::forward(-9, list({-8, -0.0, -2}), op::max, s), number(-0.0)));
    BOOST_CHECK(identical(One::forward(-0.0, list({-0.0, 0.0, -0.0}), op::max, s), number(0.0)));
    BOOST_CHECK(identical(One::forward(0.0, list({0.0, -0.0, 0.0}), op::min, s), number(-0.0)));
    BOOST_CHECK(identical(One::forward(-0.0, list({0.0}), op::min, s), number(-0.0)));
    BOOST_CHECK(matches(One::forward(0, list({1, infinity}), op::sum, s), number(infinity)));
    BOOST_CHECK(matches(One::forward(0, list({-infinity, infinity}), op::sum, s), nan));
    BOOST_CHECK(matches(One::forward(-infinity, list({-infinity}), op::max, s), number(-infinity)));
    for (double const x : {not_a_number, -not_a_number})
      for (Table const& terms : {list({x, infinity, -infinity}), list({1, x, 2}), list({1, x})}) {
        BOOST_CHECK(matches(One::forward(0, terms, op::max, s), nan));
        BOOST_CHECK(matches(One::forward(0, terms, op::min, s), nan));
      }
    BOOST_CHECK(matches(One::forward(not_a_number, list({1, 2}), op::max, s), nan));
    BOOST_CHECK(matches(One::forward(not_a_number, list({1, 2}), op::min, s), nan));
  });
  for_each_op([&](auto op) {
    for (double const x : {3.0, infinity, -infinity})
      BOOST_CHECK(
          matches(One::forward(not_a_number, list({x}), op, sporos::exclude_old), number(x)));
  });
}

/// Repeats, a target that nothing hits, and two indices outside.
template <class Exec>
struct Sample {
  Table indices = list({2, 0, 2, 5, 3, 2, -1, 0});
  Array<Exec, int> i{indices};
  reference::Places places = reference::index({5, 2}, indices);
};

} // namespace

BOOST_AUTO_TEST_SUITE(operations)

BOOST_AUTO_TEST_CASE_TEMPLATE(each_op_gives_the_result_worked_by_hand, Exec, Devices) {
  Calls<Exec, double> const calls;
  Array<Exec, int> const i(list({0, 2, 0}));
  auto const result = [&](auto... options) {
    return calls.scatter(list({9, 7, 1, 5}), i.view(), list({4, 3, 2}), options...);
  };
  BOOST_CHECK(matches(result(op::sum), list({15, 7, 4, 5})));
  BOOST_CHECK(matches(result(op::prod), list({72, 7, 3, 5})));
  BOOST_CHECK(matches(result(op::min), list({2, 7, 1, 5})));
  BOOST_CHECK(matches(result(op::max), list({9, 7, 3, 5})));
  BOOST_CHECK(matches(result(op::last), list({2, 7, 3, 5})));
  BOOST_CHECK(matches(result(op::mean, sporos::include_old), list({5, 7, 2, 5})));
  BOOST_CHECK(matches(result(op::mean, sporos::exclude_old), list({3, 7, 3, 5})));
  BOOST_CHECK(matches(result(op::max, sporos::exclude_old), list({4, 7, 3, 5})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_strategy_computes_every_op, Exec, Devices) {
  Random random(1);
  for (Size const width : {1, 3})
    for (Pattern const pattern : {Pattern::zipf, Pattern::sorted}) {
      Table const indices = random.with_strays(random.indices(pattern, 1500, 400), 400);
      Array<Exec, int> const i(indices);
      Problem p = make_problem(random, reference::index({400, width}, indices));
      // Without zeros, so that the long products say something.
      std::replace(p.values.data.begin(), p.values.data.end(), 0.0, 0.5);
      Calls<Exec, double, 2> const calls{any_layout(random), any_layout(random)};
      for_each_strategy([&](auto strategy) {
        for_each_rule([&](auto op, auto old) {
          BOOST_CHECK(calls.scatter_is_right(p, i.view(), op, old, strategy, sporos::bounds::skip));
        });
        BOOST_CHECK(calls.gather_adjoint_is_right(p, i.view(), strategy, sporos::bounds::skip));
        BOOST_CHECK(
            calls.scatter_adjoint_is_right(p, i.view(), op::max, strategy, sporos::bounds::skip));
      });
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(any_layouts_may_meet_in_one_call, Exec, Devices) {
  Random random(2);
  Table const indices = random.integers({6, 5}, 0, 8);
  Problem const p = make_forward_problem(random, reference::index({9, 8}, indices));
  for (Layout const target : layouts)
    for (Layout const values : layouts) {
      Array<Exec, int, 2> const i(indices, any_layout(random));
      Calls<Exec, float, 2, 3> const calls{target, values};
      for_each_strategy(
          [&](auto strategy) { BOOST_CHECK(calls.scatter_add_is_right(p, i.view(), strategy)); });
      BOOST_CHECK(calls.scatter_is_right(p, i.view(), op::last));
      BOOST_CHECK(calls.gather_is_right(p, i.view()));
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_number_or_a_rank_0_view_is_broadcast, Exec, Devices) {
  Sample<Exec> const s;
  Table const before = Random(3).integers(s.places.target, -3, 3);
  Table const twos = filled(s.places.shape, 2);
  Array<Exec, float, 0> const two(number(2));
  auto const skip = sporos::bounds::skip;
  auto const check = [&](reference::Rule rule, auto const& where, auto const& value,
                         auto... options) {
    Array<Exec, double, 2> const a(before);
    sporos::scatter(Exec{}, a.view(), where, value, skip, options...);
    BOOST_CHECK(matches(a.table(), reference::scatter(before, s.places, twos, rule), 1e-15));
  };
  auto const plan =
      sporos::make_plan(Exec{}, Array<Exec, double, 2>(before).view(), s.i.view(), skip);
  for_each_op([&](auto op) {
    check(rule_of<decltype(op)>(), s.i.view(), 2, op, sporos::include_old);
    check(rule_of<decltype(op)>(), plan, two.view(), op, sporos::include_old);
  });
  for_each_strategy([&](auto strategy) { check({}, s.i.view(), 2.0, op::sum, strategy); });
  check({}, s.i.view(), two.view(), op::sum);
  check({}, s.i.view(), 2.0, op::sum, sporos::reproducible);
  check({}, plan, 2.0F, op::sum);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(signed_zeros_infinities_and_nan_follow_one_rule, Exec, Devices) {
  check_special_values<Exec, float>();
  check_special_values<Exec, double>();
  check_special_values<Exec, Half>();
}

BOOST_AUTO_TEST_CASE_TEMPLATE(last_follows_row_major_order_in_any_layout, Exec, Devices) {
  for (Layout const layout : layouts) {
    Array<Exec, int, 2> const i({{2, 2}, {1, 0, 0, 1}}, layout);
    Calls<Exec, float, 1, 2> const calls{layout, layout};
    BOOST_CHECK(matches(calls.scatter(list({0, 0}), i.view(), {{2, 2}, {1, 2, 3, 4}}, op::last),
                        list({3, 4})));
  }
}

BOOST_AUTO_TEST_CASE(one_value_may_be_an_element_of_the_target) {
  Kokkos::DefaultHostExecutionSpace const exec;
  std::array indices{0, 1};
  std::array target{5.0, 7.0};
  Kokkos::View<int*, Kokkos::HostSpace> const i(indices.data(), 2);
  Kokkos::View<double*, Kokkos::HostSpace> const a(target.data(), 2);
  sporos::scatter(exec, a, i, a(0), op::sum, sporos::exclude_old);
  BOOST_CHECK((target == std::array{5.0, 5.0}));
}

BOOST_AUTO_TEST_CASE(copies_leave_the_targets_that_nothing_hits_alone) {
  using Complex = Kokkos::complex<double>;
  Kokkos::DefaultHostExecutionSpace const exec;
  std::vector<int> indices(1 << 18, 0);
  indices.back() = 2;
  std::array target{Complex(1), Complex(infinity, 2), Complex(3)};
  sporos::scatter(exec, Kokkos::View<Complex*, Kokkos::HostSpace>(target.data(), 3),
                  Kokkos::View<int*, Kokkos::HostSpace>(indices.data(), indices.size()), 1.0,
                  op::prod, sporos::strategy::duplicated);
  BOOST_CHECK((target == std::array{Complex(1), Complex(infinity, 2), Complex(3)}));
}

BOOST_AUTO_TEST_CASE(a_long_integer_is_rounded_to_float_once) {
  std::int64_t source = (std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1;
  float result = 0;
  sporos::gather(Kokkos::DefaultHostExecutionSpace(),
                 Kokkos::View<float*, Kokkos::HostSpace>(&result, 1),
                 Kokkos::View<std::int64_t*, Kokkos::HostSpace>(&source, 1), Kokkos::ALL);
  BOOST_CHECK_EQUAL(result, 0x1.000002p60F);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(adjoints)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_gradient_of_a_gather_counts_every_repeat, Exec, Devices) {
  Calls<Exec, double> const calls;
  Array<Exec, int> const i(list({0, 2, 0}));
  Table const ones = list({1, 1, 1});
  BOOST_CHECK(matches(calls.gather_adjoint(filled({4}, 0), i.view(), ones), list({2, 0, 1, 0})));
  BOOST_CHECK(matches(calls.gather_adjoint(filled({4}, 5), i.view(), ones), list({7, 5, 6, 5})));
  BOOST_CHECK(
      matches(calls.gather_adjoint(filled({4}, not_a_number), i.view(), ones, sporos::overwrite),
              list({2, 0, 1, 0})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(gather_adjoint_is_the_adjoint_of_gather, Exec, Devices) {
  Sample<Exec> const s;
  Random random(1);
  Problem const p = make_problem(random, s.places);
  Calls<Exec, double, 2> const calls{Layout::left, Layout::strided};
  for_each_lenient_bounds([&](auto bounds, reference::Bounds) {
    BOOST_CHECK(is_adjoint(
        [&](Table const& a) { return calls.gather(p.values, a, s.i.view(), bounds); }, p.target,
        p.values, calls.gather_adjoint(p.target, s.i.view(), p.values, bounds, sporos::overwrite)));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(scatter_adjoint_is_the_adjoint_of_scatter, Exec, Devices) {
  Sample<Exec> const s;
  Random random(2);
  Table const dy = random.integers(s.places.target, 1, 5);

  // No two entries are equal, so that min and max are smooth.
  Table a{s.places.target, random.permutation(10).data};
  Table v{s.places.shape, random.permutation(16).data};
  for (double& x : a.data) x = x / 4 - 1.0625;
  for (double& x : v.data) x = x / 4 - 2;

  Calls<Exec, double, 2> const calls;
  auto const skip = sporos::bounds::skip;
  for_each_rule([&](auto op, auto old) {
    auto const forward = [&](Table const& target, Table const& values) {
      return calls.scatter(target, s.i.view(), values, op, old, sporos::strategy::automatic, skip);
    };
    auto const gradients = calls.scatter_adjoint(0, a, s.i.view(), v, dy, op, old, skip);
    BOOST_CHECK(is_adjoint([&](Table const& x) { return forward(x, v); }, a, dy, gradients.target));
    BOOST_CHECK(is_adjoint([&](Table const& x) { return forward(a, x); }, v, dy, gradients.values));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(gradients_are_added_or_overwritten_in_any_layout, Exec, Devices) {
  Random random(3);
  auto const skip = sporos::bounds::skip;
  for (Layout const layout : layouts) {
    Table const indices = random.with_strays(random.indices(Pattern::uniform, 90, 40), 40);
    Array<Exec, int> const i(indices);
    Problem const p = make_problem(random, reference::index({40, 3}, indices));
    Calls<Exec, double, 2> const calls{layout, any_layout(random)};
    for_each_rule([&](auto op, auto old) {
      BOOST_CHECK(calls.scatter_adjoint_is_right(p, i.view(), op, old, skip));
      BOOST_CHECK(calls.scatter_adjoint_is_right(p, i.view(), op, old, skip, sporos::overwrite));
    });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(none_stands_for_what_is_not_wanted_or_needed, Exec, Devices) {
  using Grid = Array<Exec, double, 2>;
  using sporos::none;
  Sample<Exec> const s;
  Random random(4);
  Problem const p = make_problem(random, s.places);
  Grid const a(p.target);
  Grid const v(p.values);
  Grid const dy(p.incoming);
  auto const check = [&](auto const& before, auto const& values, auto op) {
    auto const expected = reference::scatter_adjoint(p.target, p.places, p.values, p.incoming,
                                                     rule_of<decltype(op)>());
    Grid const da(filled(p.target.shape, 0));
    Grid const dv(filled(p.values.shape, 0));
    sporos::scatter_adjoint(Exec{}, da.view(), none, before, s.i.view(), values, dy.view(), op,
                            sporos::include_old, sporos::bounds::skip);
    sporos::scatter_adjoint(Exec{}, none, dv.view(), before, s.i.view(), values, dy.view(), op,
                            sporos::include_old, sporos::bounds::skip);
    BOOST_CHECK(matches(da.table(), expected.target, 1e-15));
    BOOST_CHECK(matches(dv.table(), expected.values, 1e-15));
  };
  for_each_op([&](auto op) { check(a.view(), v.view(), op); });
  check(none, none, op::sum);
  check(none, none, op::mean);
  check(none, none, op::last);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_target_gradient_may_be_the_incoming_one, Exec, Devices) {
  using Grid = Array<Exec, double, 2>;
  Sample<Exec> const s;
  Random random(5);
  Problem const p = make_problem(random, s.places);
  Grid const a(p.target);
  Grid const v(p.values);
  auto const check = [&](Table const& start, auto... options) {
    auto const expected = reference::scatter_adjoint(p.target, p.places, p.values, p.incoming,
                                                     rule_of<decltype(options)...>());
    Grid const dy(p.incoming);
    Grid const dv(filled(p.values.shape, 0));
    sporos::scatter_adjoint(Exec{}, dy.view(), dv.view(), a.view(), s.i.view(), v.view(), dy.view(),
                            options...);
    BOOST_CHECK(matches(dy.table(), plus(start, expected.target), 1e-15));
    BOOST_CHECK(matches(dv.table(), expected.values, 1e-15));
  };
  for_each_rule([&](auto op, auto old) {
    check(p.incoming, op, old, sporos::bounds::skip);
    check(filled(p.target.shape, 0), op, old, sporos::bounds::skip, sporos::overwrite);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_gradient_of_prod_is_right_at_zeros, Exec, Devices) {
  using One = OneTarget<Exec, float>;
  BOOST_CHECK(matches(One::backward(1, list({3, 0, 5}), 1, op::prod), list({0, 0, 15, 0})));
  BOOST_CHECK(matches(One::backward(1, list({3, 0, 0}), 1, op::prod), list({0, 0, 0, 0})));
  BOOST_CHECK(matches(One::backward(0, list({3, 2, 5}), 2, op::prod), list({60, 0, 0, 0})));
  BOOST_CHECK(matches(One::backward(0, list({3, 0, 5}), 1, op::prod, sporos::exclude_old),
                      list({0, 0, 15, 0})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_gradient_of_prod_needs_only_itself_in_range, Exec, Devices) {
  using One = OneTarget<Exec, double>;
  for (double const x : {1e-200, -1e200, 0x1p-1074, 0x1p1023}) {
    BOOST_CHECK(matches(One::backward(x, list({x}), 1, op::prod), list({x, x})));
  }
  BOOST_CHECK(matches(One::backward(0x1p-700, list({0x1p-700, 3}), 0x1p1000, op::prod),
                      list({0x3p300, 0x3p300, 0x1p-400})));
  BOOST_CHECK(matches(One::backward(2, list({not_a_number, 3}), 1, op::prod),
                      list({not_a_number, 6, not_a_number})));

  // Every way to multiply these leaves the range on the way, even without their exponents.
  std::vector<double> terms(4000, 1.5);
  terms.insert(terms.end(), 4000, 1 / 1.5);
  std::vector<double> expected{1};
  for (double const term : terms) expected.push_back(1 / term);
  for_each_strategy([&](auto s) {
    BOOST_CHECK(matches(One::backward(1, list(terms), 1, op::prod, s), list(expected), 1e-11));
  });

  // Powers of two that cancel, in a seeded order.
  Table const exponents = Random(7).integers({300}, -1000, 1000);
  terms.clear();
  expected = {1};
  for (int const sign : {1, -1}) {
    for (double const exponent : exponents.data) {
      terms.push_back(std::exp2(sign * exponent));
      expected.push_back(std::exp2(-sign * exponent));
    }
  }
  BOOST_CHECK(matches(One::backward(1, list(terms), 1, op::prod), list(expected)));

  Array<Exec, int> const i(list({0}));
  Table const tiny{{1, 2}, {0x3p-700, 0x4p-700}};
  auto const complex = Calls<Exec, Kokkos::complex<double>>{}.scatter_adjoint(
      0, tiny, i.view(), tiny, Table{{1, 2}, {0x1p700, 0}}, op::prod);
  BOOST_CHECK(matches(complex.values, Table{{1, 2}, {3, -4}}, 1e-14));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(ties_share_the_gradient_equally, Exec, Devices) {
  using One = OneTarget<Exec, float>;
  double const nan = not_a_number;
  BOOST_CHECK(matches(One::backward(0, list({7, 1, 7}), 6, op::max), list({0, 3, 0, 3})));
  BOOST_CHECK(matches(One::backward(7, list({7, 1, 7}), 6, op::max), list({2, 2, 0, 2})));
  BOOST_CHECK(matches(One::backward(7, list({7, 1, 7}), 6, op::max, sporos::exclude_old),
                      list({0, 3, 0, 3})));
  BOOST_CHECK(matches(One::backward(-1, list({-0.0, 0.0}), 6, op::max), list({0, 3, 3})));
  BOOST_CHECK(matches(One::backward(0.0, list({-0.0, 0.0}), 6, op::min), list({2, 2, 2})));
  BOOST_CHECK(matches(One::backward(9, list({nan, 1, -nan}), 6, op::max), list({0, 3, 0, 3})));
  BOOST_CHECK(matches(One::backward(nan, list({nan, 1}), 6, op::min), list({3, 3, 0})));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(what_is_left_out_is_not_multiplied_by_zero, Exec, Devices) {
  using One = OneTarget<Exec, float>;
  for (double const dy : {infinity, not_a_number}) {
    BOOST_CHECK(matches(One::backward(0, list({1, 2}), dy, op::last), list({0, 0, dy})));
    BOOST_CHECK(matches(One::backward(0, list({2, 1}), dy, op::max), list({0, dy, 0})));
    BOOST_CHECK(matches(One::backward(0, list({2, 1}), dy, op::sum, sporos::exclude_old),
                        list({0, dy, dy})));

    Calls<Exec, float> const calls;
    Array<Exec, int> const i(list({5, 0}));
    auto const skip = sporos::bounds::skip;
    BOOST_CHECK(matches(calls.gather_adjoint(list({1}), i.view(), list({dy, 2}), skip), list({3})));
    BOOST_CHECK(matches(calls.gather(list({dy, dy}), list({dy}), i.view(), skip), list({0, dy})));
    auto const gradients = calls.scatter_adjoint(dy, list({2}), i.view(), list({dy, 3}), list({1}),
                                                 op::prod, skip, sporos::overwrite);
    BOOST_CHECK(matches(gradients.target, list({3})));
    BOOST_CHECK(matches(gradients.values, list({0, 2})));
  }
}

BOOST_AUTO_TEST_SUITE_END()
