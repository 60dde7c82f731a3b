// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The inputs of the expression benchmarks, and their results by plain loops. All are small
// integers, so every order of a sum gives the same. perf_tests/peers/expr/workload.py draws the
// same numbers.

#include "harness/arrays.hpp"
#include "harness/harness.hpp"

#include <array>
#include <cstdint>
#include <string>

namespace perf::expr {

/// How a case differs from its workload.
enum class Change : std::uint8_t { none, left, unaligned, odd };

/// From -8 to 7.
KOKKOS_INLINE_FUNCTION int small_value(Stream stream, int position) {
  return static_cast<int>(random_bits(stream, position) >> 28U) - 8;
}

template <class T>
void fill_small(Flat<T> const& array, Stream stream) {
  Kokkos::parallel_for(
      "perf::fill", Range(0, array.size),
      KOKKOS_LAMBDA(int p) { array[p] = static_cast<T>(small_value(stream, p)); });
}

/// Makes arrays whose layout is no part of their type, as it is none of the kernels'.
class Arrays {
public:
  explicit Arrays(Change change)
      : storage_(change == Change::unaligned ? 1 : 0), is_left_(change == Change::left) {}

  template <class Data, class... Extents>
  Array<Data, Kokkos::LayoutStride> make(Stream stream, Extents... extents) {
    using View = Array<Data, Kokkos::LayoutStride>;
    std::array<int, sizeof...(Extents)> const extent{extents...};
    auto order = extent;
    for (int r = 0, rank = sizeof...(Extents); r < rank; ++r)
      order[r] = is_left_ ? r : rank - 1 - r;
    View const view(
        storage_.make<Array<typename View::value_type*>>((1 * ... * extents)).data(),
        Kokkos::LayoutStride::order_dimensions(order.size(), order.data(), extent.data()));
    fill_small(flatten(view), stream);
    return view;
  }

private:
  Storage storage_;
  bool is_left_;
};

enum class Formula : std::uint8_t { term, polynomial, square, transposed, product, product_plus };

/// An entry of a result, by its row-major position. A is `values`, B `old_values` and C `indices`.
struct Expected {
  Formula formula;
  int rows = 1;
  int inner = 1;
  int columns = 1;

  KOKKOS_FUNCTION int operator()(int p) const {
    int const a = small_value(Stream::values, p);
    int const b = small_value(Stream::old_values, p);
    switch (formula) {
    case Formula::term: return (4 * a * a) + b;
    case Formula::polynomial: return (4 * a * a * b) + a;
    case Formula::square: return 4 * a * a;
    case Formula::transposed:
      return small_value(Stream::values, (p % columns * rows) + (p / columns));
    default: break;
    }
    int total = formula == Formula::product_plus ? small_value(Stream::indices, p) : 0;
    int const row = p / columns;
    for (int k = 0; k < inner; ++k) {
      total +=
          small_value(Stream::values, (row * inner) + k) *
          small_value(Stream::old_values, (((row / rows * inner) + k) * columns) + (p % columns));
    }
    return total;
  }
};

/// The same from an array.
struct Tabulated {
  Array<int*> entries;

  KOKKOS_FUNCTION int operator()(int p) const { return entries(p); }
};

/// The sums of `terms` over all positions with equal `position / below % count`.
inline Tabulated sums_of(Expected const& terms, int size, int below, int count) {
  Array<int*> const sums("perf::sums", count);
  Kokkos::parallel_for(
      "perf::sums", Range(0, size),
      KOKKOS_LAMBDA(int p) { Kokkos::atomic_add(&sums(p / below % count), terms(p)); });
  return {sums};
}

inline std::int64_t total_of(Expected const& terms, int size) {
  std::int64_t total = 0;
  Kokkos::parallel_reduce(
      "perf::total", Range(0, size), KOKKOS_LAMBDA(int p, std::int64_t& part) { part += terms(p); },
      total);
  return total;
}

/// Edges between uniformly drawn nodes.
struct Graph {
  Array<int*> from;
  Array<int*> to;
};

inline Graph make_graph(int nodes, int edges) {
  Graph const graph{Array<int*>("from", edges), Array<int*>("to", edges)};
  Kokkos::parallel_for(
      "perf::edges", Range(0, edges), KOKKOS_LAMBDA(int e) {
        graph.to(e) = static_cast<int>(random_bits(Stream::indices, e) % nodes);
        graph.from(e) = static_cast<int>(random_bits(Stream::indices, edges + e) % nodes);
      });
  return graph;
}

/// `indices + scatter_add(to, values[from] * old_values)`
inline Tabulated messages_of(Graph const& graph, int nodes, int width) {
  Array<int*> const sums("perf::sums", std::size_t{1} * nodes * width);
  fill_small(flatten(sums), Stream::indices);
  Kokkos::parallel_for(
      "perf::messages", Range(0, graph.to.extent_int(0) * width), KOKKOS_LAMBDA(int p) {
        int const e = p / width;
        Kokkos::atomic_add(&sums((graph.to(e) * width) + (p % width)),
                           small_value(Stream::values, (graph.from(e) * width) + (p % width)) *
                               small_value(Stream::old_values, e));
      });
  return {sums};
}

/// What a peer needs to make the same inputs and check its result.
inline std::string description(std::string const& name, char const* kind, std::array<int, 3> shape,
                               std::int64_t checksum) {
  return R"({"case": ")" + name + R"(", "kind": ")" + kind + R"(", "shape": [)" +
         std::to_string(shape[0]) + ", " + std::to_string(shape[1]) + ", " +
         std::to_string(shape[2]) + R"(], "checksum": )" + std::to_string(checksum) + "}";
}

} // namespace perf::expr
