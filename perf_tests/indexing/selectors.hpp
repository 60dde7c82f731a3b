// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Problems whose selection is more than a list of rows. `Rows` says what a selector is.

#include "indexing/problem.hpp"

#include <sporos/indexing.hpp>

#include <utility>

namespace perf::indexing {

template <class Data>
using LeftArray = Array<Data, Kokkos::LayoutLeft>;

/// A(cells(e, corner), ...)
template <class Target>
struct Cells {
  Target target;
  LeftArray<int**> cells;

  [[nodiscard]] LeftArray<int**> const& selection() const { return cells; }

  template <class... Column>
  KOKKOS_FUNCTION double& operator()(int e, int corner, Column... c) const {
    return target(cells(e, corner), c...);
  }
};

template <class Target, class Values>
Problem<Cells<Target>, Values> make_cells(Workload const& w) {
  Reference reference(w);
  Storage storage;
  int const count = w.updates / 8;
  auto const cells = storage.make<LeftArray<int**>>(count, 8);
  copy_indices(flatten(cells), reference.indices());
  Target target;
  Values values;
  if constexpr (Target::rank == 1) {
    target = storage.make<Target>(w.targets);
    values = storage.make<Values>(count, 8);
  } else {
    target = storage.make<Target>(w.targets, w.width);
    values = storage.make<Values>(count, 8, w.width);
  }
  return {std::move(reference), std::move(storage), {target, cells}, values, bytes_of(cells)};
}

/// A(o, I(k), ...)
template <class Target>
struct SecondAxis {
  Target target;
  Array<int*> indices;

  [[nodiscard]] auto selection() const { return sporos::at(Kokkos::ALL, indices); }

  template <class... Column>
  KOKKOS_FUNCTION float& operator()(int o, int k, Column... c) const {
    return target(o, indices(k), c...);
  }
};

template <class Target>
Problem<SecondAxis<Target>, Target> make_second_axis(Workload const& w) {
  Reference reference(w);
  Storage storage;
  auto const indices = reference.indices();
  Target target;
  Target values;
  if constexpr (Target::rank == 2) {
    target = storage.make<Target>(w.outer, w.targets);
    values = storage.make<Target>(w.outer, w.updates);
  } else {
    target = storage.make<Target>(w.outer, w.targets, w.width);
    values = storage.make<Target>(w.outer, w.updates, w.width);
  }
  return {std::move(reference), std::move(storage), {target, indices}, values, bytes_of(indices)};
}

/// A(I(k), J(k))
struct Points {
  static constexpr int columns = 32;

  Array<float**> target;
  Array<int*> row;
  Array<int*> column;

  [[nodiscard]] auto selection() const { return sporos::points(row, column); }

  KOKKOS_FUNCTION float& operator()(int k) const { return target(row(k), column(k)); }
};

/// The number of targets must be a multiple of Points::columns.
inline Problem<Points, Array<float*>> make_points(Workload const& w) {
  Reference reference(w);
  Storage storage;
  auto const indices = reference.indices();
  auto const row = storage.make<Array<int*>>(w.updates);
  auto const column = storage.make<Array<int*>>(w.updates);
  Kokkos::parallel_for(
      "perf::split_indices", Range(0, w.updates), KOKKOS_LAMBDA(int k) {
        row(k) = indices(k) / Points::columns;
        column(k) = indices(k) % Points::columns;
      });
  auto const target = storage.make<Array<float**>>(w.targets / Points::columns, Points::columns);
  auto const values = storage.make<Array<float*>>(w.updates);
  return {
      std::move(reference), std::move(storage), {target, row, column}, values, 2 * bytes_of(row)};
}

/// A(o, I(o, k))
struct Along {
  Array<float**> target;
  Array<int**> indices;

  [[nodiscard]] auto selection() const { return sporos::along(1, indices); }

  KOKKOS_FUNCTION float& operator()(int o, int k) const { return target(o, indices(o, k)); }
};

inline Problem<Along, Array<float**>> make_along(Workload const& w) {
  Reference reference(w);
  Storage storage;
  Array<int**> const indices(reference.indices().data(), w.outer, w.updates);
  auto const target = storage.make<Array<float**>>(w.outer, w.targets);
  auto const values = storage.make<Array<float**>>(w.outer, w.updates);
  return {std::move(reference), std::move(storage), {target, indices}, values, bytes_of(indices)};
}

} // namespace perf::indexing
