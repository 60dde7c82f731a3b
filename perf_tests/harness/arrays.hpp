// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Making and checking arrays on the device. perf_tests/peers/arrays.py draws the same numbers.

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace perf {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>;

template <class Data, class Layout = Kokkos::LayoutRight>
using Array = Kokkos::View<Data, Layout, Memory>;

inline constexpr bool on_host = std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>;

/// Sequences that do not overlap within their first 2^29 numbers.
enum class Stream : std::uint8_t { indices = 1, values = 2, old_values = 3 };

/// The multipliers are below 2^31, so that a peer can follow in signed 64-bit arithmetic.
KOKKOS_INLINE_FUNCTION std::uint32_t random_bits(Stream stream, int position) {
  auto x = static_cast<std::uint32_t>(position) + static_cast<std::uint32_t>(stream) * 0x9e3779b9U;
  x = (x ^ (x >> 16U)) * 0x21f0aaadU;
  x = (x ^ (x >> 15U)) * 0x735a2d97U;
  return x ^ (x >> 15U);
}

/// An odd integer from -255 to 255. The mean is 0, so partial sums of 2^28 of them stay far below
/// 2^24 and are exact in `float` whatever their order; and none is 0, so a lost term shows.
KOKKOS_INLINE_FUNCTION int random_value(Stream stream, int position) {
  return 2 * static_cast<int>(random_bits(stream, position) >> 24U) - 255;
}

/// A View of rank 1 to 3 and any layout, addressed by row-major position. It lets one kernel a
/// value type serve every shape.
template <class T>
struct Flat {
  T* data;
  int size;
  bool row_major;
  Kokkos::Array<int, 3> extent;
  Kokkos::Array<int, 3> stride;

  KOKKOS_FUNCTION T& operator[](int position) const {
    if (row_major) return data[position];
    int const row = position / extent[2];
    int const offset = row / extent[1] * stride[0] + row % extent[1] * stride[1] +
                       position % extent[2] * stride[2];
    return data[offset];
  }
};

template <class View>
Flat<typename View::value_type> flatten(View const& view) {
  constexpr bool row_major = std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>;
  Flat<typename View::value_type> flat{
      view.data(), static_cast<int>(view.size()), row_major, {{1, 1, 1}}, {{0, 0, 0}}};
  for (int axis = 0; axis < static_cast<int>(View::rank); ++axis) {
    flat.extent[axis] = view.extent_int(axis);
    flat.stride[axis] = static_cast<int>(view.stride(axis));
  }
  return flat;
}

template <class T>
void fill(Flat<T> const& array, Stream stream) {
  Kokkos::parallel_for(
      "perf::fill", Range(0, array.size), KOKKOS_LAMBDA(int p) {
        array[p] = static_cast<T>(static_cast<float>(random_value(stream, p)));
      });
}

/// How many entries differ from the integer `expected(position)`, rounded once to their type.
template <class T, class Expected>
std::int64_t count_wrong(Flat<T> const& array, Expected const& expected) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "perf::count_wrong", Range(0, array.size),
      KOKKOS_LAMBDA(int p, std::int64_t& count) {
        auto const rounded = static_cast<T>(static_cast<float>(expected(p)));
        if (static_cast<double>(array[p]) != static_cast<double>(rounded)) ++count;
      },
      wrong);
  return wrong;
}

/// A weighted sum of `size` integers, by which a peer checks its result against our reference.
template <class Entry>
std::int64_t checksum(int size, Entry const& entry) {
  std::int64_t sum = 0;
  Kokkos::parallel_reduce(
      "perf::checksum", Range(0, size),
      KOKKOS_LAMBDA(int p, std::int64_t& part) { part += std::int64_t{entry(p)} * (p % 1021 + 1); },
      sum);
  return sum;
}

/// Owns uninitialised arrays that start `offset` elements after an aligned address.
class Storage {
public:
  explicit Storage(int offset = 0) : offset_(offset) {}

  template <class View, class... Extents>
  View make(Extents... extents) {
    using T = typename View::value_type;
    auto const size = (std::size_t{1} * ... * extents) + offset_;
    buffers_.emplace_back(Kokkos::view_alloc(Kokkos::WithoutInitializing, "perf::storage"),
                          size * sizeof(T));
    return View(reinterpret_cast<T*>(buffers_.back().data()) + offset_, extents...);
  }

private:
  int offset_;
  std::vector<Array<char*>> buffers_;
};

} // namespace perf
