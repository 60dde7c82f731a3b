// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "springs.hpp"

#include <sporos/sporos.hpp>

#include <iostream>

// The energy of one spring of length 1. It is generic in its scalar, so Sporos can differentiate
// it.
struct Spring {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 2> const& ends) const {
    T const stretch = ends[1] - ends[0] - 1;
    return stretch * stretch / 2;
  }
};

void pull_springs(Kokkos::DefaultExecutionSpace const& exec) {
  Kokkos::View<double*> const x("x", 4), force("force", 4);
  Kokkos::View<int* [2]> const springs("springs", 3);
  sporos::map(exec, {4}, KOKKOS_LAMBDA(int i) { x(i) = i * i; });
  sporos::map(exec, {3, 2}, KOKKOS_LAMBDA(int s, int end) { springs(s, end) = s + end; });

  // Each inner node is in two springs, and gets the force of both.
  auto const [energy] = sporos::autodiff_sum(
      exec, 3, Spring{}, sporos::gathered<2>(x, force, springs), sporos::seed(-1.0));

  auto const f = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), force);
  std::cout << "energy: " << energy << '\n';
  std::cout << "forces: " << f(0) << ' ' << f(1) << ' ' << f(2) << ' ' << f(3) << '\n';
}
