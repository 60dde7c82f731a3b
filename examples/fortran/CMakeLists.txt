# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Also a project of its own, on an installed Sporos.
cmake_minimum_required(VERSION 3.25)
project(FortranAssembly LANGUAGES Fortran)

if(NOT TARGET Sporos::fortran)
  find_package(Sporos 0.1 REQUIRED COMPONENTS fortran)
endif()

add_executable(fortran_assembly main.f90)
target_link_libraries(fortran_assembly PRIVATE Sporos::fortran)

if(SPOROS_ENABLE_TESTS)
  add_test(NAME examples.fortran COMMAND fortran_assembly)
endif()
