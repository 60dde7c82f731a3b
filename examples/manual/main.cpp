// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/sparse.hpp>
#include <sporos/sporos.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  using namespace manual;
  for (auto* const page : {indexing_page, softmax_page, stack_page, expr_page, ad_page, sums_page,
                           residuals_page, loops_page, atoms_page, materials_page, tape_page})
    page(Exec());
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
