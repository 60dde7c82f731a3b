# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
find_package(benchmark 1.7 REQUIRED)

option(SPOROS_OPTIMIZE_BENCHMARKS "Optimise the benchmarks, as their times need" ON)
if(NOT SPOROS_OPTIMIZE_BENCHMARKS)
  add_compile_options(-O0)
endif()

add_executable(
  sporos_benchmarks
  main.cpp
  accumulate/cases.cpp
  accumulate/graph_cases.cpp
  expr/cases.cpp
  harness/harness.cpp
  ad/element_cases.cpp
  ad/euler_cases.cpp
  ad/list_cases.cpp
  ad/material_cases.cpp
  ad/mesh_cases.cpp
  ad/neighbourhood.cpp
  ad/neural_cases.cpp
  ad/potential_cases.cpp
  ad/sacado.cpp
  ad/three_body_cases.cpp
  indexing/cases.cpp
  indexing/neighbourhood.cpp
  indexing/workloads.cpp
  softmax/cases.cpp
  stack/cases.cpp
  tape/elasticity.cpp
  tape/message_passing.cpp
  tape/message_passing_reference.cpp)
target_include_directories(sporos_benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sporos_benchmarks PRIVATE Sporos::sporos benchmark::benchmark)
sporos_warnings(sporos_benchmarks)
sporos_precompile(sporos_benchmarks PRIVATE <sporos/sporos.hpp>)
if(SPOROS_ENABLE_KOKKOS_KERNELS)
  target_link_libraries(sporos_benchmarks PRIVATE ${SPOROS_KOKKOS_KERNELS_TARGET})
  target_compile_definitions(sporos_benchmarks PRIVATE SPOROS_ENABLE_KOKKOS_KERNELS)
endif()

# Sacado is a peer on CPUs. Only its headers are used.
find_path(SPOROS_SACADO_INCLUDE_DIR Sacado_No_Kokkos.hpp PATH_SUFFIXES trilinos)
if(SPOROS_SACADO_INCLUDE_DIR AND NOT SPOROS_KOKKOS_DEVICES MATCHES "CUDA|HIP|SYCL")
  target_compile_definitions(sporos_benchmarks PRIVATE SPOROS_HAS_SACADO)
  set_source_files_properties(ad/sacado.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-isystem${SPOROS_SACADO_INCLUDE_DIR}")
endif()

add_test(NAME benchmarks COMMAND sporos_benchmarks --scale=2048 --check_only)

add_subdirectory(bindings)

if(SPOROS_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
