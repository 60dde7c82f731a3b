// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/events.hpp"

#include <cstdint>

using namespace support;

namespace {

template <class Exec>
using Plan = sporos::Plan<typename Exec::memory_space>;

/// A plan reads only the extents of its array, and neither that nor the indices outlive this call.
template <class Exec, class... Options>
Plan<Exec> plan_of(Table const& indices, Size targets, Options const&... options) {
  return sporos::make_plan(Exec{}, Array<Exec, float>(filled({targets}, 0)).view(),
                           Array<Exec, int>(indices).view(), options...);
}

template <class Exec>
void rebuild(Plan<Exec>& plan, Table const& indices, Size targets) {
  plan.rebuild(Exec{}, Array<Exec, float>(filled({targets}, 0)).view(),
               Array<Exec, int>(indices).view());
}

template <class Exec>
Verdict stands_for(Plan<Exec> const& plan, Table const& indices, Size targets,
                   reference::Bounds bounds = reference::Bounds::skip) {
  Random random(1);
  Problem const p = make_forward_problem(random, reference::index({targets}, indices, bounds));
  Calls<Exec, float> const calls;
  Verdict sum = calls.scatter_add_is_right(p, plan);
  return sum ? calls.gather_is_right(p, plan) : sum;
}

/// Every call must throw `Error` for arrays of these extents, and write nothing.
template <class Error, class Exec>
void check_refused(Plan<Exec> const& plan, Size targets, Size count) {
  Exec const exec;
  Array<Exec, float> const a(filled({targets}, 1));
  Array<Exec, float> const v(filled({count}, 2));
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), plan, v.view()), Error);
  BOOST_CHECK_THROW(sporos::scatter(exec, a.view(), plan, v.view(), sporos::op::last), Error);
  BOOST_CHECK_THROW(sporos::gather(exec, v.view(), a.view(), plan), Error);
  BOOST_CHECK_THROW(sporos::gather_adjoint(exec, a.view(), plan, v.view(), sporos::overwrite),
                    Error);
  BOOST_CHECK_THROW(sporos::scatter_adjoint(exec, sporos::none, v.view(), sporos::none, plan,
                                            sporos::none, a.view(), sporos::op::sum),
                    Error);
  BOOST_CHECK(matches(a.table(), filled({targets}, 1)));
  BOOST_CHECK(matches(v.table(), filled({count}, 2)));
}

/// Each entry of a list as a row of `width` equal entries.
Table widened(Table const& column, Size width) {
  Table table{{column.shape[0], width}, {}};
  for (double const x : column.data) table.data.insert(table.data.end(), width, x);
  return table;
}

} // namespace

