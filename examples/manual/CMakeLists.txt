# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The code that the documentation shows, with checks of its results. The test
# examples.installed_package builds it on an installed Sporos, and scripts/check_manual makes sure
# that the pages show nothing else.
cmake_minimum_required(VERSION 3.25)
project(SporosManual LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Sporos 0.1 REQUIRED)

add_executable(manual
  main.cpp indexing.cpp softmax.cpp stack.cpp expr.cpp ad.cpp sums.cpp loops.cpp atoms.cpp
  materials.cpp residuals.cpp tape.cpp)
target_link_libraries(manual PRIVATE Sporos::sporos)
target_compile_definitions(manual PRIVATE HAS_KOKKOS_KERNELS=$<BOOL:${Sporos_ENABLE_KOKKOS_KERNELS}>)

if(Sporos_ENABLE_MPI)
  find_package(Sporos 0.1 REQUIRED COMPONENTS mpi)
  add_executable(manual_mpi mpi.cpp)
  target_link_libraries(manual_mpi PRIVATE Sporos::mpi)
endif()

# Two translation units: they compile side by side, and must link.
set_target_properties(manual PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
