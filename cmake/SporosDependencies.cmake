# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Provides Kokkos::kokkos and, when Kokkos Kernels is enabled, names its target in
# SPOROS_KOKKOS_KERNELS_TARGET. Targets that an enclosing project has made are used as they are.

include(cmake/SporosKokkos.cmake)
set(origin "the enclosing project")
if(NOT TARGET Kokkos::kokkos)
  # Kokkos 4 and 5 each refuse a request for the other's version, so compare afterwards.
  find_package(Kokkos REQUIRED)
  set(origin "${Kokkos_DIR}")
endif()
sporos_describe_kokkos(SPOROS_KOKKOS_VERSION SPOROS_KOKKOS_DEVICES)
if(SPOROS_KOKKOS_VERSION VERSION_LESS 4.5 OR SPOROS_KOKKOS_VERSION VERSION_GREATER_EQUAL 6)
  if(origin STREQUAL Kokkos_DIR)
    set_property(CACHE Kokkos_DIR PROPERTY VALUE Kokkos_DIR-NOTFOUND) # Search again next time.
  endif()
  message(FATAL_ERROR "Sporos needs Kokkos 4.5 to 5.x, but ${origin} has ${SPOROS_KOKKOS_VERSION}")
endif()
message(STATUS "Sporos: Kokkos ${SPOROS_KOKKOS_VERSION} (${SPOROS_KOKKOS_DEVICES}) from ${origin}")

if(SPOROS_ENABLE_KOKKOS_KERNELS)
  if(NOT TARGET Kokkos::kokkoskernels)
    find_package(KokkosKernels REQUIRED)
  endif()
  if(TARGET Kokkos::kokkoskernels)
    set(SPOROS_KOKKOS_KERNELS_TARGET Kokkos::kokkoskernels)
  else()
    set(SPOROS_KOKKOS_KERNELS_TARGET KokkosKernels::all_libs) # Its name inside Trilinos.
  endif()
endif()

if(SPOROS_ENABLE_MPI)
  find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
endif()
