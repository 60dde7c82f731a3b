// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "indexing/cases.hpp"

#include "indexing/variants.hpp"

#include <Kokkos_ScatterView.hpp>

#include <algorithm>
#include <string>
#include <type_traits>

namespace perf::indexing {
namespace {

template <class P, class Sink>
void add_through(P const& p, Sink const& sink) {
  for_each_value(p.values, SinkUpdate<Sink, Array<int*>>{sink, p.selector.indices});
}

template <class P, class... Options>
void accumulator(Case& run, P& p) {
  Exec const exec;
  sporos::Accumulator sink(exec, p.target(), Options{}...);
  time_sum(run, p, [&] {
    add_through(p, sink);
    sink.contribute(exec);
  });
}

template <class P>
void plain_scatter_view(Case& run, P& p) {
  using Data = typename decltype(p.values)::data_type;
  Exec const exec;
  Kokkos::Experimental::ScatterView<Data, Kokkos::LayoutRight, Exec> sink(exec, p.target());
  time_sum(run, p, [&] {
    sink.reset_except(exec, p.target());
    add_through(p, sink);
    sink.contribute_into(exec, p.target());
  });
}

template <class P>
void serial(Case& run, P& p) {
  Exec().fence("perf::serial");
  time_sum(run, p, [&] { serial_loop(p.target(), p.selector.indices, p.values); });
}

/// The case that tells the peers which inputs to make.
template <class P>
void described_scatter_add(Case& run, P& p) {
  run.label = p.reference.description();
  scatter_add(run, p);
}

template <class Data>
Family<RowsProblem<Array<Data>>> rows(Suite& suite, std::string const& prefix, Workload const& w) {
  return {&suite, prefix, [w] { return make_rows<Array<Data>>(w); }};
}

template <class P>
void add_strategies(Family<P> const& family) {
  family.add("strategy_atomic", scatter_add<P, decltype(sporos::strategy::atomic)>);
  family.add("strategy_cached", scatter_add<P, decltype(sporos::strategy::cached)>);
  family.add("strategy_duplicated", scatter_add<P, decltype(sporos::strategy::duplicated)>);
  family.add("strategy_sorted", scatter_add<P, decltype(sporos::strategy::sorted)>);
  family.add("plain_atomic", plain_atomic<P>);
}

template <class P>
void add_table_row(Family<P> const& family) {
  family.add("scatter_add", described_scatter_add<P>);
  family.add("checked", checked<P>);
  family.add("min", extremum<P, decltype(sporos::op::min), Reduction::min>);
  family.add("max", extremum<P, decltype(sporos::op::max), Reduction::max>);
  family.add("gather", gather<P>);
  family.add("adjoint", adjoint<P>);
  family.add("plan", planned<P>);
  family.add("make_plan", build_plan<P, false>);
  family.add("rebuild", build_plan<P, true>);
  family.add("reproducible", scatter_add<P, decltype(sporos::reproducible)>);
  family.add("accumulator", accumulator<P>);
  add_strategies(family);
  family.add("plain_scatter_view", plain_scatter_view<P>);
  if constexpr (on_host) {
    family.add("accumulator_duplicated",
               accumulator<P, std::decay_t<decltype(sporos::strategy::duplicated)>>);
    family.add("serial_loop", serial<P>);
  }
}

template <class P>
void add_sweep_point(Family<P> const& family) {
  family.add("scatter_add", scatter_add<P>);
  add_strategies(family);
}

template <class P>
void add_growth_point(Family<P> const& family) {
  family.add("scatter_add", scatter_add<P>);
  family.add("reproducible", scatter_add<P, decltype(sporos::reproducible)>);
  family.add("strategy_sorted", scatter_add<P, decltype(sporos::strategy::sorted)>);
  family.add("plan", planned<P>);
  family.add("rebuild", build_plan<P, true>);
}

void add_growth_cases(Suite& suite) {
  for (auto const* name : {"uniform-large", "zipf", "sorted", "rows-uniform"})
    for (int const factor : {1, 10}) {
      auto w = find_workload(name, suite.scale());
      w.updates = std::max(w.updates / 4, 1) * factor;
      auto const prefix = "sweep/growth/" + w.name + "/x" + std::to_string(factor);
      if (w.width == 1)
        add_growth_point(rows<float*>(suite, prefix, w));
      else
        add_growth_point(rows<float**>(suite, prefix, w));
    }
}

} // namespace

void add_table_cases(Suite& suite) {
  for (auto const& w : workloads(suite.scale())) {
    auto const prefix = "indexing/" + w.name;
    if (w.in_double && w.width == 1)
      add_table_row(rows<double*>(suite, prefix, w));
    else if (w.in_double)
      add_table_row(rows<double**>(suite, prefix, w));
    else if (w.width == 1)
      add_table_row(rows<float*>(suite, prefix, w));
    else
      add_table_row(rows<float**>(suite, prefix, w));
  }
}

void add_sweep_cases(Suite& suite) {
  int const values = (1 << 26) / suite.scale();
  int const largest_target = (1 << 29) / suite.scale(); // 2 GiB, and as much for the reference
  for (int const width : {1, 2, 3, 5, 16, 127, 128, 1000})
    for (int targets = 1; targets <= largest_target / width; targets *= 4) {
      Workload const w{"sweep", Pattern::uniform, std::max(values / width, 1), targets, width};
      auto const prefix =
          "sweep/width-" + std::to_string(width) + "/targets-" + std::to_string(targets);
      if (width == 1)
        add_sweep_point(rows<float*>(suite, prefix, w));
      else
        add_sweep_point(rows<float**>(suite, prefix, w));
    }
  add_growth_cases(suite);
}

} // namespace perf::indexing
