// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The loops that a Kokkos user writes by hand.

#include "harness/arrays.hpp"

#include <type_traits>
#include <utility>

namespace perf::indexing {

/// Neighbouring threads take neighbouring values in memory.
template <class Values, class Update>
struct ByElement {
  Values values;
  Update update;

  KOKKOS_FUNCTION void operator()(int p) const {
    constexpr int rank = Values::rank;
    auto const add = update.access();
    if constexpr (rank == 1) {
      add(values(p), p);
    } else {
      constexpr bool right = std::is_same_v<typename Values::array_layout, Kokkos::LayoutRight>;
      int const fastest = values.extent_int(right ? rank - 1 : 0);
      int const fast = p % fastest;
      int const slow = rank == 2 ? p / fastest : p / fastest / values.extent_int(1);
      int const first = right ? slow : fast;
      int const last = right ? fast : slow;
      if constexpr (rank == 2) {
        add(values(first, last), first, last);
      } else {
        int const middle = p / fastest % values.extent_int(1);
        add(values(first, middle, last), first, middle, last);
      }
    }
  }
};

/// A thread takes a whole row, which lets a CPU vectorise.
template <class Values, class Update>
struct ByRow {
  Values values;
  Update update;

  KOKKOS_FUNCTION void operator()(int k) const {
    auto const add = update.access();
    for (int c = 0; c < values.extent_int(1); ++c) add(values(k, c), k, c);
  }
};

/// Calls `update.access()(value, subscripts...)` for every value.
template <class Values, class Update>
void for_each_value(Values const& values, Update const& update) {
  if constexpr (on_host && Values::rank == 2 &&
                std::is_same_v<typename Values::array_layout, Kokkos::LayoutRight>)
    Kokkos::parallel_for("perf::by_row", Range(0, values.extent(0)),
                         ByRow<Values, Update>{values, update});
  else
    Kokkos::parallel_for("perf::by_element", Range(0, values.size()),
                         ByElement<Values, Update>{values, update});
}

template <class Selector>
struct AtomicUpdate {
  Selector selector;

  struct Access {
    Selector const* selector;

    template <class Value, class... Subscripts>
    KOKKOS_FUNCTION void operator()(Value value, Subscripts... subscripts) const {
      Kokkos::atomic_add(&(*selector)(subscripts...), value);
    }
  };

  [[nodiscard]] KOKKOS_FUNCTION Access access() const { return {&selector}; }
};

/// Through a ScatterView or a sporos::Accumulator.
template <class Sink, class Indices>
struct SinkUpdate {
  Sink sink;
  Indices indices;

  struct Access {
    decltype(std::declval<Sink const&>().access()) entries;
    Indices const* indices;

    template <class Value, class... Column>
    KOKKOS_FUNCTION void operator()(Value value, int k, Column... c) const {
      entries((*indices)(k), c...) += value;
    }
  };

  [[nodiscard]] KOKKOS_FUNCTION Access access() const { return {sink.access(), &indices}; }
};

template <class Target, class Indices>
void serial_loop(Target const& target, Indices const& indices, Target const& values) {
  for (int k = 0; k < indices.extent_int(0); ++k) {
    auto const i = indices(k);
    if constexpr (Target::rank == 1)
      target(i) += values(k);
    else
      for (int c = 0; c < values.extent_int(1); ++c) target(i, c) += values(k, c);
  }
}

} // namespace perf::indexing
