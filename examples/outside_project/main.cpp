// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Gathering entries [0, 2, 0] of four has the gradient [2, 0, 1, 0]: both copies of entry 0 count.

#include "springs.hpp"

#include <sporos/sporos.hpp>

#include <array>
#include <iostream>

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  Kokkos::DefaultExecutionSpace const exec;

  std::array indices{0, 2, 0};
  Kokkos::View<int*, Kokkos::HostSpace> const host_indices(indices.data(), indices.size());
  auto const I = Kokkos::create_mirror_view_and_copy(exec, host_indices);
  Kokkos::View<double*> const dy("dy", 3);
  Kokkos::deep_copy(exec, dy, 1.0);

  Kokkos::View<double*> const dA("dA", 4);
  sporos::gather_adjoint(exec, dA, I, dy);

  auto const gradient = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), dA);
  std::cout << "gradient:";
  for (int i = 0; i < 4; ++i) std::cout << ' ' << gradient(i);
  std::cout << '\n';

  pull_springs(exec);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
