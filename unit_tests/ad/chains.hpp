// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/meshes.hpp"

#include <vector>

// Functions whose tapes have a known length.

namespace ad_test {

/// `x[0] + steps * x[1]` and then its square, on a tape of `steps` nodes.
struct Chain {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& x, int steps) const {
    T sum = x[0];
    for (int i = 0; i < steps; ++i) sum = sum + x[1];
    return sum * sum;
  }
};

/// The sum of a list or, if it `multiplies`, the product. Each entry but the first takes a node.
struct SumOrProduct {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list, int multiplies) const {
    auto result = list[0];
    for (int j = 1; j < list.size(); ++j) {
      if (multiplies != 0) {
        result = result * list[j];
      } else {
        result = result + list[j];
      }
    }
    return result;
  }
};

/// Terms over two numbers each, all 1. Their gradient starts at 7.
struct Chains {
  int count;
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> x, dx;
  Kokkos::View<int**, Kokkos::LayoutRight, Memory> cells;
  Kokkos::View<int*, Kokkos::LayoutRight, Memory> steps;

  explicit Chains(std::vector<int> const& lengths, int spare_rows = 0)
      : count(static_cast<int>(lengths.size())),
        x(view_of<double*>("x", Numbers(2 + spare_rows, 1), 2 + spare_rows)),
        dx(view_of<double*>("dx", Numbers(2 + spare_rows, 7), 2 + spare_rows)),
        cells("cells", count, 2), steps(view_of<int*>("steps", lengths, count)) {
    Kokkos::deep_copy(Kokkos::subview(cells, Kokkos::ALL, 1), 1);
  }

  template <class... Options>
  void gradient(Options const&... options) const {
    sporos::autodiff_sum(Exec{}, count, Chain{}, sporos::gathered<2>(x, dx, cells),
                         sporos::each(steps), options...);
  }

  template <class... Options>
  void product(Options const&... options) const {
    sporos::hvp_sum(Exec{}, count, Chain{}, sporos::gathered<2>(x, dx, cells, sporos::direction(x)),
                    sporos::each(steps), options...);
  }
};

/// Three lists of twos, of 2, 5 and 3 entries. Their gradient starts at 7.
struct ThreeLists {
  Kokkos::View<double*, Kokkos::LayoutRight, Memory> x, dx;
  Kokkos::View<int*, Kokkos::LayoutRight, Memory> offsets, multiplies;

  explicit ThreeLists(std::vector<int> const& which_multiply, int spare_rows = 0)
      : x(view_of<double*>("x", Numbers(10 + spare_rows, 2), 10 + spare_rows)),
        dx(view_of<double*>("dx", Numbers(10 + spare_rows, 7), 10 + spare_rows)),
        offsets(view_of<int*>("offsets", std::vector{0, 2, 7, 10}, 4)),
        multiplies(view_of<int*>("multiplies", which_multiply, 3)) {}

  template <class... Options>
  void gradient(Options const&... options) const {
    sporos::autodiff_sum(Exec{}, 3, SumOrProduct{}, sporos::ragged(x, dx, offsets),
                         sporos::each(multiplies), options...);
  }
};

} // namespace ad_test
