# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
enable_language(Fortran)

# A library of its own keeps Kokkos's flags away from the Fortran compiler.
add_library(fortran_binding STATIC binding.cpp)
target_link_libraries(fortran_binding PRIVATE Sporos::sporos)
sporos_warnings(fortran_binding)

add_executable(fortran_assembly binding.f90 main.f90)
target_link_libraries(fortran_assembly PRIVATE fortran_binding)

if(SPOROS_ENABLE_TESTS)
  add_test(NAME examples.fortran COMMAND fortran_assembly)
endif()
