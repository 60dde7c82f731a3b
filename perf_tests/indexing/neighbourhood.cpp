// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Small changes to the rows of the main table, none of which should change the time a byte much.

#include "indexing/cases.hpp"
#include "indexing/selectors.hpp"
#include "indexing/variants.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace perf::indexing {
namespace {

using Half = Kokkos::Experimental::half_t;

Workload unchanged(Workload w) {
  return w;
}

Workload odd_sizes(Workload w) {
  w.updates += 3;
  w.targets += 1;
  if (w.width > 1) w.width -= 1;
  return w;
}

/// The same numbers of values and targets, as 16 problems side by side.
Workload split_in_16(Workload w) {
  w.outer = 16;
  w.updates = std::max(w.updates / w.outer, 1);
  w.targets = std::max(w.targets / w.outer, 1);
  return w;
}

Workload split_with_own_indices(Workload w) {
  w.along = true;
  return split_in_16(std::move(w));
}

Workload split_rows_in_4(Workload w) {
  w.outer = 4;
  w.width /= w.outer;
  return w;
}

Workload whole_columns(Workload w) {
  w.targets = std::max(w.targets / Points::columns, 1) * Points::columns;
  return w;
}

template <class Target, class Index = int, int offset = 0>
RowsProblem<Target, Index> rows(Workload const& w) {
  return make_rows<Target, Index>(w, offset);
}

template <class P>
void add(Suite& suite, std::string const& change, std::initializer_list<char const*> names,
         P (*make)(Workload const&), Workload (*resize)(Workload) = unchanged) {
  for (auto const* name : names) {
    auto const w = resize(find_workload(name, suite.scale()));
    Family<P> const family{&suite, "neighbourhood/" + w.name + "/" + change,
                           [w, make] { return make(w); }};
    family.add("scatter_add", scatter_add<P>);
    family.add("gather", gather<P>);
    family.add("plan", planned<P>);
    // A 16-bit atomic takes a lock and rounds every partial sum, so it cannot pass the check.
    if constexpr (sizeof(typename decltype(P::values)::value_type) > 2)
      family.add("plain_atomic", plain_atomic<P>);
  }
}

} // namespace

void add_neighbourhood_cases(Suite& suite) {
  add(suite, "odd", {"uniform-large", "bins-256", "sorted"}, rows<Array<float*>>, odd_sizes);
  add(suite, "odd", {"rows-uniform"}, rows<Array<float**>>, odd_sizes);
  add(suite, "unaligned", {"uniform-large", "bins-256", "sorted"}, rows<Array<float*>, int, 1>);
  add(suite, "unaligned", {"rows-uniform"}, rows<Array<float**>, int, 1>);
  add(suite, "int64", {"uniform-large", "bins-256", "zipf", "sorted"},
      rows<Array<float*>, std::int64_t>);
  add(suite, "double", {"uniform-large", "bins-256", "zipf", "sorted"}, rows<Array<double*>>);
  add(suite, "double", {"rows-uniform"}, rows<Array<double**>>);
  add(suite, "half", {"uniform-cached", "sorted"}, rows<Array<Half*>>);
  add(suite, "half", {"rows-uniform"}, rows<Array<Half**>>);
  add(suite, "left", {"rows-uniform", "rows-zipf"}, rows<LeftArray<float**>>);
  add(suite, "left", {"hex-mesh-xyz"}, rows<LeftArray<double**>>);
  add(suite, "cells-left", {"hex-mesh"}, make_cells<LeftArray<double*>, LeftArray<double**>>);
  add(suite, "cells-left", {"hex-mesh-xyz"}, make_cells<LeftArray<double**>, LeftArray<double***>>);
  add(suite, "axis-before", {"uniform-cached", "sorted"}, make_second_axis<Array<float**>>,
      split_in_16);
  add(suite, "axes-around", {"rows-uniform"}, make_second_axis<Array<float***>>, split_rows_in_4);
  add(suite, "points", {"uniform-cached", "sorted"}, make_points, whole_columns);
  add(suite, "along", {"uniform-cached", "zipf"}, make_along, split_with_own_indices);
}

} // namespace perf::indexing
