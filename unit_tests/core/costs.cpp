// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/events.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

using namespace support;

namespace {

/// The arrays of every call, for `count` rows of values over `targets` rows.
template <class Exec, class T>
struct Arrays {
  Arrays(Size count, Size targets, Size width)
      : i(Random(1).indices(Pattern::zipf, count, targets)), a(filled({targets, width}, 1)),
        da(filled({targets, width}, 0)), v(filled({count, width}, 1)),
        dv(filled({count, width}, 0)) {}

  Array<Exec, int> i;
  Array<Exec, T, 2> a, da, v, dv;
};

Shape const sizes[] = {{1000, 10, 1}, {70001, 50000, 1}, {3000, 500, 8}};

template <class Exec, class T, class Where, class... Options>
void check_warm_sums_are_free(Arrays<Exec, T> const& x, Where const& where,
                              Options const&... options) {
  Exec const exec;
  BOOST_CHECK_EQUAL(
      warm_costs([&] { sporos::scatter_add(exec, x.a.view(), where, x.v.view(), options...); }),
      "");
  BOOST_CHECK_EQUAL(warm_costs([&] {
                      sporos::gather_adjoint(exec, x.da.view(), where, x.v.view(),
                                             sporos::overwrite, options...);
                    }),
                    "");
}

template <class Exec, class T, class Where, class... Options>
void check_warm_calls_are_free(Arrays<Exec, T> const& x, Where const& where,
                               Options const&... options) {
  Exec const exec;
  check_warm_sums_are_free(x, where, options...);
  BOOST_CHECK_EQUAL(
      warm_costs([&] { sporos::gather(exec, x.dv.view(), x.a.view(), where, options...); }), "");
  for_each_op([&](auto op) {
    BOOST_CHECK_EQUAL(
        warm_costs([&] {
          sporos::scatter(exec, x.a.view(), where, x.v.view(), op, sporos::exclude_old, options...);
          sporos::scatter_adjoint(exec, x.da.view(), x.dv.view(), x.a.view(), where, x.v.view(),
                                  x.a.view(), op, sporos::exclude_old, options...);
        }),
        "");
  });
}

/// Kokkos labels the work that it does on our behalf itself.
Verdict labelled(Events const& events, std::string const& function) {
  std::string const prefix = "sporos::" + function + "::";
  auto const ours = [&](std::string const& label) {
    return label.starts_with(prefix) && label.size() > prefix.size();
  };
  std::string faults;
  if (std::none_of(events.kernels.begin(), events.kernels.end(), ours))
    faults = "no kernel is labelled " + prefix + "; ";
  for (auto const& label : events.kernels)
    if (!ours(label) && !label.starts_with("Kokkos::")) faults += "kernel \"" + label + "\"; ";
  for (auto const& label : events.allocations)
    if (label.find("sporos::") == std::string::npos && !label.starts_with("Kokkos::"))
      faults += "allocation \"" + label + "\"; ";
  Verdict verdict(faults.empty());
  verdict.message() << faults;
  return verdict;
}

} // namespace

