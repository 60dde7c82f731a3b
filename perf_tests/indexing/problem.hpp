// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/arrays.hpp"
#include "indexing/workloads.hpp"

#include <cstdint>
#include <utility>

namespace perf::indexing {

/// Indices along axis 0. A selector gives Sporos's `selection()`, and says the same thing to a
/// plain loop: given the subscripts of a value, it returns that value's entry of the target.
template <class Target, class Indices>
struct Rows {
  Target target;
  Indices indices;

  [[nodiscard]] Indices const& selection() const { return indices; }

  template <class... Column>
  KOKKOS_FUNCTION typename Target::value_type& operator()(int k, Column... c) const {
    return target(indices(k), c...);
  }
};

/// A workload's arrays, in the types and layouts that a user would hand to Sporos.
template <class Selector, class Values>
struct Problem {
  Reference reference;
  Storage storage;
  Selector selector;
  Values values;
  double index_bytes;

  [[nodiscard]] auto const& target() const { return selector.target; }

  void restore_target() const { fill(flatten(target()), Stream::old_values); }

  void restore() const {
    restore_target();
    fill(flatten(values), Stream::values);
  }

  std::int64_t wrong_targets(Reduction reduction) {
    return count_wrong(flatten(target()), Stored{reference.result(reduction)});
  }

  [[nodiscard]] std::int64_t wrong_gathered(bool added_to_values) const {
    return count_wrong(flatten(values), Gathered{reference.target_of(), added_to_values});
  }

  /// The bytes that must move, with so many passes over the values and over the target.
  [[nodiscard]] double bytes(int value_passes, int target_passes) const {
    auto const elements = value_passes * values.size() + target_passes * target().size();
    return index_bytes + static_cast<double>(elements * sizeof(typename Values::value_type));
  }
};

template <class Index>
void copy_indices(Flat<Index> const& to, Array<int*> const& from) {
  Kokkos::parallel_for(
      "perf::copy_indices", Range(0, to.size), KOKKOS_LAMBDA(int k) { to[k] = from(k); });
}

template <class View>
double bytes_of(View const& view) {
  return static_cast<double>(view.size() * sizeof(typename View::value_type));
}

template <class Target, class Index = int>
using RowsProblem = Problem<Rows<Target, Array<Index*>>, Target>;

/// A(I(k)) or A(I(k), c). Every array starts `offset` elements after an aligned address.
template <class Target, class Index = int>
RowsProblem<Target, Index> make_rows(Workload const& w, int offset = 0) {
  Reference reference(w);
  Storage storage(offset);
  auto const indices = storage.make<Array<Index*>>(w.updates);
  copy_indices(flatten(indices), reference.indices());
  Target target;
  Target values;
  if constexpr (Target::rank == 1) {
    target = storage.make<Target>(w.targets);
    values = storage.make<Target>(w.updates);
  } else {
    target = storage.make<Target>(w.targets, w.width);
    values = storage.make<Target>(w.updates, w.width);
  }
  return {std::move(reference), std::move(storage), {target, indices}, values, bytes_of(indices)};
}

} // namespace perf::indexing