BOOST_AUTO_TEST_SUITE(plans)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_plan_of_an_index_view_serves_any_array_of_that_extent, Exec,
                              Devices) {
  Random random(1);
  Table const indices = random.indices(Pattern::zipf, 300, 50);
  auto const plan = plan_of<Exec>(indices, 50);
  BOOST_CHECK(plan.is_built());
  BOOST_CHECK(stands_for<Exec>(plan, indices, 50));

  Problem const p = make_problem(random, reference::index({50, 2, 3}, indices));
  Calls<Exec, double, 3> const cube{Layout::left, Layout::strided};
  for_each_rule([&](auto op, auto old) {
    BOOST_CHECK(cube.scatter_is_right(p, plan, op, old));
    BOOST_CHECK(cube.scatter_adjoint_is_right(p, plan, op, old, sporos::overwrite));
  });
  BOOST_CHECK(cube.gather_is_right(p, plan, sporos::bounds::check));
  BOOST_CHECK(cube.gather_adjoint_is_right(p, plan, sporos::bounds::skip));
  BOOST_CHECK((Calls<Exec, int, 3>{}.scatter_is_right(p, plan, sporos::op::min)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_unbuilt_plan_is_refused, Exec, Devices) {
  Plan<Exec> plan;
  BOOST_CHECK(!plan.is_built());
  BOOST_CHECK_EQUAL(plan.bytes(), 0U);
  check_refused<sporos::Error, Exec>(plan, 4, 3);
  check_refused<sporos::Error, Exec>(plan, 0, 0);
  BOOST_CHECK_THROW(rebuild<Exec>(plan, list({4}), 4), sporos::IndexError);
  BOOST_CHECK(!plan.is_built());
  rebuild<Exec>(plan, list({3, 0, 3}), 4);
  BOOST_CHECK(stands_for<Exec>(plan, list({3, 0, 3}), 4));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(arrays_of_another_shape_are_refused, Exec, Devices) {
  using sporos::ShapeError;
  Exec const exec;
  auto const plan = plan_of<Exec>(list({0, 2, 0}), 4);
  check_refused<ShapeError, Exec>(plan, 3, 3);
  check_refused<ShapeError, Exec>(plan, 5, 3);
  check_refused<ShapeError, Exec>(plan, 4, 2);

  Array<Exec, int> const i(list({0, 2, 0}));
  Array<Exec, float> const v(filled({3}, 1));
  Array<Exec, float, 2> const a(filled({4, 3}, 0));
  Array<Exec, float, 2> const transposed(filled({3, 4}, 0));
  auto const points = sporos::make_plan(exec, a.view(), sporos::points(i.view(), i.view()));
  BOOST_CHECK_THROW(sporos::scatter_add(exec, a.view(), plan, v.view()), ShapeError);
  BOOST_CHECK_THROW(sporos::scatter_add(exec, transposed.view(), points, v.view()), ShapeError);
  check_refused<ShapeError, Exec>(points, 4, 3);
  check_refused<ShapeError, Exec>(points, 12, 3);
  BOOST_CHECK(matches(a.table(), filled({4, 3}, 0)));
  BOOST_CHECK(matches(transposed.table(), filled({3, 4}, 0)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(changing_the_indices_afterwards_changes_nothing, Exec, Devices) {
  for (Pattern const pattern : {Pattern::uniform, Pattern::sorted}) {
    Table const indices = Random(2).indices(pattern, 500, 60);
    Array<Exec, int> const i(indices);
    auto const plan =
        sporos::make_plan(Exec{}, Array<Exec, float>(filled({60}, 0)).view(), i.view());
    sporos::scatter_add(Exec{}, i.view(), Kokkos::ALL, 1000);
    BOOST_CHECK(stands_for<Exec>(plan, indices, 60));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_indices_may_be_on_the_host, Exec, Devices) {
  Random random(3);
  Table const indices = random.with_strays(random.indices(Pattern::runs, 700, 90), 90);
  Array<Exec, float> const a(filled({90}, 0));
  for (Layout const layout : {Layout::right, Layout::strided}) {
    Array<Host, std::int64_t> const i(indices, layout);
    BOOST_CHECK_THROW((void)sporos::make_plan(Exec{}, a.view(), i.view()), sporos::IndexError);
    for_each_lenient_bounds([&](auto option, reference::Bounds rule) {
      BOOST_CHECK(stands_for<Exec>(sporos::make_plan(Exec{}, a.view(), i.view(), option), indices,
                                   90, rule));
    });
  }

  Table const x = random.integers({30}, 0, 3);
  Table const y = random.integers({30}, 0, 4);
  Problem const p = make_problem(random, reference::at({4, 5}, {{x, y}}));
  auto const plan = sporos::make_plan(
      Exec{}, Array<Exec, float, 2>(p.target).view(),
      sporos::points(Array<Host, int>(x, Layout::strided).view(), Array<Exec, int>(y).view()));
  BOOST_CHECK((Calls<Exec, float, 2, 1>{}.scatter_add_is_right(p, plan)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(rebuild_takes_new_indices_and_leaves_copies_alone, Exec, Devices) {
  Random random(4);
  Table const first = random.indices(Pattern::uniform, 200, 30);
  auto plan = plan_of<Exec>(first, 30);
  auto const copy = plan;
  for (Size const count : {200, 9000, 0, 17, 9000})
    for (Pattern const pattern : {Pattern::sorted, Pattern::zipf}) {
      Size const targets = random.between(1, 300);
      Table const indices = random.indices(pattern, count, targets);
      rebuild<Exec>(plan, indices, targets);
      BOOST_CHECK(stands_for<Exec>(plan, indices, targets));
    }
  BOOST_CHECK(stands_for<Exec>(copy, first, 30));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_failed_rebuild_leaves_the_old_plan_usable, Exec, Devices) {
  Table const indices = list({3, 0, 3, 1});
  auto plan = plan_of<Exec>(indices, 4);
  BOOST_CHECK_THROW(rebuild<Exec>(plan, list({0, 1, 2, 9}), 6), sporos::IndexError);
  BOOST_CHECK(stands_for<Exec>(plan, indices, 4));
  Array<Exec, int> const i(indices);
  Array<Exec, int> const j(list({0}));
  BOOST_CHECK_THROW(plan.rebuild(Exec{}, Array<Exec, float, 2>(filled({4, 4}, 0)).view(),
                                 sporos::points(i.view(), j.view())),
                    sporos::ShapeError);
  BOOST_CHECK(stands_for<Exec>(plan, indices, 4));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(copying_and_a_warm_rebuild_allocate_nothing, Exec, Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  Array<Exec, float> const a(filled({500}, 0));
  Array<Exec, int> const i(Random(5).indices(Pattern::uniform, 4000, 500));
  Array<Exec, int> const j(Random(6).indices(Pattern::uniform, 4000, 500));
  auto plan = sporos::make_plan(Exec{}, a.view(), i.view(), ws);
  Events const events = events_of([&] { plan.rebuild(Exec{}, a.view(), j.view(), ws); });
  BOOST_CHECK_MESSAGE(events.allocations.empty(), events.costs());
  Plan<Exec> copy;
  BOOST_CHECK_EQUAL(events_of([&] { copy = plan; }).costs(), "");
  BOOST_CHECK(stands_for<Exec>(copy, j.table(), 500));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_plan_keeps_at_most_8_bytes_an_index_and_8_a_target, Exec, Devices) {
  for (Shape const& size : {Shape{1000, 1000}, Shape{70000, 1}, Shape{70000, 256},
                            Shape{70000, 70000}, Shape{10, 70000}})
    for (Pattern const pattern : patterns) {
      BOOST_TEST_INFO_SCOPE(describe(pattern) << ", indices and targets " << describe(size));
      Table const indices = Random(7).indices(pattern, size[0], size[1]);
      Plan<Exec> plan;
      sporos::release_temporaries();
      Events const events = events_of([&] {
        plan = plan_of<Exec>(indices, size[1]);
        sporos::release_temporaries();
      });
      BOOST_CHECK_LE(static_cast<Size>(plan.bytes()), 8 * size[0] + 8 * size[1]);
      BOOST_CHECK_EQUAL(static_cast<Size>(plan.bytes()), events.bytes_kept);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_bits_depend_on_no_layout_width_or_strategy, Exec, Devices) {
  Random random(8);
  Table const indices = random.indices(Pattern::zipf, 5000, 100);
  Table const old = random.rough({100}, 24, -3, 3);
  Table const values = random.rough({5000}, 24, -8, 8);
  auto const plan = plan_of<Exec>(indices, 100);
  Calls<Exec, float> const calls;
  Table const sums = calls.scatter_add(old, plan, values);
  BOOST_CHECK(
      matches(sums, reference::scatter(old, reference::index({100}, indices), values), 1e-2));
  BOOST_CHECK(identical(calls.gather_adjoint(old, plan, values), sums));
  for_each_strategy([&](auto strategy) {
    BOOST_CHECK(identical(calls.scatter_add(old, plan, values, strategy), sums));
  });
  for (Size const width : {1, 3, 4, 32})
    for (Layout const layout : {Layout::right, Layout::left, Layout::strided, Layout::unaligned})
      BOOST_CHECK(identical(Calls<Exec, float, 2>{layout, layout}.scatter_add(
                                widened(old, width), plan, widened(values, width)),
                            widened(sums, width)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_bits_of_a_target_depend_on_its_own_terms_alone, Exec, Devices) {
  Random random(9);
  Calls<Exec, float> const calls;
  for (Size const count : {5, 32, 33, 255, 256, 257, 1025, 9000}) {
    Table const terms = random.rough({count}, 24, -8, 8);
    Table const alone = calls.scatter_add(list({1}), plan_of<Exec>(filled({count}, 0), 1), terms);

    // The same terms in the same order go to target 7, among those of other targets.
    Table indices = list({});
    Table values = list({});
    for (double const term : terms.data) {
      for (Size others = random.between(0, 3); others > 0; --others) {
        indices.data.push_back(static_cast<double>(2 * random.between(0, 9)));
        values.data.push_back(1e6);
      }
      indices.data.push_back(7);
      values.data.push_back(term);
    }
    Table const among = calls.scatter_add(filled({20}, 1), plan_of<Exec>(list(indices.data), 20),
                                          list(values.data));
    BOOST_CHECK_EQUAL(among.data[7], alone.data[0]);
  }
}

BOOST_AUTO_TEST_SUITE_END()
