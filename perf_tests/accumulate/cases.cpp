// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "accumulate/cases.hpp"

#include "indexing/variants.hpp"

#include <sporos/ad.hpp>
#include <sporos/expr.hpp>

#include <string>

namespace perf::accumulate {
namespace {

using namespace perf::indexing;
using Column = RowsProblem<Array<float*>>;

/// At 1 its slope is the weight.
struct WeightedSquare {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 1> const& x, float weight) const {
    return weight * x[0] * x[0] / 2;
  }
};

Array<float*> ones_like(Array<float*> const& model) {
  Array<float*> ones("perf::ones", model.size());
  Kokkos::deep_copy(ones, 1.0F);
  return ones;
}

/// Calls `f` with a Workspace and `bounds::skip`, or with no option.
template <bool Tuned, class F>
void time_with_options(Case& run, Column& p, F const& f) {
  Workspace const workspace;
  if constexpr (Tuned) {
    time_sum(run, p, [&] { f(workspace, sporos::bounds::skip); });
  } else {
    time_sum(run, p, [&] { f(); });
  }
}

template <class P>
void default_scatter_add(Case& run, P& p) {
  time_sum(run, p, [&] { sporos::scatter_add(Exec(), p.target(), p.selector.indices, p.values); });
}

template <bool Tuned>
void fused(Case& run, Column& p) {
  time_with_options<Tuned>(run, p, [&](auto const&... options) {
    sporos::scatter_add(Exec(), p.target(), p.selector.indices, sporos::lazy(p.values) * 1.0F,
                        options...);
  });
}

template <bool Tuned>
void backward(Case& run, Column& p) {
  Array<float*> const x = ones_like(p.target());
  auto const source = sporos::lazy(x, p.target());
  Workspace const workspace;
  time_sum(run, p, [&] {
    if constexpr (Tuned) {
      sporos::backward(Exec(), sporos::take(source, p.selector.indices, sporos::bounds::skip),
                       p.values, workspace);
    } else {
      sporos::backward(Exec(), sporos::take(source, p.selector.indices), p.values);
    }
  });
}

template <bool Tuned>
void autodiff_sum(Case& run, Column& p) {
  Array<float*> const x = ones_like(p.target());
  Array<float> const total("perf::total");
  time_with_options<Tuned>(run, p, [&](auto const&... options) {
    sporos::autodiff_sum(Exec(), p.values.extent(0), WeightedSquare{},
                         sporos::gathered<1>(x, p.target(), p.selector.indices),
                         sporos::each(p.values), sporos::into(total), options...);
  });
}

template <class Data>
Family<RowsProblem<Array<Data>>> family_of(Suite& suite, std::string const& name) {
  Workload const w = find_workload(name, suite.scale());
  return {&suite, "accumulate/" + name, [w] { return make_rows<Array<Data>>(w); }};
}

} // namespace

void add_cases(Suite& suite) {
  for (auto const* name :
       {"uniform-large", "uniform-cached", "bins-256", "zipf", "one-target", "sorted"}) {
    auto const family = family_of<float*>(suite, name);
    family.add("scatter_add", scatter_add<Column>);
    family.add("scatter_add_default", default_scatter_add<Column>);
    family.add("fused", fused<true>);
    family.add("fused_default", fused<false>);
    family.add("backward", backward<true>);
    family.add("backward_default", backward<false>);
    family.add("autodiff_sum", autodiff_sum<true>);
    family.add("autodiff_sum_default", autodiff_sum<false>);
  }
  using Rows = RowsProblem<Array<float**>>;
  for (auto const* name : {"rows-uniform", "rows-zipf"}) {
    auto const family = family_of<float**>(suite, name);
    family.add("scatter_add", scatter_add<Rows>);
    family.add("scatter_add_default", default_scatter_add<Rows>);
  }
}

} // namespace perf::accumulate
