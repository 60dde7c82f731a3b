// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// `table(indices(k)) += values(k)`, written as each of the calls that add.
#pragma once

#include "support/array.hpp"

#include <sporos/sparse/hessian.hpp>

#include <boost/test/unit_test.hpp>

namespace adding {

using support::Device;

template <class T>
using Line = Kokkos::View<T*, Device::memory_space>;

struct Updates {
  Line<int> indices;
  Line<float> values;
};

/// At 1, its slope and its curvature are the value.
struct HalfSquare {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 1> const& x, float value) const {
    return value * x[0] * x[0] / 2;
  }

  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list, float value) const {
    return value * list[0];
  }
};

struct Position {
  KOKKOS_FUNCTION int operator()(int k) const { return k; }
};

struct PickedWeight {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(Weights const& w, int index, float value) const {
    return value * w(index);
  }
};

template <class Accumulator>
void add_in_own_kernel(Accumulator const& accumulator, Updates const& updates) {
  Kokkos::parallel_for(
      "add", Kokkos::RangePolicy<Device>(0, updates.indices.size()),
      KOKKOS_LAMBDA(int k) { accumulator.access()(updates.indices(k)) += updates.values(k); });
  accumulator.contribute(Device{});
}

/// Calls `check(table)` after each call has added the updates to a table of zeros.
template <class T, class Check, class... Options>
void through_every_call(Updates const& updates, int entries, Check const& check,
                        Options const&... options) {
  using namespace sporos;
  Device const exec;
  auto const& indices = updates.indices;
  auto const& values = updates.values;
  auto const terms = static_cast<Index>(indices.size());
  Line<T> const table("table", entries);
  Line<float> const ones("ones", entries);
  Kokkos::deep_copy(ones, 1);
  auto const done = [&](char const* call) {
    BOOST_TEST_CONTEXT(call) {
      check(table);
    }
    Kokkos::deep_copy(table, 0);
  };

  scatter_add(exec, table, indices, values, options...);
  done("scatter_add");
  scatter_add(exec, table, indices, lazy(values) * 1, options...);
  done("scatter_add of an expression");
  backward(exec, take(lazy(ones, table), indices), values, options...);
  done("backward through take");
  add_in_own_kernel(Accumulator(exec, table, options...), updates);
  done("Accumulator");
  deposit(exec, table, cast<float>(indices), values, Sampler{Filter::nearest}, options...);
  done("deposit");
  autodiff_sum(exec, terms, HalfSquare{}, gathered<1>(ones, table, indices), each(values),
               options...);
  done("autodiff_sum of gathered");
  autodiff_sum(exec, terms, PickedWeight{}, shared(ones, table), each(indices), each(values),
               options...);
  done("autodiff_sum of shared");
  Line<int> const offsets("offsets", terms + 1);
  assign(exec, offsets, generate({terms + 1}, Position{}));
  autodiff_sum(exec, terms, HalfSquare{}, ragged(ones, table, indices, offsets), each(values),
               options...);
  done("autodiff_sum of ragged");
  hessian_sum(exec, diagonal(table), terms, HalfSquare{}, gathered<1>(ones, indices), each(values),
              options...);
  done("hessian_sum");
}

} // namespace adding
