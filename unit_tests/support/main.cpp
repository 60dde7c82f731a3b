// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The header-only Boost.Test is compiled here, once, so that no Boost library need be installed.
#define BOOST_TEST_MODULE Sporos
#define BOOST_TEST_NO_MAIN
#define BOOST_TEST_ALTERNATIVE_INIT_API
#include <boost/test/included/unit_test.hpp>

#include "support/smaller_gpu.hpp"

#include <Kokkos_Core.hpp>

#include <exception>
#include <iostream>

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  support::pretend_smaller_gpu();
  return boost::unit_test::unit_test_main(init_unit_test, argc, argv);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