BOOST_AUTO_TEST_SUITE(costs)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_warm_workspace_neither_allocates_nor_fences, Exec, Devices) {
  for (Shape const& size : sizes) {
    BOOST_TEST_INFO_SCOPE("updates, targets, width: " << describe(size));
    sporos::Workspace<typename Exec::memory_space> const ws;
    Arrays<Exec, float> const x(size[0], size[1], size[2]);
    Arrays<Exec, Half> const half(size[0], size[1], size[2]);
    check_warm_calls_are_free(x, x.i.view(), sporos::bounds::skip, ws);
    check_warm_sums_are_free(half, x.i.view(), sporos::bounds::skip, ws);
    check_warm_sums_are_free(x, x.i.view(), ws, sporos::reproducible, sporos::bounds::wrap);
    for_each_strategy([&](auto strategy) {
      check_warm_sums_are_free(x, x.i.view(), strategy, ws, sporos::bounds::clamp);
    });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_warm_plan_neither_allocates_nor_fences, Exec, Devices) {
  for (Shape const& size : sizes) {
    BOOST_TEST_INFO_SCOPE("updates, targets, width: " << describe(size));
    sporos::Workspace<typename Exec::memory_space> const ws;
    Arrays<Exec, float> const x(size[0], size[1], size[2]);
    auto const plan = sporos::make_plan(Exec{}, x.a.view(), x.i.view());
    check_warm_calls_are_free(x, plan, ws);
    check_warm_sums_are_free(x, plan, ws, sporos::reproducible);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_planned_sum_of_up_to_256_terms_needs_no_workspace, Exec, Devices) {
  for (Shape const& size : {Shape{256, 10, 1}, Shape{70001, 50000, 1}, Shape{3000, 500, 8}}) {
    BOOST_TEST_INFO_SCOPE("updates, targets, width: " << describe(size));
    Arrays<Exec, float> const x(size[0], size[1], size[2]);
    Pattern const pattern = size[0] == 256 ? Pattern::one_target : Pattern::uniform;
    Array<Exec, int> const i(Random(1).indices(pattern, size[0], size[1]));
    check_warm_sums_are_free(x, sporos::make_plan(Exec{}, x.a.view(), i.view()));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_index_check_fences_and_allocates_nothing_when_warm, Exec,
                              Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  Arrays<Exec, float> const x(1000, 10, 1);
  auto const call = [&] { sporos::scatter_add(Exec{}, x.a.view(), x.i.view(), x.v.view(), ws); };
  call();
  Events const events = events_of(call);
  BOOST_CHECK_MESSAGE(events.allocations.empty() && !events.fences.empty(), events.costs());
  for (auto const& label : events.fences)
    BOOST_CHECK_MESSAGE(label.find("Global") == std::string::npos, label);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_workspace_only_grows_and_its_copies_share_it, Exec, Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  std::vector const copies(1, ws);
  Arrays<Exec, float> const large(50000, 20000, 1);
  Arrays<Exec, float> const small(100, 10, 1);
  auto const call = [](auto const& x, auto const& workspace) {
    sporos::scatter_add(Exec{}, x.a.view(), x.i.view(), x.v.view(), workspace, sporos::reproducible,
                        sporos::bounds::wrap);
  };
  BOOST_CHECK_EQUAL(ws.bytes(), 0U);
  BOOST_CHECK(!events_of([&] { call(large, ws); }).allocations.empty());
  auto const bytes = ws.bytes();
  BOOST_CHECK_GT(bytes, 0U);
  BOOST_CHECK_EQUAL(copies[0].bytes(), bytes);
  call(small, ws);
  BOOST_CHECK_GE(ws.bytes(), bytes);
  BOOST_CHECK_EQUAL(events_of([&] { call(large, copies[0]); }).costs(), "");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(what_a_workspace_held_before_changes_no_result, Exec, Devices) {
  sporos::Workspace<typename Exec::memory_space> const ws;
  Calls<Exec, float, 2> const calls;
  Random random(2);
  for (Size const count : {3000, 40, 700}) {
    Table const indices = random.indices(Pattern::uniform, count, count / 2);
    Array<Exec, int> const i(indices);
    Problem const p = make_problem(random, reference::index({count / 2, 3}, indices));
    for_each_op([&](auto op) {
      BOOST_CHECK(calls.scatter_is_right(p, i.view(), op, sporos::exclude_old, ws));
      BOOST_CHECK(calls.scatter_adjoint_is_right(p, i.view(), op, sporos::exclude_old, ws));
    });
    BOOST_CHECK(calls.scatter_add_is_right(p, i.view(), sporos::reproducible, ws));
    BOOST_CHECK(calls.scatter_add_is_right(
        p, sporos::make_plan(Exec{}, Array<Exec, float, 2>(p.target).view(), i.view(), ws), ws));
    for_each_strategy(
        [&](auto strategy) { BOOST_CHECK(calls.scatter_add_is_right(p, i.view(), strategy, ws)); });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(labels_name_the_function_that_was_called, Exec, Devices) {
  Exec const exec;
  Arrays<Exec, float> const x(5000, 300, 2);
  auto const i = x.i.view();
  auto const a = x.a.view();
  auto const v = x.v.view();
  sporos::Plan<typename Exec::memory_space> plan;
  BOOST_CHECK(labelled(events_of([&] { plan = sporos::make_plan(exec, a, i); }), "make_plan"));
  BOOST_CHECK(labelled(events_of([&] {
                         for_each_strategy([&](auto s) { sporos::scatter_add(exec, a, i, v, s); });
                         sporos::scatter_add(exec, a, i, v, sporos::reproducible);
                         sporos::scatter_add(exec, a, plan, v);
                       }),
                       "scatter_add"));
  BOOST_CHECK(labelled(events_of([&] { sporos::gather(exec, v, a, i); }), "gather"));
  BOOST_CHECK(labelled(events_of([&] { sporos::gather_adjoint(exec, a, i, v, sporos::overwrite); }),
                       "gather_adjoint"));
  for_each_op([&](auto op) {
    BOOST_CHECK(labelled(
        events_of([&] { sporos::scatter(exec, a, i, v, op, sporos::exclude_old); }), "scatter"));
    BOOST_CHECK(labelled(events_of([&] {
                           sporos::scatter_adjoint(exec, x.da.view(), x.dv.view(), a, i, v, a, op,
                                                   sporos::exclude_old);
                         }),
                         "scatter_adjoint"));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(work_is_queued_in_order_on_the_instance_given, Exec, Devices) {
  Exec const exec = Kokkos::Experimental::partition_space(Exec{}, std::vector<int>{1})[0];
  sporos::Workspace<typename Exec::memory_space> const ws;
  Arrays<Exec, double> const x(100000, 3000, 1);
  auto const places = reference::index({3000, 1}, x.i.table());
  auto const skip = sporos::bounds::skip;

  // Each call reads what the one before it wrote.
  Events const events = events_of([&] {
    auto const plan = sporos::make_plan(exec, x.a.view(), x.i.view());
    sporos::gather(exec, x.dv.view(), x.a.view(), x.i.view());
    for_each_strategy([&](auto strategy) {
      sporos::gather_adjoint(exec, x.da.view(), x.i.view(), x.dv.view(), strategy, skip, ws);
    });
    sporos::gather(exec, x.v.view(), x.da.view(), plan, ws);
    sporos::scatter_add(exec, x.a.view(), plan, x.v.view(), ws);
    sporos::scatter_add(exec, x.a.view(), x.i.view(), x.v.view(), sporos::reproducible, skip, ws);
    exec.fence();
  });

  Table const counts = reference::scatter(filled({3000, 1}, 0), places, filled(places.shape, 5));
  Table const v = reference::gather(counts, places);
  BOOST_CHECK(matches(x.a.table(), reference::scatter(filled({3000, 1}, 1), places, plus(v, v))));
  for (std::size_t k = 0; k < events.kernels.size(); ++k)
    BOOST_CHECK_MESSAGE(events.kernel_devices[k] == Kokkos::Tools::Experimental::device_id(exec),
                        events.kernels[k] << " ran on another instance");
}

BOOST_AUTO_TEST_SUITE_END()
