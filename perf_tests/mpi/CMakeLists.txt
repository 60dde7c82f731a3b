# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

add_executable(sporos_mpi_benchmark main.cpp petsc.cpp)
target_include_directories(sporos_mpi_benchmark PRIVATE ..)
target_link_libraries(sporos_mpi_benchmark PRIVATE Sporos::mpi)
sporos_warnings(sporos_mpi_benchmark)

# PETSc is a peer on CPUs.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND NOT SPOROS_KOKKOS_DEVICES MATCHES "CUDA|HIP|SYCL")
  pkg_check_modules(SPOROS_PETSC QUIET IMPORTED_TARGET PETSc)
  if(SPOROS_PETSC_FOUND)
    target_link_libraries(sporos_mpi_benchmark PRIVATE PkgConfig::SPOROS_PETSC)
    set_source_files_properties(petsc.cpp PROPERTIES COMPILE_DEFINITIONS SPOROS_HAS_PETSC)
  endif()
endif()

sporos_add_mpi_test(benchmarks.mpi 3 sporos_mpi_benchmark 12 1)
