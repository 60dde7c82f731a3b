// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The ways to run a problem. Each restores the inputs, makes one checked call, and times that call.

#include "harness/harness.hpp"
#include "indexing/loops.hpp"
#include "indexing/problem.hpp"

#include <sporos/indexing.hpp>

#include <functional>
#include <string>

namespace perf::indexing {

using Workspace = sporos::Workspace<Memory>;

/// The variants of one problem, which is made when the first of them runs.
template <class P>
struct Family {
  Suite* suite;
  std::string prefix;
  std::function<P()> make;

  void add(std::string const& variant, void (*body)(Case&, P&)) const {
    suite->add(prefix + "/" + variant, [prefix = prefix, make = make, body](Case& run) {
      P& problem = run.cache().get(prefix, make);
      problem.restore();
      body(run, problem);
    });
  }
};

template <class P>
void time_sum(Case& run, P& p, Case::Call const& call) {
  call();
  run.check(p.wrong_targets(Reduction::sum));
  run.time(p.bytes(1, 2), call);
}

template <class P, class Selection, class... Options>
void time_scatter_add(Case& run, P& p, Selection const& where, Options const&... options) {
  Exec const exec;
  Workspace const workspace;
  time_sum(run, p,
           [&] { sporos::scatter_add(exec, p.target(), where, p.values, workspace, options...); });
  run.report("workspace_bytes", static_cast<double>(workspace.bytes()));
}

template <class P, class... Options>
void scatter_add(Case& run, P& p) {
  time_scatter_add(run, p, p.selector.selection(), sporos::bounds::skip, Options{}...);
}

template <class P>
void checked(Case& run, P& p) {
  time_scatter_add(run, p, p.selector.selection());
}

template <class P>
void planned(Case& run, P& p) {
  auto const plan =
      sporos::make_plan(Exec(), p.target(), p.selector.selection(), sporos::bounds::skip);
  time_scatter_add(run, p, plan);
  run.report("plan_bytes", static_cast<double>(plan.bytes()));
}

/// With `reuse`, the plan is rebuilt in its own storage; without, each call allocates a new one.
template <class P, bool reuse>
void build_plan(Case& run, P& p) {
  Exec const exec;
  Workspace const workspace;
  auto const where = p.selector.selection();
  auto plan = sporos::make_plan(exec, p.target(), where, sporos::bounds::skip, workspace);
  auto const call = [&] {
    if (reuse)
      plan.rebuild(exec, p.target(), where, sporos::bounds::skip, workspace);
    else
      plan = sporos::make_plan(exec, p.target(), where, sporos::bounds::skip, workspace);
  };
  call();
  run.report("workspace_bytes", static_cast<double>(workspace.bytes()));
  run.report("plan_bytes", static_cast<double>(plan.bytes()));
  sporos::scatter_add(exec, p.target(), plan, p.values);
  run.check(p.wrong_targets(Reduction::sum));
  run.time(2 * p.index_bytes, call);
}

/// A second min or max of the same values would change nothing, so the target is restored.
template <class P, class Op, Reduction reduction>
void extremum(Case& run, P& p) {
  Exec const exec;
  Workspace const workspace;
  auto const call = [&] {
    sporos::scatter(exec, p.target(), p.selector.selection(), p.values, Op{}, sporos::bounds::skip,
                    workspace);
  };
  call();
  run.check(p.wrong_targets(reduction));
  run.time(p.bytes(1, 2), call, [&] { p.restore_target(); });
}

template <class P>
void gather(Case& run, P& p) {
  Exec const exec;
  Workspace const workspace;
  auto const call = [&] {
    sporos::gather(exec, p.values, p.target(), p.selector.selection(), sporos::bounds::skip,
                   workspace);
  };
  call();
  run.check(p.wrong_gathered(false));
  run.time(p.bytes(1, 1), call);
}

/// The gradient of the sum by its values: the target stands for dy, and the values for dv.
template <class P>
void adjoint(Case& run, P& p) {
  Exec const exec;
  Workspace const workspace;
  auto const call = [&] {
    sporos::scatter_adjoint(exec, sporos::none, p.values, sporos::none, p.selector.selection(),
                            sporos::none, p.target(), sporos::op::sum, sporos::bounds::skip,
                            workspace);
  };
  call();
  run.check(p.wrong_gathered(true));
  run.time(p.bytes(2, 1), call);
}

template <class P>
void plain_atomic(Case& run, P& p) {
  time_sum(run, p,
           [&] { for_each_value(p.values, AtomicUpdate<decltype(p.selector)>{p.selector}); });
}

} // namespace perf::indexing
