// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Small Views with known values, for the tests of expressions.
#pragma once

#include "expr/reference.hpp"
#include "support/array.hpp"

#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

namespace expr_tests {

using support::contents;
using support::Device;
using support::make_view;

using Values = std::vector<double>;
using Line = Kokkos::View<double*, Device::memory_space>;
using Grid = Kokkos::View<double**, Kokkos::LayoutRight, Device::memory_space>;
using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Device::memory_space>;
using Whole = Kokkos::View<int*, Device::memory_space>;

template <class View, class... Extents>
View with_values(std::string const& label, Values const& values, Extents... extents) {
  View view(label, extents...);
  support::copy_bytes<Device::memory_space, Kokkos::HostSpace>(view.data(), values.data(),
                                                               view.size() * sizeof(double));
  return view;
}

/// Holds 1, 2, 3, ...
inline Grid counting(std::string const& label, int rows, int columns) {
  Values values(std::size_t{1} * rows * columns);
  std::iota(values.begin(), values.end(), 1);
  return with_values<Grid>(label, values, rows, columns);
}

inline plain::Dense dense(Grid const& grid) {
  return support::Table{{grid.extent_int(0), grid.extent_int(1)}, contents(grid)};
}

inline Line line(std::string const& label, Values const& values) {
  return make_view<Device>(label, values);
}

inline Whole whole(std::string const& label, std::vector<int> const& values) {
  return make_view<Device>(label, values);
}

} // namespace expr_tests
