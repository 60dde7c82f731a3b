// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>

namespace manual {
namespace loops {
namespace {

struct Spring {
  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, V const& other, V const& own) const {
    return squared_norm(other - own) / 2;
  }
};

struct Atom {
  template <class V, class List>
  KOKKOS_FUNCTION auto operator()(V const& own, List const& neighbors) const {
    return sporos::sum_over(neighbors, Spring{}, own);
  }
};

void atoms(Exec const& exec) {
  auto const X = make<double**>({0, 0, 0, 2, 0, 0}, 2, 3), dX = make<double**>({0}, 2, 3);
  auto const neighbors = list<int>({1}), offsets = list<int>({0, 1, 1});
  int const n = 2;

  auto [energy] = sporos::autodiff_sum(exec, n, Atom{}, sporos::each<3>(X, dX),
                                       sporos::ragged<3>(X, dX, neighbors, offsets));
  expect("the spring", energy, 2);
  expect("its gradient", dX, {-2, 0, 0, 2});
}

/// Of a bar of two nodes and length 1.
KOKKOS_INLINE_FUNCTION sporos::Vector<double, 1> shape_gradient(int node, int /*point*/) {
  return {node == 0 ? -1.0 : 1.0};
}

struct Material {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Matrix<T, 1, 1> const& F) const {
    if (F(0, 0) < 1) return 0;
    return sporos::pow(F(0, 0) - 1, 2);
  }
};

struct AtPoint {
  template <class Nodes>
  KOKKOS_FUNCTION auto operator()(int q, Nodes const& x, double weight) const {
    auto const F = sporos::sum_over(
        x, [q](int a, auto const& node) { return outer(node, shape_gradient(a, q)); });
    return weight * sporos::preaccumulate(Material{}, F);
  }
};

struct Element {
  template <class Nodes>
  KOKKOS_FUNCTION auto operator()(Nodes const& x) const {
    return sporos::sum_over(2, AtPoint{}, x, 0.5);
  }
};

void elements() {
  using Node = sporos::Vector<double, 1>;
  auto const slopes = sporos::gradient(Element{}, sporos::Vector<Node, 2>{Node{1}, Node{4}});
  expect("the bar", slopes[1][0], 4);
}

} // namespace
} // namespace loops

void loops_page(Exec const& exec) {
  loops::atoms(exec);
  loops::elements();
}

} // namespace manual
