# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
cmake_minimum_required(VERSION 3.25)
include(cmake/SporosVersion.cmake)
project(Sporos
  VERSION ${SPOROS_VERSION}
  DESCRIPTION "Differentiable irregular-access kernels for Kokkos"
  LANGUAGES CXX)

option(SPOROS_ENABLE_TESTS "Build the tests (needs Boost.Test)" OFF)
option(SPOROS_ENABLE_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" OFF)
option(SPOROS_ENABLE_EXAMPLES "Build the examples" OFF)
option(SPOROS_ENABLE_KOKKOS_KERNELS "Use Kokkos Kernels" OFF)
option(SPOROS_ENABLE_MPI "Build Sporos::mpi" OFF)
option(SPOROS_PORTABLE_GPU "Use only Kokkos on a GPU, and no primitive of CUDA or HIP" OFF)
option(SPOROS_ENABLE_FORTRAN "Build the Fortran module, Sporos::fortran" OFF)
option(SPOROS_ENABLE_PYTHON "Build the Python package (needs nanobind)" OFF)
set(SPOROS_DATA_DIR "$ENV{SPOROS_DATA_DIR}" CACHE PATH
  "Folder with meshes/, graphs/ and images/; the tests on real data run when it is set")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF) # nvcc_wrapper has no -std=gnu++20.
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  set(CMAKE_CXX_VISIBILITY_PRESET default) # No symbol is marked for export.
endif()

if(SPOROS_DATA_DIR AND NOT IS_DIRECTORY "${SPOROS_DATA_DIR}")
  message(FATAL_ERROR "SPOROS_DATA_DIR must be the full path of a folder: ${SPOROS_DATA_DIR}")
endif()

include(GNUInstallDirs)
include(cmake/SporosDependencies.cmake)
include(cmake/SporosFlags.cmake)
include(cmake/SporosMpiTests.cmake)

if(SPOROS_ENABLE_TESTS OR SPOROS_ENABLE_EXAMPLES)
  enable_language(C)
endif()

add_subdirectory(src)
if(SPOROS_ENABLE_FORTRAN)
  enable_language(Fortran)
  add_subdirectory(bindings/fortran)
endif()
if(SPOROS_ENABLE_PYTHON)
  add_subdirectory(bindings/python)
endif()
include(cmake/SporosInstall.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/SporosArchive.cmake)
endif()

if(SPOROS_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
if(SPOROS_ENABLE_BENCHMARKS)
  add_subdirectory(perf_tests)
endif()
if(SPOROS_ENABLE_EXAMPLES)
  add_subdirectory(examples)
endif()
